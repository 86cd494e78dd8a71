package stripetest

import (
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

func (s *Simulator) disputeOf(payment *object) *object {
	for _, each := range s.objects {
		if each.Object == dispute && each.PaymentIntent == payment.ID {
			return each
		}
	}
	return nil
}

func (s *Simulator) openDispute(payment *object, status string) *object {
	s.byID[payment.LatestCharge].Disputed = true
	opened := s.add(&object{
		Object: dispute, Status: status, Reason: "fraudulent", Amount: payment.AmountReceived,
		Currency: payment.Currency, PaymentIntent: payment.ID,
		EvidenceDetails: &evidenceDetails{DueBy: time.Now().Add(responseTime).Unix()},
	})
	s.emit("charge.dispute.created", opened, "")
	return opened
}

// Inquire has the buyer's bank ask about a payment, which moves no money.
func (s *Simulator) Inquire(payment channels.Order) {
	s.steer(payment, func(paid *object) { s.openDispute(paid, "warning_needs_response") }, intent)
}

// Dispute implements [channeltest.Disputer]. An inquiry, if there is one, becomes the dispute.
func (s *Simulator) Dispute(payment channels.Order) {
	s.steer(payment, func(paid *object) {
		opened := s.disputeOf(paid)
		if opened == nil {
			opened = s.openDispute(paid, "needs_response")
		}
		opened.Status, opened.BalanceTransactions = "needs_response", []*object{
			s.book("dispute", opened, -opened.Amount),
		}
		s.emit("charge.dispute.funds_withdrawn", opened, "")
	}, intent)
}

// Decide implements [channeltest.Disputer]. A win is announced before its money is back.
func (s *Simulator) Decide(payment channels.Order, verdict wire.DisputeStatus) {
	s.steer(payment, func(paid *object) {
		decided := s.disputeOf(paid)
		decided.Status = string(verdict)
		s.emit("charge.dispute.closed", decided, "")
		if verdict == sm.DisputeWon {
			decided.BalanceTransactions = append(decided.BalanceTransactions,
				s.book("dispute_reversal", decided, decided.Amount))
			s.emit("charge.dispute.funds_reinstated", decided, "")
		}
	}, intent)
}

// WinPart ends a dispute with that many of Stripe's units reinstated. Stripe has no status for it, and says lost.
func (s *Simulator) WinPart(payment channels.Order, amount int64) {
	s.steer(payment, func(paid *object) {
		decided := s.disputeOf(paid)
		decided.Status = "lost"
		s.emit("charge.dispute.closed", decided, "")
		decided.BalanceTransactions = append(decided.BalanceTransactions, s.book("dispute_reversal", decided, amount))
		s.emit("charge.dispute.funds_reinstated", decided, "")
	}, intent)
}
