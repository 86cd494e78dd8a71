package postgres_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// month returns the start of the month that is so many after this one.
func month(ahead int) time.Time {
	return postgres.Entries.BoundaryAfter(time.Now()).AddDate(0, ahead-1, 0)
}

const insertPairs = `
	INSERT INTO entries (transaction_id, currency, amount, account_id, created_at, sequence, balance_before,
		balance_after, position, tenant)
	SELECT 'txn_' || n, 'USD', amount, gen_random_uuid(), $1, 1, 0, 0, 0, 'default'
	FROM generate_series(1, $2::int) n, unnest('{1,-1}'::int[]) amount`

// So many pairs of entries fill more than can be read while traffic waits.
const manyPairs = 6000

// home returns the partition that has the entries of a moment.
func home(t *testing.T, db *postgres.DB, at time.Time) postgres.Partition {
	t.Helper()
	name := pgtest.Value[string](t, db,
		`SELECT tableoid::regclass::text FROM entries WHERE created_at = $1 LIMIT 1`, at)
	partitions, err := postgres.Entries.Partitions(t.Context(), db)
	require.NoError(t, err)
	for _, p := range partitions {
		if p.Name == name {
			return p
		}
	}
	require.FailNow(t, "no such partition", name)
	return postgres.Partition{}
}

func lastStart(t *testing.T, db *postgres.DB, table string) time.Time {
	return pgtest.Value[time.Time](t, db, `SELECT max(starts) FROM partitions WHERE parent = $1`, table)
}

func fences(t *testing.T, db *postgres.DB) int {
	return pgtest.Value[int](t, db, `SELECT count(*) FROM pg_constraint WHERE conname = 'fence'`)
}

func TestBoundariesAreTheStartsOfMonthsOrYearsInUTC(t *testing.T) {
	t.Parallel()
	yearly := postgres.PartitionedTables[3]
	for moment, want := range map[string][2]string{
		"2027-01-01T00:00:00Z":      {"2027-02-01", "2028-01-01"},
		"2027-01-31T23:59:59Z":      {"2027-02-01", "2028-01-01"},
		"2027-12-31T23:00:00-02:00": {"2028-02-01", "2029-01-01"},
		"2027-12-15T00:00:00Z":      {"2028-01-01", "2028-01-01"},
	} {
		at, err := time.Parse(time.RFC3339, moment)
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{
			postgres.Entries.BoundaryAfter(at).Format(time.DateOnly), yearly.BoundaryAfter(at).Format(time.DateOnly),
		}, moment)
	}
}

func TestManyWorkersMakeEachPartitionOnce(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	for ahead := range 3 {
		var workers sync.WaitGroup
		for range 3 {
			workers.Go(func() {
				if err := db.ExtendAt(t.Context(), postgres.Entries, month(ahead+2)); err != nil {
					assert.ErrorIs(t, err, postgres.ErrBusy)
				}
			})
		}
		workers.Wait()
	}

	for ahead := 1; ahead <= 4; ahead++ {
		pgtest.Exec(t, db, insertPairs, month(ahead), 1)
		assert.Equal(t, postgres.Entries.Between(month(ahead), month(ahead+1)), home(t, db, month(ahead)))
	}
}

func TestEveryPartitionHasItsTablesGuards(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	const guards = `
		SELECT ARRAY(
			SELECT regexp_replace(pg_get_triggerdef(oid), ' ON \S+', '') || tgenabled::text FROM pg_trigger
				WHERE tgrelid = $1::regclass AND NOT tgisinternal
			UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = $1::regclass
			UNION ALL SELECT regexp_replace(pg_get_indexdef(indexrelid), 'INDEX .* USING', '') FROM pg_index
				WHERE indrelid = $1::regclass AND indisvalid
			ORDER BY 1)`
	for _, table := range postgres.PartitionedTables {
		assert.True(t, lastStart(t, db, table.Name).After(time.Now().AddDate(0, 0, 30)), table.Name)
		require.NoError(t, db.ExtendAt(t.Context(), table, month(14)))
		partitions, err := table.Partitions(t.Context(), db)
		require.NoError(t, err)
		require.Greater(t, len(partitions), 2)
		for _, p := range partitions {
			assert.Equal(t, pgtest.Value[[]string](t, db, guards, table.Name),
				pgtest.Value[[]string](t, db, guards, p.Name), p.Name)
		}
	}
}

func TestNamingAPartitionGetsRoundNoRule(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	partitions, err := postgres.Entries.Partitions(t.Context(), db)
	require.NoError(t, err)
	for _, p := range partitions {
		for _, sql := range []string{"UPDATE % SET amount = 1", "DELETE FROM %", "TRUNCATE %"} {
			_, err := db.Exec(t.Context(), strings.Replace(sql, "%", p.Name, 1))
			assert.ErrorContains(t, err, p.Name+" is append-only")
		}
		_, err := db.Exec(t.Context(), strings.NewReplacer("entries", p.Name, "1,-1", "1").Replace(insertPairs),
			p.Starts, 1)
		assert.ErrorContains(t, err, "does not sum to zero", p.Name)
	}
}

func TestWhoeverMayReadATableMayReadItsNewPartitions(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, db, `GRANT SELECT ON entries TO pg_monitor`)
	require.NoError(t, db.ExtendAt(t.Context(), postgres.Entries, month(5)))

	newest := postgres.Entries.Between(lastStart(t, db, "entries"), time.Time{}).Name
	assert.Equal(t, []bool{true, false}, pgtest.Value[[]bool](t, db,
		`SELECT array_agg(has_table_privilege('pg_monitor', $1, p)) FROM unnest('{SELECT,INSERT}'::text[]) p`, newest))
}

func TestWhatIsWrittenWhileNoWorkerRunsStaysWhereItIs(t *testing.T) {
	t.Parallel()
	for name, pairs := range map[string]int{"little": 1, "much": manyPairs} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.Open(t)
			pgtest.Exec(t, db, insertPairs, month(6), pairs)
			pgtest.Exec(t, db, insertPairs, month(12), 1)
			before := home(t, db, month(6))
			require.Zero(t, before.Ends)

			require.NoError(t, db.ExtendAt(t.Context(), postgres.Entries, month(12)))

			after := home(t, db, month(12))
			assert.Equal(t, before.Name, after.Name)
			assert.WithinRange(t, after.Ends, month(13), month(14))
			assert.Zero(t, fences(t, db))
		})
	}
}

func TestAClockThatIsYearsOffNeitherFailsNorStopsPartitioning(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, db, insertPairs, month(-600), 1)
	pgtest.Exec(t, db, insertPairs, month(600), 1)

	for ahead := range 6 {
		require.NoError(t, db.ExtendAt(t.Context(), postgres.Entries, month(ahead)))
	}

	pgtest.Exec(t, db, insertPairs, month(5), 1)
	assert.Equal(t, postgres.Entries.Between(month(5), month(6)), home(t, db, month(5)))
	assert.Zero(t, home(t, db, month(600)).Ends)
}

func TestASplitThatWasCutOffLeavesNoFence(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, db, insertPairs, month(6), manyPairs)
	pgtest.Exec(t, db, `ALTER TABLE `+home(t, db, month(6)).Name+
		` ADD CONSTRAINT fence CHECK (created_at < '`+postgres.Entries.KeyAt(month(8))+`') NOT VALID`)

	require.NoError(t, db.ExtendAt(t.Context(), postgres.Entries, month(9)))

	assert.Zero(t, fences(t, db))
	pgtest.Exec(t, db, insertPairs, month(9), 1)
}

func TestUpkeepDoesNotQueueBehindALongReader(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	backup := pgtest.Begin(t, db)
	pgtest.Exec(t, backup, `SELECT FROM entries`)

	err := db.ExtendAt(t.Context(), postgres.Entries, month(5))
	assert.ErrorIs(t, err, postgres.ErrBusy)
	assert.False(t, postgres.IsLockTimeout(err), "it has asked for the lock, and so has kept traffic waiting")

	require.NoError(t, backup.Rollback(t.Context()))
	assert.NoError(t, db.ExtendAt(t.Context(), postgres.Entries, month(5)))
}

func TestAnIndexThatAMigrationDeclaresIsBuiltOnEveryPartition(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, db, insertPairs, month(0), 1)
	_, err := db.MigrateTo(t.Context(), fstest.MapFS{"99999_index.sql": {Data: []byte(
		"-- +goose Up\nCREATE INDEX entries_large ON ONLY entries (tenant, abs(amount)) WHERE currency LIKE 'U%';\n")}})
	require.NoError(t, err)
	_, err = db.Exec(t.Context(), `CREATE UNIQUE INDEX CONCURRENTLY entries_first_large ON entries_first (tenant)`)
	require.Error(t, err, "this stands for a build that was cut off")
	const invalid = `SELECT count(*) FROM pg_index WHERE NOT indisvalid`
	require.Equal(t, 2, pgtest.Value[int](t, db, invalid))

	_, err = db.Migrate(t.Context())
	require.NoError(t, err)

	assert.Zero(t, pgtest.Value[int](t, db, invalid))
}

func TestAPartitionThatWasFoundEmptyIsAnalyzedWhenItFills(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Age(t, db, postgres.Entries, month(-2))
	current := postgres.Entries.Between(month(0), month(1)).Name
	pgtest.Exec(t, db, `ALTER TABLE `+current+` SET (autovacuum_enabled = off); ANALYZE entries`)
	pgtest.Exec(t, db, insertPairs, month(0), 1000)

	require.NoError(t, db.AnalyzeNewPartitions(t.Context()))

	assert.Equal(t, 2000, pgtest.Value[int](t, db, `SELECT reltuples::int FROM pg_class WHERE relname = $1`, current))
}

// beforeValidating calls itself when a fence is about to be validated.
type beforeValidating func()

func (then beforeValidating) TraceQueryStart(
	ctx context.Context, _ *pgx.Conn, q pgx.TraceQueryStartData,
) context.Context {
	if strings.Contains(q.SQL, "VALIDATE CONSTRAINT") {
		then()
	}
	return ctx
}

func (beforeValidating) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// reconnect returns another pool on db's database, whose connections are set up differently.
func reconnect(t *testing.T, db *postgres.DB, adjust func(*pgx.ConnConfig)) *postgres.DB {
	config := db.Config()
	adjust(config.ConnConfig)
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return &postgres.DB{Pool: pool}
}

func TestAWorkerThatIsStoppedTakesItsFenceAlong(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, db, insertPairs, month(6), manyPairs)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	worker := reconnect(t, db, func(config *pgx.ConnConfig) { config.Tracer = beforeValidating(stop) })

	err := worker.ExtendAt(ctx, postgres.Entries, month(6))

	assert.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, fences(t, db))
}

func TestALargePartitionIsNotReadUnderTheExclusiveLock(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, db, insertPairs, month(6), manyPairs)
	large := home(t, db, month(6)).Name
	var notices []string
	worker := reconnect(t, db, func(config *pgx.ConnConfig) {
		config.RuntimeParams["client_min_messages"] = "debug1"
		config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { notices = append(notices, n.Message) }
	})

	require.NoError(t, worker.ExtendAt(t.Context(), postgres.Entries, month(6)))

	assert.Contains(t, notices, `partition constraint for table "`+large+`" is implied by existing constraints`)
}
