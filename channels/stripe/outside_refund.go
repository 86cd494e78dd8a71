package stripe

import (
	"context"
	"net/url"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// outsideRefunds lists a payment's refunds that were made in the dashboard, or by other software.
func (c *channel) outsideRefunds(ctx context.Context, intent string) (reports []provider.RefundReport, err error) {
	for refund, err := range list[sdk.Refund](ctx, c, refundsPath, url.Values{"payment_intent": {intent}},
		maxLookupPages) {
		if err != nil {
			return nil, err
		}
		if orderIn(refund.Metadata, sm.Refund) != "" || !tookMoney(refund) {
			continue
		}
		report, err := refundReport(refund)
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// readOutsideRefund reports such a refund under its payment, since it has no order yet.
func (c *channel) readOutsideRefund(ctx context.Context, refund *sdk.Refund) (callback channels.Callback, err error) {
	if !tookMoney(refund) {
		return callback, channels.ErrIrrelevant
	}
	intent, err := c.fetchIntent(ctx, refund.PaymentIntent)
	if err != nil {
		return callback, err
	}
	if callback = newsOf(intent); callback.OrderNo == "" {
		return callback, channels.ErrIrrelevant
	}
	if intent.Status == sdk.PaymentIntentStatusCanceled { // Older API versions record a void as a refund.
		return callback, channels.ErrIrrelevant
	}
	report, err := refundReport(refund)
	if err != nil {
		return callback, err
	}
	callback.Outcome, err = moved(provider.Succeeded, intent.ID, intent.AmountReceived, intent.Currency)
	callback.Outcome.OutsideRefunds = []provider.RefundReport{report}
	return callback, err
}

// tookMoney does not wait for a success, because Stripe usually debits a refund while it is still pending.
func tookMoney(refund *sdk.Refund) bool {
	return refund.BalanceTransaction != nil || refund.Status == sdk.RefundStatusSucceeded
}

func refundReport(refund *sdk.Refund) (provider.RefundReport, error) {
	amount, err := ourAmount(refund.Amount, refund.Currency)
	returned := refund.Status == sdk.RefundStatusFailed || refund.Status == sdk.RefundStatusCanceled
	return provider.RefundReport{
		ChannelRef: refund.ID, Amount: amount, Returned: returned, MadeAt: timeOf(refund.Created),
	}, err
}
