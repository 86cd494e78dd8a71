package paypal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// How long PayPal knows each kind of request again, less a margin. Nothing is sent later than this.
const (
	orderKeyLife  = 6*time.Hour - 10*time.Minute
	refundKeyLife = 44 * 24 * time.Hour
	payoutKeyLife = 29 * 24 * time.Hour
)

// declines are the refusals after which PayPal takes nothing, with what can be tried next.
var declines = map[string]sm.RetryAdvice{
	"INSTRUMENT_DECLINED":                     sm.TryLater,
	"TRANSACTION_REFUSED":                     sm.TryLater,
	"TRANSACTION_RECEIVING_LIMIT_EXCEEDED":    sm.TryLater,
	"PAYEE_ACCOUNT_RESTRICTED":                sm.TryLater,
	"PAYEE_ACCOUNT_LOCKED_OR_CLOSED":          sm.TryLater,
	"PAYEE_ACCOUNT_NOT_VERIFIED":              sm.TryLater,
	"NOT_ENABLED_TO_VAULT_PAYMENT_SOURCE":     sm.TryLater,
	"AUTH_CAPTURE_NOT_ENABLED":                sm.TryLater,
	"CURRENCY_NOT_SUPPORTED":                  sm.AskBuyer,
	"MAX_VALUE_EXCEEDED":                      sm.AskBuyer,
	"TRANSACTION_LIMIT_EXCEEDED":              sm.AskBuyer,
	"MAX_CAPTURE_AMOUNT_EXCEEDED":             sm.AskBuyer,
	"MAX_NUMBER_OF_PAYMENT_ATTEMPTS_EXCEEDED": sm.AskBuyer,
	"PAYER_ACTION_REQUIRED":                   sm.AskBuyer,
	"PAYER_CANNOT_PAY":                        sm.AskBuyer,
	"PAYER_ACCOUNT_RESTRICTED":                sm.AskBuyer,
	"COMPLIANCE_VIOLATION":                    sm.AskBuyer,
	"TRANSACTION_BLOCKED_BY_PAYEE":            sm.AskBuyer,
	"REDIRECT_PAYER_FOR_ALTERNATE_FUNDING":    sm.AskBuyer,
	"PAYER_ACCOUNT_LOCKED_OR_CLOSED":          sm.DoNotRetry,
	"AGREEMENT_ALREADY_CANCELLED":             sm.DoNotRetry,
	"BILLING_AGREEMENT_NOT_FOUND":             sm.DoNotRetry,
}

// paymentRefusal returns the outcome that a refused request stands for, or else the error.
func paymentRefusal(ref string, err error) (channels.Outcome, error) {
	refused := refusalIn(err)
	if refused.says("DUPLICATE_INVOICE_ID") {
		return needsPerson(ref, "PayPal has another payment under this order's number, which may have been taken"), nil
	}
	for _, code := range refused.codes() {
		if advice, known := declines[code]; known && refused.says(code) {
			return declined(ref, refused.Error(), advice), nil
		}
	}
	return channels.Outcome{}, err
}

func keyLapsed(order channels.Order, life time.Duration) (outcome channels.Outcome, lapsed bool) {
	return needsPerson("", fmt.Sprintf("the %s is too old for PayPal to tell a repeat from a new one, so it is not "+
		"sent: look for %s in the PayPal account", order.Kind, order.OrderNo)), time.Since(order.CreatedAt) > life
}

type (
	newOrder struct {
		Intent string     `json:"intent"`
		Units  [1]newUnit `json:"purchase_units"`
		Source struct {
			PayPal wallet `json:"paypal"`
		} `json:"payment_source"`
	}
	newUnit struct {
		labels
		Amount      amount `json:"amount"`
		Description string `json:"description,omitempty"`
	}
	wallet struct {
		Experience experience `json:"experience_context,omitzero"`
		Attributes struct {
			Vault vaultTerms `json:"vault"`
		} `json:"attributes,omitzero"`
		VaultID    string           `json:"vault_id,omitempty"`
		Credential storedCredential `json:"stored_credential,omitzero"`
	}
	storedCredential struct {
		Initiator string `json:"payment_initiator"`
		Usage     string `json:"usage"`
	}
	experience struct {
		ReturnURL  string `json:"return_url,omitempty"`
		CancelURL  string `json:"cancel_url,omitempty"`
		Shipping   string `json:"shipping_preference"`
		UserAction string `json:"user_action,omitempty"`
		Funding    string `json:"payment_method_preference,omitempty"`
	}
)

func (c *channel) experienceOf(returnURL string) experience {
	returnURL = cmp.Or(returnURL, c.ReturnURL)
	return experience{ReturnURL: returnURL, CancelURL: returnURL, Shipping: "NO_SHIPPING"}
}

// newOrder only authorizes a saved account, so that a send whose answer is lost has never moved money.
func (c *channel) newOrder(payment channels.Order) (body newOrder, err error) {
	price, err := theirAmount(payment.Amount)
	body.Intent = intentCapture
	body.Units[0] = newUnit{labelsOf(payment), price, oneLine(payment.Description, maxDescription)}
	if payment.ManualCapture || payment.Saved != nil {
		body.Intent = intentAuthorize
	}
	source := &body.Source.PayPal
	source.Experience = c.experienceOf(payment.ReturnURL)
	// An eCheck would leave the payment undecided for days.
	source.Experience.UserAction, source.Experience.Funding = "PAY_NOW", "IMMEDIATE_PAYMENT_REQUIRED"
	switch {
	case payment.Saved != nil:
		source.VaultID, source.Credential = payment.Saved.Token, storedCredential{"MERCHANT", "SUBSEQUENT"}
	case payment.SaveMethod:
		source.Attributes.Vault = ownToken
		source.Attributes.Vault.When = "ON_SUCCESS"
	}
	return body, err
}

func (c *channel) sendPayment(ctx context.Context, payment channels.Order) (channels.Outcome, error) {
	if payment.ChannelRef != "" {
		return c.queryPayment(ctx, payment)
	}
	// A second order for a buyer does no harm, as nobody has the first one's link. A second authorization would.
	if outcome, lapsed := keyLapsed(payment, orderKeyLife); lapsed && payment.Saved != nil {
		return outcome, nil
	}
	body, err := c.newOrder(payment)
	if err != nil {
		return failed("", err.Error()), nil //nolint:nilerr // It can never be sent.
	}
	order, err := post[checkoutOrder](ctx, c, ordersPath, string(payment.OrderNo), body)
	switch {
	case err != nil:
		return c.refusedOrder(ctx, payment, err)
	case order.ID == "":
		return channels.Outcome{}, errors.New("PayPal's answer is no order")
	case order.awaitsBuyer():
		return order.outcome()
	}
	payment.ChannelRef = order.ID
	return c.queryPayment(ctx, payment)
}

// refusedOrder asks about a saved account's token, since PayPal has several ways to say that one is gone.
func (c *channel) refusedOrder(ctx context.Context, payment channels.Order, refusal error) (channels.Outcome, error) {
	refused := refusalIn(refusal)
	if refused.says("INVALID_REQUEST") {
		return failed("", refused.Error()), nil
	}
	outcome, err := paymentRefusal("", refusal)
	mayBeGone := refused.says("NOT_AUTHORIZED", "RESOURCE_NOT_FOUND", "UNPROCESSABLE_ENTITY")
	if err != nil && payment.Saved != nil && mayBeGone {
		if _, err := fetch[vaulted](ctx, c, paymentTokensPath, payment.Saved.Token); isNotFound(err) {
			return declined("", "PayPal no longer has the saved account", sm.DoNotRetry), nil
		}
	}
	return outcome, err
}

// withOrder reads a payment's order, and acts on that if there is one.
func (c *channel) withOrder(
	ctx context.Context, payment channels.Order, act func(checkoutOrder) (channels.Outcome, error),
) (channels.Outcome, error) {
	// PayPal cannot look for our number. But money moves only by a capture, and none is made with no reference.
	if payment.ChannelRef == "" {
		return channels.Outcome{State: provider.Absent}, nil
	}
	order, err := c.orderOf(ctx, payment)
	holdsFunds := payment.Authorized && (payment.ManualCapture || payment.Saved != nil)
	switch {
	case isNotFound(err) && !payment.Booked && !holdsFunds: // PayPal forgets an order of which nothing came.
		return channels.Outcome{State: provider.Closed, ChannelRef: payment.ChannelRef}, nil
	case err != nil:
		return channels.Outcome{}, err
	}
	return act(order)
}

func (c *channel) queryPayment(ctx context.Context, payment channels.Order) (channels.Outcome, error) {
	if payment.ChannelRef == "" && payment.Acknowledged {
		return needsPerson("", "look for "+string(payment.OrderNo)+" in the PayPal account"), nil
	}
	return c.withOrder(ctx, payment, func(order checkoutOrder) (channels.Outcome, error) {
		return c.advance(ctx, order, payment.Booked)
	})
}

// advance turns an approval into the authorization that was asked for, and tells where the payment then stands.
func (c *channel) advance(ctx context.Context, order checkoutOrder, withClaims bool) (channels.Outcome, error) {
	if order.awaitsUs() && order.Intent == intentAuthorize {
		answer, err := post[checkoutOrder](ctx, c, ordersPath+"/"+order.ID+"/authorize", order.ID+"-authorize",
			nothing{})
		return c.outcomeAfter(ctx, order.ID, answer, err)
	}
	return c.outcomeWithClaims(ctx, order, withClaims)
}

// outcomeAfter reads an order again after a request to move it on. What that shows counts for more than a refusal,
// since another request may have been quicker.
func (c *channel) outcomeAfter(
	ctx context.Context, ref string, answer checkoutOrder, refusal error,
) (channels.Outcome, error) {
	if refusal != nil && refusalIn(refusal).status != http.StatusUnprocessableEntity {
		return channels.Outcome{}, refusal
	}
	order, err := c.readOrder(ctx, ref)
	if err != nil {
		return channels.Outcome{}, err
	}
	if answer.Source.PayPal.Attributes.Vault.ID != "" {
		order.Source = answer.Source
	}
	authorization, _ := order.authorization()
	uncaptured := len(order.captures()) == 0 && authorization.Status == "CREATED" &&
		!refusalIn(refusal).says("ORDER_ALREADY_AUTHORIZED")
	if refusal == nil || !order.awaitsUs() && !uncaptured {
		return c.outcomeWithClaims(ctx, order, false)
	}
	if refusalIn(refusal).says("AUTHORIZATION_EXPIRED", "ORDER_EXPIRED") {
		return channels.Outcome{State: provider.Closed, ChannelRef: ref, Lapsed: true}, nil
	}
	return paymentRefusal(ref, refusal)
}

type newCapture struct {
	Amount    amount `json:"amount"`
	InvoiceID string `json:"invoice_id"`
	Final     bool   `json:"final_capture"`
}

// Capture implements [channels.Capturer]. An order and a final authorization can each be captured only once,
// whatever has become of the request's key.
func (c *channel) Capture(ctx context.Context, payment channels.Order) (channels.Outcome, error) {
	return c.withOrder(ctx, payment, func(order checkoutOrder) (channels.Outcome, error) {
		standing, err := order.outcome()
		if err != nil || standing.State != provider.Authorized {
			return c.outcomeWithClaims(ctx, order, false)
		}
		key := string(payment.OrderNo) + "-capture"
		part, err := theirAmount(payment.Capture)
		if err != nil {
			return failed(order.ID, err.Error()), nil //nolint:nilerr // It can never be sent.
		}
		if authorization, found := order.authorization(); found {
			_, err := post[nothing](ctx, c, authorizationsPath+"/"+authorization.ID+"/capture", key,
				newCapture{part, string(payment.OrderNo), true})
			return c.outcomeAfter(ctx, order.ID, checkoutOrder{}, err)
		}
		if standing.Amount != payment.Capture {
			return failed(order.ID, fmt.Sprintf("PayPal would take all of %s", standing.Amount)), nil
		}
		answer, err := post[checkoutOrder](ctx, c, ordersPath+"/"+order.ID+"/capture", key, nothing{})
		return c.outcomeAfter(ctx, order.ID, answer, err)
	})
}

// closePayment voids an authorization. No call cancels an order, but one that is never captured takes nothing.
func (c *channel) closePayment(ctx context.Context, payment channels.Order) (channels.Outcome, error) {
	if payment.ChannelRef == "" && payment.Acknowledged {
		return c.queryPayment(ctx, payment)
	}
	return c.withOrder(ctx, payment, func(order checkoutOrder) (channels.Outcome, error) {
		if order.awaitsBuyer() || order.awaitsUs() {
			return channels.Outcome{State: provider.Closed, ChannelRef: order.ID}, nil
		}
		authorization, _ := order.authorization()
		if authorization.Status != "CREATED" {
			return c.outcomeWithClaims(ctx, order, false)
		}
		_, err := do[nothing](ctx, c,
			request{method: http.MethodPost, path: authorizationsPath + "/" + authorization.ID + "/void"})
		return c.outcomeAfter(ctx, order.ID, checkoutOrder{}, err)
	})
}
