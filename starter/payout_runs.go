package starter

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/payoutruns"
	"github.com/payloom/payloom/workflows"
)

// StartPayoutRun starts the workflow of an accepted run, and returns the run as it then stands.
func (s *Starter) StartPayoutRun(
	ctx context.Context, actor access.Actor, run payoutruns.Run, answer Answer,
) (wire.PayoutRun, error) {
	deadline := time.Now().Add(answerPatience)
	if run.Running() && s.tellPayoutRun(ctx, run) == nil && answer == WhenAtRest {
		await(ctx, deadline, func() (bool, error) {
			now, err := s.PayoutRuns.Load(ctx, run.ID)
			return now.Running(), err
		})
	}
	return s.PayoutRuns.Get(ctx, actor, run.ID)
}

// SweepPayoutRuns stores the runs that schedules have due, and makes sure that running ones have their workflows.
func (s *Starter) SweepPayoutRuns(ctx context.Context) error {
	err := s.PayoutRuns.AcceptScheduled(ctx, sweepSize)
	return errors.Join(err, sweep(ctx, s.PayoutRuns.ClaimDue, s.asSweeper().tellPayoutRun))
}

func (s *Starter) tellPayoutRun(ctx context.Context, run payoutruns.Run) error {
	options := s.options(run.ID.String(), "payout run of "+run.Plan.String())
	options.TypedSearchAttributes = workflows.Labels(run.Tenant, "", "")
	return s.tell(ctx, zap.Stringer("payout_run_id", run.ID), func(ctx context.Context) error {
		_, err := s.Temporal.ExecuteWorkflow(ctx, options, workflows.PayoutRun, run.ID)
		return err
	})
}
