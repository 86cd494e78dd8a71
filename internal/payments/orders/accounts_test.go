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

func (s shop) freeze(account id.Account) {
	_, err := s.Ledger.FreezeAccount(s.T.Context(), actor, nil, account, wire.Action{})
	require.NoError(s.T, err)
}

func (s shop) close(account id.Account) error {
	_, err := s.Ledger.CloseAccount(s.T.Context(), actor, nil, account, wire.Action{})
	return err
}

func TestAccountFrozenMeanwhileStopsAReservationButNoBooking(t *testing.T) {
	s := openShop(t)
	payment, reserved, unreserved := s.payment(provider.Pending), s.refund(provider.Pending), s.newRefund()
	s.freeze(s.wallet)

	assert.EqualValues(t, problem.AccountFrozen, s.Admit(unreserved).FailureCode)
	assert.Equal(t, sm.Paid, s.CallBack(reserved, provider.Succeeded).Status)
	assert.Equal(t, sm.Paid, s.CallBack(payment, provider.Succeeded).Status)
	s.assertWallet("20.00", "0.00")
	assert.Empty(t, s.OpenBreaks())
}

func TestAccountEmptiedMeanwhileFailsTheRefundAndHoldsNoShare(t *testing.T) {
	s := openShop(t)
	partner := s.Wallet()
	payment := s.Sent(s.AcceptPayment(wire.NewPayment{
		To: s.wallet, Amount: "10", Splits: []wire.NewSplit{{To: partner, Amount: "4"}},
	}), provider.Succeeded)
	refund := s.AcceptRefund(wire.NewRefund{Payment: payment})
	s.Move(s.wallet, partner, "0.01")

	assert.EqualValues(t, problem.InsufficientFunds, s.Drive(refund, s.noCall).FailureCode)
	assert.Contains(t, s.Get(refund).FailureDetail, "send a new refund with shortfall_from")
	assert.Equal(t, "0.00", s.Standing(partner).Held)
}

func TestAccountClosedMeanwhileHasItsLegBookedToSuspense(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Succeeded)
	require.NoError(t, s.close(s.wallet))

	assert.Equal(t, sm.Returned, s.CallBack(refund, provider.Returned).Status)
	s.assertWallet("0.00", "0.00")
	assert.Equal(t, "10.00", s.suspense())
	assert.Equal(t, []string{"ledger_mismatch: 10.00 USD / 0.00 USD"}, s.OpenBreaks())
}

// duringIntake does something after intake has checked an order, and before it is stored.
type duringIntake struct {
	ordertest.Routes
	do func(provider.Instruction)
}

func (d duringIntake) Route(tenant id.Tenant, order provider.Instruction) ([]string, error) {
	d.do(order)
	return d.Routes.Route(tenant, order)
}

func TestAccountClosedDuringIntakeHasItsSplitBookedToSuspense(t *testing.T) {
	s := openShop(t)
	partner := s.Wallet()
	s.Configure(duringIntake{do: func(provider.Instruction) { assert.NoError(t, s.close(partner)) }},
		ordertest.OpenGate)
	payment := s.AcceptPayment(wire.NewPayment{
		To: s.wallet, Amount: "10", Splits: []wire.NewSplit{{To: partner, Amount: "4"}},
	})

	assert.Equal(t, sm.Paid, s.Drive(payment, says(provider.Succeeded)).Status)
	s.assertWallet("6.00", "0.00")
	assert.Equal(t, "4.00", s.suspense())
	assert.Equal(t, []string{"ledger_mismatch: 10.00 USD / 6.00 USD"}, s.OpenBreaks())
}

func TestAccountCannotBeClosedUnderAnOpenOrder(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Pending)
	assertProblem(t, s.close(s.wallet), problem.InvalidState, "")

	s.CallBack(payment, provider.Failed)
	assert.NoError(t, s.close(s.wallet))
}

func TestBalancePaymentAndItsRefundSettleAtOnce(t *testing.T) {
	s := openShop(t)
	payer := s.Funded("50")
	payment := s.AcceptPayment(wire.NewPayment{From: payer, To: s.wallet, Amount: "20"})
	s.Drive(payment, s.noCall)
	assert.Equal(t, []string{"payment.created", "payment.paying", "payment.paid", "payment.settled"}, s.Events(payment))
	s.assertWallet("20.00", "0.00")

	assert.Equal(t, sm.Settled, s.Drive(s.AcceptRefund(wire.NewRefund{Payment: payment}), s.noCall).Status)
	assert.Equal(t, "50.00", s.Balance(payer))
	assert.Equal(t, sm.Settled, s.Get(payment).Status)
	assert.Equal(t, "20.00", s.Get(payment).AmountRefunded)
	assert.True(t, s.Retry(payment).AtRest)
}

func TestScheduledTransferWaitsAndMeetsTheAccountsAsTheyThenAre(t *testing.T) {
	s := openShop(t)
	schedule := func(from id.Account) id.Order {
		return s.AcceptTransfer(wire.NewTransfer{
			From: from, To: s.wallet, Amount: "10", ExecuteAt: new(ordertest.Noon.Add(time.Hour)),
		})
	}
	payer, frozen := s.Funded("15"), s.Funded("10")
	first, second, canceled, blocked := schedule(payer), schedule(payer), schedule(payer), schedule(frozen)

	early := s.Admit(first)
	assert.Equal(t, sm.Created, early.Status)
	assert.Equal(t, time.Hour, early.Wait.Round(time.Second))
	assert.Equal(t, sm.Canceled, s.Cancel(canceled).Status)
	s.freeze(frozen)

	assert.Equal(t, sm.Settled, s.Drive(first, s.noCall).Status)
	assert.EqualValues(t, problem.InsufficientFunds, s.Drive(second, s.noCall).FailureCode)
	assert.EqualValues(t, problem.AccountFrozen, s.Drive(blocked, s.noCall).FailureCode)
	s.assertWallet("10.00", "0.00")
}
