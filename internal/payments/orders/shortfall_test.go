package orders_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// shortRefund returns a created refund of 10.00, of which the seller has 3.00 left, and the account that advances the
// rest.
func (s shop) shortRefund(lenderHas wire.Decimal) (refund id.Order, lender id.Account) {
	payment, lender := s.payment(provider.Succeeded), s.Reserve(lenderHas)
	s.Sent(s.AcceptPayout(wire.NewPayout{From: s.wallet, Amount: "7"}), provider.Succeeded)
	return s.AcceptRefund(wire.NewRefund{Payment: payment, ShortfallFrom: lender}), lender
}

func TestShortfallIsAdvancedAndLaterCreditsRepayIt(t *testing.T) {
	s := openShop(t)
	refund, lender := s.shortRefund("100")
	require.Equal(t, sm.Paid, s.Drive(refund, says(provider.Succeeded)).Status)
	assert.Equal(t, "93.00", s.Balance(lender))
	assert.Equal(t, "7.00", s.Standing(s.wallet).Owed)
	assertProblem(t, s.close(s.wallet), problem.InvalidState, "")

	s.Move(s.Funded("2"), s.wallet, "2")
	s.assertWallet("0.00", "0.00")
	assert.Equal(t, "95.00", s.Balance(lender))

	escrowed, _ := s.escrowed(nil)
	assert.Equal(t, "95.00", s.Balance(lender), "escrow is not the seller's yet")
	require.NoError(t, s.release(escrowed, ""))
	s.assertWallet("1.00", "0.00")
	assert.Equal(t, "100.00", s.Balance(lender))
	assert.Equal(t, "0.00", s.Standing(s.wallet).Owed)
}

func TestAdvanceForARefundThatFailsGoesBack(t *testing.T) {
	s := openShop(t)
	refund, lender := s.shortRefund("100")
	s.Sent(refund, provider.Failed)
	s.assertWallet("3.00", "0.00")
	assert.Equal(t, "100.00", s.Balance(lender))
}

func TestLenderWithoutFundsAdvancesNothing(t *testing.T) {
	s := openShop(t)
	refund, lender := s.shortRefund("6.99")
	assert.EqualValues(t, problem.InsufficientFunds, s.Admit(refund).FailureCode)
	s.assertWallet("3.00", "0.00")
	assert.Equal(t, "6.99", s.Balance(lender))
}

func TestRacingCreditsRepayExactlyTheDebt(t *testing.T) {
	s := openShop(t)
	refund, lender := s.shortRefund("100")
	s.Sent(refund, provider.Succeeded)
	payments := make([]id.Order, 6)
	for n := range payments {
		payments[n] = s.Payment(s.wallet, "2", provider.Pending)
		s.Store(s.Callback(payments[n], provider.Succeeded))
	}
	for _, err := range race(len(payments), func(n int) error {
		_, err := s.Orders.Refresh(t.Context(), payments[n])
		return err
	}) {
		assert.NoError(t, err)
	}
	s.assertWallet("5.00", "0.00")
	assert.Equal(t, "100.00", s.Balance(lender))
}

func TestLenderInDebtCannotSpendARepaymentAndPassesItOnWithItsNextPosting(t *testing.T) {
	s := openShop(t)
	middle := shop{s.Books, s.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue})}
	owedByMiddle, last := middle.shortRefund("100")
	payment := s.payment(provider.Succeeded)
	s.Move(s.wallet, s.Wallet(), "3")
	s.Sent(s.AcceptRefund(wire.NewRefund{Payment: payment, ShortfallFrom: middle.wallet}), provider.Succeeded)
	s.Sent(owedByMiddle, provider.Succeeded)
	require.Equal(t, "10.00", s.Standing(middle.wallet).Owed)

	s.Move(s.Funded("3"), s.wallet, "3")
	middle.assertWallet("3.00", "0.00")
	assert.EqualValues(t, problem.InsufficientFunds,
		s.Admit(s.AcceptPayout(wire.NewPayout{From: middle.wallet, Amount: "0.01"})).FailureCode)
	middle.assertWallet("0.00", "0.00")
	assert.Equal(t, "93.00", s.Balance(last))
}
