// Package ordertest takes orders through their steps on a real PostgreSQL, with no Temporal and no
// channel: the test says what the channel answers, and when time passes.
package ordertest

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/events/eventstest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
)

// Channel carries the orders that name no other.
const Channel = "acme"

// EncryptionKey is the one key of new books.
const EncryptionKey = "thirty-two characters or so, for tests"

var (
	// Actor has every scope.
	Actor = access.CommandLine(pgtest.Tenant)
	// Noon is when the clock of new books starts.
	Noon = time.Date(2024, time.March, 14, 12, 0, 0, 0, time.UTC)
)

// T is what a test and one run of a property have in common.
type T interface {
	require.TestingT
	Helper()
	Context() context.Context
}

// Books is one database with the services on it. Its methods fail T on any error.
type Books struct {
	T       T
	DB      *postgres.DB
	Ledger  *ledger.Service
	Orders  *orders.Service
	Keyring secrets.Keyring

	micros *atomic.Int64
}

// Open returns empty books, which are verified when the test ends.
func Open(t testing.TB) *Books {
	t.Helper()
	b := OpenUnverified(t)
	t.Cleanup(func() {
		verifytest.RequireSound(t, b.DB)
		eventstest.ExpectListedTypes(t, b.DB)
	})
	return b
}

// OpenUnverified returns empty books for a test that corrupts them.
func OpenUnverified(t testing.TB) *Books {
	t.Helper()
	b := &Books{T: t, DB: pgtest.Open(t), micros: &atomic.Int64{}}
	committer := ledger.NewCommitter(b.DB, ledger.DefaultBatching)
	t.Cleanup(committer.Close)
	b.Ledger = ledger.NewService(b.DB, committer, orders.FindOpen)
	var err error
	b.Keyring, err = secrets.NewKeyring(EncryptionKey)
	require.NoError(t, err)
	b.SetClock(Noon)
	b.Configure(Routes{}, OpenGate)
	return b
}

// Configure replaces the service of orders.
func (b *Books) Configure(channels orders.Channels, gate orders.Gate) {
	b.Orders = orders.NewService(b.DB, channels, gate, orders.DefaultTiming, wire.Links{}, b.Keyring).WithClock(b.Now)
}

// Routes takes every order, and cuts every channel's day in UTC.
type Routes struct{ Fallbacks []string }

// Route implements [orders.Channels].
func (r Routes) Route(_ id.Tenant, order provider.Instruction) ([]string, error) {
	if order.Channel != "" {
		return []string{order.Channel}, nil
	}
	return append([]string{Channel}, r.Fallbacks...), nil
}

// Names implements [orders.Channels].
func (Routes) Names(tenant id.Tenant) []string { return PlanChannels{}.Names(tenant) }

// DefaultMethod implements [orders.Channels].
func (Routes) DefaultMethod(channel string) string { return PlanChannels{}.DefaultMethod(channel) }

// RefundGap implements [orders.Channels].
func (Routes) RefundGap(string) time.Duration { return 0 }

// AsksByRepeating implements [orders.Channels].
func (Routes) AsksByRepeating(string) bool { return false }

// IsBank implements [orders.Channels].
func (Routes) IsBank(id.Tenant, string) bool { return false }

// PayingBank implements [orders.Channels].
func (Routes) PayingBank(id.Tenant, string) (payfile.Bank, bool) { return payfile.Bank{}, false }

// OverdueDays implements [orders.Channels].
func (Routes) OverdueDays(string) int { return 0 }

// Day implements [orders.Channels].
func (Routes) Day(_ string, moment time.Time) calendar.Date { return calendar.DateOf(moment, time.UTC) }

// Now reads the orders' clock. It gains a microsecond at each reading and otherwise stands still,
// so that a busy machine cannot make anything expire.
func (b *Books) Now() time.Time { return time.UnixMicro(b.micros.Add(1)).UTC() }

// Elapse moves the clock on.
func (b *Books) Elapse(d time.Duration) { b.micros.Add(d.Microseconds()) }

// SetClock moves the clock to a moment.
func (b *Books) SetClock(moment time.Time) { b.micros.Store(moment.UnixMicro()) }

// Wallet opens an empty wallet in dollars.
func (b *Books) Wallet() id.Account { return b.Account(wire.NewAccount{Currency: "USD"}) }

// Account opens an account.
func (b *Books) Account(request wire.NewAccount) id.Account {
	b.T.Helper()
	account, err := b.Ledger.OpenAccount(b.T.Context(), Actor, nil, request)
	require.NoError(b.T, err)
	return account.ID
}

// Funded opens a wallet with that many dollars in it.
func (b *Books) Funded(amount wire.Decimal) id.Account {
	wallet := b.Wallet()
	b.Move(b.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeAsset}), wallet, amount)
	return wallet
}

// Reserve returns an account of the platform's own that has that many dollars.
func (b *Books) Reserve(amount wire.Decimal) id.Account {
	reserve := b.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeEquity})
	b.Move(b.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeAsset}), reserve, amount)
	return reserve
}

// Move posts dollars straight to the ledger.
func (b *Books) Move(from, to id.Account, amount wire.Decimal) {
	b.T.Helper()
	_, err := b.Ledger.PostTransaction(b.T.Context(), Actor, nil,
		wire.NewTransaction{Postings: []wire.NewPosting{{From: from, To: to, Amount: amount, Currency: "USD"}}})
	require.NoError(b.T, err)
}

// Standing returns an account as it stands.
func (b *Books) Standing(account id.Account) wire.Account {
	b.T.Helper()
	found, err := b.Ledger.GetAccount(b.T.Context(), Actor, account)
	require.NoError(b.T, err)
	return found
}

// Balance returns an account's balance.
func (b *Books) Balance(account id.Account) string { return b.Standing(account).Balance }

// ChannelBalance returns the balance of one of the channel's own accounts.
func (b *Books) ChannelBalance(role wire.AccountRole, currency money.Currency) money.Money {
	b.T.Helper()
	return currency.Of(Column[int64](b,
		`SELECT coalesce(sum(balance), 0)::bigint FROM accounts WHERE channel = $1 AND role = $2 AND currency = $3`,
		Channel, role, currency)[0])
}

// Breaks returns the breaks with that status, oldest first, each as its kind, expected and actual.
func (b *Books) Breaks(status wire.BreakStatus) (summaries []string) {
	b.T.Helper()
	page, err := breaks.NewService(b.DB).List(b.T.Context(), Actor,
		listing.Filter{Status: string(status), Limit: listing.MaxLimit})
	require.NoError(b.T, err)
	for _, each := range page.Data {
		summary := string(each.Kind) + ": " + figure(each.Expected, each.Currency) + " / " +
			figure(each.Actual, each.ActualCurrency)
		summaries = append([]string{summary}, summaries...)
	}
	return summaries
}

// OpenBreaks is [Books.Breaks] for those that need a person.
func (b *Books) OpenBreaks() []string { return b.Breaks(wire.BreakStatusOpen) }

func figure(text *string, currency money.Currency) string {
	switch {
	case text == nil:
		return "none"
	case currency == "":
		return *text
	}
	return *text + " " + string(currency)
}

// Events returns the types of an order's events, oldest first.
func (b *Books) Events(order id.Order) []string {
	return Column[string](b, `SELECT type FROM events WHERE data ->> 'id' = $1 ORDER BY version`, order)
}

// Transactions returns the types of an order's ledger transactions, oldest first.
func (b *Books) Transactions(order id.Order) []string {
	return Column[string](b, `SELECT type FROM transactions WHERE order_id = $1 ORDER BY created_at`, order)
}

// Column returns the rows of a query for one column.
func Column[V any](b *Books, sql string, args ...any) []V {
	b.T.Helper()
	values, err := postgres.All(b.T.Context(), b.DB, pgx.RowTo[V], sql, args...)
	require.NoError(b.T, err)
	return values
}

// FixedGate gives every order the same decision.
type FixedGate orders.Decision

// OpenGate allows every order.
var OpenGate = FixedGate{Verdict: wire.DecisionAllow}

// Begin implements [orders.Gate].
func (g FixedGate) Begin(context.Context, pgx.Tx, []*orders.Order, time.Time) (orders.Screening, error) {
	return g, nil
}

// Screen implements [orders.Screening].
func (g FixedGate) Screen(*orders.Order, ledger.AccountStates) orders.Decision {
	return orders.Decision(g)
}

// Count implements [orders.Screening].
func (FixedGate) Count(*orders.Order) {}

// QueueWrites implements [orders.Screening].
func (FixedGate) QueueWrites(*pgx.Batch) {}
