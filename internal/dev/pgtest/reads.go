package pgtest

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// Reads returns how many buffers and rows of tables and indexes work reads through db. Unlike time, that does not
// depend on the machine. Nothing else may use the database meanwhile. See [WantUnused].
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

// wantUnused has the tests that have called [WantUnused].
var wantUnused sync.Map

// WantUnused gives the test, from now on, databases that no other test has had or will have. A test that counts
// [Reads] needs that, since the dead rows and cached plans of an earlier test would be counted too.
func WantUnused(t testing.TB) {
	wantUnused.Store(t, true)
	t.Cleanup(func() { wantUnused.Delete(t) })
}
