package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// ClockAhead returns how far the database's business time is ahead of real time. That is zero unless the test clock
// of `payloom up` has moved it. While a move is being committed, it waits.
func ClockAhead(ctx context.Context, q Querier) (time.Duration, error) {
	var milliseconds int64
	err := q.QueryRow(ctx, `
		SELECT (extract(epoch FROM business_now() - now()) * 1000)::bigint
		FROM (SELECT count(*) FROM clock_advances WHERE status = 'running') AS waits_for_the_lock`).Scan(&milliseconds)
	if err != nil {
		return 0, fmt.Errorf("read the database's clock: %w", err)
	}
	return time.Duration(milliseconds) * time.Millisecond, nil
}

// LockClock makes [ClockAhead] wait until tx ends.
func LockClock(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `LOCK TABLE clock_advances IN ACCESS EXCLUSIVE MODE`)
	return err
}

// StoreClockAhead puts the database's business time that far ahead. The distance is kept in the function that
// adds it, so a statement reads no table for it, and PostgreSQL itself renews the plans that use it.
func StoreClockAhead(ctx context.Context, tx pgx.Tx, distance time.Duration) error {
	_, err := tx.Exec(ctx, fmt.Sprintf(`
		CREATE OR REPLACE FUNCTION business_now() RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
		RETURN now() + interval '%d milliseconds'`, distance.Milliseconds()))
	return err
}
