package postgres_test

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// atSchema returns a database that has the first so many migrations, and a tenant.
func atSchema(t *testing.T, version int) *postgres.DB {
	files, err := filepath.Glob("migrations/*.sql")
	require.NoError(t, err)
	earlier := fstest.MapFS{}
	for _, file := range files[:version] {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		earlier[filepath.Base(file)] = &fstest.MapFile{Data: data}
	}
	db := pgtest.Connect(t, pgtest.BlankURL(t))
	_, err = db.MigrateTo(t.Context(), earlier)
	require.NoError(t, err)
	pgtest.Exec(t, db, `INSERT INTO tenants (name, time_zone) VALUES ('default', 'UTC')`)
	return db
}

// post writes and reads as the previous release does, with statements that stay prepared.
func post(t *testing.T, db *postgres.DB) error {
	ctx, event := t.Context(), id.New[id.Event]()
	return db.InTx(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		batch.Queue(insertPairs, time.Now(), 1)
		batch.Queue(`INSERT INTO events (id, tenant, type, version, created_at) VALUES ($1, 'default', '', 1, now())`,
			event)
		batch.Queue(`INSERT INTO audit_log VALUES ($1, 'default', '', NULL, '', '', '', NULL, '{}', now())`,
			id.New[id.Audit]())
		batch.Queue(`SELECT position FROM events WHERE tenant = 'default' AND id = $1`, event).
			QueryRow(func(row pgx.Row) error { return row.Scan(new(int64)) })
		return tx.SendBatch(ctx, &batch).Close()
	})
}

func TestTheReleasedSchemaIsPartitionedWhileItIsWrittenTo(t *testing.T) {
	t.Parallel()
	db := atSchema(t, 14)
	pgtest.Exec(t, db, insertPairs, month(-20), manyPairs)
	pgtest.Exec(t, db, `GRANT SELECT ON entries TO pg_monitor`)
	const files = `SELECT array_agg(pg_relation_filenode(name) ORDER BY place)
		FROM unnest($1::regclass[]) WITH ORDINALITY AS r (name, place)`
	before := pgtest.Value[[]uint32](t, db, files, []string{"entries", "entries_pkey", "entries_by_transaction"})

	var posted atomic.Int64
	var stop atomic.Bool
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop.Store(true)
	for range 2 {
		writers.Go(func() {
			for !stop.Load() && assert.NoError(t, post(t, db)) {
				posted.Add(1)
			}
		})
	}
	awaitWrites := func() {
		from := posted.Load()
		require.Eventually(t, func() bool { return posted.Load() > from+10 }, pgtest.Patience, pgtest.Poll)
	}
	awaitWrites()
	_, err := db.Migrate(t.Context())
	require.NoError(t, err)
	require.Eventually(t, func() bool { // What was too busy for Migrate is left to the worker.
		return assert.NoError(t, db.ExtendPartitions(t.Context())) && pgtest.Value[int](t, db,
			`SELECT count(DISTINCT parent) FROM partitions WHERE starts > now()`) == len(postgres.PartitionedTables)
	}, pgtest.Patience, pgtest.Poll)
	awaitWrites()
	stop.Store(true)
	writers.Wait()

	assert.Equal(t, []int64{2 * (manyPairs + posted.Load()), posted.Load(), posted.Load()}, pgtest.Value[[]int64](t, db,
		`SELECT ARRAY[(SELECT count(*) FROM entries), (SELECT count(*) FROM events),
			(SELECT count(*) FROM audit_log)]`))
	assert.Equal(t, before, pgtest.Value[[]uint32](t, db, files,
		[]string{"entries_first", "entries_first_pkey", "entries_first_by_transaction"}), "nothing is rewritten")
	assert.True(t, pgtest.Value[bool](t, db, `SELECT has_table_privilege('pg_monitor', 'entries', 'SELECT')`))
	assert.Zero(t, fences(t, db))
}

func TestPartitioningATableReadsNoneOfItsRows(t *testing.T) {
	t.Parallel()
	db := atSchema(t, 25)
	pgtest.Exec(t, db, insertPairs, month(0), 10)
	tx := pgtest.Begin(t, db)

	pgtest.Exec(t, tx, `SELECT partition_table('entries', 'created_at')`)

	assert.Zero(t, pgtest.Value[int](t, tx,
		`SELECT seq_scan + idx_scan FROM pg_stat_xact_user_tables WHERE relname = 'entries_first'`))
	require.NoError(t, tx.Commit(t.Context()))
	_, err := db.Migrate(t.Context())
	assert.NoError(t, err, "a migration that was cut off after one table goes on")
}
