package postgres_test

import (
	"context"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// transcript keeps the statements of connections that are used one at a time.
type transcript struct{ strings.Builder }

func (s *transcript) TraceQueryStart(ctx context.Context, _ *pgx.Conn, q pgx.TraceQueryStartData) context.Context {
	s.WriteString(q.SQL)
	return ctx
}

func (*transcript) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func TestUpkeepOfALargeTableIsLeftToWorkers(t *testing.T) {
	t.Parallel()
	db := atSchema(t, 14)
	pgtest.Exec(t, db, insertPairs, month(-20), manyPairs)
	_, err := db.Migrate(t.Context())
	require.NoError(t, err)
	require.Zero(t, home(t, db, month(-20)).Ends, "only a fence could have given it an end")

	pgtest.Exec(t, db, `ALTER TABLE entries_first ADD CONSTRAINT fence CHECK (true)`)
	pgtest.Exec(t, pgtest.Begin(t, db), `SELECT FROM entries LIMIT 1`)
	assert.ErrorContains(t, db.ExtendPartitions(t.Context()), "fence")
}

func TestUpkeepReadsNothingWhileALongTransactionRuns(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, pgtest.Begin(t, db), `SELECT FROM entries`)
	var sent transcript
	worker := reconnect(t, db, func(config *pgx.ConnConfig) { config.Tracer = &sent })

	assert.ErrorIs(t, worker.ExtendAt(t.Context(), postgres.Entries, month(30)), postgres.ErrBusy)
	assert.NotContains(t, sent.String(), "max(created_at)")
}

func TestUpkeepMakesNoMorePartitionsThanCanBeLocked(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	// The real setting changes only with a restart.
	pgtest.Exec(t, db, `CREATE FUNCTION public.current_setting(text) RETURNS text RETURN '8'`)
	worker := reconnect(t, db, func(c *pgx.ConnConfig) { c.RuntimeParams["search_path"] = "public, pg_catalog" })
	before := lastStart(t, db, "entries")

	assert.ErrorContains(t, worker.ExtendAt(t.Context(), postgres.Entries, month(30)), "max_locks_per_transaction")
	assert.Equal(t, before, lastStart(t, db, "entries"))
}

func TestAnUpgradeKeepsViewsAndNamesWhatItCannotKeep(t *testing.T) {
	t.Parallel()
	db := atSchema(t, 14)
	pgtest.Exec(t, db, `CREATE VIEW mine WITH (security_barrier) AS SELECT amount FROM entries;
		CREATE MATERIALIZED VIEW kept AS SELECT id FROM events`)
	_, err := db.Migrate(t.Context())
	assert.ErrorContains(t, err, "materialized view kept")
	pgtest.Exec(t, db, `DROP MATERIALIZED VIEW kept`)
	_, err = db.Migrate(t.Context())
	require.NoError(t, err)

	pgtest.Exec(t, db, insertPairs, month(6), 1)
	assert.Equal(t, 2, pgtest.Value[int](t, db, `SELECT count(*) FROM mine`))
	assert.Equal(t, []string{"security_barrier=true"},
		pgtest.Value[[]string](t, db, `SELECT reloptions FROM pg_class WHERE relname = 'mine'`))
}

func TestUpkeepAnalyzesATableAsAWholeOnceAWeek(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	for range 2 {
		pgtest.Exec(t, db, insertPairs, month(0), manyPairs)
		require.NoError(t, db.AnalyzePartitionedTables(t.Context()))
		assert.Equal(t, 2*manyPairs,
			pgtest.Value[int](t, db, `SELECT reltuples::int FROM pg_class WHERE relname = 'entries'`))
	}
}
