package orders_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

var paidOnce = []string{"payment.created", "payment.paying", "payment.paid"}

func TestCallbackBeforeTheAnswerToTheSend(t *testing.T) {
	s := openShop(t)
	stored, applied := s.newPayment(), s.newPayment()
	paid := ordertest.Progress{Status: sm.Paid, AtRest: true, Channel: ordertest.Channel}

	assert.Equal(t, paid,
		s.Send(stored, meanwhile(func() { s.Store(s.Callback(stored, provider.Succeeded)) }, says(provider.Pending))))
	assert.Equal(t, paid,
		s.Send(applied, meanwhile(func() { s.CallBack(applied, provider.Succeeded) }, says(provider.Pending))))
	s.assertWallet("20.00", "0.00")
}

func TestCallbacksOutOfOrder(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Pending)
	// A declined attempt that the buyer can repeat is pending.
	for _, state := range []provider.State{
		provider.Pending, provider.Succeeded, provider.Pending, provider.Failed, provider.Closed,
	} {
		s.CallBack(payment, state)
	}
	assert.True(t, s.Refresh(payment).AtRest)
	assert.Equal(t, paidOnce, s.Events(payment))
	s.assertWallet("10.00", "0.00")
}

func TestDuplicateCallbacksCreditOnce(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Pending)
	callback := s.Callback(payment, provider.Succeeded)
	require.NoError(t, errors.Join(race(10, func(int) error {
		_, stored := s.Orders.StoreCallback(t.Context(), pgtest.Tenant, ordertest.Channel, callback, nil)
		_, applied := s.Orders.Refresh(t.Context(), payment)
		return errors.Join(stored, applied)
	})...))
	assert.Nil(t, s.Store(callback), "there is nothing to wake for")
	s.CallBack(payment, provider.Succeeded)

	assert.Equal(t, []int{11, 1}, ordertest.Column[int](s.Books, `SELECT deliveries FROM inbox ORDER BY id`))
	assert.Equal(t, paidOnce, s.Events(payment))
	s.assertWallet("10.00", "0.00")
}

func TestCallbackAndQueryTogetherCreditOnceAndRefundNothing(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Pending)
	s.Exchange(payment, provider.Query,
		meanwhile(func() { s.CallBack(payment, provider.Succeeded) }, says(provider.Succeeded)))

	assert.Equal(t, paidOnce, s.Events(payment))
	assert.Empty(t, s.RefundsOf(payment))
}

func TestLostSignalIsMadeUpForByTheQueryOrTheSweeper(t *testing.T) {
	s := openShop(t)
	queried := s.payment(provider.Pending)
	progress := s.Exchange(queried, provider.Query,
		meanwhile(func() { s.Store(s.Callback(queried, provider.Succeeded)) }, says(provider.Pending)))
	assert.Equal(t, sm.Paid, progress.Status)

	resting := s.refund(provider.Succeeded)
	s.Store(s.Callback(resting, provider.Returned))
	assert.Empty(t, s.Due())
	s.Elapse(timing.SweepGrace)
	assert.Equal(t, []id.Order{resting}, s.Due())
	assert.Equal(t, sm.Returned, s.Refresh(resting).Status)
	s.Elapse(time.Hour)
	assert.Empty(t, s.Due())
}

// orphanedPayment returns a created payment whose success was called back before it was stored.
func (s shop) orphanedPayment(gate orders.Gate) id.Order {
	s.Configure(duringIntake{do: func(order provider.Instruction) {
		if order.Kind != sm.Payment {
			return
		}
		assert.Nil(
			s.T, s.Store(provider.Callback{
				EventID: "early", OrderNo: order.OrderNo,
				Outcome: provider.Outcome{State: provider.Succeeded, Amount: order.Amount},
			}),
		)
		s.Elapse(timing.OrphanGrace)
		assert.NoError(s.T, s.Orders.RaiseOrphans(s.T.Context(), 10))
	}}, gate)
	payment := s.newPayment()
	require.Equal(s.T, []string{"missing_in_platform: none / 10.00 USD"}, s.OpenBreaks())
	return payment
}

func TestCallbackStoredBeforeItsOrderIsAppliedWhenTheOrderAppears(t *testing.T) {
	s := openShop(t)
	assert.Equal(t, sm.Paid, s.Drive(s.orphanedPayment(ordertest.OpenGate), s.noCall).Status)
	s.assertWallet("10.00", "0.00")
	assert.Empty(t, s.OpenBreaks())
}

func TestCallbackStoredBeforeItsOrderIsAppliedThoughTheOrderIsDenied(t *testing.T) {
	s := openShop(t)
	payment := s.orphanedPayment(denyAll)
	assert.Equal(t, sm.RiskDenied, s.Drive(payment, s.noCall).FailureCode)
	assert.Equal(t, "10.00", s.suspense())
	assert.Len(t, s.RefundsOf(payment), 1)
	assert.Empty(t, s.OpenBreaks())
}

func TestCallbackForAnUnknownOrderRaisesOneBreakAfterItsGrace(t *testing.T) {
	s := openShop(t)
	for _, event := range []string{"first", "second"} {
		s.Store(provider.Callback{
			EventID: event, OrderNo: "not\x00ours", Outcome: provider.Outcome{State: provider.Closed},
		})
	}
	s.Elapse(timing.OrphanGrace - time.Second)
	require.NoError(t, s.Orders.RaiseOrphans(t.Context(), 10))
	assert.Empty(t, s.OpenBreaks())

	s.Elapse(time.Second)
	require.NoError(t, errors.Join(race(4, func(int) error { return s.Orders.RaiseOrphans(t.Context(), 1) })...))
	assert.Equal(t, []string{"missing_in_platform: none / closed"}, s.OpenBreaks())
	assert.Empty(t, s.Due())
}

func TestAnotherChannelsCallbacksNeitherPayAnOrderNorBlockItsOwn(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Pending)
	callback := s.Callback(payment, provider.Succeeded)
	const moreThanOneStepReads = 101
	for n := range moreThanOneStepReads {
		callback.EventID = strconv.Itoa(n)
		ticket, err := s.Orders.StoreCallback(t.Context(), pgtest.Tenant, "other", callback, nil)
		require.NoError(t, err)
		require.Nil(t, ticket)
	}
	assert.Equal(t, sm.Paying, s.Refresh(payment).Status)
	assert.Equal(t, sm.Failed, s.CallBack(payment, provider.Failed).Status)

	s.Elapse(timing.OrphanGrace)
	require.NoError(t, s.Orders.RaiseOrphans(t.Context(), 10))
	assert.Equal(t, []string{"missing_in_platform: none / 10.00 USD"}, s.OpenBreaks())
}

func TestUnusableCallbackIsRefused(t *testing.T) {
	s := openShop(t)
	pending := provider.Outcome{State: provider.Pending}
	for _, c := range []struct {
		callback provider.Callback
		field    string
	}{
		{provider.Callback{Outcome: pending}, "event ID"},
		{provider.Callback{EventID: strings.Repeat("e", 256), Outcome: pending}, "event ID"},
		{provider.Callback{EventID: "e", Outcome: provider.Outcome{State: "paid"}}, "outcome"},
		{provider.Callback{EventID: "e", Outcome: provider.Outcome{State: provider.Succeeded}}, "outcome"},
	} {
		_, err := s.Orders.StoreCallback(t.Context(), pgtest.Tenant, ordertest.Channel, c.callback, nil)
		assertProblem(t, err, problem.InvalidRequest, c.field)
	}
	assert.Empty(t, ordertest.Column[int](s.Books, `SELECT id FROM inbox`))
}

func TestSweeperClaimsAnOverdueOrderOnceAndAgainIfNothingHappens(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()
	assert.Empty(t, s.Due())

	s.Elapse(timing.SweepGrace)
	claimed := make([]int, 4)
	require.NoError(t, errors.Join(race(len(claimed), func(n int) error {
		tickets, err := s.Orders.ClaimDue(t.Context(), 10)
		claimed[n] = len(tickets)
		return err
	})...))
	assert.ElementsMatch(t, []int{1, 0, 0, 0}, claimed)

	s.Elapse(2 * timing.SweepGrace)
	assert.Equal(t, []id.Order{payment}, s.Due())
}

func TestSweeperLeavesAWaitingOrderAloneUntilItsTime(t *testing.T) {
	s := openShop(t)
	transfer := s.AcceptTransfer(wire.NewTransfer{
		From: s.Funded("1"), To: s.wallet, Amount: "1", ExecuteAt: new(ordertest.Noon.Add(time.Hour)),
	})
	s.Elapse(timing.SweepGrace)
	require.Equal(t, []id.Order{transfer}, s.Due(), "its workflow has not started")
	s.Refresh(transfer)

	s.Elapse(59 * time.Minute)
	assert.Empty(t, s.Due())
	s.Elapse(time.Minute + timing.SweepGrace)
	assert.Equal(t, []id.Order{transfer}, s.Due())
}

func TestOrderIsBusyUnlessItRestsOrWaitsForTheBuyer(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()
	busy := func() bool {
		busy, err := s.Orders.Busy(t.Context(), payment)
		require.NoError(t, err)
		return busy
	}
	assert.True(t, busy())
	s.Send(payment, ordertest.Answers(provider.Outcome{
		State: provider.Pending, NextAction: &wire.NextAction{URL: "https://pay.example/1"},
	}))
	assert.False(t, busy())
	s.Cancel(payment)
	assert.True(t, busy())
	s.Drive(payment, says(provider.Closed))
	assert.False(t, busy())
}
