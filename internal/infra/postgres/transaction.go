package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	maxAttempts = 4
	retryPause  = 10 * time.Millisecond
)

// SQLSTATE codes, and classes of them.
const (
	uniqueViolation       = "23505"
	readOnlyTransaction   = "25006"
	serializationFailure  = "40001"
	deadlockDetected      = "40P01"
	lockNotAvailable      = "55P03"
	connectionException   = "08"
	insufficientResources = "53"
	operatorIntervention  = "57"
	shuttingDown          = "57P"
)

// Begin starts a transaction whose statements are planned once. They find rows by key, and left to
// itself PostgreSQL would plan those that take arrays again every time.
const Begin = `BEGIN; SET LOCAL plan_cache_mode = force_generic_plan`

// ErrCommitUnknown means that the connection was lost while committing: the work may have been done.
var ErrCommitUnknown = errors.New("the connection was lost while committing")

// ErrStartAgain has [DB.InTx] start again: the work has found that it took the wrong locks.
var ErrStartAgain = errors.New("what had to be locked changed meanwhile")

// InTx runs work in one database transaction. After a deadlock, a lost connection or a lost race
// for a unique key it starts again, a few times, so work must keep no state from run to run.
// Work makes no network call and uses no second connection.
func (db *DB) InTx(ctx context.Context, work func(tx pgx.Tx) error) error {
	return db.InTxWith(ctx, pgx.TxOptions{BeginQuery: Begin}, work)
}

// InTxWith is [DB.InTx] with options.
func (db *DB) InTxWith(ctx context.Context, options pgx.TxOptions, work func(tx pgx.Tx) error) error {
	if db.IsWithin() {
		return work(db.outer)
	}
	for attempt := 1; ; attempt++ {
		err := db.attempt(ctx, options, work)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return err
		}
		if isDisconnect(err) {
			db.Reset() // What ended this connection has probably ended the idle ones too.
		}
		if attempt == maxAttempts || !worthRepeating(err) {
			return err
		}
		select {
		case <-time.After(rand.N(retryPause << attempt)):
		case <-ctx.Done():
			return err
		}
	}
}

func (db *DB) attempt(ctx context.Context, options pgx.TxOptions, work func(tx pgx.Tx) error) error {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }() // A connection that cannot roll back is closed, which does.
	if err := work(tx); err != nil {
		return err
	}
	err = tx.Commit(ctx)
	if isDisconnect(err) {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return err
}

// ReadAll runs work on one unchanging snapshot, free to read whole tables for as long as ctx allows.
func (db *DB) ReadAll(ctx context.Context, work func(tx pgx.Tx) error) error {
	const begin = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
		SET LOCAL enable_seqscan = on; SET LOCAL statement_timeout = 0; SET LOCAL work_mem = '64MB'`
	return db.attempt(ctx, pgx.TxOptions{BeginQuery: begin}, work)
}

func worthRepeating(err error) bool {
	switch code := sqlState(err); {
	case errors.Is(err, ErrCommitUnknown):
		return false
	case errors.Is(err, ErrStartAgain), code == deadlockDetected, code == serializationFailure, code == uniqueViolation:
		return true
	default:
		return isDisconnect(err)
	}
}

// IsLockTimeout reports whether a statement gave up waiting for a lock.
func IsLockTimeout(err error) bool { return sqlState(err) == lockNotAvailable }

// IsUnavailable reports whether the database was away, full or slow, rather than the request wrong.
func IsUnavailable(err error) bool {
	code := sqlState(err)
	return isDisconnect(err) || errors.Is(err, context.DeadlineExceeded) ||
		code == lockNotAvailable || code == deadlockDetected || code == serializationFailure ||
		code == readOnlyTransaction ||
		strings.HasPrefix(code, insufficientResources) || strings.HasPrefix(code, operatorIntervention)
}

// Violates reports whether err is a duplicate in the named unique index.
func Violates(err error, index string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == uniqueViolation && failure.ConstraintName == index
}

func isDisconnect(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	code := sqlState(err)
	return network || connecting || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || strings.HasPrefix(code, connectionException) ||
		strings.HasPrefix(code, shuttingDown)
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// RowLock ends a SELECT, and says whether its rows stay locked until the transaction ends.
type RowLock string

// ForUpdate leaves out the key, so that rows which refer to a locked one can still be written.
const (
	Unlocked  RowLock = ""
	ForUpdate RowLock = " FOR NO KEY UPDATE"
)
