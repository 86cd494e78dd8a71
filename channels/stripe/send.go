package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// Stripe keeps an idempotency key for at least 24 hours. The hour to spare is for clocks.
const keyLife = 23 * time.Hour

// Send always uses the order's one key, even while Stripe replays a 500 for it: Stripe may still
// complete that request, and another key would then move the money twice.
func (c *channel) Send(ctx context.Context, order channels.Order) (channels.Outcome, error) {
	if order.ChannelRef != "" || time.Since(order.CreatedAt) > keyLife {
		found, err := c.Query(ctx, order)
		if err != nil {
			return found, err
		}
		if found.State != provider.Absent {
			return found, nil
		}
	}
	outcome, response, err := c.create(ctx, order)
	if refused, ok := errors.AsType[*refusal](err); ok && order.Saved != nil && refused.intent != "" {
		return c.afterDecline(ctx, order, refused.intent)
	} else if ok && refused.isOfUnknownImport(order) {
		return channels.Outcome{State: provider.Failed, Reason: refused.Error()}, nil
	} else if ok && refused.definite() {
		return c.afterRefusal(ctx, order, refused)
	}
	if err == nil && replayed(response) {
		return c.read(ctx, order, outcome.ChannelRef) // A replay shows the object as it first was.
	}
	return outcome, err
}

// afterRefusal looks first: what stands in the way may be this very order, as with a charge that is already refunded.
func (c *channel) afterRefusal(ctx context.Context, order channels.Order, refused *refusal) (channels.Outcome, error) {
	found, err := c.Query(ctx, order)
	if err != nil {
		return found, err
	}
	if found.State != provider.Absent {
		return found, nil
	}
	failed := channels.Outcome{State: provider.Failed, Reason: refused.Error()}
	if order.Saved == nil {
		return failed, nil
	}
	card, err := c.readCard(ctx, order.Saved.Token)
	if err != nil {
		return channels.Outcome{}, err
	}
	if card.State != provider.Succeeded {
		failed.Reason, failed.Advice = card.Reason, sm.DoNotRetry
	}
	return failed, nil
}

// create makes Stripe's object for an order. No parameter may depend on the time of the call,
// because Stripe refuses a key that comes again with other ones.
func (c *channel) create(ctx context.Context, order channels.Order) (channels.Outcome, *sdk.APIResponse, error) {
	units, err := theirAmount(order.Amount)
	if err != nil {
		return channels.Outcome{}, nil, err
	}
	key := sdk.Params{IdempotencyKey: new(string(order.OrderNo))}
	switch {
	case order.Kind == sm.Refund:
		return c.createRefund(ctx, key, order, units)
	case order.Kind == sm.Payout:
		return c.createTransfer(ctx, key, order, units)
	case order.Saved != nil:
		return c.chargeSaved(ctx, key, order, units)
	case methodOf(order) == methodIntent:
		return c.createIntent(ctx, key, order, units)
	}
	return c.createSession(ctx, key, order, units)
}

// createSession leaves out expires_at, which has to be 30 minutes or more from each send. Close ends the session.
func (c *channel) createSession(
	ctx context.Context, key sdk.Params, order channels.Order, units int64,
) (channels.Outcome, *sdk.APIResponse, error) {
	params := &sdk.CheckoutSessionCreateParams{
		Params: key, Mode: new("payment"), ClientReferenceID: new(string(order.OrderNo)), Metadata: metadataOf(order),
		SuccessURL:    optional(cmp.Or(order.Options[successOption], order.ReturnURL, c.SuccessURL)),
		CancelURL:     optional(cmp.Or(order.Options[cancelOption], order.ReturnURL, c.CancelURL)),
		CustomerEmail: optional(order.Options[emailOption]),
		// The buyer pays the order's amount in the order's currency, and to us, whatever the dashboard says.
		ManagedPayments: &sdk.CheckoutSessionCreateManagedPaymentsParams{Enabled: new(false)},
		AdaptivePricing: &sdk.CheckoutSessionCreateAdaptivePricingParams{Enabled: new(false)},
		PaymentIntentData: &sdk.CheckoutSessionCreatePaymentIntentDataParams{
			Description: title(order), Metadata: metadataOf(order), CaptureMethod: captureMethod(order),
		},
		LineItems: []*sdk.CheckoutSessionCreateLineItemParams{{
			Quantity: new(int64(1)),
			PriceData: &sdk.CheckoutSessionCreateLineItemPriceDataParams{
				UnitAmount: &units, Currency: theirCurrency(order.Amount),
				ProductData: &sdk.CheckoutSessionCreateLineItemPriceDataProductDataParams{Name: title(order)},
			},
		}},
	}
	if order.SaveMethod {
		customer, err := c.createCustomer(ctx, label{orderKey, string(order.OrderNo)}, order.Options[emailOption])
		if err != nil {
			return channels.Outcome{}, nil, err
		}
		params.Customer, params.CustomerEmail, params.PaymentMethodTypes = &customer, nil, cardsOnly()
		params.PaymentIntentData.SetupFutureUsage = new(offSession)
	}
	session, err := c.api.V1CheckoutSessions.Create(ctx, params)
	if err != nil {
		return channels.Outcome{}, nil, err
	}
	outcome, err := sessionOutcome(session)
	return outcome, session.LastResponse, err
}

func (c *channel) createIntent(
	ctx context.Context, key sdk.Params, order channels.Order, units int64,
) (channels.Outcome, *sdk.APIResponse, error) {
	params := intentParams(key, order, units)
	if order.SaveMethod {
		customer, err := c.createCustomer(ctx, label{orderKey, string(order.OrderNo)}, "")
		if err != nil {
			return channels.Outcome{}, nil, err
		}
		params.Customer, params.SetupFutureUsage, params.PaymentMethodTypes = &customer, new(offSession), cardsOnly()
	} else {
		params.AutomaticPaymentMethods = &sdk.PaymentIntentCreateAutomaticPaymentMethodsParams{Enabled: new(true)}
	}
	intent, err := c.api.V1PaymentIntents.Create(ctx, params)
	if err != nil {
		return channels.Outcome{}, nil, err
	}
	outcome, err := c.intentOutcome(intent, order.ReturnURL)
	return outcome, intent.LastResponse, err
}

func intentParams(key sdk.Params, order channels.Order, units int64) *sdk.PaymentIntentCreateParams {
	return &sdk.PaymentIntentCreateParams{
		Params: key, Amount: &units, Currency: theirCurrency(order.Amount), Description: title(order),
		Metadata: metadataOf(order), CaptureMethod: captureMethod(order),
	}
}

func (c *channel) createRefund(
	ctx context.Context, key sdk.Params, order channels.Order, units int64,
) (channels.Outcome, *sdk.APIResponse, error) {
	intent, err := c.paidIntent(ctx, *order.Payment)
	if err != nil {
		return channels.Outcome{}, nil, err
	}
	refund, err := c.api.V1Refunds.Create(ctx,
		&sdk.RefundCreateParams{Params: key, PaymentIntent: &intent, Amount: &units, Metadata: metadataOf(order)})
	if err != nil {
		return channels.Outcome{}, nil, err
	}
	outcome, err := refundOutcome(refund)
	return outcome, refund.LastResponse, err
}

// createTransfer gives each transfer a group of its own, by which a list finds it however busy the account is.
func (c *channel) createTransfer(
	ctx context.Context, key sdk.Params, order channels.Order, units int64,
) (channels.Outcome, *sdk.APIResponse, error) {
	transfer, err := c.api.V1Transfers.Create(ctx, &sdk.TransferCreateParams{
		Params: key, Amount: &units, Currency: theirCurrency(order.Amount),
		Destination:   new(order.Destination[accountField]),
		TransferGroup: new(string(order.OrderNo)), Description: title(order), Metadata: metadataOf(order),
	})
	if err != nil {
		return channels.Outcome{}, nil, err
	}
	outcome, err := transferOutcome(transfer)
	return outcome, transfer.LastResponse, err
}

// title is the order's description on one line of at most 250 characters. Stripe refuses a blank one.
func title(order channels.Order) *string {
	line := strings.Join(strings.Fields(order.Description), " ")
	return new(fmt.Sprintf("%.250s", cmp.Or(line, string(order.OrderNo))))
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
