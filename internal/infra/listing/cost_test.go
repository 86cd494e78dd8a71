package listing_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/notify"
	"github.com/payloom/payloom/internal/payments/cashier"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/payments/risk"
	"github.com/payloom/payloom/internal/staff/approvals"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// lister returns how many rows a page has.
type lister func(context.Context, listing.Filter) (int, error)

func of[T any](list func(context.Context, access.Actor, listing.Filter) (wire.Page[T], error)) lister {
	return func(ctx context.Context, filter listing.Filter) (int, error) {
		page, err := list(ctx, ordertest.Actor, filter)
		return len(page.Data), err
	}
}

func ofNotify[T any](
	list func(context.Context, access.Actor, notify.Filter) (wire.Page[T], error), own notify.Filter,
) lister {
	return of(func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[T], error) {
		own.Filter = filter
		return list(ctx, actor, own)
	})
}

type search struct {
	name   string
	list   lister
	filter listing.Filter
	want   int
}

const pageSize = 5

func searches(t *testing.T, b *ordertest.Books) (all []search) {
	notifications, err := notify.Open(t.Context(), b.DB, b.Keyring, config.Notifications{})
	require.NoError(t, err)
	risks := risk.NewService(b.DB)
	pgtest.Exec(t, b.DB, `INSERT INTO switches (tenant, positions) VALUES ($1, $2)`, pgtest.Tenant,
		wire.Switches{PausedChannels: []string{ordertest.Channel}})
	type filters = map[string]listing.Filter
	add := func(name string, list lister, want int, each ...filters) {
		for _, some := range each {
			for by, filter := range some {
				filter.Limit = pageSize
				all = append(all, search{name + " by " + by, list, filter, want})
			}
		}
	}
	var (
		byOrder = filters{"order": {Order: id.Order(nth("pay", 1))}}
		byNotes = filters{
			"metadata": {Metadata: wire.Pairs{"cart": "1"}}, "reference": {Reference: id.Floor(minute(1))},
		}
		byParty = filters{"account": {Account: id.Account(rareAccount)}, "owner": {Owner: "owner1"}}
		byBusy  = filters{"a busy account": {Account: id.Account(busyAccount)}, "a busy owner": {Owner: "owner10"}}
		byRoute = filters{"channel": {Channel: "bank"}, "currency": {Currency: "EUR"}}
	)
	lists := map[string]lister{
		"accounts": of(b.Ledger.ListAccounts), "transactions": of(b.Ledger.ListTransactions),
		"holds": of(b.Ledger.ListHolds), "orders": of(b.Orders.ListAll), "disputes": of(b.Orders.ListDisputes),
		"breaks": of(breaks.NewService(b.DB).List), "events": of(events.NewFeed(b.DB, ledger.AsPosted).List),
		"audit": of(audit.NewLog(b.DB).List), "risk events": of(risks.ListEvents), "decisions": of(risks.ListDecisions),
		"payees":       of(payees.NewService(b.DB, ordertest.Routes{}, b.Keyring, 0, b.Now).List),
		"methods":      of(methods.NewService(b.DB, nil, b.Keyring, b.Now).List),
		"checkouts":    of((&cashier.Service{DB: b.DB}).List),
		"list entries": of(risks.ListEntries),
		"deliveries":   ofNotify(notifications.ListDeliveries, notify.Filter{}),
		"attempts":     ofNotify(notifications.ListAttempts, notify.Filter{}),
	}
	for name, list := range lists {
		add(name, list, rareRows, filters{"before": {Before: minute(rareRows + 1)}})
		add(name, list, 0, filters{"since": {Since: minute(1_000_000)}})
		add(name, list, 2, filters{"a period": {Since: minute(100), Before: minute(102), OldestFirst: true}})
		add(name, list, pageSize, filters{"before, after many": {Before: minute(small / 2)}})
	}
	one := func(name string, each ...filters) { add(name, lists[name], 1, each...) }
	few := func(name string, each ...filters) { add(name, lists[name], rareRows, each...) }
	for _, name := range []string{"transactions", "holds", "orders", "disputes"} {
		few(name, byParty)
		add(name, lists[name], pageSize, byBusy)
	}
	one("accounts", byNotes, filters{"owner": {Owner: "owner1"}})
	few("accounts", filters{"status": {Status: "frozen"}, "type": {Type: "revenue"}, "currency": {Currency: "EUR"}})
	few("accounts", filters{"fee plan": {FeePlan: "rare"}, "settlement plan": {SettlementPlan: "rare"}})
	one("transactions", byNotes, byOrder)
	few("transactions", filters{"type": {Type: "reversal"}})
	one("holds", byNotes, byOrder)
	few("holds", filters{"status": {Status: "released"}})
	one("orders", byNotes)
	few("orders", byRoute, filters{"status": {Status: "failed"}})
	add("orders", lists["orders"], 0, filters{
		"awaiting capture": {Kind: "payment", AwaitsCapture: new(true)},
		"attention":        {NeedsAttention: new(true)}, "review": {Review: "pending"},
		"payment":                    {Payment: id.Order(nth("pay", 1))},
		"a kind its account has not": {Kind: "payout", Account: id.Account(busyAccount)},
	})
	one("disputes", filters{"payment": {Payment: id.Order(nth("pay", 1))}})
	few("disputes", byRoute, filters{"status": {Status: "open"}})
	one("payees", filters{"metadata": byNotes["metadata"]})
	few("payees", filters{
		"account": byParty["account"], "status": {Status: "blocked"}, "channel": byRoute["channel"],
	})
	one("methods", filters{"metadata": byNotes["metadata"], "owner": byParty["owner"]})
	few("methods", filters{"status": {Status: "pending"}, "channel": byRoute["channel"]})
	one("checkouts", byNotes)
	few("checkouts", filters{"status": {Status: "expired"}})
	one("breaks", byOrder)
	few("breaks", filters{"date": {Date: "2024-02-29"}})
	few("breaks", filters{"status": {Status: "resolved"}, "kind": {Kind: "duplicate"}, "channel": {Channel: "bank"}})
	few("events", filters{"type": {Type: "payment.failed"}})
	one("audit", filters{"object": {Object: rareAccount}})
	few("audit", filters{"action": {Type: "key.created"}, "actor": {Actor: "ann"}})
	few("audit", filters{"a part of an action": {TypeContains: "KEY"}})
	add("audit", lists["audit"], pageSize, filters{"a part of every action": {TypeContains: "e"}})
	add("audit", lists["audit"], 0, filters{"a part of a name": {ActorContains: "m"}})
	add("orders", lists["orders"], 0, filters{"a pause": {HeldByPause: new(true)}})
	add("deliveries", ofNotify(notifications.ListDeliveries, notify.Filter{Failed: new(true)}), pageSize,
		filters{"failure": {}})
	few("risk events", filters{"type": {Type: "signup"}, "account": {Account: id.Account(rareAccount)}})
	one("decisions", byOrder)
	few("decisions", filters{"rule": {Rule: id.RiskRule(nth("rul", 1))}})
	few("list entries", filters{"list": {List: "allow"}})
	one("list entries", filters{"value": {Value: id.Floor(minute(1))}})
	few("deliveries", filters{"type": {Type: "payment.failed"}, "status": {Status: "pending"}})
	add("deliveries", ofNotify(notifications.ListDeliveries, notify.Filter{Destination: id.Destination(nth("whe", 1))}),
		rareRows, filters{"destination": {}})
	add("approvals", of(approvals.NewService(b.DB, approvals.Subjects{}, wire.Links{}).List), 0,
		filters{"kind": {Kind: "refund"}, "status": {Status: "pending"}, "before": {Before: start}})
	return all
}

const small, large = 500, 5000

func TestAListReadsNoMoreFromTenTimesTheRows(t *testing.T) {
	t.Parallel()
	pgtest.WantUnused(t)
	b := ordertest.OpenUnverified(t)
	all := searches(t, b)
	reads := func(s search) int {
		return pgtest.Reads(t, b.DB, func() {
			found, err := s.list(t.Context(), s.filter)
			require.NoError(t, err, s.name)
			assert.Equal(t, s.want, found, s.name)
		})
	}
	tables := slices.Collect(maps.Keys(seeds))
	seed(t, b.DB, 1, small, tables...)
	before := map[string]int{}
	for _, s := range all {
		before[s.name] = reads(s)
	}
	seed(t, b.DB, small+1, large, tables...)
	for _, s := range all {
		const deeperIndexes = 100
		assert.Less(t, reads(s), 2*before[s.name]+deeperIndexes, s.name)
	}
}

func TestAnOwnerMayHaveSeveralAccountsOrThousands(t *testing.T) {
	t.Parallel()
	b := ordertest.OpenUnverified(t)
	seed(t, b.DB, 1, 1200, "accounts")
	seed(t, b.DB, 1, 20, "transactions", "entries", "holds", "orders", "order_parties", "disputes")
	for _, accounts := range []int{2, 1100} {
		pgtest.Exec(t, b.DB, `UPDATE accounts SET owner = 'chain' WHERE id <= $1 AND id <> $2`,
			nth("acc", accounts), busyAccount)
		for _, list := range []lister{
			of(b.Ledger.ListTransactions), of(b.Ledger.ListHolds), of(b.Orders.ListAll), of(b.Orders.ListDisputes),
		} {
			found, err := list(t.Context(), listing.Filter{Owner: "chain"})
			require.NoError(t, err)
			assert.Equal(t, rareRows, found, "with %d accounts", accounts)
		}
	}
}

func TestALongPeriodOfTheFeedIsReadFromEitherEnd(t *testing.T) {
	t.Parallel()
	pgtest.WantUnused(t)
	b := ordertest.OpenUnverified(t)
	seed(t, b.DB, 1, 12_000, "events")
	feed := events.NewFeed(b.DB, ledger.AsPosted)
	for oldestFirst, want := range map[bool]int{true: 4000, false: 7999} {
		reads := pgtest.Reads(t, b.DB, func() {
			page, err := feed.List(t.Context(), ordertest.Actor,
				listing.Filter{Since: minute(4000), Before: minute(8000), OldestFirst: oldestFirst, Limit: 1})
			require.NoError(t, err)
			assert.Equal(t, nth("evt", want), page.Data[0].ID.String())
		})
		assert.Less(t, reads, 3000, "fewer than lie in the period, or on either side of it")
	}
}

// An ID is drawn before its row is stored, perhaps long before, and by a clock that may be ahead.
func TestAPeriodHasTheRowsWhoseIDsAreOfAnotherTime(t *testing.T) {
	t.Parallel()
	b := ordertest.OpenUnverified(t)
	seed(t, b.DB, 1, 200, "accounts", "holds")
	pgtest.Exec(t, b.DB, `UPDATE accounts SET created_at = $1 WHERE id IN ($2, $3)`,
		minute(100).Add(time.Second), nth("acc", 1), nth("acc", 200))
	pgtest.Exec(t, b.DB, `UPDATE holds SET created_at = created_at + interval '999 ms' WHERE id = $1`, nth("hld", 50))
	pgtest.Exec(t, b.DB, `UPDATE holds SET created_at = created_at - interval '999 ms' WHERE id = $1`, nth("hld", 51))

	found, err := of(b.Ledger.ListAccounts)(t.Context(), listing.Filter{Since: minute(100), Before: minute(101)})
	require.NoError(t, err)
	assert.Equal(t, 3, found)
	found, err = of(b.Ledger.ListHolds)(t.Context(), listing.Filter{
		Since: minute(50).Add(999 * time.Millisecond), Before: minute(51).Add(-998 * time.Millisecond),
	})
	require.NoError(t, err)
	assert.Equal(t, 2, found)
}
