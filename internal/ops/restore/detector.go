package restore

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/gather"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// markEvery bounds what a rewind can forget unnoticed. That is never money that went out, which has a mark of its own.
const markEvery = 10 * time.Second

const (
	markTimeout = 30 * time.Second
	mostCallers = 100_000 // that wait for one mark
)

// MarkStore keeps one number for each installation, where no restore of the database reaches.
type MarkStore interface {
	// Read returns nil if it has no mark.
	Read(ctx context.Context, installation string) (*int64, error)
	Write(ctx context.Context, installation string, mark int64) error
}

// Detector notices that the database has gone back in time, and then begins a restore. It counts up a mark, first in
// the database and then outside it, so a database whose mark is the lower one has forgotten something.
type Detector struct {
	db      *postgres.DB
	outside MarkStore
	log     *zap.Logger
	marks   *gather.Group[struct{}, bool] // each answers whether a restore is in progress
}

// NewDetector returns a detector of db.
func NewDetector(db *postgres.DB, outside MarkStore, log *zap.Logger) *Detector {
	d := &Detector{db: db, outside: outside, log: log}
	d.marks = gather.New(gather.Limits{
		Lanes: 1, Size: mostCallers, Waiting: mostCallers, Patience: markTimeout, Timeout: markTimeout,
	}, d.markFor)
	return d
}

// Start begins a restore if the database is a copy. That much can be told without Temporal.
func (d *Detector) Start(ctx context.Context) error {
	var readOnly, restoring bool
	const status = `SELECT current_setting('transaction_read_only')::boolean, in_progress FROM restore_status`
	if err := d.db.QueryRow(ctx, status).Scan(&readOnly, &restoring); err != nil {
		return err
	}
	if readOnly {
		return nil // Nothing can be done to a standby, and a worker checks it once it is promoted.
	}
	var sign string
	err := d.db.InTx(ctx, func(tx pgx.Tx) error {
		sign = ""
		found, err := lockIdentity(ctx, tx)
		if err != nil {
			return err
		}
		if !found.Copied {
			return nil
		}
		sign = found.signOfRestore(nil)
		return beginNoticed(ctx, tx, found, sign)
	})
	if err != nil {
		return fmt.Errorf("check whether the database was restored: %w", err)
	}
	if sign == "" && restoring {
		sign = "a restore has begun, and has not been resumed"
	}
	d.report(sign)
	return nil
}

// Watch sets a mark if the database's server has started since the last, or if that is old.
func (d *Detector) Watch(ctx context.Context) error {
	var due bool
	err := d.db.QueryRow(ctx, `
		SELECT unchecked OR NOT EXISTS (SELECT FROM database_identity WHERE only_row AND marked_at > $1)
		FROM restore_status`, postgres.Now().Add(-markEvery)).Scan(&due)
	if err != nil {
		return err
	}
	if !due {
		return nil
	}
	_, err = d.Check(ctx)
	return err
}

// BeforeOutflow must return nil before money leaves. Call it after the database has committed that the money may
// have left: any database that forgets that commit is then behind the mark.
func (d *Detector) BeforeOutflow(ctx context.Context) error {
	restoring, err := d.Check(ctx)
	if err != nil {
		d.log.Warn("the database's mark could not be set", zap.Error(err))
		return problem.New(problem.Unavailable, "no money leaves until Temporal has recorded the database's mark")
	}
	if restoring {
		return problem.New(problem.InvalidState, "no money leaves until the database's restore is resumed")
	}
	return nil
}

// Check compares the marks, sets the next, and reports whether a restore is in progress. Callers that arrive while
// one mark is being set share the next, which begins after all that they have committed.
func (d *Detector) Check(ctx context.Context) (restoring bool, err error) {
	return d.marks.Do(ctx, struct{}{})
}

// Close cuts short the mark that is being set, and refuses any other.
func (d *Detector) Close() { d.marks.Close() }

// markFor sets one mark for all the callers. It has a time limit of its own: under that of the one who has waited
// longest, a slow Temporal would have every mark given up just before its end.
func (d *Detector) markFor(ctx context.Context, callers []*gather.Job[struct{}, bool]) {
	var restoring bool
	// Processes take turns too, or a slow one could put the outside mark back.
	err := d.db.Exclusively(ctx, "mark", func(conn *pgx.Conn) (err error) {
		restoring, err = d.setMark(ctx, conn)
		return err
	})
	if err != nil {
		gather.Fail(callers, fmt.Errorf("check whether the database was restored: %w", err))
		return
	}
	for _, caller := range callers {
		caller.Finish(restoring, nil)
	}
}

func (d *Detector) setMark(ctx context.Context, conn *pgx.Conn) (restoring bool, err error) {
	// Every backup has the time of the first migration, and a new database has another.
	var created time.Time
	if err := conn.QueryRow(ctx, `SELECT tstamp FROM goose_db_version ORDER BY id LIMIT 1`).Scan(&created); err != nil {
		return false, err
	}
	installation := created.Format("20060102T150405.000000")
	outside, err := d.outside.Read(ctx, installation)
	if err != nil {
		return false, err
	}
	var sign string
	var next int64
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		found, err := lockIdentity(ctx, tx)
		if err != nil {
			return err
		}
		if sign = found.signOfRestore(outside); sign != "" {
			if err := beginNoticed(ctx, tx, found, sign); err != nil {
				return err
			}
		}
		next = max(wire.OrZero(found.Mark), wire.OrZero(outside)) + 1
		if err := storeIdentity(ctx, tx, &next); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, `SELECT in_progress FROM restore_status`).Scan(&restoring); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `DELETE FROM possible_repeats WHERE NOT after_restore AND NOT $1`, restoring)
		return err
	})
	if err != nil {
		return false, err
	}
	d.report(sign)
	return restoring, d.outside.Write(ctx, installation, next)
}

// beginNoticed dates the backup by its last mark, because events may have been written since it was restored.
func beginNoticed(ctx context.Context, tx pgx.Tx, found identity, sign string) error {
	gap := Gap{From: found.MarkedAt, To: postgres.Now()}
	if earliest := gap.To.Add(-longestGap); gap.From.Before(earliest) {
		gap.From = earliest
	}
	_, err := begin(ctx, tx, gap, sign)
	return err
}

func (d *Detector) report(sign string) {
	if sign != "" {
		d.log.Error("the database was restored, so refunds, payouts and open orders are stopped: run `payloom "+
			"restore check`",
			zap.String("sign", sign))
	}
}
