package paypal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	ordersPath         = "/v2/checkout/orders"
	authorizationsPath = "/v2/payments/authorizations"
	capturesPath       = "/v2/payments/captures"
	refundsPath        = "/v2/payments/refunds"

	intentCapture   = "CAPTURE"
	intentAuthorize = "AUTHORIZE"

	// approvalLife is how long the buyer's link works.
	approvalLife = 6 * time.Hour
)

var errForeign = errors.New("the order at PayPal pays another account than that of settings.merchant_id")

// checkoutOrder is a payment at PayPal, with all that has come of it.
type checkoutOrder struct {
	ID     string `json:"id"`
	Intent string `json:"intent"`
	Status string `json:"status"`
	Source struct {
		PayPal struct {
			Attributes struct {
				Vault vaulted `json:"vault"`
			} `json:"attributes"`
		} `json:"paypal"`
	} `json:"payment_source"`
	// Units has only the first purchase unit, as we never send another.
	Units [1]purchaseUnit `json:"purchase_units"`
	Links []link          `json:"links"`
}

type purchaseUnit struct {
	labels
	Amount amount `json:"amount"`
	Payee  struct {
		MerchantID string `json:"merchant_id"`
	} `json:"payee"`
	Payments struct {
		Authorizations []transaction `json:"authorizations"`
		Captures       []transaction `json:"captures"`
		Refunds        []transaction `json:"refunds"`
	} `json:"payments"`
}

// labels carry our number. PayPal refuses a second payment under one invoice ID, unless the merchant has said not to.
type labels struct {
	InvoiceID string `json:"invoice_id"`
	CustomID  string `json:"custom_id"`
}

func labelsOf(order channels.Order) labels {
	return labels{string(order.OrderNo), string(order.OrderNo)}
}

// number returns the number of our order of that kind, or none. A refund may inherit a label from its payment.
func (l labels) number(kind sm.Kind) id.OrderNo {
	prefix := map[sm.Kind]string{sm.Payment: "pay", sm.Refund: "ref", sm.Payout: "out"}[kind]
	for _, label := range []string{l.InvoiceID, l.CustomID} {
		if number := id.OrderNo(label); number.Order() != "" && label[:len(prefix)] == prefix {
			return number
		}
	}
	return ""
}

// transaction is an authorization, a capture or a refund.
type transaction struct {
	labels
	ID      string `json:"id"`
	Status  string `json:"status"`
	Details struct {
		Reason string `json:"reason"`
	} `json:"status_details"`
	Amount    amount    `json:"amount"`
	CreatedAt time.Time `json:"create_time"`
	ExpiresAt time.Time `json:"expiration_time"`
	Payee     struct {
		MerchantID string `json:"merchant_id"`
	} `json:"payee"`
	Breakdown struct {
		Fee amount `json:"paypal_fee"`
	} `json:"seller_receivable_breakdown"`
	Supplement struct {
		Related struct {
			OrderID string `json:"order_id"`
		} `json:"related_ids"`
	} `json:"supplementary_data"`
	Links []link `json:"links"`
}

// isTaken is for a capture. One that is disputed goes back to pending, though its money has come.
func (t transaction) isTaken() bool {
	disputed := slices.Contains([]string{"BUYER_COMPLAINT", "CHARGEBACK", "REFUNDED"}, t.Details.Reason)
	return slices.Contains([]string{"COMPLETED", "PARTIALLY_REFUNDED", "REFUNDED"}, t.Status) ||
		t.Status == "PENDING" && disputed
}

func (t transaction) isDeclined() bool { return t.Status == "DECLINED" || t.Status == "FAILED" }

// readOrder refuses an order for another payee, which anybody who knows the app's client ID could make and label.
func (c *channel) readOrder(ctx context.Context, ref string) (checkoutOrder, error) {
	order, err := fetch[checkoutOrder](ctx, c, ordersPath, ref)
	switch {
	case err != nil:
		return order, err
	case order.ID != ref:
		return order, fmt.Errorf("PayPal's answer is not the order %s", ref)
	case order.Units[0].Payee.MerchantID != c.MerchantID:
		return order, errForeign
	}
	return order, nil
}

func (o checkoutOrder) captures() []transaction { return o.Units[0].Payments.Captures }

// takenCapture returns the capture that refunds and disputes are of.
func (o checkoutOrder) takenCapture() (capture transaction, found bool) {
	if n := slices.IndexFunc(o.captures(), transaction.isTaken); n >= 0 {
		return o.captures()[n], true
	}
	return capture, false
}

// authorization returns the latest, as somebody may have renewed it at PayPal.
func (o checkoutOrder) authorization() (latest transaction, found bool) {
	all := o.Units[0].Payments.Authorizations
	if len(all) == 0 {
		return latest, false
	}
	return slices.MaxFunc(all, func(a, b transaction) int { return a.CreatedAt.Compare(b.CreatedAt) }), true
}

// awaitsUs reports whether the buyer has approved the order, and nothing has been done with that.
func (o checkoutOrder) awaitsUs() bool { return o.Status == "APPROVED" }

func (o checkoutOrder) awaitsBuyer() bool {
	return o.Status == "CREATED" || o.Status == "PAYER_ACTION_REQUIRED"
}

// outcome goes by the order's captures and authorizations, since its own COMPLETED may stand for a decline.
func (o checkoutOrder) outcome() (outcome channels.Outcome, err error) {
	authorization, authorized := o.authorization()
	switch {
	case len(o.captures()) > 0:
		outcome, err = o.captureOutcome()
	case authorized:
		outcome, err = authorizationOutcome(o.ID, authorization)
	case o.awaitsUs() && o.Intent == intentCapture:
		return withAmount(provider.Authorized, o.ID, o.Units[0].Amount)
	case o.awaitsUs():
		return channels.Outcome{State: provider.Pending, ChannelRef: o.ID}, nil
	case o.awaitsBuyer():
		next, err := redirectIn(o.Links)
		return channels.Outcome{
			State: provider.Pending, ChannelRef: o.ID, NextAction: next, ActionLife: approvalLife,
		}, err
	case o.Status == "VOIDED":
		return channels.Outcome{State: provider.Closed, ChannelRef: o.ID}, nil
	default:
		return outcome, fmt.Errorf("PayPal's order is %.40q, with no capture and no authorization", o.Status)
	}
	if outcome.State == provider.Succeeded || outcome.State == provider.Authorized {
		outcome.Saved = o.Source.PayPal.Attributes.Vault.saved()
	}
	return outcome, err
}

func (o checkoutOrder) captureOutcome() (channels.Outcome, error) {
	taken := channels.Outcome{State: provider.Succeeded, ChannelRef: o.ID}
	for _, capture := range o.captures() {
		switch {
		case capture.isTaken():
			part, err := capture.Amount.ours()
			if err == nil {
				taken.Amount, err = part.Add(part.Currency.Of(taken.Amount.Minor))
			}
			if err != nil {
				return channels.Outcome{}, err
			}
		case capture.Status == "PENDING":
			return pendingCapture(o.ID, capture.Details.Reason), nil
		case !capture.isDeclined():
			return channels.Outcome{}, fmt.Errorf("PayPal's capture is %.40q", capture.Status)
		}
	}
	if taken.Amount.Minor == 0 {
		return declined(o.ID, "PayPal declined the capture", sm.AskBuyer), nil
	}
	return taken, nil
}

func pendingCapture(ref, reason string) channels.Outcome {
	switch reason {
	case "RECEIVING_PREFERENCE_MANDATES_MANUAL_ACTION", "UNILATERAL", "VERIFICATION_REQUIRED",
		"INTERNATIONAL_WITHDRAWAL":
		return needsPerson(ref, "PayPal holds the payment until it is accepted in the merchant's account: "+reason)
	}
	return channels.Outcome{State: provider.Pending, ChannelRef: ref}
}

func authorizationOutcome(ref string, authorization transaction) (channels.Outcome, error) {
	switch authorization.Status {
	case "CREATED":
		outcome, err := withAmount(provider.Authorized, ref, authorization.Amount)
		outcome.CaptureBefore = authorization.ExpiresAt
		return outcome, err
	case "PENDING":
		return channels.Outcome{State: provider.Pending, ChannelRef: ref}, nil
	case "DENIED":
		return declined(ref, "PayPal denied the authorization", sm.AskBuyer), nil
	case "VOIDED", "EXPIRED":
		ranOut := !authorization.ExpiresAt.IsZero() && time.Now().After(authorization.ExpiresAt)
		return channels.Outcome{
			State: provider.Closed, ChannelRef: ref, Lapsed: ranOut || authorization.Status == "EXPIRED",
		}, nil
	}
	return channels.Outcome{}, fmt.Errorf("PayPal's authorization is %.40q, with no capture", authorization.Status)
}

func declined(ref, reason string, advice sm.RetryAdvice) channels.Outcome {
	outcome := failed(ref, reason)
	outcome.Advice = advice
	return outcome
}

func redirectIn(links []link) (*sm.NextAction, error) {
	page := cmp.Or(linkTo(links, "payer-action"), linkTo(links, "approve"))
	if !channels.IsWebURL(page) {
		return nil, errors.New("PayPal gives no page for the buyer")
	}
	return &sm.NextAction{Type: sm.ActionRedirect, URL: page}, nil
}

func linkTo(links []link, rel string) string {
	if n := slices.IndexFunc(links, func(l link) bool { return l.Rel == rel }); n >= 0 {
		return links[n].Href
	}
	return ""
}
