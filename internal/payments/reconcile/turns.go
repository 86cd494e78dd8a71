package reconcile

import (
	"context"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A long statement is stored and matched this many chunks at a time, each on a connection of its own.
const lanes = 3

// channelLock is the key of the advisory lock on a channel's lines.
const channelLock = `hashtext('reconcile'), hashtext(channel)`

// inTurn runs work in a transaction during which no other run touches the channel's lines.
func (s *Service) inTurn(ctx context.Context, run Run, work func(pgx.Tx) error) error {
	return s.db.InTx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(`+channelLock+`) FROM CAST($1 AS text) AS channel`,
			run.Channel); err != nil {
			return err
		}
		return work(tx)
	})
}

// takeTurnFor takes the lock of [Service.inTurn] on a break's channel, if there is such a break.
func takeTurnFor(ctx context.Context, tx pgx.Tx, tenant id.Tenant, breakID id.Break) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(`+channelLock+`) FROM breaks WHERE id = $1 AND tenant = $2`,
		breakID, tenant)
	return err
}

// inLanes runs work on each share at the same time, in a transaction of its own. Such transactions keep out
// [Service.inTurn] but not each other, so work locks the rows that it decides on.
func inLanes[T any](
	ctx context.Context, db *postgres.DB, run Run, shares []T, work func(tx pgx.Tx, lane int, share T) error,
) error {
	var group errgroup.Group
	if db.IsWithin() {
		group.SetLimit(1) // They share one connection.
	}
	for lane, share := range shares {
		group.Go(func() error {
			return db.InTx(ctx, func(tx pgx.Tx) error {
				if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock_shared(`+channelLock+
					`) FROM CAST($1 AS text) AS channel`, run.Channel); err != nil {
					return err
				}
				return work(tx, lane, share)
			})
		})
	}
	return group.Wait()
}

// allowWholeDay gives the rest of a transaction's statements the time to read all of a day's lines or orders.
func allowWholeDay(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `SET LOCAL statement_timeout = '30min'`)
	return err
}

// inIndexOrder reads a page from the index that has the query's order. After a large import the statistics
// are behind, and PostgreSQL would otherwise sort all that is left for every page.
func inIndexOrder[T any](
	ctx context.Context, tx pgx.Tx, scan pgx.RowToFunc[T], sql string, args ...any,
) (page []T, err error) {
	var batch pgx.Batch
	batch.Queue(`SET LOCAL enable_sort = off`)
	postgres.Each(batch.Queue(sql, args...), scan, func(row T) { page = append(page, row) })
	batch.Queue(`SET LOCAL enable_sort = DEFAULT`)
	err = tx.SendBatch(ctx, &batch).Close()
	return page, err
}
