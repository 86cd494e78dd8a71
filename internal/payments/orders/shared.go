package orders

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// Standing is where a shared workflow has left one of its orders. It is kept in workflow histories.
type Standing struct {
	Order       id.Order       `json:"order"`
	Status      sm.Status      `json:"status,omitempty"`
	FailureCode sm.FailureCode `json:"failure_code,omitempty"`
	Due         sm.Step        `json:"due,omitempty"`   // a step that it can take at once
	Error       string         `json:"error,omitempty"` // why its step failed
}

// AdvanceAll applies what has arrived for distinct orders, and takes every step that is due and needs no channel.
func (s *Service) AdvanceAll(ctx context.Context, ids []id.Order) ([]Standing, error) {
	return s.share(ctx, ids, nil)
}

// Caller returns the call that carries out an operation at an order's channel.
type Caller func(provider.Operation) provider.Call

// CallChannels is [Service.AdvanceAll], and also makes each order's call if one is due. The calls run side by side.
func (s *Service) CallChannels(ctx context.Context, ids []id.Order, caller Caller) ([]Standing, error) {
	return s.share(ctx, ids, caller)
}

func (s *Service) share(ctx context.Context, ids []id.Order, caller Caller) ([]Standing, error) {
	results := sliceResults{Service: s, standings: make(map[id.Order]Standing, len(ids))}
	fail := func(part []id.Order, err error) { results.fail(ctx, part, err) }
	var calling sync.WaitGroup
	postgres.Isolate(ids, func(part []id.Order) error {
		done, err := s.step(ctx, part, sharedWorkflow, func(u *unitOfWork, o *Order) error {
			u.mayCall = caller != nil
			return u.takeDueSteps(ctx, o)
		})
		if err != nil {
			return err
		}
		for _, o := range done.locked {
			results.note(o.ID, o.progress(done.now))
		}
		for _, call := range done.calls {
			calling.Go(func() {
				after, err := s.finishCall(ctx, call, caller(call.Operation))
				if err != nil {
					fail([]id.Order{call.order}, err)
					return
				}
				results.note(call.order, after)
			})
		}
		return nil
	}, fail)
	calling.Wait()

	standings := make([]Standing, len(ids))
	for n, order := range ids {
		standings[n] = results.standings[order]
	}
	return standings, results.outage
}

// No order takes more steps in a row than this: it is screened, posted and released.
const stepsInARow = 3

// takeDueSteps takes those that need no channel.
func (u *unitOfWork) takeDueSteps(ctx context.Context, o *Order) error {
	if err := u.beginScreening(ctx); err != nil {
		return err
	}
	u.putOffSweep(o)
	if err := u.applyInbox(ctx, o); err != nil {
		return err
	}
	for range stepsInARow {
		step := u.dueStep(o)
		if step == "" || step.CallsChannel() {
			break
		}
		if err := u.decide(ctx, o, sm.StepDue{Step: step}); err != nil {
			return err
		}
	}
	if screening := u.screenings[o.Tenant]; screening != nil {
		screening.Count(o)
	}
	return nil
}

// beginDueCalls comes after every wait for a lock, and reads the conditions anew, so that no send begins after a pause
// or a freeze has been acknowledged.
func (u *unitOfWork) beginDueCalls(ctx context.Context) error {
	if !u.mayCall {
		return nil
	}
	due := slices.DeleteFunc(slices.Clone(u.locked), func(o *Order) bool { return !u.dueStep(o).CallsChannel() })
	// A refund's conditions depend on what the step has done to its payment.
	if slices.ContainsFunc(due, func(o *Order) bool { return o.Kind == sm.Refund }) {
		if err := u.write(ctx); err != nil {
			return err
		}
	}
	return u.giveTurns(ctx, due, func(u *unitOfWork, o *Order) error {
		u.touch(o) // The sweeper leaves it alone while the call lasts.
		return u.decide(ctx, o, sm.StepDue{Step: u.dueStep(o)})
	})
}

// dueStep returns the step or the poll that the order can take now, if any.
func (u *unitOfWork) dueStep(o *Order) sm.Step {
	step, at := sm.Next(o.State, u.now)
	if poll := sm.PollAt(o.State, u.now); !poll.IsZero() {
		step, at = sm.QueryChannel, poll
	}
	if at.IsZero() || at.After(u.now) {
		return ""
	}
	return step
}

// sliceResults collects what becomes of a slice's orders, from several goroutines.
type sliceResults struct {
	*Service
	mu        sync.Mutex
	standings map[id.Order]Standing
	outage    error
}

func (r *sliceResults) note(order id.Order, progress Progress) {
	standing := Standing{Order: order, Status: progress.Status, FailureCode: progress.FailureCode}
	if progress.Wait == 0 && progress.Step != sm.Rest && progress.Step != sm.AwaitOperator {
		standing.Due = progress.Step
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.standings[order] = standing
}

// fail gives an order whose step fails a workflow of its own, which keeps trying and shows the error. One that only met
// a lock is left to the sweeper, as a busy account would otherwise start a workflow for each of its orders.
func (r *sliceResults) fail(ctx context.Context, ids []id.Order, err error) {
	if !postgres.IsOutage(err) && !postgres.IsContention(err) {
		_, notWoken := r.db.Exec(ctx, `
			UPDATE orders SET wake_at = $2 WHERE id IN (
				SELECT id FROM orders WHERE id = ANY($1) AND wake_at IS NULL FOR NO KEY UPDATE SKIP LOCKED)`,
			ids, r.clock())
		err = errors.Join(err, notWoken)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if postgres.IsOutage(err) {
		r.outage = err
	}
	for _, order := range ids {
		r.standings[order] = Standing{Order: order, Error: validate.Clip(err.Error())}
	}
}
