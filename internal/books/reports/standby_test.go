package reports_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

// interrupted is a file whose first write is followed by a fault.
type interrupted struct {
	*os.File
	fault func()
}

func (f *interrupted) Write(text []byte) (int, error) {
	if fault := f.fault; fault != nil {
		f.fault = nil
		defer fault()
	}
	return f.File.Write(text)
}

func tempStack(t *testing.T) *devstack.Stack {
	stack, err := devstack.OpenTemp(nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stack.Close()) })
	return stack
}

// It is not parallel, so that the server has few databases to copy.
func TestReadingFromAStandby(t *testing.T) {
	ctx, primary := t.Context(), ordertest.Open(t)
	server, err := tempStack(t).StartStandby(ctx, pgtest.Server(t))
	require.NoError(t, err)
	name := primary.DB.Config().ConnConfig.Database
	standby := pgtest.Connect(t, server.URL(name))
	pgtest.Exec(t, standby, `ALTER SYSTEM SET max_standby_streaming_delay = 0`)
	pgtest.Exec(t, standby, `SELECT pg_reload_conf()`)

	var passed []error
	connect := func(url string) (*postgres.DB, error) {
		db, closeStandby, err := primary.DB.WithStandby(ctx, url, 3, func(why error) { passed = append(passed, why) })
		if err == nil {
			t.Cleanup(closeStandby)
		}
		return db, err
	}
	db, err := connect(server.URL(name))
	require.NoError(t, err)
	b := books{primary, t, reports.NewService(db)}
	bank, wallet, posted := b.coded("asset", "1000"), b.coded("wallet", "2000"), int64(0)
	// readsItsWrite returns why the standby was passed over, if it was.
	readsItsWrite := func(t *testing.T) error {
		passed = nil
		b.post("2024-03-01", bank, wallet, usd(1_00))
		posted += 1_00
		assert.Equal(t, usd(posted).Decimal(), b.trialBalance("2024-03-01", "2024-03-01").Totals[0].Debits)
		return errors.Join(passed...)
	}
	// A busy machine may leave the standby behind for a while.
	untilOnStandby := func(t *testing.T, read func()) {
		require.Eventually(t, func() bool {
			passed = nil
			read()
			return len(passed) == 0 || !strings.Contains(passed[0].Error(), "not caught up")
		}, pgtest.Patience, time.Millisecond)
	}

	t.Run("one that keeps up is used", func(t *testing.T) {
		untilOnStandby(t, func() { _ = readsItsWrite(t) })
		assert.Empty(t, passed)
		var inRecovery bool
		untilOnStandby(t, func() {
			assert.NoError(t, db.ReadCurrent(ctx, pgx.TxOptions{}, func(_ *postgres.DB, tx pgx.Tx) error {
				return tx.QueryRow(ctx, `SELECT pg_is_in_recovery()`).Scan(&inRecovery)
			}))
		})
		assert.True(t, inRecovery)
	})

	t.Run("verify runs its jobs there", func(t *testing.T) {
		pgtest.Exec(t, b.DB, `UPDATE accounts SET balance = balance + 1 WHERE id = $1`, wallet)
		defer pgtest.Exec(t, b.DB, `UPDATE accounts SET balance = balance - 1 WHERE id = $1`, wallet)
		untilOnStandby(t, func() {
			report, err := verify.BooksWith(ctx, db, verify.Options{Jobs: 3})
			assert.NoError(t, err)
			assert.Len(t, report.Violations, 1)
		})
		assert.Empty(t, passed)
	})

	t.Run("an export that a conflict cuts off is written afresh", func(t *testing.T) {
		// The rows are more than the sockets hold, so the query still runs when the first is written.
		pgtest.Exec(t, b.DB, `UPDATE accounts SET name = repeat('n', 200000)`)
		for range 100 {
			b.post("2024-03-02", bank, wallet, usd(1))
		}
		file, err := os.Create(filepath.Join(t.TempDir(), "journal.csv"))
		require.NoError(t, err)
		defer file.Close()
		// The export has read that table on the standby, so replaying this lock cancels it.
		conflict := func() {
			pgtest.Exec(t, b.DB, `BEGIN; LOCK standby_tokens; DELETE FROM standby_tokens; COMMIT`)
			assert.Eventually(t, func() bool {
				return !pgtest.Value[bool](t, standby, `SELECT EXISTS (SELECT FROM pg_locks
					WHERE relation = 'standby_tokens'::regclass)`)
			}, pgtest.Patience, 10*time.Millisecond)
		}
		period := reports.Period{To: "2024-03-02"}
		untilOnStandby(t, func() {
			assert.NoError(t, b.service.WriteJournal(ctx, actor, period, reports.Entries, tabular.CSV,
				&interrupted{file, conflict}))
		})
		assert.Len(t, passed, 1)
		written, err := os.ReadFile(file.Name())
		require.NoError(t, err)
		assert.Equal(t, 1+200, strings.Count(string(written), "\n"))
	})

	t.Run("one that lags is passed over", func(t *testing.T) {
		pgtest.Exec(t, standby, `SELECT pg_wal_replay_pause()`)
		require.Eventually(t, func() bool {
			return pgtest.Value[string](t, standby, `SELECT pg_get_wal_replay_pause_state()`) == "paused"
		}, pgtest.Patience, 10*time.Millisecond)
		assert.ErrorContains(t, readsItsWrite(t), "has not caught up")
	})

	t.Run("so is a copy that has gone its own way, however far", func(t *testing.T) {
		pgtest.Exec(t, standby, `SELECT pg_promote()`)
		pgtest.Exec(t, standby, `SELECT pg_switch_wal()`)
		assert.ErrorContains(t, readsItsWrite(t), "has not caught up")
	})

	t.Run("another database is refused", func(t *testing.T) {
		_, err := connect(server.URL("postgres"))
		assert.ErrorIs(t, err, postgres.ErrForeignStandby)
		_, err = connect(server.URL("missing"))
		assert.ErrorContains(t, err, `"missing" does not exist`)

		stranger, err := tempStack(t).StartPostgres(ctx, 0)
		require.NoError(t, err)
		require.NoError(t, stranger.EnsureDatabase(ctx, name))
		_, err = connect(stranger.URL(name))
		assert.ErrorIs(t, err, postgres.ErrForeignStandby)
	})

	t.Run("one that is down stops nothing", func(t *testing.T) {
		require.NoError(t, server.Stop())
		assert.Error(t, readsItsWrite(t))
		_, err := connect(server.URL(name))
		assert.NoError(t, err)
	})
}
