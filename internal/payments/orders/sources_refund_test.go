package orders_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// paid returns a payment of 50.00, of which the channel has taken 30.00.
func (s till) paid() id.Order { return s.Sent(s.AcceptPayment(s.sale("50")), provider.Succeeded) }

func TestSeveralRefundsGiveEachSourceWhatItGave(t *testing.T) {
	s := openTill(t)
	payment := s.paid()

	first := s.Refund(payment, "15", provider.Pending)
	assert.Equal(t, []string{"1.50", "4.50", "9.00"}, s.parts(first))
	s.assertAvailable("0.00", "0.00", "35.00")
	s.CallBack(first, provider.Succeeded)
	s.assertAvailable("1.50", "4.50", "35.00")

	s.Refund(payment, "25", provider.Failed)
	s.Refund(payment, "25.01", provider.Succeeded)
	s.Refund(payment, "", provider.Succeeded)
	s.assertAvailable("5.00", "15.00", "0.00")
	assert.Equal(t, usd(30_00), s.ChannelBalance(wire.AccountRolePayable, "USD"))
	assert.Equal(t, sm.Refunded, s.Get(payment).Status)
}

func TestAReturnedRefundLeavesTheSourcesTheirParts(t *testing.T) {
	s := openTill(t)
	seller, sale := s.PricedSeller(wire.NewFeePlan{Percent: "10"}), s.sale("50")
	sale.To, sale.Escrow = seller.Wallet, new(true)
	payment := s.Sent(s.AcceptPayment(sale), provider.Succeeded)
	refund := s.Refund(payment, "", provider.Succeeded)

	s.CallBack(refund, provider.Returned)
	assert.Equal(t, []string{"5.00", "15.00", "27.00", "3.00"},
		s.BalancesOf(s.credit, s.purse, seller.Wallet, seller.Revenue))
	assert.Equal(t, "30.00", s.Get(refund).AmountReturned)
	assert.Equal(t, "20.00", s.Get(payment).AmountRefunded)
	assert.Equal(t, []int64{-5_00, 3_00}, ordertest.Column[int64](s.Books,
		`SELECT plan_fee_of(id, type, order_id, $2) FROM transactions WHERE order_id = $1 ORDER BY type`,
		refund, seller.Wallet))

	again := s.Get(s.Refund(payment, "", provider.Succeeded))
	assert.Equal(t, "30.00", again.Amount)
	assert.Empty(t, again.Sources)
	assert.Equal(t, []string{"0.00", "0.00"}, s.BalancesOf(seller.Wallet, seller.Revenue))
}

func TestAFailedRefundThatGoesOutAnywayGivesTheSourcesNothing(t *testing.T) {
	s := openTill(t)
	payment := s.paid()
	failed := s.Refund(payment, "25", provider.Failed)
	s.CallBack(failed, provider.Succeeded)
	s.Drive(failed, says(provider.Succeeded))
	s.assertAvailable("0.00", "0.00", "35.00")

	assert.Equal(t, []string{"5.00", "15.00", "15.00"}, s.parts(s.Refund(payment, "", provider.Succeeded)))
	s.assertAvailable("5.00", "15.00", "0.00")
}

func TestADisputeTakesOnlyWhatIsLeftOfTheChannelsPart(t *testing.T) {
	s := openTill(t)
	payment := s.paid()
	s.Refund(payment, "25", provider.Succeeded)
	s.Dispute(payment, "dp", 30_00, sm.DisputeLost)
	s.assertAvailable("2.50", "7.50", "10.00")
	assert.Equal(t, "-15.00", s.suspense())

	rest := s.Drive(s.AcceptRefund(wire.NewRefund{Payment: payment}), s.noCall)
	assert.Equal(t, ordertest.Progress{Status: sm.Settled, Channel: orders.BalanceChannel, AtRest: true}, rest)
	s.assertAvailable("5.00", "15.00", "0.00")
}

func TestARefundAtTheChannelLeavesTheSourcesToBeRefunded(t *testing.T) {
	s := openTill(t)
	payment := s.paid()
	callback := s.Callback(payment, provider.Succeeded)
	callback.Outcome.OutsideRefunds = []sm.RefundReport{{ChannelRef: "re", Amount: usd(30_00)}}
	s.Store(callback)
	s.Refresh(payment)
	s.assertAvailable("0.00", "0.00", "20.00")

	_, err := s.Orders.AcceptRefund(t.Context(), actor, nil, wire.NewRefund{Payment: payment, Amount: "20.01"})
	assertProblem(t, err, problem.RefundExceedsPayment, "amount")
	s.Drive(s.AcceptRefund(wire.NewRefund{Payment: payment}), s.noCall)
	s.assertAvailable("5.00", "15.00", "0.00")
}

func TestAClosedSourceIsRefundedLastAndIntoSuspense(t *testing.T) {
	s := openTill(t)
	payment := s.paid()
	_, err := s.Ledger.CloseAccount(t.Context(), actor, nil, s.credit, wire.Action{})
	require.NoError(t, err)

	assert.Equal(t, []string{"3.00", "6.00"}, s.parts(s.Refund(payment, "9", provider.Succeeded)))
	s.Refund(payment, "", provider.Succeeded)
	s.assertAvailable("0.00", "15.00", "0.00")
	assert.Equal(t, "5.00", s.suspense())
	assert.Len(t, s.OpenBreaks(), 1)
}

func TestARefundThatOnlyAClosedSourceCouldTakeIsRefusedWithWhatCanBeRefunded(t *testing.T) {
	s := openTill(t)
	payment := s.AcceptPayment(s.sale("20"))
	s.Drive(payment, s.noCall)
	require.NoError(t, s.close(s.credit))

	_, err := s.Orders.AcceptRefund(t.Context(), actor, nil, wire.NewRefund{Payment: payment})
	assertProblem(t, err, problem.AccountClosed, "amount")
	require.ErrorContains(t, err, "at most 15.00 USD")
	assert.Empty(t, s.RefundsOf(payment))

	s.Drive(s.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "15"}), s.noCall)
	s.assertAvailable("0.00", "15.00", "5.00")
}
