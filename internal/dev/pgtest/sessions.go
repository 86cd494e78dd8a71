package pgtest

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// Bounds on waiting for a condition. The patience is long for the sake of busy machines.
const (
	Patience = time.Minute
	Poll     = 5 * time.Millisecond
)

// Begin opens a transaction on db's database, outside its pool and free of its timeouts.
// It is rolled back when the test ends, unless it has ended by then.
func Begin(t testing.TB, db *postgres.DB) pgx.Tx {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), db.Config().ConnString())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
	tx, err := conn.Begin(t.Context())
	require.NoError(t, err)
	return tx
}

// Exec runs statements that must succeed.
func Exec(t testing.TB, q postgres.Querier, sql string, args ...any) {
	t.Helper()
	_, err := q.Exec(t.Context(), sql, args...)
	require.NoError(t, err, sql)
}

// Value returns the one value that a query yields.
func Value[T any](t testing.TB, q postgres.Querier, sql string, args ...any) (value T) {
	t.Helper()
	require.NoError(t, q.QueryRow(t.Context(), sql, args...).Scan(&value), sql)
	return value
}

// AwaitBlocked waits until at least that many connections to db's database wait for a lock.
func AwaitBlocked(t testing.TB, db *postgres.DB, connections int) {
	t.Helper()
	require.Eventually(t, func() bool {
		var blocked int
		err := db.QueryRow(t.Context(),
			`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).
			Scan(&blocked)
		return err == nil && blocked >= connections
	}, Patience, Poll, "%d connections should be waiting for a lock", connections)
}

// AwaitIdle waits until db's database has no session but the idle ones of its pool. A connection whose query was
// canceled leaves the pool at once, but reports its [Reads] only as it ends.
func AwaitIdle(t testing.TB, db *postgres.DB) {
	t.Helper()
	require.Eventually(t, func() bool {
		var sessions int32
		err := db.QueryRow(t.Context(), `SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND application_name <> $1`,
			janitorName).Scan(&sessions)
		return err == nil && sessions <= db.Stat().IdleConns()
	}, Patience, Poll, "only idle connections of the pool should be left")
}
