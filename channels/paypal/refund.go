package paypal

import (
	"context"
	"errors"
	"fmt"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

var refundRefusals = []string{
	"REFUND_AMOUNT_EXCEEDED", "CAPTURE_FULLY_REFUNDED", "REFUND_TIME_LIMIT_EXCEEDED", "REFUND_NOT_ALLOWED",
	"REFUND_FAILED_INSUFFICIENT_FUNDS", "PARTIAL_REFUND_NOT_ALLOWED", "MAX_NUMBER_OF_REFUNDS_EXCEEDED",
	"REFUND_NOT_PERMITTED_DUE_TO_CHARGEBACK", "CAPTURE_DISPUTED_PARTIAL_REFUND_NOT_ALLOWED", "TRANSACTION_DISPUTED",
	"REFUND_CAPTURE_CURRENCY_MISMATCH", "PAYER_ACCOUNT_LOCKED_OR_CLOSED", "PAYEE_ACCOUNT_LOCKED_OR_CLOSED",
	"PAYEE_ACCOUNT_RESTRICTED", "REFUND_IS_RESTRICTED", "INVALID_REQUEST",
}

type newRefund struct {
	labels
	Amount amount `json:"amount"`
}

// findRefund looks for a refund among those of its payment, and also returns that payment's order.
func (c *channel) findRefund(
	ctx context.Context, refund channels.Order,
) (order checkoutOrder, found *transaction, err error) {
	if order, err = c.orderOf(ctx, *refund.Payment); err != nil {
		return order, nil, err
	}
	for _, each := range order.Units[0].Payments.Refunds {
		if each.number(sm.Refund) == refund.OrderNo {
			return order, &each, nil
		}
	}
	return order, nil, nil
}

func (c *channel) sendRefund(ctx context.Context, refund channels.Order) (channels.Outcome, error) {
	order, found, err := c.findRefund(ctx, refund)
	switch {
	case isNotFound(err) && refund.Payment.Imported && !refund.Unanswered:
		return failed("", "PayPal has no payment with the transaction ID that was imported"), nil
	case err != nil:
		return channels.Outcome{}, err
	case found != nil:
		return refundOutcome(*found)
	}
	if outcome, lapsed := keyLapsed(refund, refundKeyLife); lapsed {
		return outcome, nil
	}
	capture, taken := order.takenCapture()
	if !taken {
		return channels.Outcome{}, errors.New("PayPal shows no capture of the refund's payment")
	}
	part, err := theirAmount(refund.Amount)
	if err != nil {
		return failed("", err.Error()), nil //nolint:nilerr // It can never be sent.
	}
	made, refusal := post[transaction](ctx, c, capturesPath+"/"+capture.ID+"/refund", string(refund.OrderNo),
		newRefund{labelsOf(refund), part})
	if refusal == nil {
		return refundOutcome(made)
	}
	if !refusalIn(refusal).says(refundRefusals...) {
		return channels.Outcome{}, refusal
	}
	// An earlier send of this refund may be the very thing that has left nothing to refund.
	switch _, found, err = c.findRefund(ctx, refund); {
	case err != nil:
		return channels.Outcome{}, err
	case found != nil:
		return refundOutcome(*found)
	}
	return failed("", refusal.Error()), nil
}

func (c *channel) queryRefund(ctx context.Context, refund channels.Order) (channels.Outcome, error) {
	if refund.ChannelRef != "" {
		made, err := fetch[transaction](ctx, c, refundsPath, refund.ChannelRef)
		if err != nil {
			return channels.Outcome{}, err
		}
		return refundOutcome(made)
	}
	if refund.Unanswered && refund.MayRepeat {
		return c.sendRefund(ctx, refund)
	}
	switch _, found, err := c.findRefund(ctx, refund); {
	case err != nil:
		return channels.Outcome{}, err
	case found != nil:
		return refundOutcome(*found)
	}
	return notFound(refund), nil
}

// notFound is for a refund or a payout with no reference. It is absent only if no send can have reached PayPal.
func notFound(order channels.Order) channels.Outcome {
	if !order.Unanswered {
		return channels.Outcome{State: provider.Absent}
	}
	return needsPerson("", fmt.Sprintf("PayPal's answer was lost, and the only way to ask is to send the %s again, "+
		"which is now held back: look for %s in the PayPal account", order.Kind, order.OrderNo))
}

func refundOutcome(refund transaction) (channels.Outcome, error) {
	switch refund.Status {
	case "COMPLETED":
		return withAmount(provider.Succeeded, refund.ID, refund.Amount)
	case "PENDING":
		return channels.Outcome{State: provider.Pending, ChannelRef: refund.ID}, nil
	case "FAILED", "CANCELLED":
		return failed(refund.ID, "PayPal reports the refund as "+refund.Status), nil
	}
	return channels.Outcome{}, fmt.Errorf("PayPal's refund is %.40q", refund.Status)
}
