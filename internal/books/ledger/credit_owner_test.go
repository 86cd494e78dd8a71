package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
)

func TestCreditWithNoOwnerPaysNobodyWhoMayBeItsHolder(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	credit := b.open(wire.NewAccount{Withdrawable: new(false)})
	must(b.post(posting(b.open(wire.NewAccount{Type: wire.AccountTypeExpense}), credit, "10")))
	owed := b.open(wire.NewAccount{Type: wire.AccountTypeLiability, Owner: "bob"})
	assertRefused(t, b.pay(credit, owed, "1"), problem.NotWithdrawable, "postings[0].from")
	require.NoError(t, b.pay(credit, b.open(wire.NewAccount{Type: wire.AccountTypeRevenue, Owner: "bob"}), "1"))

	wallet := &ledger.AccountState{ID: "acc_bob", Type: wire.AccountTypeWallet, Owner: "bob"}
	assert.NotNil(t, (&ledger.AccountState{Credit: true}).RefusesToPay(wallet))
	assert.Nil(t, (&ledger.AccountState{Credit: true, Owner: "ann"}).RefusesToPay(wallet))

	must(b.UpdateAccount(b.ctx, treasurer, nil, credit, wire.AccountPatch{Owner: new("ann")}))
	assert.NoError(t, b.pay(credit, owed, "1"))
}
