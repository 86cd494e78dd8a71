package dayclose

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	// MaxViolations is how many a failed close keeps.
	MaxViolations = 100
	// One attempt waits this long for postings in flight.
	postingPatience = time.Minute
)

var longWork = pgx.TxOptions{BeginQuery: `BEGIN;` + reports.Settings}

// at runs work under the close's lock if it is running and at that step, and returns the close as it then stands.
func (s *Service) at(
	ctx context.Context, runID id.Close, step wire.DayCloseStep, work func(pgx.Tx, Run) error,
) (Run, error) {
	err := s.db.InTxWith(ctx, longWork, func(tx pgx.Tx) error {
		run, err := lock(ctx, tx, runID)
		if err != nil {
			return err
		}
		if !run.isAt(step) {
			return nil
		}
		return work(tx, run)
	})
	if err != nil {
		return Run{}, err
	}
	return s.Load(ctx, runID)
}

func (r Run) isAt(step wire.DayCloseStep) bool { return r.Running() && r.Step == step }

func lock(ctx context.Context, tx pgx.Tx, run id.Close) (Run, error) {
	return postgres.One(ctx, tx, scanRun, problem.Missing("close", run), selectRuns+` WHERE id = $1 FOR NO KEY UPDATE`,
		run)
}

// Shut turns new postings away from the days, and waits for those in flight.
// It comes before Verify, so that all that is sealed has been verified.
func (s *Service) Shut(ctx context.Context, runID id.Close) (Run, error) {
	const step = wire.DayCloseStepAwaitingPostings
	run, err := s.at(ctx, runID, step, func(tx pgx.Tx, run Run) error {
		return ledger.CloseThrough(ctx, tx, run.Tenant, run.Date)
	})
	if err != nil {
		return run, err
	}
	if !run.isAt(step) {
		return run, nil
	}
	waiting, cancel := context.WithTimeout(ctx, postingPatience)
	defer cancel()
	if err := ledger.AwaitPostings(waiting, s.db, run.Tenant); err != nil {
		return run, fmt.Errorf("wait for postings in flight: %w", err)
	}
	return s.at(ctx, runID, step, func(tx pgx.Tx, run Run) error {
		// Only a tenant's first close looks for its earliest transaction.
		_, err := tx.Exec(ctx, `
			UPDATE closes SET step = $4, first_date = coalesce(
				(SELECT max(date) + 1 FROM closed_days WHERE tenant = $2),
				(SELECT min(accounting_date) FROM transactions WHERE tenant = $2 AND accounting_date <= $3), $3)
			WHERE id = $1`, run.ID, run.Tenant, run.Date, wire.DayCloseStepVerifying)
		return err
	})
}

// Verify checks what has changed in the tenant's books, and fails the close if that breaks a rule.
func (s *Service) Verify(ctx context.Context, runID id.Close) (Run, error) {
	const step = wire.DayCloseStepVerifying
	run, err := s.Load(ctx, runID)
	if err != nil {
		return run, err
	}
	if !run.isAt(step) {
		return run, nil
	}
	report, err := verify.Changes(ctx, s.db, run.Tenant, run.Date)
	if err != nil {
		return run, err
	}
	found, err := s.checkKey(ctx, s.db)
	if err != nil {
		return run, err
	}
	found = append(found, report.Violations...)
	violations := slicex.Map(found[:min(len(found), MaxViolations)], verify.Violation.String)
	return s.at(ctx, runID, step, func(tx pgx.Tx, run Run) error {
		next := wire.DayCloseStepSealing
		if len(violations) > 0 {
			next = step
		}
		_, err := tx.Exec(ctx, `UPDATE closes SET step = $2, checks = $3, violations = $4 WHERE id = $1`, run.ID, next,
			report.Checks, violations)
		if err != nil {
			return err
		}
		if len(violations) == 0 {
			return nil
		}
		return s.end(ctx, tx, run, wire.DayCloseStatusFailed, "the books do not pass verification: see the violations")
	})
}

// SealNext seals the earliest day that the close has left, and completes the close with its last.
func (s *Service) SealNext(ctx context.Context, runID id.Close) (Run, error) {
	if err := s.ensureKey(ctx); err != nil {
		return Run{}, fmt.Errorf("make the seal key: %w", err)
	}
	return s.at(ctx, runID, wire.DayCloseStepSealing, func(tx pgx.Tx, run Run) error {
		date := run.FirstDate.AddDays(run.DaysClosed)
		if err := s.seal(ctx, tx, run, date); err != nil {
			return fmt.Errorf("seal %s: %w", date, err)
		}
		step := run.Step
		if date == run.Date {
			step = wire.DayCloseStepDone
		}
		_, err := tx.Exec(ctx, `UPDATE closes SET days_closed = days_closed + 1, step = $2 WHERE id = $1`, run.ID, step)
		if err != nil {
			return err
		}
		if date < run.Date {
			return nil
		}
		return s.end(ctx, tx, run, wire.DayCloseStatusCompleted, "")
	})
}

// Fail ends a close that cannot go on. The days that it has sealed stay closed.
func (s *Service) Fail(ctx context.Context, runID id.Close, detail string) (Run, error) {
	err := s.db.InTx(ctx, func(tx pgx.Tx) error {
		run, err := lock(ctx, tx, runID)
		if err != nil {
			return err
		}
		if !run.Running() {
			return nil
		}
		return s.end(ctx, tx, run, wire.DayCloseStatusFailed, detail)
	})
	if err != nil {
		return Run{}, err
	}
	return s.Load(ctx, runID)
}

// end records how a locked close has ended, and opens again any day that it shut but did not seal.
func (s *Service) end(ctx context.Context, tx pgx.Tx, run Run, status wire.DayCloseStatus, detail string) error {
	var sealed calendar.Date
	err := tx.QueryRow(ctx, `SELECT max(date) FROM closed_days WHERE tenant = $1`, run.Tenant).Scan(&sealed)
	if err != nil {
		return err
	}
	if err := ledger.CloseThrough(ctx, tx, run.Tenant, sealed); err != nil {
		return err
	}
	ended, err := postgres.One(ctx, tx, scanRun, problem.Missing("close", run.ID), `
		UPDATE closes c SET status = $2, failure_detail = $3, finished_at = $4, due_at = NULL
		WHERE id = $1 RETURNING `+runColumns, run.ID, status, detail, s.now())
	if err != nil {
		return err
	}
	return events.Write(ctx, tx, events.New(run.Tenant, events.Type("close."+status), 1, view{ended, s.links}.Wire()))
}
