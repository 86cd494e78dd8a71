package orders_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// stampede has several runs take every step there is, twice over, and returns how many sends left.
func (s shop) stampede(order id.Order, answer provider.State) int64 {
	ctx := s.T.Context()
	var sends atomic.Int64
	send := meanwhile(func() { sends.Add(1) }, says(answer))
	steps := []sm.Step{sm.Rest, sm.Screen, sm.PostToLedger, sm.SendToChannel, sm.CloseAtChannel, sm.QueryChannel}
	take := func(step sm.Step) (err error) {
		switch step {
		case sm.Rest:
			_, err = s.Orders.Refresh(ctx, order)
		case sm.SendToChannel:
			_, err = s.Orders.CallChannel(ctx, order, step, send)
		case sm.CloseAtChannel, sm.QueryChannel:
			_, err = s.Orders.CallChannel(ctx, order, step, says(answer))
		default:
			_, err = s.Orders.TakeStep(ctx, order, step)
		}
		return err
	}
	require.NoError(s.T, errors.Join(race(4, func(int) error {
		for n := range 2 * len(steps) {
			if err := take(steps[n%len(steps)]); err != nil {
				return err
			}
		}
		return nil
	})...))
	return sends.Load()
}

func TestEveryStepRepeatedAndRacedDoesNothingTwice(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()
	assert.EqualValues(t, 1, s.stampede(payment, provider.Succeeded))
	assert.Equal(t, paidOnce, s.Events(payment))

	returned := s.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "3"})
	assert.EqualValues(t, 1, s.stampede(returned, provider.Returned))
	assert.Equal(t, []string{"refund.created", "refund.paying", "refund.paid", "refund.returned"}, s.Events(returned))

	failed := s.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "3"})
	assert.EqualValues(t, 1, s.stampede(failed, provider.Failed))
	assert.Equal(t, []string{"refund.created", "refund.paying", "refund.failed"}, s.Events(failed))

	transfer := s.AcceptTransfer(wire.NewTransfer{From: s.wallet, To: s.Wallet(), Amount: "1"})
	assert.Zero(t, s.stampede(transfer, provider.Succeeded))
	assert.Equal(t, []string{"transfer.created", "transfer.paying", "transfer.paid", "transfer.settled"},
		s.Events(transfer))

	late := s.canceledPayment()
	s.Store(s.Callback(late, provider.Succeeded))
	s.Retry(late)
	assert.Zero(t, s.stampede(late, provider.Succeeded))
	assert.Len(t, s.RefundsOf(late), 1)

	s.assertWallet("9.00", "0.00")
	assert.Equal(t, "10.00", s.suspense())
}

func sameKey(t *testing.T, body string) *idempotency.Request {
	once, err := idempotency.NewRequest(idempotency.Key{Tenant: pgtest.Tenant, Name: "k1"}, "test", []byte(body))
	assert.NoError(t, err)
	return once
}

func TestKeyYieldsOneOrderAndRefusesAnotherBody(t *testing.T) {
	s := openShop(t)
	request := wire.NewTransfer{From: s.Funded("5"), To: s.wallet, Amount: "1", Currency: "USD"}
	tickets := make([]orders.Ticket, 10)
	require.NoError(t, errors.Join(race(len(tickets), func(n int) (err error) {
		tickets[n], err = s.Orders.AcceptTransfer(t.Context(), actor, sameKey(t, `"one"`), request)
		return err
	})...))

	stored := ordertest.Column[id.Order](s.Books, `SELECT id FROM orders`)
	firsts := 0
	for _, ticket := range tickets {
		assert.Equal(t, []id.Order{ticket.Order}, stored)
		if !ticket.Repeated {
			firsts++
		}
	}
	assert.Equal(t, 1, firsts)
	_, err := s.Orders.AcceptTransfer(t.Context(), actor, sameKey(t, `"two"`), request)
	assertProblem(t, err, problem.IdempotencyKeyReused, idempotency.Header)
}

func TestRefundRepeatedAfterALostAnswerIsTheSameRefund(t *testing.T) {
	s := openShop(t)
	request := wire.NewRefund{Payment: s.payment(provider.Succeeded)}
	first, err := s.Orders.AcceptRefund(t.Context(), actor, sameKey(t, `{}`), request)
	require.NoError(t, err)
	s.Send(first.Order, lost)

	again, err := s.Orders.AcceptRefund(t.Context(), actor, sameKey(t, `{}`), request)
	require.NoError(t, err, "though nothing is left to refund")
	assert.Equal(t, first.Order, again.Order)
	assert.Equal(t, sm.Paid, s.Drive(again.Order, says(provider.Succeeded)).Status)
	s.assertWallet("0.00", "0.00")
}

func TestReferenceCannotBePaidTwice(t *testing.T) {
	s := openShop(t)
	first := s.Sent(s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: "10", Reference: "o1"}), provider.Pending)
	second := wire.NewPayment{To: s.wallet, Amount: "10", Currency: "USD", Reference: "o1", Channel: "other"}
	s.Cancel(first)

	_, err := s.Orders.AcceptPayment(t.Context(), actor, nil, second)
	assertProblem(t, err, problem.ReferenceInUse, "reference")

	s.Drive(first, says(provider.Closed))
	assert.Equal(t, "other", s.Get(s.AcceptPayment(second)).Channel)
}
