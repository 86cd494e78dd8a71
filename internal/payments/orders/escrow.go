package orders

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// Release frees escrowed shares on request.
func (s *Service) Release(
	ctx context.Context, actor access.Actor, once *idempotency.Request, payment id.Order, request wire.EscrowRelease,
) (Ticket, error) {
	var in validate.Checker
	if request.To != "" {
		in.ID("to", request.To)
	}
	if err := cmp.Or(actor.Need(wire.ScopeWrite), actor.NotAlone(), in.Err()); err != nil {
		return Ticket{}, err
	}
	ticket := Ticket{Order: payment, Kind: sm.Payment, Repeated: true}
	_, err := idempotency.Do(ctx, s.db, once, payment, func(tx pgx.Tx) error {
		o, err := s.loadFor(ctx, tx, actor, sm.Payment, payment, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if err := o.checkRelease(request); err != nil {
			return err
		}
		ticket = o.ticket()
		u := s.newUnitOfWork(tx)
		u.request = actor.Request
		u.noteRequest(o, actor, "release", request.To.String())
		if err := u.decide(ctx, o, sm.ReleaseRequested{Payee: request.To}); err != nil {
			return asProblem(err)
		}
		return u.write(ctx)
	})
	return ticket, err
}

func (o *Order) checkRelease(request wire.EscrowRelease) error {
	switch {
	case request.To != "" && sm.ShareOf(o.Shares, request.To) == 0:
		return problem.Invalid("to", "has no share of the payment")
	case !o.Escrow:
		return problem.New(problem.InvalidState, "the payment was not made in escrow")
	}
	return nil
}
