package orders_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	open     = sm.DisputeOpen
	won      = sm.DisputeWon
	conceded = sm.DisputeLost
)

func (s shop) disputeOf(payment id.Order) wire.Dispute {
	s.T.Helper()
	page, err := s.Orders.ListDisputes(s.T.Context(), actor, listing.Filter{Payment: payment, Limit: 10})
	require.NoError(s.T, err)
	require.Len(s.T, page.Data, 1)
	return page.Data[0]
}

func TestDisputeIsBorneProRataAndGivenBackWhenWon(t *testing.T) {
	s := openShop(t)
	payment, partner := s.escrowed(nil)
	for range 2 {
		s.Dispute(payment, "dp", 5_01, open)
	}
	s.assertWallet("2.99", "2.99")
	assert.Equal(t, "2.00", s.Balance(partner))
	assert.Equal(t, "5.01", s.Get(payment).AmountDisputed)

	for _, status := range []wire.DisputeStatus{won, open, conceded, won} {
		s.Dispute(payment, "dp", 5_01, status)
	}
	s.assertWallet("6.00", "6.00")
	assert.Equal(t, []string{"payment", "dispute", "dispute_won"}, s.Transactions(payment))
	assert.Equal(t, []string{"dispute.opened", "dispute.won"}, s.Events(id.Order(s.disputeOf(payment).ID)))
	assert.Empty(t, s.OpenBreaks())
}

func TestDisputeDebitsASellerWhoHasWithdrawn(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	s.Move(s.wallet, s.Wallet(), "10")
	s.Dispute(payment, "dp", 10_00, conceded)

	s.assertWallet("-10.00", "0.00")
	assert.Equal(t, []string{"dispute.opened", "dispute.lost"}, s.Events(id.Order(s.disputeOf(payment).ID)))
}

func TestDisputeBeforeThePaymentsOwnCallbackBooksBoth(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Pending)
	s.Dispute(payment, "dp", 10_00, open)
	assert.Equal(t, sm.Paid, s.Get(payment).Status)
	assert.Equal(t, []string{"payment", "dispute"}, s.Transactions(payment))
}

func TestDisputedMoneyCannotBeRefunded(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	s.Dispute(payment, "dp", 6_00, open)
	_, err := s.Orders.AcceptRefund(t.Context(), actor, nil, wire.NewRefund{Payment: payment, Amount: "4.01"})
	assertProblem(t, err, problem.RefundExceedsPayment, "amount")
	assert.Equal(t, "4.00", s.Get(s.Refund(payment, "", provider.Succeeded)).Amount)

	s.Dispute(payment, "dp", 6_00, won)
	assert.Equal(t, "6.00", s.Get(s.Refund(payment, "", provider.Succeeded)).Amount)
	s.assertWallet("0.00", "0.00")
}

func TestDisputeStopsARefundThatHasNotLeft(t *testing.T) {
	for name, prepare := range map[string]func(shop, id.Order){
		"created": func(shop, id.Order) {}, "reserved": func(s shop, o id.Order) { s.Admit(o) },
	} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			refund := s.newRefund()
			prepare(s, refund)
			s.Dispute(s.Get(refund).Payment, "dp", 10_00, open)

			assert.Equal(t, sm.PaymentDisputed, s.Drive(refund, s.noCall).FailureCode)
			s.assertWallet("0.00", "0.00")
			assert.Equal(t, "0.00", s.suspense())
			assert.Empty(t, s.OpenBreaks())
		})
	}
}

func TestDisputeStopsARefundFromBeingSentAgain(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	progress := s.Send(refund, lost)
	s.Dispute(s.Get(refund).Payment, "dp", 10_00, open)

	progress = s.Step(refund, progress, says(provider.Absent))
	progress = s.Step(refund, progress, s.noCall)
	assert.Equal(t, sm.Paying, progress.Status, "the first send may still arrive")

	progress = s.Step(refund, progress, says(provider.Absent))
	assert.Equal(t, sm.PaymentDisputed, s.Step(refund, progress, s.noCall).FailureCode)
	s.assertWallet("0.00", "0.00")
	assert.Equal(t, "0.00", s.suspense())
	assert.Empty(t, s.OpenBreaks())
}

func TestDisputeOfRefundedMoneyGoesToSuspense(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Pending)
	payment := s.Get(refund).Payment
	s.Dispute(payment, "dp", 10_00, open)
	s.CallBack(refund, provider.Succeeded)
	s.assertWallet("0.00", "0.00")
	assert.Equal(t, "10.00", s.disputeOf(payment).AmountInSuspense)
	assert.Equal(t, []string{"amount_mismatch: 10.00 USD / 0.00 USD"}, s.OpenBreaks())

	s.CallBack(refund, provider.Returned)
	s.assertWallet("0.00", "0.00")
	assert.Equal(t, "0.00", s.suspense(), "what came back covers the dispute")
	assert.Empty(t, s.OpenBreaks())
}

func TestRacingRefundsAndADisputeTakeThePaymentOnce(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	callback := s.Callback(payment, provider.Succeeded)
	callback.Outcome.Disputes = []provider.DisputeReport{{ChannelRef: "dp", Status: open, Amount: usd(10_00)}}
	s.Store(callback)
	race(8, func(n int) (err error) {
		if n == 4 {
			_, err = s.Orders.Refresh(t.Context(), payment)
			assert.NoError(t, err)
		} else {
			_, err = s.Orders.AcceptRefund(t.Context(), actor, nil, wire.NewRefund{Payment: payment, Amount: "3"})
		}
		return err
	})
	for _, refund := range s.RefundsOf(payment) {
		assert.Equal(t, sm.Failed, s.Drive(refund, s.noCall).Status)
	}
	s.assertWallet("0.00", "0.00")
	assert.Equal(t, "0.00", s.suspense())
}

func TestDisputeThatCannotBeBookedIsABreak(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	s.Dispute(payment, "dp", 4_00, open)
	s.Dispute(payment, "dp", 5_00, open)
	s.assertWallet("6.00", "0.00")
	assert.Equal(t, []string{"amount_mismatch: 4.00 USD / 5.00 USD"}, s.OpenBreaks())
}
