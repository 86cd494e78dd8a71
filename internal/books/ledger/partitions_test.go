package ledger_test

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

func TestReadsSearchOnlyTheMonthsThatCanHoldTheirEntries(t *testing.T) {
	t.Parallel()
	db := must(postgres.Open(t.Context(), pgtest.Open(t).Config().ConnString(), 1))
	t.Cleanup(db.Close)
	pgtest.Age(t, db, postgres.Entries, time.Now().AddDate(-1, 0, 0))
	b := booksOn(t, db, ledger.DefaultBatching)
	account := b.open(wire.NewAccount{})
	posted := must(b.post(posting(b.bank, account, "1.00")))
	must(b.post(posting(b.bank, account, "2.00")))
	entry, feed := posted.Entries[1].ID, events.NewFeed(db, ledger.AsPosted)
	searchesOfThePast := func() int {
		pgtest.Exec(t, db, `SELECT pg_stat_force_next_flush()`)
		return pgtest.Value[int](t, db, `
			SELECT sum(seq_scan + idx_scan)::int FROM pg_stat_user_tables JOIN partitions ON name = relname
			WHERE parent = 'entries' AND ends < current_date`)
	}

	for name, read := range map[string]func(){
		"a transaction": func() { must(b.GetTransaction(b.ctx, clerk, posted.ID)) },
		"transactions":  func() { must(b.ListTransactions(b.ctx, clerk, listing.Filter{})) },
		"an entry":      func() { must(b.GetEntry(b.ctx, clerk, account, entry)) },
		"entries":       func() { must(b.ListEntries(b.ctx, clerk, account, listing.Filter{})) },
		"entries after a cursor": func() {
			must(b.ListEntries(b.ctx, clerk, account, listing.Filter{Cursor: entry.String()}))
		},
		"entries, oldest first": func() {
			must(b.ListEntries(b.ctx, clerk, account, listing.Filter{OldestFirst: true}))
		},
		"a statement": func() { must(b.Statement(b.ctx, clerk, account, listing.Filter{})) },
		"events":      func() { must(feed.List(b.ctx, clerk, listing.Filter{})) },
		"the postings that undo": func() {
			require.NoError(t, db.InTx(b.ctx, func(tx pgx.Tx) error {
				_, err := ledger.Undoing(b.ctx, tx, posted.ID)
				return err
			}))
		},
	} {
		before := searchesOfThePast()
		for range 7 { // After five runs PostgreSQL may change to a generic plan.
			read()
		}
		assert.Equal(t, before, searchesOfThePast(), name)
	}
}

func TestPagesOfEntriesRunOnOverMonths(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	account := b.open(wire.NewAccount{})
	for _, days := range []int{0, 0, 31, 0, 1, 100, 0, 31, 400} {
		// An entry is never older than its account's last, so this stands for time that passes.
		pgtest.Exec(t, b.db, `UPDATE accounts SET posted_at = posted_at + $2 * interval '1 day' WHERE id = $1`,
			account, days)
		must(b.post(posting(b.bank, account, "1.00")))
	}
	ascending := []int64{1, 2, 3, 4, 5, 6, 7, 8, 9}
	sequenceOf := func(e wire.Entry) int64 { return e.Sequence }
	list := func(filter listing.Filter) (seen []int64) {
		for range ascending {
			page := must(b.ListEntries(b.ctx, clerk, account, filter))
			if seen = append(seen, slicex.Map(page.Data, sequenceOf)...); !page.HasMore {
				break
			}
			filter.Cursor = *page.NextCursor
		}
		return seen
	}

	for _, limit := range []int{1, 2, 4, 9, 100} {
		assert.Equal(t, ascending, list(listing.Filter{Limit: limit, OldestFirst: true}), limit)
		descending := list(listing.Filter{Limit: limit})
		slices.Reverse(descending)
		assert.Equal(t, ascending, descending, limit)
	}
	statement := must(b.Statement(b.ctx, clerk, account, listing.Filter{}))
	assert.Equal(t, ascending, slicex.Map(statement.Entries, sequenceOf))
}
