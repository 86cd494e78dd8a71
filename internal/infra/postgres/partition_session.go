package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
)

const (
	// Traffic queues behind a request for an exclusive lock, so this is the longest that it is kept waiting.
	exclusivePatience = 100 * time.Millisecond

	// Locks that traffic does not queue behind are waited for until autovacuum has made way.
	// A process that stalls loses its connection, and so its turn.
	upkeepSettings = `
		SET lock_timeout = '10s'; SET statement_timeout = 0; SET idle_session_timeout = '1min';
		SET timezone = 'UTC'; SET datestyle = 'ISO'`
)

// ErrBusy means that a table's partitions were left as they are, because something else is at work on it.
var ErrBusy = errors.New("the table is busy")

// upkeep is a connection that has the sole right to change one table's partitions.
type upkeep struct {
	*pgx.Conn
	table Partitioned
}

// withUpkeep opens a connection for the work, since that may read a large table for longer than the pool allows.
func (db *DB) withUpkeep(ctx context.Context, table Partitioned, work func(upkeep) error) error {
	config := db.Config().ConnConfig
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol // It lets a script have arguments.
	// The connection outlives a canceled statement, so that the work can clear up after itself.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: unlockTimeout}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unlockTimeout)
		defer cancel()
		// Closing frees the lock too, but only some time after it has returned.
		_, _ = conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
		_ = conn.Close(ctx)
	}()
	if _, err := conn.Exec(ctx, upkeepSettings); err != nil {
		return err
	}
	var ours bool
	const lock = `SELECT pg_try_advisory_lock(hashtext('partitions'), hashtext($1))`
	if err := conn.QueryRow(ctx, lock, table.Name).Scan(&ours); err != nil {
		return err
	}
	if !ours {
		return fmt.Errorf("%w: another process is changing its partitions", ErrBusy)
	}
	err = work(upkeep{Conn: conn, table: table})
	if IsLockTimeout(err) {
		return fmt.Errorf("%w: %w", ErrBusy, err)
	}
	return err
}

// alteration is one transaction that changes some partitions.
type alteration struct {
	partitions []string
	prepare    string // runs while traffic flows
	exclusive  string // runs while traffic waits, so it must read and write next to nothing
}

// alter sends the whole transaction as one message, so that no lock is held while the server waits for us.
func (u upkeep) alter(ctx context.Context, a alteration, args ...any) error {
	if err := u.checkNoLongTransaction(ctx); err != nil {
		return err
	}
	_, err := u.Exec(ctx, fmt.Sprintf(`
		LOCK TABLE %[1]s IN SHARE UPDATE EXCLUSIVE MODE;
		%[2]s
		SET LOCAL lock_timeout = %[3]d;
		LOCK TABLE ONLY %[4]s, %[1]s IN ACCESS EXCLUSIVE MODE;
		%[5]s`,
		strings.Join(a.partitions, ", "), a.prepare, exclusivePatience.Milliseconds(), u.table.Name, a.exclusive),
		args...)
	return err
}

// checkNoLongTransaction keeps us from queueing behind a backup or a report, where we would hold traffic up in vain.
func (u upkeep) checkNoLongTransaction(ctx context.Context) error {
	const holders = `
		SELECT virtualtransaction FROM pg_locks WHERE relation = $1::regclass
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	before, err := All(ctx, u, pgx.RowTo[string], holders, u.table.Name)
	if err != nil {
		return err
	}
	if len(before) == 0 {
		return nil
	}
	time.Sleep(exclusivePatience)
	still, err := All(ctx, u, pgx.RowTo[string], holders+` AND virtualtransaction = ANY($2)`, u.table.Name, before)
	if err != nil {
		return err
	}
	if len(still) > 0 {
		return fmt.Errorf("%w: a long transaction is using it", ErrBusy)
	}
	return nil
}
