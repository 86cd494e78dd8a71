package postgres_test

import (
	"context"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const awaitingStandby = ` FROM pg_stat_activity WHERE wait_event = 'SyncRep'`

// inBackground returns where the work's error will arrive.
func inBackground(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return done
}

func await(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, pgtest.Patience, pgtest.Poll)
}

// The server is a copy of the tests' own: first a standby, and then a primary whose synchronous standby is away.
// It is not parallel, so that there are few databases to copy.
func TestFailingOver(t *testing.T) {
	ctx := t.Context()
	original := withNotes(t)
	stack, err := devstack.OpenTemp(nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stack.Close()) })
	server, err := stack.StartStandby(ctx, pgtest.Server(t))
	require.NoError(t, err)
	url := server.URL(original.Config().ConnConfig.Database)
	db := pgtest.Connect(t, url)

	t.Run("of several hosts, the one that takes writes is chosen", func(t *testing.T) {
		both := strings.Replace(url, server.Address(), server.Address()+","+pgtest.Server(t).Address(), 1)
		assert.False(t, pgtest.Value[bool](t, pgtest.Connect(t, both), `SELECT pg_is_in_recovery()`))
	})
	t.Run("a write to a standby is an outage, and ends its connection", func(t *testing.T) {
		conn, err := db.Acquire(ctx)
		require.NoError(t, err)
		defer conn.Release()
		_, err = conn.Exec(ctx, `INSERT INTO notes VALUES (0)`)
		assert.True(t, postgres.IsUnavailable(err), "%v", err)
		assert.True(t, conn.Conn().IsClosed())
	})

	pgtest.Exec(t, db, `SELECT pg_promote()`)
	pgtest.Exec(t, db, `ALTER SYSTEM SET synchronous_standby_names = 'away'`)
	require.NoError(t, server.Stop()) // Unlike a reload, a start leaves no doubt that every session has the setting.
	server, err = stack.StartPostgres(ctx, 0)
	require.NoError(t, err)
	url = server.URL(original.Config().ConnConfig.Database)
	db = pgtest.Connect(t, url)
	none := func(query string) func() bool {
		return func() bool { return pgtest.Value[int](t, db, `SELECT count(*)`+query) == 0 }
	}
	// cancelWait ends a commit's wait as an administrator can, and returns what the committer was told.
	cancelWait := func(t *testing.T, done <-chan error) error {
		await(t, func() bool { return len(done) > 0 || !none(awaitingStandby)() })
		pgtest.Exec(t, db, `SELECT pg_cancel_backend(pid)`+awaitingStandby)
		await(t, none(awaitingStandby))
		return <-done
	}

	t.Run("neither a commit whose wait was canceled nor its repeat is acknowledged", func(t *testing.T) {
		request := idempotency.Derived("default", id.New[id.Request]())
		for range 2 {
			assert.ErrorIs(t, cancelWait(t, inBackground(func() error {
				_, err := idempotency.Do(ctx, db, request, id.New[id.Request](), func(pgx.Tx) error { return nil })
				return err
			})), postgres.ErrCommitUnknown)
		}
		assert.Equal(t, 1, pgtest.Value[int](t, db, `SELECT count(*) FROM idempotency_keys`))

		assert.True(t, postgres.IsUnavailable(cancelWait(t, inBackground(func() error {
			return db.QueryRow(ctx, `INSERT INTO notes VALUES (1) RETURNING n`).Scan(new(int))
		}))), "a statement that commits by itself")
	})
	t.Run("a caller who gives up ends a query, and leaves a commit waiting and unseen", func(t *testing.T) {
		const sleeping = ` FROM pg_stat_activity WHERE wait_event = 'PgSleep'`
		giveUp := func(sql, waiting string) {
			impatient, cancel := context.WithCancel(ctx)
			defer cancel()
			done := inBackground(func() error { _, err := db.Exec(impatient, sql); return err })
			await(t, func() bool { return !none(waiting)() })
			cancel()
			require.ErrorIs(t, <-done, context.Canceled)
		}
		giveUp(`INSERT INTO notes VALUES (2)`, awaitingStandby)
		giveUp(`SET statement_timeout = 0; SELECT pg_sleep(3600)`, sleeping)
		await(t, none(sleeping))
		assert.True(t, none(` FROM notes WHERE n = 2`)(), "the standby lacks it")
		assert.False(t, none(awaitingStandby)())
		pgtest.Exec(t, db, `SELECT pg_cancel_backend(pid)`+awaitingStandby)
	})
}
