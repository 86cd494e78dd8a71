package stripe

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

// By this reason, whoever reads a canceled intent tells a declined charge from one that we gave up on.
const endedAsDeclined = sdk.PaymentIntentCancellationReasonAbandoned

func isSavedCharge(intent *sdk.PaymentIntent) bool { return intent.Metadata[methodKey] == methodSaved }

// chargeSaved makes an intent and confirms it in one request, with no buyer present.
func (c *channel) chargeSaved(
	ctx context.Context, key sdk.Params, order channels.Order, units int64,
) (channels.Outcome, *sdk.APIResponse, error) {
	if order.Saved.Token == "" || order.Saved.Customer == "" {
		return channels.Outcome{}, nil, errors.New("the saved method has no token or no customer")
	}
	params := intentParams(key, order, units)
	params.Customer, params.PaymentMethod = &order.Saved.Customer, &order.Saved.Token
	params.Confirm, params.OffSession, params.PaymentMethodTypes = new(true), new(true), cardsOnly()
	params.Expand = []*string{new("latest_charge")}
	intent, err := c.api.V1PaymentIntents.Create(ctx, params)
	if err != nil {
		return channels.Outcome{}, nil, err
	}
	outcome, err := c.intentOutcome(intent, order.ReturnURL)
	return outcome, intent.LastResponse, err
}

// afterDecline gets the page on which the buyer can authenticate, if that is all that the bank wants. That takes a
// second confirmation, which could move money, so only a send does it. A query offers the way through an SDK.
func (c *channel) afterDecline(ctx context.Context, order channels.Order, ref string) (channels.Outcome, error) {
	outcome, err := c.read(ctx, order, ref)
	if err != nil {
		return outcome, err
	}
	returnURL := cmp.Or(order.ReturnURL, c.SuccessURL)
	if returnURL == "" || outcome.NextAction == nil || outcome.NextAction.Type != sm.ActionSDK {
		return outcome, nil
	}
	_, err = c.api.V1PaymentIntents.Confirm(ctx, ref, &sdk.PaymentIntentConfirmParams{
		Params:        sdk.Params{IdempotencyKey: new(string(order.OrderNo) + "-authenticate")},
		PaymentMethod: &order.Saved.Token, ReturnURL: &returnURL,
		PaymentMethodOptions: &sdk.PaymentIntentPaymentMethodOptionsParams{
			Card: &sdk.PaymentIntentPaymentMethodOptionsCardParams{RequestThreeDSecure: new("any")},
		},
	})
	if err != nil && !refusedWith(err, http.StatusBadRequest, http.StatusPaymentRequired) {
		return channels.Outcome{}, err
	}
	return c.read(ctx, order, ref)
}

// bankPage is where the buyer authenticates a saved card's charge. Other intents are led there by Stripe's SDKs.
func bankPage(intent *sdk.PaymentIntent) *wire.NextAction {
	next := intent.NextAction
	if !isSavedCharge(intent) || next == nil || next.RedirectToURL == nil || next.RedirectToURL.URL == "" {
		return nil
	}
	return &wire.NextAction{Type: sm.ActionRedirect, URL: next.RedirectToURL.URL}
}

// isDeclinedForGood reports whether an intent waits for another card, which no buyer is there to give.
func isDeclinedForGood(intent *sdk.PaymentIntent) bool {
	return isSavedCharge(intent) && intent.Status == sdk.PaymentIntentStatusRequiresPaymentMethod &&
		declineOf(intent).code != authenticationRequired
}

// endDeclined cancels such an intent before it reports the failure, since until then it can still be paid.
func (c *channel) endDeclined(ctx context.Context, order channels.Order, ref string) (channels.Outcome, error) {
	_, err := c.api.V1PaymentIntents.Cancel(ctx, ref,
		&sdk.PaymentIntentCancelParams{CancellationReason: new(string(endedAsDeclined))})
	if err != nil && !refusedWith(err, http.StatusBadRequest) {
		return channels.Outcome{}, err
	}
	intent, err := c.retrieveIntent(ctx, ref)
	if err != nil {
		return channels.Outcome{}, err
	}
	if isDeclinedForGood(intent) {
		return channels.Outcome{}, errors.New("the declined PaymentIntent could not be canceled")
	}
	return c.outcomeSincePaying(ctx, order, intent)
}

func wasEndedAsDeclined(canceled *sdk.PaymentIntent) bool {
	return isSavedCharge(canceled) && canceled.CancellationReason == endedAsDeclined && !wasAuthorized(canceled)
}
