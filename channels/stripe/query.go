package stripe

import (
	"context"
	"net/http"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// Query never takes "no such object" for absence: Stripe deletes none of these, so the key would be another account's.
func (c *channel) Query(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	ref, err := c.find(ctx, order)
	if err != nil {
		return channels.Outcome{}, err
	} else if ref == "" {
		return channels.Outcome{State: provider.Absent}, nil
	}
	return c.read(ctx, order, ref)
}

// Close also voids an authorization, and one that the buyer gave just before the page could be ended.
func (c *channel) Close(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	outcome, err := c.Query(ctx, order)
	if err != nil {
		return outcome, err
	}
	if order.Kind != sm.Payment {
		return outcome, nil
	}
	for _, open := range []provider.State{provider.Pending, provider.Authorized} {
		if outcome.State != open {
			continue
		}
		if err := c.end(ctx, outcome.ChannelRef); err != nil {
			return channels.Outcome{}, err
		}
		if outcome, err = c.read(ctx, order, outcome.ChannelRef); err != nil {
			return channels.Outcome{}, err
		}
	}
	return outcome, nil
}

// end asks Stripe to end a session or an intent, which the caller must then read to learn whether it has.
// The SDK makes up a key each time. A fixed one would replay "too late" after the buyer's attempt had failed.
func (c *channel) end(ctx context.Context, ref string) (err error) {
	switch {
	case isSession(ref):
		_, err = c.api.V1CheckoutSessions.Expire(ctx, ref, nil)
	case strings.HasPrefix(ref, "seti_"):
		_, err = c.api.V1SetupIntents.Cancel(ctx, ref, nil)
	default:
		_, err = c.api.V1PaymentIntents.Cancel(ctx, ref, nil)
	}
	if refusedWith(err, http.StatusBadRequest) { // It has moved on, or is being processed.
		return nil
	}
	return err
}

// A Checkout payment goes by its session's ID until it is authorized, and by its PaymentIntent's from then on.
func isSession(ref string) bool { return strings.HasPrefix(ref, "cs_") }

func (c *channel) read(ctx context.Context, order channels.Order, ref string) (channels.Outcome, error) {
	switch {
	case order.Kind == sm.Refund:
		refund, err := c.api.V1Refunds.Retrieve(ctx, ref, nil)
		if err != nil {
			return channels.Outcome{}, err
		}
		return refundOutcome(refund)
	case order.Kind == sm.Payout:
		transfer, err := c.api.V1Transfers.Retrieve(ctx, ref, nil)
		if err != nil {
			return channels.Outcome{}, err
		}
		return transferOutcome(transfer)
	case isSession(ref):
		return c.readSession(ctx, order, ref)
	}
	intent, err := c.retrieveIntent(ctx, ref)
	if err != nil {
		return channels.Outcome{}, err
	}
	if isDeclinedForGood(intent) {
		return c.endDeclined(ctx, order, ref)
	}
	return c.outcomeSincePaying(ctx, order, intent)
}

func (c *channel) retrieveIntent(ctx context.Context, ref string) (*sdk.PaymentIntent, error) {
	return c.api.V1PaymentIntents.Retrieve(ctx, ref,
		&sdk.PaymentIntentRetrieveParams{Expand: []*string{new("latest_charge"), new("payment_method")}})
}

func (c *channel) readSession(ctx context.Context, order channels.Order, ref string) (channels.Outcome, error) {
	session, err := c.api.V1CheckoutSessions.Retrieve(ctx, ref, &sdk.CheckoutSessionRetrieveParams{
		Expand: []*string{new("payment_intent.latest_charge"), new("payment_intent.payment_method")},
	})
	if err != nil {
		return channels.Outcome{}, err
	}
	if intent := session.PaymentIntent; intent != nil && wasAuthorized(intent) {
		return c.outcomeSincePaying(ctx, order, intent)
	}
	if session.Metadata[manualKey] != "" {
		// Only its intent says what a capture has taken.
		session.PaymentStatus = sdk.CheckoutSessionPaymentStatusUnpaid
	}
	return sessionOutcome(session)
}

// outcomeSincePaying adds a payment's disputes and outside refunds. It needs the intent's latest charge expanded.
func (c *channel) outcomeSincePaying(
	ctx context.Context, order channels.Order, intent *sdk.PaymentIntent,
) (channels.Outcome, error) {
	outcome, err := c.intentOutcome(intent, order.ReturnURL)
	if err != nil {
		return channels.Outcome{}, err
	}
	charge := intent.LatestCharge
	if outcome.State != provider.Succeeded || charge == nil {
		return outcome, nil
	}
	if charge.Disputed {
		if outcome.Disputes, err = c.disputes(ctx, intent); err != nil {
			return channels.Outcome{}, err
		}
	}
	// A refund that has failed leaves no trace on the charge, so a second look always reads the list.
	if charge.AmountRefunded > 0 || order.Booked {
		if outcome.OutsideRefunds, err = c.outsideRefunds(ctx, intent.ID); err != nil {
			return channels.Outcome{}, err
		}
	}
	return outcome, nil
}
