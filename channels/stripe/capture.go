package stripe

import (
	"context"
	"errors"
	"net/http"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
)

// Capture implements [channels.Capturer]. The SDK makes up a key each time: Stripe captures an intent only once,
// and a fixed key would replay a 500 for a day, in which the authorization may lapse.
func (c *channel) Capture(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	units, err := theirAmount(order.Capture)
	if err != nil {
		return channels.Outcome{}, err
	}
	if units <= 0 {
		return channels.Outcome{}, errors.New("the capture has no amount")
	}
	outcome, err := c.Query(ctx, order)
	if err != nil {
		return outcome, err
	}
	if outcome.State != provider.Authorized {
		return outcome, nil
	}
	intent, err := c.api.V1PaymentIntents.Capture(ctx, outcome.ChannelRef, &sdk.PaymentIntentCaptureParams{
		AmountToCapture: &units, Expand: []*string{new("payment_method")},
	})
	if refused, ok := errors.AsType[*refusal](err); ok &&
		refusedWith(err, http.StatusBadRequest, http.StatusPaymentRequired) {
		return c.afterRefusedCapture(ctx, order, outcome.ChannelRef, refused)
	}
	if err != nil {
		return channels.Outcome{}, err
	}
	return c.intentOutcome(intent, order.ReturnURL)
}

// afterRefusedCapture looks whether the payment has moved on. If it has not, and Stripe will never take this
// capture, the authorization is voided, so that a failed payment keeps no hold on the buyer's card.
func (c *channel) afterRefusedCapture(
	ctx context.Context, order channels.Order, ref string, refused *refusal,
) (channels.Outcome, error) {
	outcome, err := c.read(ctx, order, ref)
	if err != nil {
		return outcome, err
	}
	if !refused.definite() {
		if outcome.State == provider.Authorized {
			return channels.Outcome{}, refused
		}
		return outcome, nil
	}
	if outcome, err = c.Close(ctx, order); err != nil {
		return outcome, err
	}
	if outcome.State == provider.Closed && !outcome.Lapsed {
		outcome.State, outcome.Reason = provider.Failed, refused.Error()
	}
	return outcome, nil
}

func captureMethod(order channels.Order) *string {
	if !order.ManualCapture {
		return nil
	}
	return new(string(sdk.PaymentIntentCaptureMethodManual))
}

// captureBefore is zero for methods other than cards, whose charges have no deadline on them.
func captureBefore(intent *sdk.PaymentIntent) time.Time {
	charge := intent.LatestCharge
	if charge == nil || charge.PaymentMethodDetails == nil || charge.PaymentMethodDetails.Card == nil {
		return time.Time{}
	}
	return moment(charge.PaymentMethodDetails.Card.CaptureBefore)
}

// wasAuthorized reports whether the buyer's bank has agreed to a payment, whatever has become of it since.
func wasAuthorized(intent *sdk.PaymentIntent) bool {
	switch intent.Status {
	case sdk.PaymentIntentStatusSucceeded, sdk.PaymentIntentStatusRequiresCapture:
		return true
	case sdk.PaymentIntentStatusCanceled:
		return intent.LatestCharge != nil && intent.LatestCharge.Status == sdk.ChargeStatusSucceeded
	default:
		return false
	}
}

// hasLapsed tells an authorization that Stripe let go from one that somebody voided.
func hasLapsed(canceled *sdk.PaymentIntent) bool {
	return wasAuthorized(canceled) && (canceled.CancellationReason == sdk.PaymentIntentCancellationReasonExpired ||
		canceled.CancellationReason == sdk.PaymentIntentCancellationReasonAutomatic)
}

// moment reads one of Stripe's times, in which zero means none.
func moment(seconds int64) time.Time {
	if seconds <= 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}
