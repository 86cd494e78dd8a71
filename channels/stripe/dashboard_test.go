package stripe_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/payments/provider"
)

func TestRefundInTheDashboardIsReportedWithItsPayment(t *testing.T) {
	t.Parallel()
	forEachMethod(t, func(t *testing.T, method string) {
		s := openShop(t)
		payment := s.paid(method, usd.Of(10_00))
		ref := s.stripe.RefundInDashboard(payment, 3_00)
		heard := s.read(s.event("refund.created"))
		require.Len(t, heard.Outcome.OutsideRefunds, 1)
		at := heard.Outcome.OutsideRefunds[0].MadeAt
		assert.WithinDuration(t, time.Now(), at, time.Hour)
		made := []provider.RefundReport{{ChannelRef: ref, Amount: usd.Of(3_00), MadeAt: at}}
		assert.Equal(t, payment.OrderNo, heard.OrderNo)
		assert.Equal(t, made, heard.Outcome.OutsideRefunds)

		ours := s.sent(provider.Succeeded, newRefund(payment, 1_00))
		assert.Equal(t, made, s.expect(provider.Succeeded, s.Query, payment).OutsideRefunds, "ours is not among them")

		s.stripe.FailDashboardRefund(ref)
		made[0].Returned = true
		assert.Equal(t, made, s.heard("refund.failed").OutsideRefunds)
		s.stripe.FailRefund(ours)
		payment.Booked = true
		assert.Equal(t, made, s.expect(provider.Succeeded, s.Query, payment).OutsideRefunds,
			"though nothing stays refunded")

		for _, line := range s.lines() {
			if line.ChannelRef == ref {
				assert.Equal(t, payment.OrderNo, line.OrderNo, line.Type)
			}
		}
	})
}

func TestRefundInTheDashboardCountsOnceItsMoneyHasLeft(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	payment := s.paid(intent, usd.Of(10_00))
	for fields, reports := range map[string]int{
		`"status": "pending", "balance_transaction": "txn_1"`: 1,
		`"status": "pending", "balance_transaction": null`:    0,
		`"status": "canceled", "balance_transaction": null`:   0,
	} {
		event := s.signed("refund.updated",
			`"id": "re_1", "amount": 300, "currency": "usd", "payment_intent": %q, %s`, payment.ChannelRef, fields)
		assert.Len(t, s.read(event).Outcome.OutsideRefunds, reports, fields)
	}
}

func TestCheckoutOptsOutOfManagedPayments(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.stripe.ManagePayments()
	s.paid(checkout, usd.Of(10_00))
}
