package approvals

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/custody"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// ErrNoDestination refuses to reveal anything for a proposal that sends money nowhere new.
var ErrNoDestination = problem.New(problem.InvalidState, "the proposal has no destination to check")

// HasDestination reports whether proposals of a kind can have a destination for [Service.Reveal].
func (s *Service) HasDestination(kind wire.ApprovalKind) bool {
	subject, known := s.subjects[kind]
	return known && subject.hasDestination()
}

func (k Kind[P]) hasDestination() bool { return k.Destination != nil }

func (k Kind[P]) destination(ctx context.Context, actor access.Actor, raw jsontext.Value) (wire.Pairs, error) {
	var payload P
	if err := validate.Decode(raw, &payload); err != nil {
		return nil, err
	}
	return k.Destination(ctx, actor, payload)
}

// Reveal returns the whole destination that a waiting proposal would have money sent to. Only somebody who could
// approve it gets it, and only once the audit log has their look.
func (s *Service) Reveal(
	ctx context.Context, actor access.Actor, approvalID id.Approval, action wire.Action,
) (wire.RevealedDestination, error) {
	var in validate.Checker
	if in.Text("reason", action.Reason, validate.MaxDescription); in.Err() != nil {
		return wire.RevealedDestination{}, in.Err()
	}
	a, err := s.find(ctx, s.db, actor.Tenant, approvalID, postgres.Unlocked)
	if err != nil {
		return wire.RevealedDestination{}, err
	}
	if err := s.mayReveal(ctx, actor, a); err != nil {
		return wire.RevealedDestination{}, err
	}
	destination, err := s.readDestination(ctx, a)
	if err != nil {
		return wire.RevealedDestination{}, err
	}
	err = s.db.InTx(ctx, func(tx pgx.Tx) error {
		return audit.Record(ctx, tx, actor, audit.Act[wire.Approval]{
			Action: "approval.revealed", Object: a.ID, Reason: action.Reason, Before: new(a.Wire()), After: a.Wire(),
		})
	})
	if err != nil {
		return wire.RevealedDestination{}, err
	}
	return wire.RevealedDestination{Approval: a.ID, Destination: destination}, nil
}

func (s *Service) mayReveal(ctx context.Context, actor access.Actor, a *approval) error {
	if err := actor.NeedRole(wire.RoleApprover); err != nil {
		return err
	}
	if err := custody.CheckSecondPerson(ctx, s.db, access.Name(a.Proposer), actor.Name, a.CreatedAt); err != nil {
		return err
	}
	switch {
	case !s.HasDestination(a.Kind):
		return ErrNoDestination
	case a.Status != wire.ApprovalStatusPending || !postgres.Now().Before(a.ExpiresAt):
		return problem.New(problem.InvalidState, "the proposal no longer waits, so its destination is not shown")
	}
	return nil
}

// readDestination checks the subject's version last, so that it never returns what a payee has become since.
func (s *Service) readDestination(ctx context.Context, a *approval) (wire.Pairs, error) {
	subject := s.subjects[a.Kind]
	payload, err := s.fullPayload(a)
	if err != nil {
		return nil, err
	}
	destination, err := subject.destination(ctx, a.actor(), payload)
	if err != nil {
		return nil, err
	}
	return destination, a.checkVersion(ctx, subject)
}
