package verify_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/payments/switches"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var actor = access.CommandLine(pgtest.Tenant)

// books are written by the real services, and know their objects by name.
type books struct {
	t         *testing.T
	ctx       context.Context
	db        *postgres.DB
	ledger    *ledger.Service
	orders    *orders.Service
	reconcile *reconcile.Service
	names     map[string]string
}

func newBooks(t *testing.T) *books {
	t.Helper()
	db := pgtest.Open(t)
	committer := ledger.NewCommitter(db, ledger.DefaultBatching)
	t.Cleanup(committer.Close)
	b := &books{
		t: t, ctx: t.Context(), db: db, ledger: ledger.NewService(db, committer, orders.FindOpen),
		names: map[string]string{},
	}
	b.orders = orders.NewService(db, channel{}, ordertest.OpenGate, orders.DefaultTiming, wire.Links{},
		must(secrets.NewKeyring(strings.Repeat("k", 32))))
	b.reconcile = reconcile.NewService(db, b.orders, channel{}, wire.Links{})
	return b
}

// soundBooks returns books that have every sort of transaction, hold, order and statement line.
func soundBooks(t *testing.T) *books {
	t.Helper()
	b := newBooks(t)
	b.closeDays()
	b.writeLedger()
	b.writeOrders()
	b.writeMarketplace()
	b.writeSources()
	return b
}

// expand replaces each {name} with its object's ID.
func (b *books) expand(text string) string {
	for name, object := range b.names {
		text = strings.ReplaceAll(text, "{"+name+"}", object)
	}
	return text
}

// must returns the value, and panics on an error in the making of the books.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func once(key string) *idempotency.Request {
	return must(idempotency.NewRequest(idempotency.Key{Tenant: pgtest.Tenant, Name: key}, "test", []byte(`{}`)))
}

func (b *books) account(name string) id.Account { return id.Account(b.names[name]) }

func (b *books) open(name string, kind wire.AccountType) {
	b.names[name] = must(b.ledger.OpenAccount(b.ctx, actor, once(name), wire.NewAccount{Currency: "USD", Type: kind})).
		ID.String()
}

func (b *books) posting(from, to string, amount wire.Decimal) wire.NewPosting {
	return wire.NewPosting{From: b.account(from), To: b.account(to), Amount: amount, Currency: "USD"}
}

func (b *books) post(name string, postings ...wire.NewPosting) id.Transaction {
	posted := must(b.ledger.PostTransaction(b.ctx, actor, once(name), wire.NewTransaction{Postings: postings}))
	b.names[name] = posted.ID.String()
	return posted.ID
}

func (b *books) hold(name string, amount wire.Decimal) id.Hold {
	hold := must(b.ledger.PlaceHold(b.ctx, actor, once(name),
		wire.NewHold{From: b.account("alice"), To: b.account("bob"), Amount: amount, Currency: "USD"}))
	b.names[name] = hold.ID.String()
	return hold.ID
}

func (b *books) close(name string) {
	must(b.ledger.CloseAccount(b.ctx, actor, nil, b.account(name), wire.Action{}))
}

func (b *books) writeLedger() {
	pgtest.Exec(b.t, b.db, `INSERT INTO tenants (name, time_zone) VALUES ('other', 'UTC')`)
	b.open("bank", wire.AccountTypeAsset)
	b.open("revenue", wire.AccountTypeRevenue)
	for _, name := range []string{"alice", "bob", "closed", "unused"} {
		b.open(name, wire.AccountTypeWallet)
	}
	b.close("closed")
	b.post("funding", b.posting("bank", "alice", "1000"))
	b.post("purchase", b.posting("alice", "bob", "9"), b.posting("alice", "revenue", "1"))
	mistake := b.post("mistake", b.posting("alice", "bob", "3"), b.posting("bob", "revenue", "2"))
	b.names["reversal"] = must(b.ledger.ReverseTransaction(b.ctx, actor, once("reversal"), mistake, wire.Reversal{})).
		ID.String()

	b.hold("live hold", "5")
	must(b.ledger.ReleaseHold(b.ctx, actor, nil, b.hold("released hold", "6"), wire.Release{}))
	b.names["capture"] = must(b.ledger.CaptureHold(b.ctx, actor, nil, b.hold("captured hold", "7"),
		wire.Capture{Amount: "4"})).Transaction.String()
	pgtest.Exec(b.t, b.db, `UPDATE holds SET expires_at = $2 WHERE id = $1`, b.hold("expired hold", "8"),
		time.Unix(0, 0))
	require.Equal(b.t, 1, must(ledger.ExpireHolds(b.ctx, b.db, 10)))

	board := must(switches.NewBoard(b.ctx, b.db, switches.Known{Channels: func(id.Tenant) []string { return nil }}))
	must(board.Flip(b.ctx, actor, once("flip"), wire.SwitchesPatch{AsyncOrders: new(true)}))

	// A declined key names a transaction that was never made.
	_, err := b.ledger.PostTransaction(b.ctx, actor, once("declined"),
		wire.NewTransaction{Postings: []wire.NewPosting{b.posting("unused", "bob", "1")}})
	require.True(b.t, problem.Is(err, problem.InsufficientFunds), err)
}
