package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// escrowed returns a paid payment of 10.00 in escrow, of which the partner has 4.00.
func (s shop) escrowed(releaseAt *time.Time) (payment id.Order, partner id.Account) {
	partner = s.Wallet()
	return s.Sent(s.AcceptPayment(wire.NewPayment{
		To: s.wallet, Amount: "10", Splits: []wire.NewSplit{{To: partner, Amount: "4"}}, Escrow: new(true),
		ReleaseAt: releaseAt,
	}), provider.Succeeded), partner
}

func (s shop) release(payment id.Order, to id.Account) error {
	_, err := s.Orders.Release(s.T.Context(), actor, nil, payment, wire.EscrowRelease{To: to})
	return err
}

func TestEscrowHoldsEachShareUntilItIsReleased(t *testing.T) {
	s := openShop(t)
	payment, partner := s.escrowed(nil)
	s.assertWallet("6.00", "6.00")
	assert.True(t, s.Refresh(payment).AtRest)
	assert.EqualValues(t, problem.InsufficientFunds,
		s.Admit(s.AcceptPayout(wire.NewPayout{From: partner, Amount: "0.01"})).FailureCode)

	require.NoError(t, s.release(payment, partner))
	assert.Equal(t, "4.00", s.Standing(partner).Available)
	s.assertWallet("6.00", "6.00")

	for range 2 {
		require.NoError(t, s.release(payment, ""))
	}
	s.assertWallet("6.00", "0.00")
	assert.Equal(t, []string{"payment.released", "payment.released"}, s.Events(payment)[3:])
}

func TestEscrowEndsAtItsTime(t *testing.T) {
	s := openShop(t)
	payment, _ := s.escrowed(new(ordertest.Noon.Add(time.Hour)))
	early, err := s.Orders.TakeStep(t.Context(), payment, sm.ReleaseEscrow)
	require.NoError(t, err)
	assert.Equal(t, time.Hour, early.Wait.Round(time.Second))
	s.assertWallet("6.00", "6.00")

	s.Elapse(time.Hour + timing.SweepGrace + time.Second)
	assert.Equal(t, []id.Order{payment}, s.Due())
	assert.Equal(t, sm.Paid, s.Drive(payment, s.noCall).Status)
	s.assertWallet("6.00", "0.00")
}

func TestReleaseNeedsAPaidPaymentInEscrowAndOneOfItsPayees(t *testing.T) {
	s := openShop(t)
	payment, _ := s.escrowed(nil)
	assertProblem(t, s.release(payment, s.Wallet()), problem.InvalidRequest, "to")
	assertProblem(t, s.release(s.payment(provider.Succeeded), ""), problem.InvalidState, "")
	assertProblem(t, s.release(s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: "1", Escrow: new(true)}), ""),
		problem.InvalidState, "")
}

func TestRefundDrawsOnEscrowAndWhatComesBackIsHeldAgain(t *testing.T) {
	s := openShop(t)
	payment, _ := s.escrowed(nil)
	s.Move(s.Funded("100"), s.wallet, "100")

	failed := s.Refund(payment, "5", provider.Pending)
	s.assertWallet("106.00", "6.00")
	s.CallBack(failed, provider.Failed)
	s.assertWallet("106.00", "6.00")

	returned := s.Refund(payment, "5", provider.Succeeded)
	s.assertWallet("103.00", "3.00")
	s.CallBack(returned, provider.Returned)
	s.assertWallet("106.00", "6.00")

	inFlight := s.Refund(payment, "5", provider.Pending)
	require.NoError(t, s.release(payment, ""))
	s.assertWallet("106.00", "3.00")
	s.CallBack(inFlight, provider.Failed)
	s.assertWallet("106.00", "0.00")
}

func TestBalancePaymentCanBeInEscrow(t *testing.T) {
	s := openShop(t)
	payer := s.Funded("10")
	payment := s.AcceptPayment(wire.NewPayment{From: payer, To: s.wallet, Amount: "10", Escrow: new(true)})
	s.Drive(payment, s.noCall)
	s.assertWallet("10.00", "10.00")

	assert.Equal(t, sm.Settled, s.Drive(s.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "3"}), s.noCall).Status)
	s.assertWallet("7.00", "7.00")
	assert.Equal(t, "3.00", s.Balance(payer))
}
