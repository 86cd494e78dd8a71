package payees_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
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

func (s seller) ask(request wire.NewPayout) (id.Order, error) {
	request.From, request.Amount, request.Currency = s.wallet, "10", "USD"
	ticket, err := s.Orders.AcceptPayout(s.T.Context(), actor, nil, request)
	return ticket.Order, err
}

func (s seller) payOut() id.Order {
	s.T.Helper()
	payout, err := s.ask(wire.NewPayout{Payee: s.payee})
	require.NoError(s.T, err)
	return payout
}

func TestPayoutGoesToACopyOfItsOwnAccountsPayee(t *testing.T) {
	s := openSeller(t)
	payout := s.payOut()
	var sentTo wire.Pairs
	s.Send(payout, func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		sentTo = order.Destination
		return ordertest.Says(provider.Pending)(ctx, order)
	})
	assert.Equal(t, home, sentTo)

	s.remove(s.payee)
	assert.Equal(t, sm.Paid, s.CallBack(payout, provider.Succeeded).Status, "it had left")
	assert.Equal(t, s.payee, s.Get(payout).Payee)
	assert.Equal(t, wire.Pairs{"account": "****3000"}, s.Get(payout).Destination)

	for code, request := range map[problem.Code]wire.NewPayout{
		problem.InvalidState:   {Payee: s.payee},
		problem.NotFound:       {Payee: id.New[id.Payee]()},
		problem.InvalidRequest: {Payee: s.add(s.Wallet())},
	} {
		_, err := s.ask(request)
		assertProblem(t, err, code, "payee")
	}
	_, err := s.ask(wire.NewPayout{Payee: s.add(s.wallet), Destination: home})
	assertProblem(t, err, problem.InvalidRequest, "payee")
}

func TestPayoutThatHasNotLeftFailsWithAChangeOfItsPayee(t *testing.T) {
	s := openSeller(t)
	created, held := s.payOut(), s.payOut()
	s.Admit(held)
	assert.Equal(t, "10.00", s.Standing(s.wallet).Held)
	s.redirect(lookLike)

	assert.Equal(t, sm.PayeeChanged, s.Admit(created).FailureCode)
	sent := s.Exchange(held, provider.Send, ordertest.Says(provider.Succeeded))
	assert.Equal(t, sm.PayeeChanged, sent.FailureCode)
	assert.Equal(t, "100.00", s.Standing(s.wallet).Available)

	later := s.payOut()
	s.redirect(lookLike)
	assert.Equal(t, sm.Paid, s.Send(later, ordertest.Says(provider.Succeeded)).Status, "a delay is only for runs")
}

func TestReturnBlocksThePayeeUntilItIsMended(t *testing.T) {
	s := openSeller(t)
	first, late := s.Sent(s.payOut(), provider.Succeeded), s.Sent(s.payOut(), provider.Succeeded)
	s.CallBack(first, provider.Returned)
	blocked := s.get(s.payee)
	assert.Equal(t, wire.PayeeStatusBlocked, blocked.Status)
	assert.Equal(t, first, blocked.BlockedBy)
	assert.Equal(t, []string{"payee.created", "payee.blocked"}, s.events())
	_, err := s.ask(wire.NewPayout{Payee: s.payee})
	assertProblem(t, err, problem.InvalidState, "payee")
	assert.Equal(t, wire.PayeeStatusBlocked, s.redirect(home).Status, "the same destination mends nothing")

	unblocked := s.must(s.payees.Unblock(t.Context(), actor, nil, s.payee, wire.Action{Reason: "It is open again"}))
	assert.Nil(t, unblocked.PayableFrom)
	s.CallBack(first, provider.Returned)
	assert.Equal(t, wire.PayeeStatusActive, s.get(s.payee).Status, "one return blocks once")

	s.CallBack(s.Sent(s.payOut(), provider.Succeeded), provider.Returned)
	require.Equal(t, wire.PayeeStatusBlocked, s.get(s.payee).Status)
	assert.Empty(t, s.redirect(lookLike).BlockedBy)
	s.CallBack(late, provider.Returned)
	assert.Equal(t, wire.PayeeStatusActive, s.get(s.payee).Status, "that payout went to the old destination")
}

func TestRejectionBlocksThePayeeOnlyIfItsAccountIsAtFault(t *testing.T) {
	s := openSeller(t)
	reject := func(reason sm.BankReason) wire.Payee {
		payout := s.Sent(s.payOut(), provider.Pending)
		require.NoError(t, s.DB.InTx(t.Context(), func(tx pgx.Tx) error {
			_, err := s.Orders.ApplyBounces(t.Context(), tx, id.New[id.Statement](),
				map[id.Order]orders.Bounce{payout: {Reason: reason}})
			return err
		}))
		require.Equal(t, sm.Failed, s.Get(payout).Status)
		return s.get(s.payee)
	}
	assert.Equal(t, wire.PayeeStatusActive, reject(sm.BankReason{}).Status)
	assert.Equal(t, wire.PayeeStatusActive, reject(sm.BankReason{Code: "AM04"}).Status)
	assert.Equal(t, "the bank rejected it: the account is closed (AC04)",
		reject(sm.BankReason{Code: "AC04", Meaning: "the account is closed"}).BlockedReason)
}
