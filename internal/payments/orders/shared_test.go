package orders_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

var fatesOf = ordertest.Fates

func several(count int, open func() id.Order) (all []id.Order) {
	for range count {
		all = append(all, open())
	}
	return all
}

func (s shop) claimed(claim func(context.Context, int) ([]orders.Ticket, error)) []id.Order {
	s.T.Helper()
	tickets, err := claim(s.T.Context(), 100)
	require.NoError(s.T, err)
	return slicex.Map(tickets, func(ticket orders.Ticket) id.Order { return ticket.Order })
}

func TestASliceSpendsFundsInTheOrderOfArrival(t *testing.T) {
	s := openShop(t)
	payer, onward := s.Funded("10"), s.Wallet()
	move := func(from, to id.Account, amount wire.Decimal) id.Order {
		return s.AcceptTransfer(wire.NewTransfer{From: from, To: to, Amount: amount})
	}
	slice := []id.Order{
		move(payer, s.wallet, "6"), move(payer, s.wallet, "6"), move(payer, s.wallet, "4"), move(s.wallet, onward, "9"),
	}

	for range 2 {
		assert.Equal(t, []string{"settled", "insufficient_funds", "settled", "settled"},
			fatesOf(s.Share(s.noCall, slice...)))
	}

	s.assertWallet("1.00", "0.00")
	assert.Equal(t, []string{"transfer.created", "transfer.paying", "transfer.paid", "transfer.settled"},
		s.Events(slice[0]))
	assert.Empty(t, s.Due())
}

func TestASliceOfCallbacksIsBookedUnderOneLock(t *testing.T) {
	s := openShop(t)
	slice := several(20, s.newPayment)
	s.Share(ordertest.OffersPage, slice...)
	for _, payment := range slice {
		s.Store(s.Callback(payment, provider.Succeeded))
	}

	standings, err := s.Orders.AdvanceAll(t.Context(), slice)

	require.NoError(t, err)
	assert.Equal(t, slices.Repeat([]string{"paid"}, 20), fatesOf(standings))
	s.assertWallet("200.00", "0.00")
	// The ledger reads its clock each time that it has taken its locks.
	assert.Equal(t, []int{1}, ordertest.Column[int](s.Books, `SELECT count(DISTINCT created_at) FROM transactions`))
}

func TestRefundsOfOneEscrowedPaymentShareASlice(t *testing.T) {
	s := openShop(t)
	payment := s.Sent(s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: "10", Escrow: new(true)}),
		provider.Succeeded)
	refunds := several(3, func() id.Order { return s.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "3"}) })
	answers := map[id.OrderNo]provider.State{
		id.NumberOf(refunds[0]): provider.Succeeded, id.NumberOf(refunds[1]): provider.Failed,
		id.NumberOf(refunds[2]): provider.Returned,
	}

	standings := s.Share(func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		return says(answers[order.OrderNo])(ctx, order)
	}, refunds...)

	assert.Equal(t, []string{"paid", "channel_declined", "returned"}, fatesOf(standings))
	assert.Equal(t, "3.00", s.Get(payment).AmountRefunded)
	s.assertWallet("7.00", "7.00")
}

func TestASlowCallHoldsUpNoOtherAnswer(t *testing.T) {
	s := openShop(t)
	slow, quick := s.newPayment(), s.newPayment()

	standings := s.Share(func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		if order.OrderNo == id.NumberOf(slow) {
			assert.Eventually(t, func() bool { return s.Get(quick).Status == sm.Paid }, timing.CallTimeout,
				timing.FirstRetry/100)
		}
		return says(provider.Succeeded)(ctx, order)
	}, slow, quick)

	assert.Equal(t, []string{"paid", "paid"}, fatesOf(standings))
}

func TestAnOrderWhoseStepFailsGetsItsOwnWorkflowAndTheOthersGoOn(t *testing.T) {
	s := openShop(t)
	slice := several(30, s.newPayment)
	poisoned := slice[11]
	_, err := s.DB.Exec(t.Context(), `UPDATE orders SET inquiries = '"no list"' WHERE id = $1`, poisoned)
	require.NoError(t, err)
	var sends atomic.Int64

	standings := s.Share(meanwhile(func() { sends.Add(1) }, says(provider.Succeeded)), slice...)

	assert.Contains(t, standings[11].Error, "inquiries")
	assert.Equal(t, slices.Repeat([]string{"paid"}, 29), slices.Delete(fatesOf(standings), 11, 12))
	assert.EqualValues(t, 29, sends.Load())
	assert.Equal(t, []id.Order{poisoned}, s.claimed(s.Orders.ClaimWakes))
}

func TestALockedOrderDoesNotKeepTheOthersWaiting(t *testing.T) {
	s := openShop(t)
	locked, free := s.newPayment(), s.newPayment()
	rival, err := s.DB.Begin(t.Context())
	require.NoError(t, err)
	_, err = rival.Exec(t.Context(), `SELECT FROM orders WHERE id = $1 FOR UPDATE`, locked)
	require.NoError(t, err)

	standings := s.Share(func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		if order.OrderNo == id.NumberOf(free) { // It has got this far while the other was locked.
			assert.NoError(t, rival.Rollback(t.Context()))
		}
		return says(provider.Succeeded)(ctx, order)
	}, locked, free)

	assert.Equal(t, []string{"paid", "paid"}, fatesOf(standings))
}

func TestASharedStepLeavesItsDueTimeToTheSweeperWithNoGrace(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()

	s.Share(meanwhile(func() {
		s.Elapse(timing.CallTimeout)
		assert.Empty(t, s.Due(), "its call may still be answered")
	}, lost), payment)

	assert.Empty(t, s.Due())
	s.Elapse(timing.FirstRetry)
	assert.Equal(t, []id.Order{payment}, s.claimed(s.Orders.ClaimDue))
}

func TestAnOrderThatNeedsAPersonGetsItsOwnWorkflowOnce(t *testing.T) {
	s := openShop(t)
	s.Configure(ordertest.Routes{}, ordertest.FixedGate{Verdict: wire.DecisionReview, Wait: timing.FlagAfter})
	payment := s.newPayment()

	s.Share(s.noCall, payment)
	assert.Equal(t, []id.Order{payment}, s.claimed(s.Orders.ClaimWakes))

	assert.Equal(t, sm.AwaitReview, s.Refresh(payment).Step)
	s.Share(s.noCall, payment)
	s.Elapse(timing.LongestWait)
	assert.Empty(t, s.Due())
}

func TestAWaitingWorkflowLearnsWhatASharedOneHasDone(t *testing.T) {
	s := openShop(t)
	own, shared := s.newPayment(), s.newPayment()
	assert.Equal(t, sm.AwaitBuyer, s.Send(own, ordertest.OffersPage).Step)
	s.Share(ordertest.OffersPage, shared)
	s.Store(s.Callback(own, provider.Succeeded))
	s.Store(s.Callback(shared, provider.Succeeded))

	s.Share(s.noCall, own, shared)

	assert.Equal(t, []id.Order{own}, s.claimed(s.Orders.ClaimWakes))
	assert.True(t, s.Refresh(own).AtRest)
	s.Elapse(timing.LongestWait)
	assert.Empty(t, s.Due())
}

func TestACheckoutIsOnlyPolledUntilItExpires(t *testing.T) {
	s := openShop(t)
	older, newer := s.newPayment(), s.newPayment()
	s.Share(ordertest.OffersPage, older, newer)
	assert.Empty(t, s.claimed(s.Orders.ClaimPolls))

	s.Elapse(timing.LongestWait)
	assert.Empty(t, s.Due())
	first, err := s.Orders.ClaimPolls(t.Context(), 1)
	require.NoError(t, err)
	require.Equal(t, newer, first[0].Order)
	assert.Equal(t, []string{"paid"}, fatesOf(s.Share(says(provider.Succeeded), newer)))

	s.SetClock(*s.Get(older).ExpiresAt)
	assert.Equal(t, []id.Order{older}, s.Due())
	assert.Equal(t, []string{"expired"}, fatesOf(s.Share(says(provider.Closed), older)))
	s.Elapse(timing.LongestWait)
	assert.Empty(t, s.claimed(s.Orders.ClaimPolls))
}

func TestACheckoutThatIsRetriedIsQueriedAtOnce(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()
	s.Share(ordertest.OffersPage, payment)

	retried := s.Retry(payment)

	assert.Equal(t, sm.QueryChannel, retried.Step)
	assert.Zero(t, retried.Wait)
}

func TestAnAdapterThatPanicsLeavesOnlyItsOwnOrderInDoubt(t *testing.T) {
	s := openShop(t)
	cursed, other := s.newPayment(), s.newPayment()

	standings := s.Share(func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		if order.OrderNo == id.NumberOf(cursed) {
			panic("a reply that the adapter cannot handle")
		}
		return says(provider.Succeeded)(ctx, order)
	}, cursed, other)

	assert.Equal(t, []string{"paying", "paid"}, fatesOf(standings))
	assert.Equal(t, sm.QueryChannel, s.Refresh(cursed).Step)
}

// pausingGate has payouts paused while a step is under way, as if that had been waiting for a lock.
type pausingGate struct {
	ordertest.FixedGate
	db *postgres.DB
}

func (g pausingGate) Begin(ctx context.Context, _ pgx.Tx, _ []*orders.Order, _ time.Time) (orders.Screening, error) {
	_, err := g.db.Exec(ctx, `INSERT INTO switches (tenant, positions) VALUES ($1, '{"pause_payouts": true}')`,
		pgtest.Tenant)
	return g, err
}

func TestAPauseThatComesWhileASliceReservesFundsStopsItsSends(t *testing.T) {
	s := openShop(t)
	s.Configure(ordertest.Routes{}, pausingGate{ordertest.OpenGate, s.DB})
	seller := s.Funded("10")
	payouts := several(2, func() id.Order { return s.AcceptPayout(wire.NewPayout{From: seller, Amount: "1"}) })

	assert.Equal(t, []string{"paying", "paying"}, fatesOf(s.Share(s.noCall, payouts...)))
}

func TestACallbackThatCameBeforeScreeningSparesTheSend(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()
	s.Store(s.Callback(payment, provider.Succeeded))

	assert.Equal(t, []string{"paid"}, fatesOf(s.Share(s.noCall, payment)))
}

func TestAQueryInFlightIsNotClaimedAgain(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()
	s.Share(lost, payment)
	s.Elapse(timing.FirstRetry)
	require.Equal(t, []id.Order{payment}, s.Due())

	s.Share(meanwhile(func() {
		s.Elapse(timing.CallTimeout)
		assert.Empty(t, s.Due())
	}, lost), payment)
}

func TestAWatchLearnsOfAStepByALookOrFromItsOwnProcess(t *testing.T) {
	s := openShop(t)
	now := make(chan time.Time)
	close(now)
	for _, due := range []chan time.Time{nil, now} {
		ticket, err := s.Orders.AcceptPayment(t.Context(), actor, nil,
			wire.NewPayment{To: s.wallet, Amount: "1", Currency: "USD"})
		require.NoError(t, err)
		watch := s.Orders.Watch(ticket)
		busy, err := watch.Busy(t.Context(), now)
		require.NoError(t, err)
		assert.True(t, busy)
		if due != nil {
			s.Configure(ordertest.Routes{}, ordertest.OpenGate) // Another process takes the step.
		}

		s.Share(ordertest.OffersPage, ticket.Order)

		busy, err = watch.Busy(t.Context(), due)
		require.NoError(t, err)
		assert.False(t, busy)
		assert.NotNil(t, watch.Order().NextAction)
		watch.Stop()
	}
}

func (s shop) commitsOf(table string) int {
	return ordertest.Column[int](s.Books, fmt.Sprintf(`SELECT count(DISTINCT xmin::text) FROM %s`, table))[0]
}
