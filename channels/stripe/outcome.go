package stripe

import (
	"cmp"
	"errors"
	"fmt"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const delayedPaymentFailed = "the buyer's payment failed after they had left the Checkout page"

func moved(state provider.State, ref string, units int64, currency sdk.Currency) (channels.Outcome, error) {
	if ref == "" || units <= 0 {
		return channels.Outcome{}, errors.New("the answer has no ID or no amount")
	}
	amount, err := ourAmount(units, currency)
	if err != nil {
		return channels.Outcome{}, err
	}
	return channels.Outcome{State: state, ChannelRef: ref, Amount: amount}, nil
}

func unknownStatus[S ~string](object string, status S) (channels.Outcome, error) {
	return channels.Outcome{}, fmt.Errorf("the %s has the unknown status %.40q", object, status)
}

// sessionOutcome is for a session whose PaymentIntent has not been authorized. Its total is not what a capture took.
func sessionOutcome(session *sdk.CheckoutSession) (channels.Outcome, error) {
	intent := cmp.Or(session.PaymentIntent, &sdk.PaymentIntent{})
	outcome := channels.Outcome{State: provider.Pending, ChannelRef: session.ID}
	switch {
	case session.PaymentStatus == sdk.CheckoutSessionPaymentStatusPaid:
		return moved(provider.Succeeded, intent.ID, session.AmountTotal, session.Currency)
	case session.PaymentStatus != sdk.CheckoutSessionPaymentStatusUnpaid:
		return unknownStatus("session's payment", session.PaymentStatus)
	case session.Status == sdk.CheckoutSessionStatusExpired:
		outcome.State = provider.Closed
	case session.Status == sdk.CheckoutSessionStatusOpen:
		if session.URL != "" {
			outcome.NextAction = &wire.NextAction{Type: sm.ActionRedirect, URL: session.URL}
		}
		outcome.Advice = declineOf(intent).advice()
	case session.Status != sdk.CheckoutSessionStatusComplete:
		return unknownStatus("session", session.Status)
	case intent.Status == sdk.PaymentIntentStatusRequiresPaymentMethod ||
		intent.Status == sdk.PaymentIntentStatusCanceled:
		// A bank debit or a voucher has failed, and a complete session offers no second attempt.
		outcome.State, outcome.Reason = provider.Failed, delayedPaymentFailed
		outcome.Advice = sm.AskBuyer
	}
	return outcome, nil
}

// intentOutcome says failed only of a canceled intent: until then, the buyer can try again after a decline.
func (c *channel) intentOutcome(intent *sdk.PaymentIntent, returnURL string) (channels.Outcome, error) {
	outcome := channels.Outcome{State: provider.Pending, ChannelRef: intent.ID}
	switch intent.Status {
	case sdk.PaymentIntentStatusSucceeded:
		outcome, err := moved(provider.Succeeded, intent.ID, intent.AmountReceived, intent.Currency)
		outcome.Saved = savedBy(intent)
		return outcome, err
	case sdk.PaymentIntentStatusRequiresCapture:
		outcome, err := moved(provider.Authorized, intent.ID, intent.AmountCapturable, intent.Currency)
		outcome.Saved, outcome.CaptureBefore = savedBy(intent), captureBefore(intent)
		return outcome, err
	case sdk.PaymentIntentStatusCanceled:
		outcome.State, outcome.Lapsed = provider.Closed, hasLapsed(intent)
		if declined := declineOf(intent); wasEndedAsDeclined(intent) {
			outcome.State, outcome.Reason = provider.Failed, declined.String()
			outcome.Advice = cmp.Or(declined.advice(), sm.AskBuyer)
		}
	case sdk.PaymentIntentStatusProcessing:
	case sdk.PaymentIntentStatusRequiresPaymentMethod, sdk.PaymentIntentStatusRequiresConfirmation,
		sdk.PaymentIntentStatusRequiresAction,
		"requires_source", "requires_source_action": // as events of old API versions have them
		outcome.NextAction = cmp.Or(bankPage(intent), c.confirmation(intent.ClientSecret, returnURL))
		if intent.Status == sdk.PaymentIntentStatusRequiresPaymentMethod && !isSavedCharge(intent) {
			outcome.Advice = declineOf(intent).advice()
		}
	default:
		return unknownStatus("PaymentIntent", intent.Status)
	}
	return outcome, nil
}

// confirmation is what Stripe.js and the mobile SDKs need to take a payment, or to save a card.
func (c *channel) confirmation(clientSecret, returnURL string) *wire.NextAction {
	if clientSecret == "" {
		return nil
	}
	params := map[string]string{"client_secret": clientSecret}
	if c.PublishableKey != "" {
		params["publishable_key"] = c.PublishableKey
	}
	if returnURL != "" {
		params["return_url"] = returnURL
	}
	return &wire.NextAction{Type: sm.ActionSDK, Params: params}
}

// refundOutcome never says returned: a failed refund does not show whether it had succeeded first.
func refundOutcome(refund *sdk.Refund) (channels.Outcome, error) {
	outcome := channels.Outcome{State: provider.Pending, ChannelRef: refund.ID}
	switch refund.Status {
	case sdk.RefundStatusSucceeded:
		return moved(provider.Succeeded, refund.ID, refund.Amount, refund.Currency)
	case sdk.RefundStatusFailed, sdk.RefundStatusCanceled:
		outcome.State = provider.Failed
		outcome.Reason = fmt.Sprintf("the refund is %s at Stripe, for the reason %q", refund.Status,
			cmp.Or(refund.FailureReason, "unknown"))
	case sdk.RefundStatusRequiresAction:
		outcome.NeedsPerson, outcome.Reason = true, "Stripe is waiting for the buyer's bank details"
	case sdk.RefundStatusPending:
		if refund.PendingReason == sdk.RefundPendingReasonInsufficientFunds {
			outcome.NeedsPerson, outcome.Reason = true, "the balance at Stripe is too low for the refund"
		}
	default:
		return unknownStatus("refund", refund.Status)
	}
	return outcome, nil
}

// transferOutcome has no status to read: a transfer that exists has been made. One that is reversed in part
// is not returned, which would credit the payee with all of it. The part's statement line raises a break.
func transferOutcome(transfer *sdk.Transfer) (channels.Outcome, error) {
	state := provider.Succeeded
	if transfer.AmountReversed == transfer.Amount {
		state = provider.Returned
	}
	return moved(state, transfer.ID, transfer.Amount, transfer.Currency)
}
