package ledger_test

import (
	"context"
	"flag"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

func TestMain(m *testing.M) {
	// Each game makes dozens of real commits. The command line can still ask for more.
	if err := flag.Set("rapid.checks", "40"); err != nil {
		panic(err)
	}
	pgtest.Main(m)
}

var (
	treasurer = access.CommandLine(pgtest.Tenant)
	system    = access.System(pgtest.Tenant)
	clerk     = access.Actor{Tenant: pgtest.Tenant, Name: "clerk", BusinessLine: "shop", Scopes: []wire.Scope{
		wire.ScopeRead, wire.ScopeWrite,
	}}
)

// books is one process's ledger, in dollars, with a bank account that funds its wallets.
type books struct {
	*ledger.Service
	t         *testing.T
	ctx       context.Context
	db        *postgres.DB
	committer *ledger.Committer
	bank      id.Account
}

func newBooks(t *testing.T) *books {
	t.Helper()
	return newBooksWith(t, ledger.DefaultBatching)
}

// newBooksWith returns new books, which must pass verification when the test ends.
func newBooksWith(t *testing.T, batching ledger.Batching) *books {
	t.Helper()
	db := pgtest.Open(t)
	t.Cleanup(func() { verifytest.AssertSound(t, db) })
	return booksOn(t, db, batching)
}

func booksOn(t *testing.T, db *postgres.DB, batching ledger.Batching) *books {
	t.Helper()
	b := &books{t: t, ctx: t.Context(), db: db, committer: ledger.NewCommitter(db, batching)}
	t.Cleanup(b.committer.Close)
	b.Service = ledger.NewService(db, b.committer, func(context.Context, pgx.Tx, id.Account) (id.Order, error) {
		return "", nil
	})
	b.bank = b.open(wire.NewAccount{Type: wire.AccountTypeAsset})
	return b
}

// secondProcess returns a ledger on the same database that shares nothing else.
func (b *books) secondProcess() *books {
	return booksOn(b.t, pgtest.Connect(b.t, b.db.Config().ConnString()), ledger.DefaultBatching)
}

// must returns the value, and panics on an error in a step that the test is not about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// failure returns the error of a call that is expected to fail.
func failure[T any](_ T, err error) error { return err }

func assertRefused(t *testing.T, err error, code problem.Code, field string) {
	t.Helper()
	if found := problem.From(err); assert.NotNil(t, found, "want %s, got %v", code, err) {
		assert.Equal(t, code, found.Code, found.Detail)
		assert.Equal(t, field, found.Field, found.Detail)
	}
}

// once returns a request under a key. Requests under one key are the same request.
func once(key string) *idempotency.Request {
	return must(idempotency.NewRequest(idempotency.Key{Tenant: pgtest.Tenant, Name: key}, "test", []byte(`{}`)))
}

func posting(from, to id.Account, amount wire.Decimal) wire.NewPosting {
	return wire.NewPosting{From: from, To: to, Amount: amount, Currency: "USD"}
}

func transaction(postings ...wire.NewPosting) wire.NewTransaction {
	return wire.NewTransaction{Postings: postings}
}

func (b *books) open(request wire.NewAccount) id.Account {
	if request.Currency == "" {
		request.Currency = "USD"
	}
	return must(b.OpenAccount(b.ctx, treasurer, nil, request)).ID
}

func (b *books) wallet(funds wire.Decimal) id.Account {
	wallet := b.open(wire.NewAccount{})
	if funds != "0" {
		must(b.post(posting(b.bank, wallet, funds)))
	}
	return wallet
}

func (b *books) post(postings ...wire.NewPosting) (wire.Transaction, error) {
	return b.PostTransaction(b.ctx, treasurer, nil, transaction(postings...))
}

func (b *books) pay(from, to id.Account, amount wire.Decimal) error {
	return failure(b.post(posting(from, to, amount)))
}

func (b *books) hold(from, to id.Account, amount wire.Decimal) (wire.Hold, error) {
	return b.PlaceHold(b.ctx, treasurer, nil, wire.NewHold{From: from, To: to, Amount: amount, Currency: "USD"})
}

// age moves a hold's expiry into the past.
func (b *books) age(hold id.Hold) {
	pgtest.Exec(b.t, b.db, `UPDATE holds SET expires_at = now() - interval '1 minute' WHERE id = $1`, hold)
}

// apply posts changes in one database transaction, as an order's step does.
func (b *books) apply(changes ...ledger.Change) (results []ledger.Result) {
	require.NoError(b.t, b.db.InTx(b.ctx, func(tx pgx.Tx) (err error) {
		results, err = ledger.Post(b.ctx, tx, changes)
		return err
	}))
	return results
}

func draft(postings ...ledger.Posting) *ledger.Draft {
	return &ledger.Draft{ID: id.New[id.Transaction](), Type: wire.TransactionTypeDirect, Postings: postings}
}

func (b *books) force(suspense id.Account, postings ...ledger.Posting) ledger.Result {
	forced := draft(postings...)
	forced.ForcedVia = suspense
	return b.apply(ledger.Change{Actor: system, Post: forced})[0]
}

func (b *books) account(account id.Account) wire.Account {
	return must(b.GetAccount(b.ctx, treasurer, account))
}

func (b *books) balances(accounts ...id.Account) []string {
	return slicex.Map(accounts, func(account id.Account) string { return b.account(account).Balance })
}
