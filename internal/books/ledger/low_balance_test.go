package ledger_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

func (b *books) lowBalances() []string {
	return slicex.Map(b.announced("account.low_balance"), func(a wire.Account) string { return a.Available })
}

func TestEachFallBelowTheLowBalanceIsAnnouncedOnce(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	wallet, shop := b.open(wire.NewAccount{Name: "Ann's", LowBalance: "5"}), b.wallet("0")
	move := func(from, to id.Account, cents int64) ledger.Change {
		return ledger.Change{
			Actor: system, Post: draft(ledger.Posting{From: from, To: to, Amount: money.Currency("USD").Of(cents)}),
		}
	}
	b.apply(
		move(b.bank, wallet, 1000),
		move(wallet, shop, 500), // to the mark, and not below it
		move(wallet, shop, 900), // refused
		move(wallet, shop, 1),
		move(wallet, shop, 99),
		move(b.bank, wallet, 100),
		move(wallet, shop, 200),
		move(b.bank, wallet, 700),
	)
	assert.Equal(t, []string{"4.99", "3.00"}, b.lowBalances())
	assert.Equal(t, "Ann's", b.announced("account.low_balance")[0].Name)

	held := must(b.hold(wallet, shop, "6"))
	must(b.CaptureHold(b.ctx, clerk, nil, held.ID, wire.Capture{}))
	assert.Equal(t, []string{"4.99", "3.00", "4.00"}, b.lowBalances())

	assert.Empty(t, must(b.UpdateAccount(b.ctx, clerk, nil, wallet, wire.AccountPatch{LowBalance: new("")})).LowBalance)
	b.apply(move(b.bank, wallet, 1000), move(wallet, shop, 1400))
	assert.Len(t, b.lowBalances(), 3)
}

func TestRacingProcessesCrossTheLowBalanceOnce(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	wallet, shop := b.open(wire.NewAccount{LowBalance: "50"}), b.wallet("0")
	must(b.post(posting(b.bank, wallet, "100")))
	var racing sync.WaitGroup
	for _, process := range []*books{b, b.secondProcess()} {
		for range 50 {
			racing.Go(func() { assert.NoError(t, process.pay(wallet, shop, "1")) })
		}
	}
	racing.Wait()
	assert.Equal(t, []string{"49.00"}, b.lowBalances())
}

func TestAnOperatorCannotStartATopUpByRaisingTheLowBalance(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.CheckTopUp = func(context.Context, postgres.Querier, *ledger.AccountState, ledger.TopUp) error { return nil }
	rule := wire.NewTopUp{PaymentMethod: id.New[id.PaymentMethod](), Amount: "20", DailyCap: "40"}
	wallet := b.open(wire.NewAccount{Owner: "ann", LowBalance: "5", TopUp: &rule})
	operator := access.Operator(clerk.Tenant, id.New[id.Operator](), wire.RoleOperator)
	set := func(actor access.Actor, low string) error {
		return failure(b.UpdateAccount(b.ctx, actor, nil, wallet, wire.AccountPatch{LowBalance: &low}))
	}

	assertRefused(t, set(operator, "5.01"), problem.Forbidden, "low_balance")
	assert.NoError(t, set(operator, "4"))
	assert.NoError(t, set(clerk, "50"))
}
