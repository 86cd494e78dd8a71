package reconcile

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// An approval looks this often for the booking of its run, and for this long in one attempt.
const bookingPollEvery, bookingPatience = 100 * time.Millisecond, 20 * time.Second

// byOperator reports whether a member of staff asked for the run, and not a program, a command or the schedule.
func (r Run) byOperator() bool { return id.Operator(r.Actor).Valid() }

// mayRun keeps an operator's file from being booked on a program's authority, which would pass by the second person.
func (k keptStatement) mayRun(ctx context.Context, tx pgx.Tx, actor access.Actor) error {
	if actor.IsOperator() || !id.Operator(k.Actor).Valid() {
		return nil
	}
	refusal := problem.New(problem.Forbidden,
		"an operator uploaded this statement and it has not been booked, so only an operator can run it",
	).At("statement")
	_, err := postgres.One(ctx, tx, pgx.RowTo[bool], refusal, `
		SELECT true FROM reconciliations WHERE channel = $1 AND statement_id = $2 AND imported LIMIT 1`,
		k.Channel, k.ID)
	return err
}

// findProposed returns a run of the actor's own that has stopped for a second person.
func findProposed(ctx context.Context, q postgres.Querier, actor access.Actor, runID id.Reconciliation) (Run, error) {
	var in validate.Checker
	if in.ID("run", runID); in.Err() != nil {
		return Run{}, in.Err()
	}
	run, err := postgres.One(ctx, q, scanRun, problem.Missing("reconciliation", runID).At("run"),
		selectRuns+` WHERE id = $1 AND tenant = $2`, runID, actor.Tenant)
	if err != nil {
		return Run{}, err
	}
	stopped := run.Status == wire.ReconciliationStatusProposed || run.Effect != nil && run.Approval == ""
	if !stopped || run.Actor != actor.Name {
		return Run{}, problem.Invalid("run", "must be a run of your own that has stopped for a second person")
	}
	return run, nil
}

// CheckProposed says in words what a run that has stopped for a second person would do.
func (s *Service) CheckProposed(
	ctx context.Context, actor access.Actor, runID id.Reconciliation,
) (summary string, err error) {
	run, err := findProposed(ctx, s.db, actor, runID)
	if err != nil {
		return "", err
	}
	days := string(run.Date)
	if first, last := run.days(); first != last {
		days = fmt.Sprintf("%s to %s", first, last)
	} else if run.From != "" {
		days = string(run.From)
	}
	report, err := s.describeReport(ctx, run)
	return fmt.Sprintf("Book %s, of %s for %s, as worked out in %s%s. %s",
		run.Statement, run.Channel, days, run.ID, report, describe(*run.Effect)), err
}

// MarkProposed ends a run whose effect is now before a second person. Whatever they decide, this run books nothing.
func (s *Service) MarkProposed(ctx context.Context, runID id.Reconciliation, approval id.Approval) (Run, error) {
	_, err := s.db.Exec(ctx, `
		UPDATE reconciliations SET status = 'proposed', approval_id = $2, finished_at = $3, due_at = NULL
		WHERE id = $1 AND status = 'running'`, runID, approval, postgres.Now())
	if err != nil {
		return Run{}, err
	}
	return s.Load(ctx, runID)
}

// AcceptApproved stores the run that books what a proposed one has worked out. The sweeper starts it.
func (s *Service) AcceptApproved(
	ctx context.Context, actor access.Actor, once *idempotency.Request, proposed id.Reconciliation,
) (id.Reconciliation, error) {
	if actor.Approval == "" {
		return "", access.ErrAlone
	}
	fresh := id.New[id.Reconciliation]()
	return idempotency.Do(ctx, s.db, once, fresh, func(tx pgx.Tx) error {
		run, err := findProposed(ctx, tx, actor, proposed)
		if err != nil {
			return err
		}
		run.ID, run.Approval = fresh, actor.Approval
		return s.insert(ctx, tx, actor, run)
	})
}

// AwaitBooking returns once an approved run has booked its effect, or else with the reason why it never will.
func (s *Service) AwaitBooking(ctx context.Context, runID id.Reconciliation) error {
	for deadline := time.Now().Add(bookingPatience); time.Now().Before(deadline); {
		run, err := s.Load(ctx, runID)
		switch {
		case err != nil:
			return err
		case run.Imported:
			return nil
		case !run.Running():
			return problem.New(problem.InvalidState, "%s failed: %s", run.ID, run.FailureDetail)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(bookingPollEvery):
		}
	}
	return problem.New(problem.Unavailable, "%s is still running", runID)
}
