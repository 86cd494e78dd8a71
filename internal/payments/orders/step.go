package orders

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/telemetry"
	sm "github.com/payloom/payloom/statemachine"
)

// Progress is what a workflow learns from each step: enough to choose the next, and nothing personal.
// It is kept in workflow histories.
type Progress struct {
	Status         sm.Status      `json:"status"`
	FailureCode    sm.FailureCode `json:"failure_code,omitempty"`
	NeedsAttention bool           `json:"needs_attention,omitempty"`
	Channel        string         `json:"channel,omitempty"`
	Summary        string         `json:"summary"`

	Step sm.Step       `json:"step"`
	Wait time.Duration `json:"wait,omitempty"` // until that step is due
}

func (o *Order) progress(now time.Time) Progress {
	step, at := sm.Next(o.State, now)
	return Progress{
		Status: o.Status, FailureCode: o.FailureCode, NeedsAttention: o.Attention != nil, Channel: o.Channel(),
		Summary: sm.Summary(o.State, now), Step: step, Wait: max(0, at.Sub(now)),
	}
}

// Refresh applies the callbacks and requests that have arrived, and tells the order's own workflow where it stands.
func (s *Service) Refresh(ctx context.Context, order id.Order) (Progress, error) {
	done, err := s.step(ctx, []id.Order{order}, ownWorkflow, func(u *unitOfWork, o *Order) error {
		u.putOffSweep(o)
		return nil
	})
	return progressOfOne(done, err)
}

// TakeStep takes a step that needs no channel for the order's own workflow, if that is still to do.
func (s *Service) TakeStep(ctx context.Context, order id.Order, step sm.Step) (Progress, error) {
	return progressOfOne(s.step(ctx, []id.Order{order}, ownWorkflow, func(u *unitOfWork, o *Order) error {
		return u.takeStep(ctx, o, step)
	}))
}

func progressOfOne(done *unitOfWork, err error) (Progress, error) {
	if err != nil {
		return Progress{}, err
	}
	return done.locked[0].progress(done.now), nil
}

// putOffSweep undoes the sweeper's claim of an order that has nothing to do yet. A step that is due stays so.
func (u *unitOfWork) putOffSweep(o *Order) {
	if _, at := sm.Next(o.State, u.now); at.IsZero() || at.After(u.now) {
		u.touch(o)
	}
}

func (u *unitOfWork) takeStep(ctx context.Context, o *Order, step sm.Step) error {
	if !step.CallsChannel() {
		if err := u.beginScreening(ctx); err != nil {
			return err
		}
	}
	channel := o.Channel()
	if err := u.applyInbox(ctx, o); err != nil {
		return err
	}
	if o.Channel() != channel {
		return nil // It has failed over, and its conditions are those of the channel that it has left.
	}
	return u.decide(ctx, o, sm.StepDue{Step: step})
}

// step runs one transaction, which finds a quarantined order as it was, and returns what it has committed.
func (s *Service) step(
	ctx context.Context, ids []id.Order, by driver, do func(*unitOfWork, *Order) error,
) (done *unitOfWork, err error) {
	var before []sm.Status
	err = s.db.InTxWith(ctx, postgres.OptionsFor(len(ids)), func(tx pgx.Tx) (err error) {
		before = nil
		done, err = s.stepIn(ctx, tx, ids, func(u *unitOfWork, o *Order) error {
			before = append(before, o.Status)
			u.drive(o, by)
			if err := do(u, o); !errors.Is(err, sm.ErrQuarantined) {
				return err
			}
			return nil
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	for n, o := range done.locked {
		if o.Status != before[n] {
			telemetry.OrderMoved(string(o.Kind), o.Channel(), string(o.Status), string(o.FailureCode))
		}
	}
	done.tellWatches()
	return done, nil
}

// stepIn locks distinct orders, runs do for each, applies what is left of its inbox, and writes the result.
func (s *Service) stepIn(
	ctx context.Context, tx pgx.Tx, ids []id.Order, do func(*unitOfWork, *Order) error,
) (*unitOfWork, error) {
	locked, unchecked, err := load(ctx, tx, ids, postgres.ForUpdate)
	if err != nil {
		return nil, err
	}
	if unchecked {
		return nil, postgres.ErrUnchecked
	}
	u := s.newUnitOfWork(tx)
	u.locked = locked
	if err := u.lockCheckouts(ctx, locked...); err != nil {
		return nil, err
	}
	if err := u.giveTurns(ctx, locked, do); err != nil {
		return nil, err
	}
	if err := u.beginDueCalls(ctx); err != nil {
		return nil, err
	}
	return u, u.write(ctx)
}

// giveTurns reads the orders' conditions, and runs do for each.
func (u *unitOfWork) giveTurns(ctx context.Context, all []*Order, do func(*unitOfWork, *Order) error) error {
	for _, o := range all {
		u.expectStatement(o)
	}
	// Only its send and its capture are conditional for a payment.
	conditional := slices.DeleteFunc(slices.Clone(all), func(o *Order) bool {
		unsent := o.Phase() == sm.PhaseUnsent || o.Phase() == sm.PhaseAbsent || o.WasAuthorized()
		return o.Kind == sm.Payment && (o.Status == sm.Created || !unsent)
	})
	if err := u.readConditions(ctx, u.tx, conditional); err != nil {
		return err
	}
	hadTurn := make(map[*Order]bool, len(all)) // payments, by themselves or by a refund
	for _, o := range all {
		if o.Kind == sm.Refund && hadTurn[o.payment] {
			if err := u.rereadConditions(ctx, o); err != nil {
				return err
			}
		}
		hadTurn[o.ofPayment()] = true
		if err := u.giveTurn(ctx, o, do); err != nil {
			return err
		}
	}
	return nil
}

func (u *unitOfWork) giveTurn(ctx context.Context, o *Order, do func(*unitOfWork, *Order) error) error {
	if err := do(u, o); err != nil {
		return err
	}
	if err := u.applyInbox(ctx, o); err != nil {
		return err
	}
	return u.coverWaitingClaims(ctx, o.ofPayment())
}

// rereadConditions is for a refund whose payment, or another refund of that, has had its turn in the same step.
func (u *unitOfWork) rereadConditions(ctx context.Context, refund *Order) error {
	if err := u.write(ctx); err != nil {
		return err
	}
	return u.readConditions(ctx, u.tx, []*Order{refund})
}
