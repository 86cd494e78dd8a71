package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	// StandbyPatience is how long a read waits for the standby to catch up.
	StandbyPatience = 2 * time.Second
	standbyPoll     = 10 * time.Millisecond
)

// ErrForeignStandby means that a server was not copied from the primary, or that its URL names another database.
var ErrForeignStandby = errors.New("the standby is not a physical copy of this database: check its host and database")

type standby struct {
	db     *DB
	passed func(why error)
}

// WithStandby returns the database with a standby for [DB.ReadCurrent], and the function that lets go of that.
// It refuses a standby of another database, but not one that is away: reads then use the primary, and tell passed why.
func (db *DB) WithStandby(
	ctx context.Context, url string, connections int32, passed func(why error),
) (with *DB, closeStandby func(), err error) {
	pool, err := newPool(ctx, url, connections)
	if err != nil {
		return nil, nil, fmt.Errorf("the standby: %w", err)
	}
	with = &DB{Pool: db.Pool, standby: &standby{db: &DB{Pool: pool}, passed: passed}}
	switch err := with.checkStandby(ctx); {
	case IsUnavailable(err) && !strangerRefused(err):
		passed(err)
	case err != nil:
		pool.Close()
		return nil, nil, fmt.Errorf("the standby: %w", err)
	}
	return with, pool.Close, nil
}

// strangerRefused reports whether a server has answered that it knows no such user, password or database.
func strangerRefused(err error) bool {
	code := sqlState(err)
	return code == invalidAuthorization || code == invalidPassword || code == unknownDatabase
}

const (
	invalidAuthorization = "28000"
	invalidPassword      = "28P01"
	unknownDatabase      = "3D000"
)

func (db *DB) checkStandby(ctx context.Context) error {
	const identity = `SELECT system_identifier || '/' || current_database() FROM pg_control_system()`
	var ours, theirs string
	if err := db.QueryRow(ctx, identity).Scan(&ours); err != nil {
		return err
	}
	if err := db.standby.db.QueryRow(ctx, identity).Scan(&theirs); err != nil {
		return err
	}
	if ours != theirs {
		return ErrForeignStandby
	}
	return nil
}

// ReadCurrent runs work on a snapshot that has all that was committed before the call. The options must begin one.
// It takes the standby if that catches up in time, and else the primary; work is told which. If the standby cancels a
// query or goes away, work starts again on the primary, so it must keep no state from run to run.
func (db *DB) ReadCurrent(ctx context.Context, options pgx.TxOptions, work func(server *DB, tx pgx.Tx) error) error {
	if db.standby != nil {
		tx, err := db.beginOnStandby(ctx, options)
		if err == nil {
			err = work(db.standby.db, tx)
			_ = tx.Rollback(ctx) // It has written nothing, and a connection that cannot roll back is closed.
			if sqlState(err) == "" && !isDisconnect(err) {
				return err
			}
		}
		if ctx.Err() != nil {
			return err
		}
		db.standby.passed(err)
	}
	return pgx.BeginTxFunc(ctx, db, options, func(tx pgx.Tx) error { return work(db, tx) })
}

// beginOnStandby commits a random token, and returns a snapshot of the standby that has it. Positions in the log
// would prove less: a copy that has gone its own way passes them too.
func (db *DB) beginOnStandby(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error) {
	ctx, cancel := context.WithTimeout(ctx, StandbyPatience)
	defer cancel()
	var token pgtype.UUID
	err := db.QueryRow(ctx, `
		WITH spent AS (DELETE FROM standby_tokens WHERE token IN (
			SELECT token FROM standby_tokens WHERE created_at < now() - interval '1 minute' FOR UPDATE SKIP LOCKED))
		INSERT INTO standby_tokens DEFAULT VALUES RETURNING token`).Scan(&token)
	if err != nil {
		return nil, fmt.Errorf("write a token for the standby to replay: %w", err)
	}
	for {
		tx, err := db.standby.snapshotWith(ctx, options, token)
		switch {
		case tx != nil:
			return tx, nil
		case ctx.Err() != nil:
			return nil, fmt.Errorf("the standby has not caught up within %s", StandbyPatience)
		case err != nil:
			return nil, err
		}
		select {
		case <-time.After(standbyPoll):
		case <-ctx.Done():
		}
	}
}

// snapshotWith returns no transaction if the token is not there yet.
func (s *standby) snapshotWith(ctx context.Context, options pgx.TxOptions, token pgtype.UUID) (pgx.Tx, error) {
	tx, err := s.db.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	var replayed bool
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM standby_tokens WHERE token = $1)`, token).Scan(&replayed)
	if replayed {
		return tx, nil
	}
	_ = tx.Rollback(ctx)
	return nil, err
}
