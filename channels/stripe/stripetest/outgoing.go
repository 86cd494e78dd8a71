package stripetest

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strconv"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	sm "github.com/payloom/payloom/statemachine"
)

func (s *Simulator) createRefund(r request) (json.RawMessage, *fault) {
	payment, missing := s.named(intent, r.Get("payment_intent"), "payment_intent")
	if missing != nil {
		return nil, missing
	} else if payment.Status != "succeeded" {
		return nil, invalid("", "payment_intent", "The PaymentIntent has no charge to refund.")
	}
	taken, plan := s.byID[payment.LatestCharge], s.planFor(sm.Refund, r.hash("metadata"))
	left := taken.AmountCaptured - taken.AmountRefunded
	amount := cmp.Or(r.number("amount"), left)
	switch disputed := s.disputeOf(payment); {
	case left == 0:
		return nil, invalid("charge_already_refunded", "", "Charge %s is refunded in full.", taken.ID)
	case amount > left:
		return nil, invalid("", "amount", "The amount is more than is left of the charge.")
	case disputed != nil && len(disputed.BalanceTransactions) == 1:
		return nil, invalid("charge_disputed", "", "Charge %s has been charged back.", taken.ID)
	case plan == channeltest.Refuse:
		return nil, invalid("charge_not_refundable", "", "Charge %s cannot be refunded.", taken.ID)
	}
	if refused := checkAmount(amount, taken.Currency); refused != nil {
		return nil, refused
	}
	made := s.add(&object{
		Object: refund, Status: "succeeded", Amount: amount, Currency: taken.Currency, PaymentIntent: payment.ID,
		Metadata: r.hash("metadata"),
	})
	if plan == channeltest.Wait {
		made.Status = "pending"
	}
	taken.AmountRefunded += amount
	made.BalanceTransaction = s.book("refund", made, -amount).ID
	s.emit("refund.created", made, "")
	s.emit("charge.refunded", taken, "")
	return s.render(made), nil
}

// RefundInDashboard refunds that many of Stripe's units of a payment, with no metadata, and returns the refund's ID.
func (s *Simulator) RefundInDashboard(payment channels.Order, amount int64) (ref string) {
	s.steer(payment, func(paid *object) {
		form := url.Values{"payment_intent": {paid.ID}, "amount": {strconv.FormatInt(amount, 10)}}
		if text, refused := s.createRefund(request{Values: form}); assert.Nil(s.t, refused) {
			var made object
			assert.NoError(s.t, json.Unmarshal(text, &made))
			ref = made.ID
		}
	}, intent)
	return ref
}

// FailRefund fails a refund that is pending or has succeeded, and gives its money back.
func (s *Simulator) FailRefund(order channels.Order) { s.steer(order, s.failRefund, refund) }

// FailDashboardRefund is [Simulator.FailRefund] for a refund that is known by its ID.
func (s *Simulator) FailDashboardRefund(ref string) { s.change(func() { s.failRefund(s.byID[ref]) }) }

func (s *Simulator) failRefund(failed *object) {
	previous := failed.Status
	failed.Status, failed.FailureReason = "failed", "expired_or_canceled_card"
	s.byID[s.byID[failed.PaymentIntent].LatestCharge].AmountRefunded -= failed.Amount
	s.book("refund_failure", failed, failed.Amount)
	s.emit("refund.updated", failed, previous)
	s.emit("refund.failed", failed, "")
}

func (s *Simulator) createTransfer(r request) (json.RawMessage, *fault) {
	if refused := checkAmount(r.number("amount"), r.Get("currency")); refused != nil {
		return nil, refused
	}
	if r.Get("destination") != ConnectedAccount {
		return nil, invalid("resource_missing", "destination", "There is no account '%s'.", r.Get("destination"))
	}
	if s.planFor(sm.Payout, r.hash("metadata")) == channeltest.Refuse {
		return nil, invalid("balance_insufficient", "", "The available balance is too low.")
	}
	made := s.add(&object{
		Object: transfer, Amount: r.number("amount"), Currency: r.Get("currency"),
		Destination: ConnectedAccount, TransferGroup: r.Get("transfer_group"), Metadata: r.hash("metadata"),
	})
	s.book("transfer", made, -made.Amount)
	s.emit("transfer.created", made, "")
	return s.render(made), nil
}

// Return implements [channeltest.Returner]. It reverses all that is left of the transfer.
func (s *Simulator) Return(payout channels.Order) {
	s.steer(payout, func(made *object) { s.reverse(made, made.Amount-made.AmountReversed) }, transfer)
}

// ReturnPart reverses that many of Stripe's units of a transfer.
func (s *Simulator) ReturnPart(payout channels.Order, amount int64) {
	s.steer(payout, func(made *object) { s.reverse(made, amount) }, transfer)
}

func (s *Simulator) reverse(made *object, amount int64) {
	made.AmountReversed += amount
	made.Reversed = made.AmountReversed == made.Amount
	s.book("transfer_reversal", made, amount)
	s.emit("transfer.reversed", made, "")
}
