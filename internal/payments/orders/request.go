package orders

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// asProblem turns the state machine's refusals into what a caller is told.
func asProblem(err error) error {
	if refusal, refused := errors.AsType[sm.InvalidState](err); refused {
		return problem.New(problem.InvalidState, "%s", refusal)
	}
	if errors.Is(err, sm.ErrQuarantined) || errors.Is(err, sm.ErrRestoring) || errors.Is(err, postgres.ErrUnchecked) {
		return problem.New(problem.Unavailable, "%s", err)
	}
	return err
}

// AskToCancel stores a request to cancel. The order's workflow decides whether it is still possible.
func (s *Service) AskToCancel(
	ctx context.Context, actor access.Actor, once *idempotency.Request, kind sm.Kind, order id.Order,
	action wire.Action,
) (Ticket, error) {
	return s.ask(ctx, actor, once, kind, order, cancelMessage, action, func(state sm.State) error {
		if state.Status == sm.Canceled {
			return nil
		}
		return state.CheckCancel()
	})
}

// AskToRetry stores a request to look at the order again, and to ask its channel about it now.
func (s *Service) AskToRetry(
	ctx context.Context, actor access.Actor, once *idempotency.Request, kind sm.Kind, order id.Order,
	action wire.Action,
) (Ticket, error) {
	return s.ask(ctx, actor, once, kind, order, retryMessage, action, sm.State.CheckRetry)
}

func (s *Service) ask(ctx context.Context, actor access.Actor, once *idempotency.Request,
	kind sm.Kind, order id.Order, what messageKind, action wire.Action, check func(sm.State) error,
) (Ticket, error) {
	var in validate.Checker
	in.Text("reason", action.Reason, validate.MaxDescription)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return Ticket{}, err
	}
	ticket := Ticket{Order: order, Kind: kind, Repeated: true}
	_, err := idempotency.Do(ctx, s.db, once, order, func(tx pgx.Tx) error {
		// With the lock, a step either has finished or will see this row.
		o, err := s.loadFor(ctx, tx, actor, kind, order, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if err := check(o.State); err != nil {
			return asProblem(err)
		}
		ticket = o.ticket()
		now := s.clock()
		_, err = tx.Exec(ctx, `
			INSERT INTO inbox (tenant, kind, channel, order_id, actor, request_id, reason, received_at, due_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
			o.Tenant, what, o.Channel(), o.ID, actor.Name, actor.Request, action.Reason, now,
			now.Add(s.timing.SweepGrace))
		if err != nil {
			return err
		}
		if !actor.IsOperator() {
			return nil
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.Order]{
			Action: string(o.Kind) + "." + string(what) + "_asked", Object: o.ID, Reason: action.Reason,
			Before: new(s.wire(o)), After: s.wire(o),
		})
	})
	return ticket, err
}

// CheckAbandon returns the order, or why it cannot be failed by hand.
func (s *Service) CheckAbandon(ctx context.Context, actor access.Actor, order id.Order) (wire.Order, error) {
	if !order.Valid() {
		return wire.Order{}, problem.Invalid("order", "must be the ID of an order")
	}
	o, err := s.loadFor(ctx, s.db, actor, KindOf(order), order, postgres.Unlocked)
	if err != nil {
		return wire.Order{}, problem.Blame(err, "order")
	}
	return s.wire(o), blameOrder(asProblem(o.CheckFailByOperators()))
}

func blameOrder(err error) error {
	if problem.Is(err, problem.InvalidState) {
		return problem.From(err).At("order")
	}
	return err
}

// Abandon fails a flagged order on the word of two operators.
func (s *Service) Abandon(
	ctx context.Context, actor access.Actor, once *idempotency.Request, order id.Order, reason string,
) error {
	if actor.Approval == "" {
		return access.ErrAlone
	}
	_, err := s.intervene(ctx, actor, once, order, "failure", reason, sm.FailedByOperators{Reason: reason})
	return blameOrder(err)
}

// intervene decides somebody's request at once, and puts it on the timeline and in the audit log.
func (s *Service) intervene(ctx context.Context, actor access.Actor, once *idempotency.Request,
	order id.Order, what messageKind, reason string, input sm.Input,
) (Ticket, error) {
	ticket := Ticket{Order: order, Kind: KindOf(order), Repeated: true}
	_, err := idempotency.Do(ctx, s.db, once, order, func(tx pgx.Tx) error {
		_, err := s.stepIn(ctx, tx, []id.Order{order}, func(u *unitOfWork, o *Order) error {
			if err := u.applyInbox(ctx, o); err != nil {
				return err
			}
			before := s.wire(o)
			u.request, ticket = actor.Request, o.ticket()
			if err := u.decide(ctx, o, input); err != nil {
				return err
			}
			u.noteRequest(o, actor, what, reason)
			return audit.Record(ctx, tx, actor, audit.Act[wire.Order]{
				Action: string(o.Kind) + "." + string(what), Object: o.ID, Reason: reason, Before: &before,
				After: s.wire(o),
			})
		})
		return asProblem(err)
	})
	return ticket, err
}

// noteRequest keeps a request that was carried out at once.
func (u *unitOfWork) noteRequest(o *Order, actor access.Actor, what messageKind, reason string) {
	u.batch.Queue(`
		INSERT INTO inbox (tenant, kind, channel, order_id, actor, request_id, reason, received_at, applied_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8)`, o.Tenant, what, o.Channel(), o.ID, actor.Name, actor.Request,
		reason, u.now)
}
