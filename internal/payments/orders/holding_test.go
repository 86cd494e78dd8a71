package orders_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	pastTheDelay   = 24 * time.Hour
	pastTheReserve = 31 * 24 * time.Hour
)

var tenthForAMonth = &wire.Reserve{Percent: "10", Days: 30}

// openSellersShop has a wallet whose money is pending until the next business day, with a tenth in reserve.
func openSellersShop(t *testing.T) shop {
	t.Helper()
	s := openShop(t)
	s.wallet = s.WalletUnder(wire.NewSettlementPlan{Available: "on_paid", DelayDays: 1, Reserve: tenthForAMonth})
	return s
}

func (s shop) releaseAfter(d time.Duration) {
	s.Elapse(d)
	s.ReleaseDue()
}

func TestNothingPendingOrReservedCanBePaidOut(t *testing.T) {
	s := openSellersShop(t)
	s.payment(provider.Succeeded)
	payOut := func(amount wire.Decimal) sm.FailureCode {
		return s.Admit(s.AcceptPayout(wire.NewPayout{From: s.wallet, Amount: amount})).FailureCode
	}
	s.ReleaseDue()
	s.AssertParts(s.wallet, "9.00", "1.00", "0.00")
	assert.EqualValues(t, problem.InsufficientFunds, payOut("0.01"))

	s.releaseAfter(pastTheDelay)
	s.AssertParts(s.wallet, "0.00", "1.00", "9.00")
	assert.EqualValues(t, problem.InsufficientFunds, payOut("9.01"))

	s.releaseAfter(pastTheReserve)
	assert.Empty(t, payOut("10"))
}

func TestAShareThatWaitsForNothingIsNeverPending(t *testing.T) {
	s := openShop(t)
	onPaid := s.WalletUnder(wire.NewSettlementPlan{Available: "on_paid", Reserve: tenthForAMonth})
	s.Payment(onPaid, "0.15", provider.Succeeded)
	s.AssertParts(onPaid, "0.00", "0.02", "0.13")

	onSettled, payer := s.WalletUnder(wire.NewSettlementPlan{Reserve: tenthForAMonth}), s.Funded("10")
	s.Drive(s.AcceptPayment(wire.NewPayment{From: payer, To: onSettled, Amount: "10"}), s.noCall)
	s.AssertParts(onSettled, "0.00", "1.00", "9.00")

	s.Drive(s.AcceptTransfer(wire.NewTransfer{From: s.Funded("5"), To: onSettled, Amount: "5"}), s.noCall)
	s.AssertParts(onSettled, "0.00", "1.00", "14.00")
}

func TestRefundsAndDisputesDrawOnPendingAndThenOnTheReserve(t *testing.T) {
	s := openSellersShop(t)
	payment := s.payment(provider.Succeeded)
	s.Move(s.Funded("100"), s.wallet, "100")

	refund := s.Refund(payment, "9.50", provider.Pending)
	s.AssertParts(s.wallet, "0.00", "0.50", "100.00")
	s.CallBack(refund, provider.Failed)
	s.AssertParts(s.wallet, "9.00", "1.00", "100.00")

	s.Dispute(payment, "dp", 4_00, sm.DisputeOpen)
	s.AssertParts(s.wallet, "5.00", "1.00", "100.00")
	s.releaseAfter(pastTheDelay)
	s.Dispute(payment, "dp", 4_00, sm.DisputeWon)
	s.AssertParts(s.wallet, "0.00", "1.00", "109.00")

	refund = s.Refund(payment, "3", provider.Succeeded)
	s.AssertParts(s.wallet, "0.00", "0.00", "107.00")
	s.CallBack(refund, provider.Returned)
	s.AssertParts(s.wallet, "0.00", "1.00", "109.00")
}

func TestARefundInFullThatComesBackIsPendingAgain(t *testing.T) {
	s := openShop(t)
	s.wallet = s.WalletUnder(wire.NewSettlementPlan{Reserve: tenthForAMonth})
	refund := s.Refund(s.payment(provider.Succeeded), "10", provider.Succeeded)
	s.assertWallet("0.00", "0.00")

	s.CallBack(refund, provider.Returned)
	s.releaseAfter(pastTheReserve)
	s.AssertParts(s.wallet, "9.00", "1.00", "0.00")
}

func TestEscrowAndAPlanMustBothAllow(t *testing.T) {
	s := openSellersShop(t)
	early, _ := s.escrowed(nil)
	late, partner := s.escrowed(nil)
	require.NoError(t, s.release(early, ""))
	s.AssertParts(s.wallet, "10.80", "1.20", "0.00")

	s.releaseAfter(pastTheDelay)
	s.AssertParts(s.wallet, "5.40", "1.20", "5.40")

	require.NoError(t, s.release(late, s.wallet))
	s.AssertParts(s.wallet, "0.00", "1.20", "10.80")
	s.releaseAfter(pastTheReserve)
	s.assertWallet("12.00", "0.00")
	assert.Equal(t, "4.00", s.Standing(partner).Held)
}

func TestEscrowThatWasStoredWithNoPurposeIsRefundedAndReleased(t *testing.T) {
	s := openShop(t)
	payment, _ := s.escrowed(nil)
	other, _ := s.escrowed(nil)
	pgtest.Exec(t, s.DB, `UPDATE holds SET purpose = NULL`)
	s.Refund(payment, "5", provider.Succeeded)
	require.NoError(t, s.release(other, ""))
	s.assertWallet("9.00", "3.00")
}

func TestAPaymentKeepsTheTermsOfItsBooking(t *testing.T) {
	s := openSellersShop(t)
	s.payment(provider.Succeeded)
	_, err := (&plans.Service{DB: s.DB}).UpdateSettlement(t.Context(), actor, nil, s.Standing(s.wallet).SettlementPlan,
		wire.SettlementPlanPatch{DelayDays: new(5), Reserve: &wire.Reserve{Percent: "50", Days: 90}})
	require.NoError(t, err)
	s.payment(provider.Succeeded)

	s.releaseAfter(pastTheDelay)
	s.AssertParts(s.wallet, "5.00", "6.00", "9.00")
	s.releaseAfter(pastTheReserve)
	s.AssertParts(s.wallet, "0.00", "5.00", "15.00")
}

func TestFreedMoneyRepaysAnAdvance(t *testing.T) {
	s := openSellersShop(t)
	spent, lender := s.payment(provider.Succeeded), s.Reserve("10")
	s.releaseAfter(pastTheReserve)
	s.Move(s.wallet, s.Wallet(), "10")
	s.Sent(s.AcceptRefund(wire.NewRefund{Payment: spent, Amount: "4", ShortfallFrom: lender}), provider.Succeeded)
	s.payment(provider.Succeeded)
	assert.Equal(t, "4.00", s.Standing(s.wallet).Owed)

	s.releaseAfter(pastTheDelay)
	s.AssertParts(s.wallet, "0.00", "1.00", "5.00")
	assert.Equal(t, "10.00", s.Balance(lender))
}

func TestNothingIsFreedDuringARestore(t *testing.T) {
	s := openSellersShop(t)
	s.payment(provider.Succeeded)
	pgtest.Exec(t, s.DB, `INSERT INTO restores (began_at, backup_at) VALUES (now(), now())`)
	s.releaseAfter(pastTheReserve)
	more, err := s.Orders.ReleaseSome(t.Context())
	require.NoError(t, err)
	assert.False(t, more)
	s.assertWallet("10.00", "10.00")

	pgtest.Exec(t, s.DB, `DELETE FROM restores`)
	_, err = s.Orders.ReleaseSome(t.Context())
	require.NoError(t, err)
	s.assertWallet("10.00", "0.00")
}

func TestRacingReleasesFreeSeveralSlicesOnce(t *testing.T) {
	s := openSellersShop(t)
	request := wire.NewPayment{To: s.wallet, Amount: "100"}
	plan := s.Standing(s.wallet).SettlementPlan
	for range 19 {
		seller := s.Account(wire.NewAccount{Currency: "USD", SettlementPlan: plan})
		request.Splits = append(request.Splits, wire.NewSplit{To: seller, Amount: "5"})
	}
	var payments []id.Order
	for range 30 {
		payments = append(payments, s.AcceptPayment(request))
	}
	s.Share(says(provider.Succeeded), payments...)
	s.AssertParts(s.wallet, "135.00", "15.00", "0.00")

	s.Elapse(pastTheReserve)
	require.NoError(t, errors.Join(race(3, func(int) error {
		if err := s.Orders.ReleaseDue(t.Context(), actor.Tenant); err != nil {
			return err
		}
		assert.Empty(t, ordertest.Column[string](s.Books, `SELECT id FROM accounts WHERE held > 0`))
		return nil
	})...))
	assert.Len(t, ordertest.Column[string](s.Books, `SELECT id FROM events WHERE type = 'payment.released'`), 30)
}

func TestALockedPaymentDelaysNoOtherRelease(t *testing.T) {
	s := openSellersShop(t)
	stuck := s.payment(provider.Succeeded)
	s.payment(provider.Succeeded)
	s.Elapse(pastTheReserve)
	tx := pgtest.Begin(t, s.DB)
	_, err := orders.Lock(t.Context(), tx, []id.Order{stuck})
	require.NoError(t, err)

	require.ErrorIs(t, s.Orders.ReleaseDue(t.Context(), actor.Tenant), orders.ErrStuck)
	s.assertWallet("20.00", "10.00")

	require.NoError(t, tx.Rollback(t.Context()))
	s.ReleaseDue()
	s.assertWallet("20.00", "0.00")
}

func TestTheFirstAccountOnAPlanRulesOutBuildsThatKnowNone(t *testing.T) {
	s := openShop(t)
	floor := func() int64 { return ordertest.Column[int64](s.Books, `SELECT version FROM schema_floor`)[0] }
	pgtest.Exec(t, s.DB, `UPDATE schema_floor SET version = 1`)
	s.Wallet()
	assert.EqualValues(t, 1, floor())
	s.WalletUnder(wire.NewSettlementPlan{})
	assert.EqualValues(t, 41, floor())
}

func TestComingReleasesHaveTheEscrowOfAnEarlierRelease(t *testing.T) {
	s := openShop(t)
	releaseAt := s.Now().Add(48 * time.Hour).UTC()
	payment := s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: "100", ReleaseAt: &releaseAt})
	s.Send(payment, says(provider.Succeeded))
	want, err := ledger.ComingReleases(t.Context(), s.DB, pgtest.Tenant, s.wallet)
	require.NoError(t, err)
	require.Len(t, want, 1)

	pgtest.Exec(t, s.DB, `UPDATE holds SET purpose = NULL, release_at = NULL`)
	got, err := ledger.ComingReleases(t.Context(), s.DB, pgtest.Tenant, s.wallet)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}
