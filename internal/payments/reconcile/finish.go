package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// awaited is something that we have booked, and that a statement ought to have.
type awaited struct {
	At       time.Time
	Order    id.Order
	Type     statement.Type
	Dispute  string // its reference
	Minor    int64
	Currency money.Currency
	Original id.Order // of a duplicate, whose number it has
}

// awaitedSources are queries for the rows of [awaited] in channel $1. An index has each in the order of time.
var awaitedSources = []string{
	`SELECT booked_at, id, kind, '', moved, moved_currency FROM orders WHERE channel = $1 AND booked_at IS NOT NULL
		AND settled_at IS NULL`,
	`SELECT returned_at, id, 'return', '', moved, moved_currency FROM orders WHERE channel = $1
		AND returned_at IS NOT NULL`,
	`SELECT created_at, payment_id, 'dispute', channel_ref, amount, currency FROM disputes WHERE channel = $1`,
	awaitedWins + `'won'`,
	awaitedWins + `'partly_won'`,
}

const awaitedWins = `
	SELECT closed_at, payment_id, 'dispute_won', win.ref, win.amount, currency
	FROM disputes d, dispute_wins(d) AS win WHERE channel = $1 AND status = `

// FindMissing raises a break for each of the day's orders that no statement has a line for, and resolves those
// for lines that are no longer repeated. It calls progress after each chunk.
// What was booked just before midnight is left to the next day's run.
func (s *Service) FindMissing(ctx context.Context, run Run, progress func()) error {
	terms, err := s.terms(run.Channel)
	if err != nil {
		return err
	}
	if !run.Imported {
		return nil
	}
	if err := advance(ctx, s.db, run.ID, wire.ReconciliationStageChecking, 0, 0); err != nil {
		return err
	}
	// A worker of the earlier release may have taken lines back after this one started.
	if err := s.UnsettleStale(ctx); err != nil {
		return err
	}
	day := terms.span(run.Date)
	since, until := day.start.Add(-cutOffMargin), day.end.Add(-cutOffMargin)
	if run.Date == terms.From {
		since = day.start
	}
	if run.AsOf.Before(until) {
		until = *run.AsOf
	}
	sources := awaitedSources
	if terms.isBank() {
		sources = nil // Its orders are booked by their lines, or by a report whose credit has days to come.
	}
	for _, source := range sources {
		for last, more := (awaited{At: since}), true; more; progress() {
			missing, err := s.raiseMissing(ctx, run, source, last, until)
			if err != nil {
				return err
			}
			if more = len(missing) == s.chunkSize; more {
				last = missing[s.chunkSize-1]
			}
		}
	}
	if run.Through != "" {
		// What is overdue goes by the bank's file, whichever date it was given.
		run.Date = min(run.Through, calendar.DateOf(run.CreatedAt, terms.Zone))
	}
	if err := s.followToBanks(ctx, run, terms); err != nil {
		return err
	}
	if terms.isBank() {
		if err := s.concludeDays(ctx, run, terms); err != nil {
			return err
		}
		return s.findUncredited(ctx, run, terms)
	}
	return s.resolveRepeats(ctx, run)
}

func (s *Service) raiseMissing(
	ctx context.Context, run Run, source string, after awaited, until time.Time,
) (missing []awaited, err error) {
	err = s.inTurn(ctx, run, func(tx pgx.Tx) (err error) {
		if err := allowWholeDay(ctx, tx); err != nil {
			return err
		}
		missing, err = inIndexOrder(ctx, tx, pgx.RowToStructByPos[awaited], `
			SELECT *, (SELECT duplicate_of FROM orders WHERE id = awaited.id)
			FROM (`+source+`) AS awaited (at, id, type, dispute)
			WHERE at >= $2 AND at < $3 AND (at, id, dispute) > ($2, $4, $5) AND (
				SELECT true FROM statement_lines l
				WHERE l.order_id = awaited.id AND (l.type = awaited.type AND l.channel = $1
					AND dispute IN ('', l.channel_ref)
					AND NOT (l.netted AND l.type = 'payment')) IS TRUE LIMIT 1
			) IS NULL
			ORDER BY at, id, dispute LIMIT $6`, run.Channel, after.At, until, after.Order.String(),
			after.Dispute, s.chunkSize)
		if err != nil {
			return err
		}
		return breaks.Raise(ctx, tx, slicex.Map(missing, run.breakForMissing)...)
	})
	return missing, err
}

// resolveRepeats closes the day's breaks for repeats that this run's import has not found again.
func (s *Service) resolveRepeats(ctx context.Context, run Run) error {
	for more := true; more; {
		err := s.inTurn(ctx, run, func(tx pgx.Tx) error {
			stale, err := postgres.All(ctx, tx, pgx.RowTo[breaks.Subject], `
				SELECT subject FROM breaks b
				WHERE channel = $1 AND date = $2 AND current AND subject LIKE 'repeated/%'
					AND EXISTS (SELECT FROM reconciliations WHERE id = $3 AND status = 'running')
					AND NOT EXISTS (SELECT FROM repeated_lines WHERE reconciliation_id = $3 AND subject = b.subject)
				LIMIT $4`, run.Channel, run.Date, run.ID, s.chunkSize)
			if more = len(stale) == s.chunkSize; err != nil {
				return err
			}
			return breaks.Resolve(ctx, tx, run.Channel, stale, wire.BreakKindDuplicateLine)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Run) breakForMissing(a awaited) breaks.Break {
	expected := signed(a.Currency.Of(a.Minor), a.Type)
	return breaks.Break{
		Tenant: r.Tenant, Channel: r.Channel, Kind: wire.BreakKindMissingInStatement,
		Subject: awaitedSubject(a.Order, a.Type, a.Dispute), Date: r.Date,
		Order: a.Order, OrderNo: id.NumberOf(cmp.Or(a.Original, a.Order)), Expected: breaks.Amount(expected),
		Detail:   fmt.Sprintf("the %s of %s is booked, but no statement has its line", a.Type, expected),
		Remedies: byAdjustment,
	}
}

// countOpenBreaks counts those of the run's days, and the differences of balance that its file has brought to light
// on other days.
func (r Run) countOpenBreaks(ctx context.Context, tx pgx.Tx) (open int, err error) {
	if r.From == "" {
		return breaks.CountOpen(ctx, tx, r.Channel, r.Date)
	}
	err = tx.QueryRow(ctx, `
		SELECT count(*) FROM breaks WHERE channel = $1 AND status = 'open'
			AND (date BETWEEN $2 AND $3 OR kind = 'balance_mismatch' AND created_at >= $4)`,
		r.Channel, r.From, r.Through, r.CreatedAt).Scan(&open)
	return open, err
}

// Finish ends a run: completed, or failed if there is a failure to tell. A run ends only once.
func (s *Service) Finish(ctx context.Context, runID id.Reconciliation, failure string) (Run, error) {
	status := wire.ReconciliationStatusCompleted
	if failure != "" {
		status = wire.ReconciliationStatusFailed
	}
	run, err := s.Load(ctx, runID)
	if err != nil {
		return Run{}, err
	}
	// Whoever sees the run end sees its money freed. A payment that is stuck is left to the worker, which reports it.
	if err := s.orders.ReleaseDue(ctx, run.Tenant); err != nil && !errors.Is(err, orders.ErrStuck) {
		return Run{}, err
	}
	err = s.inTurn(ctx, run, func(tx pgx.Tx) error {
		if err := allowWholeDay(ctx, tx); err != nil {
			return err
		}
		open, err := run.countOpenBreaks(ctx, tx)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM repeated_lines WHERE reconciliation_id = $1`, run.ID); err != nil {
			return err
		}
		parts, err := run.countParts(ctx, tx)
		if err != nil {
			return err
		}
		// A report is imported without taking a day, and has counted its own notices.
		ended, err := postgres.All(ctx, tx, scanRun, `
			UPDATE reconciliations r SET status = $2, failure_detail = $3, finished_at = $5, due_at = NULL,
				breaks = CASE WHEN imported AND NOT has_day THEN breaks ELSE $4 END,
				matched = CASE WHEN imported AND NOT has_day THEN matched ELSE (
					SELECT count(transaction_id) FROM statement_lines l WHERE l.channel = r.channel
					AND l.date BETWEEN coalesce(first_day, r.date) AND coalesce(last_day, r.date)
					AND (first_day IS NULL OR l.statement_id = r.statement_id)) - $6 END
			WHERE id = $1 AND status = 'running' RETURNING `+runColumns, run.ID, status, validate.Clip(failure), open,
			postgres.Now(), parts)
		if err != nil {
			return err
		}
		if len(ended) == 0 {
			return nil
		}
		return events.Write(ctx, tx,
			events.New(run.Tenant, events.Type("reconciliation."+status), 1, view{ended[0], s.links}.Wire()))
	})
	if err != nil {
		return Run{}, err
	}
	return s.Load(ctx, runID)
}
