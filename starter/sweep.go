package starter

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/payments/orders"
)

const (
	sweepSize        = 100
	sweepConcurrency = 8
	ordersAtOnce     = 500
	wakesAtOnce      = 10
)

var errTemporalAway = errors.New("the sweep stopped early, because Temporal does not answer")

// An outage stops a sweep. The refusal of one workflow must not keep the others waiting sweep after sweep.
func isOutage(err error) bool { return err != nil && !isRefusal(err) }

// SweepOrders hands the orders that have a step to take, or unapplied messages, to workflows, whether they have one or
// not. It goes on as fast as workers take them up, until none is left or its time is nearly up.
func (s *Starter) SweepOrders(ctx context.Context) error {
	for began := time.Now(); time.Since(began) < sweeperTimeout; {
		due, err := s.Orders.ClaimDue(ctx, ordersAtOnce)
		if err != nil {
			return err
		}
		due = slices.DeleteFunc(due, func(ticket orders.Ticket) bool {
			if ticket.Unwritable {
				_ = s.Dispatcher.start(ctx, ticket) // A failure is logged, and the order is still due.
			}
			return ticket.Unwritable
		})
		// Those that are still queued at the end are dropped, and come due again.
		for _, job := range s.Dispatcher.submit(ctx, false, due...) {
			if _, err := job.Wait(ctx); isOutage(err) {
				return errTemporalAway
			}
		}
		if len(due) < ordersAtOnce {
			break
		}
	}
	return nil
}

// Sweep wakes the orders that are to have workflows of their own, and makes sure that proposals and running
// reconciliations have theirs. It also raises the breaks of callbacks that have no order.
// One call does a bounded amount.
func (s *Starter) Sweep(ctx context.Context) error {
	sweeper := s.asSweeper()
	// Each costs Temporal as much as a whole slice, and none is needed for money to move.
	claimWakes := func(ctx context.Context, _ int) ([]orders.Ticket, error) {
		return s.Orders.ClaimWakes(ctx, wakesAtOnce)
	}
	return errors.Join(
		sweep(ctx, claimWakes, sweeper.wake),
		s.Orders.RaiseOrphans(ctx, sweepSize),
		sweep(ctx, s.Approvals.ClaimDue, sweeper.tellApproval),
		sweep(ctx, s.Reconcile.ClaimDue, sweeper.tellReconciliation),
	)
}

// SweepCloses makes sure that running closes have their workflows.
func (s *Starter) SweepCloses(ctx context.Context) error {
	return sweep(ctx, s.Closing.ClaimDue, s.asSweeper().tellClose)
}

func (s *Starter) asSweeper() *Starter {
	sweeper := *s
	sweeper.sweeping = true
	return &sweeper
}

// sweep claims what is due, and tells Temporal of each.
func sweep[T any](
	ctx context.Context, claim func(context.Context, int) ([]T, error), tell func(context.Context, T) error,
) error {
	due, err := claim(ctx, sweepSize)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sweepConcurrency)
	for _, each := range due {
		group.Go(func() error {
			// Those that are left out come due again.
			if ctx.Err() == nil && isOutage(tell(ctx, each)) {
				return errTemporalAway
			}
			return nil
		})
	}
	return group.Wait()
}
