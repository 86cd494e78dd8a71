package ledger_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// accountWithHistory gives a new account three batches of transactions, and returns one from the middle.
func (b *books) accountWithHistory(batchSize int) (id.Account, wire.Transaction) {
	account := b.open(wire.NewAccount{})
	request := transaction(slices.Repeat([]wire.NewPosting{posting(b.bank, account, "0.01")}, 5)...)
	var middles []wire.Transaction
	for range 3 {
		items := slices.Repeat([]ledger.BatchItem{{Request: request}}, batchSize)
		require.NoError(b.t, b.PostBatch(b.ctx, treasurer, nil, items))
		require.NoError(b.t, items[batchSize/2].Err)
		middles = append(middles, items[batchSize/2].Transaction)
	}
	return account, middles[1]
}

// blocksTouched counts the buffers that PostgreSQL uses for a read. The books must have one connection.
func (b *books) blocksTouched(read func()) int {
	total := func() int {
		pgtest.Exec(b.t, b.db, `SELECT pg_stat_force_next_flush()`)
		return pgtest.Value[int](b.t, b.db, `
			SELECT sum(heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit)::int
			FROM pg_statio_user_tables WHERE relname ~ '^(entries|transactions)'`)
	}
	before := total()
	read()
	return total() - before
}

func TestReadingThePastCostsTheSameOnALongAccount(t *testing.T) {
	t.Parallel()
	db := must(postgres.Open(t.Context(), pgtest.Open(t).Config().ConnString(), 1))
	t.Cleanup(db.Close)
	// Its reads would count as ours.
	pgtest.Exec(t, db, `ALTER TABLE transactions SET (autovacuum_enabled = off)`)
	for _, partition := range must(postgres.Entries.Partitions(t.Context(), db)) {
		pgtest.Exec(t, db, `ALTER TABLE `+partition.Name+` SET (autovacuum_enabled = off)`)
	}
	b := booksOn(t, db, ledger.DefaultBatching)
	short, shortMiddle := b.accountWithHistory(4)
	long, longMiddle := b.accountWithHistory(1000)

	page := func(account id.Account, filter listing.Filter) {
		filter.Limit = 5
		require.Len(t, must(b.Statement(b.ctx, treasurer, account, filter)).Entries, filter.Limit)
	}
	for name, read := range map[string]func(id.Account, wire.Transaction){
		"a balance": func(a id.Account, middle wire.Transaction) {
			must(b.BalanceAt(b.ctx, treasurer, a, middle.CreatedAt))
		},
		"the first page": func(a id.Account, _ wire.Transaction) { page(a, listing.Filter{}) },
		"a period's start": func(a id.Account, middle wire.Transaction) {
			page(a, listing.Filter{Since: middle.CreatedAt})
		},
		"a later page": func(a id.Account, middle wire.Transaction) {
			own := slices.IndexFunc(middle.Entries, func(e wire.Entry) bool { return e.Account == a })
			page(a, listing.Filter{Cursor: middle.Entries[own].ID.String()})
		},
	} {
		// After five runs PostgreSQL may change to a generic plan.
		for run := range 4 {
			few, many := b.blocksTouched(func() { read(short, shortMiddle) }), b.blocksTouched(func() {
				read(long, longMiddle)
			})
			require.Positive(t, few, name)
			const pageEdges = 10 // Walking the long account would take hundreds.
			assert.LessOrEqual(t, many, few+pageEdges, "%s, run %d", name, run)
		}
	}
}

// afterEntryReads calls itself each time a query of the entries has ended.
type afterEntryReads func()

type readsEntries struct{}

func (afterEntryReads) TraceQueryStart(
	ctx context.Context, _ *pgx.Conn, query pgx.TraceQueryStartData,
) context.Context {
	return context.WithValue(ctx, readsEntries{}, strings.Contains(query.SQL, "FROM entries"))
}

func (then afterEntryReads) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	if reads, _ := ctx.Value(readsEntries{}).(bool); reads {
		then()
	}
}

func TestAStatementAddsUpWhileEntriesCommitBeforeItsPeriod(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	account := b.open(wire.NewAccount{})
	config := b.db.Config()
	config.ConnConfig.Tracer = afterEntryReads(func() {
		must(b.PostTransaction(b.ctx, treasurer, nil, transaction(posting(b.bank, account, "1.00"))))
	})
	traced := &postgres.DB{Pool: must(pgxpool.NewWithConfig(b.ctx, config))}
	t.Cleanup(traced.Close)

	since := time.Now().Add(time.Hour)
	statement := must(ledger.NewService(traced, b.committer, nil).Statement(b.ctx, treasurer, account,
		listing.Filter{Since: since, Before: since.Add(time.Hour)}))
	assert.Empty(t, statement.Entries)
	assert.Equal(t, statement.Opening, statement.Closing)
}
