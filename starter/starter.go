// Package starter owns the way from a stored order to its workflow: starting it, waking it,
// and sweeping for those that are due. Nothing below it talks to Temporal.
//
// What is stored is accepted. If Temporal cannot be reached, the sweeper makes up for it later.
package starter

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/infra/telemetry"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/payoutruns"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/staff/approvals"
)

const (
	// A caller is kept waiting for Temporal no longer than this.
	temporalTimeout = 1500 * time.Millisecond
	// The sweeper waits longer, so that workflows still start when Temporal is slow.
	sweeperTimeout = 10 * time.Second

	answerPatience = 3 * time.Second
	firstPoll      = 10 * time.Millisecond
	longestPoll    = 200 * time.Millisecond
)

// Starter starts and wakes workflows.
type Starter struct {
	Temporal  client.Client
	TaskQueue string
	Closing   *dayclose.Service
	Orders    *orders.Service
	Reconcile *reconcile.Service
	Approvals *approvals.Service
	Log       *zap.Logger

	PayoutRuns *payoutruns.Service
	Methods    *methods.Service
	Dispatcher *Dispatcher

	sweeping bool
}

// Answer says when a caller wants its reply.
type Answer bool

// The two kinds of caller.
const (
	AtOnce     Answer = false
	WhenAtRest Answer = true // or after three seconds
)

func (s *Starter) options(workflowID, summary string) client.StartWorkflowOptions {
	return startOptions(s.TaskQueue, workflowID, summary)
}

func startOptions(taskQueue, workflowID, summary string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID: workflowID, TaskQueue: taskQueue, StaticSummary: summary,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}
}

// bound returns the context of a call to Temporal. It goes on if an API caller hangs up, but ends if the sweeper stops.
func (s *Starter) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.sweeping {
		return context.WithTimeout(ctx, sweeperTimeout)
	}
	return context.WithTimeout(context.WithoutCancel(ctx), temporalTimeout)
}

func (s *Starter) tell(ctx context.Context, about zap.Field, call func(context.Context) error) error {
	ctx, cancel := s.bound(ctx)
	defer cancel()
	return noteTold(ctx, s.Log, about, call(ctx))
}

// noteTold counts a call to Temporal, and logs its failure.
func noteTold(ctx context.Context, log *zap.Logger, about zap.Field, err error) error {
	if telemetry.ToldTemporal(err); err != nil {
		log.Warn("Temporal was not told; the sweeper will try again", about, telemetry.TraceID(ctx), zap.Error(err))
	}
	return err
}

// await polls until busy says no, or the deadline passes. Workers may be other processes,
// so the database is the only one to ask. If it does not answer, the read that follows will tell.
func await(ctx context.Context, deadline time.Time, busy func() (bool, error)) {
	awaitWith(deadline, func(due <-chan time.Time) (bool, error) {
		select {
		case <-ctx.Done():
			return true, ctx.Err()
		case <-due:
			return busy()
		}
	})
}

// awaitWith leaves it to busy to wait until each poll is due.
func awaitWith(deadline time.Time, busy func(due <-chan time.Time) (bool, error)) {
	for pause := firstPoll; time.Now().Before(deadline); pause = min(pause*3/2, longestPoll) {
		still, err := busy(time.After(min(pause, time.Until(deadline))))
		if err != nil {
			return
		}
		if !still {
			return
		}
	}
}
