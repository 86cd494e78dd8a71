package stripe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// An event has the API version of its endpoint, which the SDK's reader insists is its own, as other fields
// change their types. These do not, and they are all that is read of an event's object.
var stableFields = []string{
	"id", "status", "metadata", "currency", "amount", "amount_received", "amount_total", "amount_reversed",
	"payment_status", "payment_intent", "failure_reason", "pending_reason", "reason", "balance_transactions",
	"balance_transaction", "amount_capturable", "evidence_details", "created",
}

type event struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Account  string `json:"account"`
	Livemode bool   `json:"livemode"`
	Data     struct {
		Object   map[string]json.RawMessage `json:"object"`
		Previous struct {
			Status json.RawMessage `json:"status"`
		} `json:"previous_attributes"`
	} `json:"data"`
}

func (c *channel) ReadCallback(ctx context.Context, header http.Header, body []byte) (channels.Callback, error) {
	if err := c.verify(header.Get("Stripe-Signature"), body); err != nil {
		return channels.Callback{}, err
	}
	var e event
	switch err := json.Unmarshal(body, &e); {
	case err != nil:
		return channels.Callback{}, errors.New("the body is not an event")
	case e.ID == "" || e.Type == "":
		return channels.Callback{}, errors.New("the body is not an event")
	case e.Account != "":
		return channels.Callback{}, errors.New("the event is a connected account's")
	case e.Livemode != (c.mode() == "live"):
		return channels.Callback{}, fmt.Errorf("the event is not of %s mode, as the secret key is", c.mode())
	}
	callback, err := c.readEvent(ctx, e)
	if err != nil {
		return channels.Callback{}, err
	}
	callback.EventID = e.ID
	return callback, nil
}

// verify accepts any of the header's signatures under any of our secrets, so that one can be rolled with no gap.
func (c *channel) verify(signatures string, body []byte) (err error) {
	for _, secret := range c.WebhookSecrets {
		if err = sdk.ValidatePayload(body, signatures, secret.Reveal()); err == nil {
			break
		}
	}
	return err
}

func (c *channel) readEvent(ctx context.Context, e event) (channels.Callback, error) {
	switch subject := e.Type[:max(0, strings.LastIndex(e.Type, "."))]; subject {
	case "setup_intent":
		return readSetupHint(e)
	case "payment_method":
		return readCardHint(e)
	case "checkout.session":
		if hint, err := readSetupHint(e); !errors.Is(err, channels.ErrIrrelevant) {
			return hint, err
		}
		return readObject(e, sm.Payment, func(session *sdk.CheckoutSession) (channels.Outcome, error) {
			if needsLookUp(session.Metadata) {
				return c.lookUp(ctx, session.ID)
			}
			if e.Type == "checkout.session.async_payment_failed" {
				return channels.Outcome{
					State: provider.Failed, ChannelRef: session.ID, Reason: delayedPaymentFailed, Advice: sm.AskBuyer,
				}, nil
			}
			return sessionOutcome(session)
		})
	case "payment_intent":
		return readObject(e, sm.Payment, func(intent *sdk.PaymentIntent) (channels.Outcome, error) {
			if needsLookUp(intent.Metadata) {
				return c.lookUpIntent(ctx, intent)
			}
			// Short of success, it is the session that says whether the buyer can still pay.
			if intent.Metadata[methodKey] == methodCheckout && intent.Status != sdk.PaymentIntentStatusSucceeded {
				return channels.Outcome{}, channels.ErrIrrelevant
			}
			return c.intentOutcome(intent, "")
		})
	case "refund", "charge.refund":
		return c.readRefund(ctx, e)
	case "transfer":
		return readObject(e, sm.Payout, transferOutcome)
	case "charge.dispute":
		return c.readDispute(ctx, e)
	}
	return channels.Callback{}, channels.ErrIrrelevant
}

// needsLookUp reports whether a payment's events say too little: they name its charge and its card only by ID, and
// those have an authorization's deadline, the cause of a decline, and what is saved.
func needsLookUp(metadata map[string]string) bool {
	return metadata[manualKey] != "" || metadata[saveKey] != "" || metadata[methodKey] == methodSaved
}

// lookUp tells where such a payment stands now, unless it is only waiting for its buyer.
func (c *channel) lookUp(ctx context.Context, ref string) (channels.Outcome, error) {
	outcome, err := c.read(ctx, channels.Order{Kind: sm.Payment}, ref)
	if err == nil && outcome.State == provider.Pending {
		return channels.Outcome{}, channels.ErrIrrelevant
	}
	return outcome, err
}

// lookUpIntent leaves a Checkout payment that was never authorized to its session, on which the buyer may yet pay.
func (c *channel) lookUpIntent(ctx context.Context, named *sdk.PaymentIntent) (channels.Outcome, error) {
	if named.Metadata[methodKey] != methodCheckout {
		return c.lookUp(ctx, named.ID)
	}
	intent, err := c.retrieveIntent(ctx, named.ID)
	if err != nil {
		return channels.Outcome{}, err
	}
	if !wasAuthorized(intent) {
		return channels.Outcome{}, channels.ErrIrrelevant
	}
	return c.intentOutcome(intent, "")
}

// readObject reads an event whose object has its order's number, if it is ours at all.
func readObject[T any](
	e event, kind sm.Kind, outcomeOf func(*T) (channels.Outcome, error),
) (callback channels.Callback, err error) {
	labelled, err := objectOf[struct{ Metadata map[string]string }](e)
	if err != nil {
		return callback, err
	}
	if callback.OrderNo = orderIn(labelled.Metadata, kind); callback.OrderNo == "" {
		return callback, channels.ErrIrrelevant
	}
	callback.HasToken = labelled.Metadata[saveKey] != "" || labelled.Metadata[methodKey] == methodSaved
	object, err := objectOf[T](e)
	if err == nil {
		callback.Outcome, err = outcomeOf(object)
	}
	return callback, err
}

func (c *channel) readRefund(ctx context.Context, e event) (callback channels.Callback, err error) {
	refund, err := objectOf[sdk.Refund](e)
	if err != nil {
		return callback, err
	}
	if callback.OrderNo = orderIn(refund.Metadata, sm.Refund); callback.OrderNo == "" {
		return c.readOutsideRefund(ctx, refund)
	}
	callback.Outcome, err = refundOutcome(refund)
	if callback.Outcome.State == provider.Failed && string(e.Data.Previous.Status) == `"succeeded"` {
		callback.Outcome, err = moved(provider.Returned, refund.ID, refund.Amount, refund.Currency)
	}
	return callback, err
}

func (c *channel) readDispute(ctx context.Context, e event) (callback channels.Callback, err error) {
	dispute, err := objectOf[sdk.Dispute](e)
	if err != nil {
		return callback, err
	}
	intent, err := c.fetchIntent(ctx, dispute.PaymentIntent)
	if err != nil {
		return callback, err
	}
	if callback = newsOf(intent); callback.OrderNo == "" {
		return callback, channels.ErrIrrelevant
	}
	reports, err := reportsOf(dispute, intent.Currency)
	if err != nil {
		return callback, err
	} else if len(reports) == 0 {
		return callback, channels.ErrIrrelevant
	}
	callback.Outcome, err = moved(provider.Succeeded, intent.ID, intent.AmountReceived, intent.Currency)
	callback.Outcome.Disputes = reports
	return callback, err
}

func objectOf[T any](e event) (*T, error) {
	fields := maps.Clone(e.Data.Object)
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return !slices.Contains(stableFields, name) })
	unreadable := fmt.Errorf("the object of the %.64s event cannot be read", e.Type)
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, unreadable
	}
	var object T
	if fields["id"] == nil || json.Unmarshal(text, &object) != nil {
		return nil, unreadable
	}
	return &object, nil
}

func (*channel) Acknowledgement() channels.Reply {
	return channels.Reply{Status: http.StatusOK, ContentType: "text/plain", Body: []byte("ok")}
}
