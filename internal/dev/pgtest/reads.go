package pgtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// Reads returns how many buffers and rows of tables and indexes work reads through db. Unlike time, that does not
// depend on the machine. Nothing else may use the database meanwhile, autovacuum included.
func Reads(t testing.TB, db *postgres.DB, work func()) int {
	t.Helper()
	before := readsSoFar(t, db)
	work()
	return readsSoFar(t, db) - before
}

func readsSoFar(t testing.TB, db *postgres.DB) int {
	t.Helper()
	for _, conn := range db.AcquireAllIdle(t.Context()) {
		_, err := conn.Exec(t.Context(), `SELECT pg_stat_force_next_flush()`)
		conn.Release()
		require.NoError(t, err)
	}
	return Value[int](t, db, `
		SELECT sum(pg_stat_get_blocks_fetched(oid) + pg_stat_get_tuples_returned(oid))::int FROM pg_class
		WHERE relnamespace = 'public'::regnamespace`)
}

// StopAutovacuum leaves the tables, and so the plans that are cached for them, as the test has made them.
// The pool loses the plans of earlier tests, and the database is not used again.
func StopAutovacuum(t testing.TB, db *postgres.DB) {
	t.Helper()
	Exec(t, db, Value[string](t, db, `
		SELECT string_agg(format('ALTER TABLE %I SET (autovacuum_enabled = off)', relname), ';') FROM pg_class
		WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'`))
	db.Reset()
}
