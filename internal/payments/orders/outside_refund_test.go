package orders_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// refundOutside applies a new callback that tells of a refund made at the channel.
func (s shop) refundOutside(payment id.Order, report provider.RefundReport) {
	s.T.Helper()
	callback := s.Callback(payment, provider.Succeeded)
	callback.Outcome.OutsideRefunds = []provider.RefundReport{report}
	s.Store(callback)
	s.Refresh(payment)
}

func TestOutsideRefundIsBookedOnceAndComesBackOnce(t *testing.T) {
	s := openShop(t)
	payment, partner := s.escrowed(nil)
	made := provider.RefundReport{ChannelRef: "re_1", Amount: usd(5_00)}
	s.refundOutside(payment, made)
	s.refundOutside(payment, made)

	require.Len(t, s.RefundsOf(payment), 1)
	refund := s.RefundsOf(payment)[0]
	assert.Equal(t, sm.Paid, s.Get(refund).Status)
	assert.Equal(t, "re_1", s.Get(refund).ChannelRef)
	assert.Equal(t, "5.00", s.Get(payment).AmountRefunded)
	s.assertWallet("3.00", "3.00")
	assert.Equal(t, "2.00", s.Balance(partner))
	s.Drive(refund, s.noCall)

	for _, made.Returned = range []bool{true, false, true} {
		s.refundOutside(payment, made)
	}
	assert.Equal(t, []string{"refund", "return"}, s.Transactions(refund))
	s.assertWallet("6.00", "6.00")
	assert.Empty(t, s.OpenBreaks())
}

func TestOutsideRefundAndItsReturnInOneStepAreOneOrder(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	for _, returned := range []bool{false, true} {
		callback := s.Callback(payment, provider.Succeeded)
		callback.Outcome.OutsideRefunds = []provider.RefundReport{
			{ChannelRef: "re_1", Amount: usd(3_00), Returned: returned},
		}
		s.Store(callback)
	}
	s.Refresh(payment)
	require.Len(t, s.RefundsOf(payment), 1)
	assert.Equal(t, sm.Returned, s.Get(s.RefundsOf(payment)[0]).Status)
	s.assertWallet("10.00", "0.00")
}

func TestOutsideRefundDebitsASellerWhoHasWithdrawn(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	s.Move(s.wallet, s.Wallet(), "10")
	s.refundOutside(payment, provider.RefundReport{ChannelRef: "re_1", Amount: usd(10_00)})

	s.assertWallet("-10.00", "0.00")
	assert.Equal(t, sm.Refunded, s.Get(payment).Status)
}

func TestOutsideRefundBeforeThePaymentsOwnCallbackBooksBoth(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Pending)
	s.refundOutside(payment, provider.RefundReport{ChannelRef: "re_1", Amount: usd(4_00)})
	s.assertWallet("6.00", "0.00")
}

func TestOutsideRefundTakesThePlaceOfOursWhenThatFails(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	ours := s.Refund(payment, "10", provider.Pending)
	s.refundOutside(payment, provider.RefundReport{ChannelRef: "re_1", Amount: usd(7_00)})
	s.assertWallet("10.00", "10.00")
	assert.Len(t, s.OpenBreaks(), 1)
	verifytest.RequireSound(t, s.DB)

	s.CallBack(ours, provider.Failed)
	s.assertWallet("3.00", "0.00")
	assert.Empty(t, s.OpenBreaks())
}

func TestOutsideRefundOfMoneyInSuspenseComesFromSuspense(t *testing.T) {
	s := openShop(t)
	payment := s.canceledPayment()
	s.refundOutside(payment, provider.RefundReport{ChannelRef: "re_1", Amount: usd(10_00)})
	s.Send(s.RefundsOf(payment)[0], says(provider.Failed))

	assert.Equal(t, "0.00", s.suspense())
	s.assertWallet("0.00", "0.00")
}

func TestOutsideRefundInAnotherCurrencyIsABreak(t *testing.T) {
	s := openShop(t)
	payment, amount := s.payment(provider.Succeeded), usd(1_00)
	amount.Currency = "EUR"
	s.refundOutside(payment, provider.RefundReport{ChannelRef: "re_1", Amount: amount})
	assert.Empty(t, s.RefundsOf(payment))
	assert.Equal(t, []string{"amount_mismatch: 10.00 USD / 1.00 EUR"}, s.OpenBreaks())
}

// winPart applies a new callback which says that so many cents are back of a dispute of 10.00.
func (s shop) winPart(payment id.Order, cents int64) {
	s.T.Helper()
	callback := s.Callback(payment, provider.Succeeded)
	callback.Outcome.Disputes = []provider.DisputeReport{
		{ChannelRef: "dp", Status: sm.DisputePartlyWon, Amount: usd(10_00), PartWon: cents},
	}
	s.Store(callback)
	s.Refresh(payment)
}

func TestDisputeWonInPartGivesThatPartBackOnce(t *testing.T) {
	s := openShop(t)
	payment, partner := s.escrowed(nil)
	s.Dispute(payment, "dp", 10_00, conceded)
	s.winPart(payment, 5_00)
	s.winPart(payment, 5_00)
	s.Dispute(payment, "dp", 10_00, conceded)

	s.assertWallet("3.00", "3.00")
	assert.Equal(t, "2.00", s.Balance(partner))
	assert.Equal(t, "5.00", s.Get(payment).AmountDisputed)
	dispute := s.disputeOf(payment)
	assert.Equal(t, sm.DisputePartlyWon, dispute.Status)
	assert.Equal(t, "5.00", dispute.AmountWon)

	s.Dispute(payment, "dp", 10_00, won)
	s.winPart(payment, 7_00)
	s.assertWallet("6.00", "6.00")
	assert.Equal(t, "10.00", s.disputeOf(payment).AmountWon)
}

func TestDisputeWonInPartClearsSuspenseFirst(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	s.Refund(payment, "3", provider.Succeeded)
	s.Dispute(payment, "dp", 10_00, open)
	require.Equal(t, "-3.00", s.suspense())

	s.winPart(payment, 4_00)
	assert.Equal(t, "0.00", s.suspense())
	s.assertWallet("1.00", "0.00")
	assert.Empty(t, s.OpenBreaks())
}
