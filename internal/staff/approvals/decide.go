package approvals

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/custody"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

const maxPayloadSize = 64 << 10

// Propose stores an action for a second person to approve.
func (s *Service) Propose(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewApproval,
) (wire.Approval, error) {
	var in validate.Checker
	subject, known := s.subjects[request.Kind]
	if !known {
		return wire.Approval{}, problem.Invalid("kind", "must be one of %v", slices.Sorted(maps.Keys(s.subjects)))
	}
	if in.Required("reason", request.Reason, validate.MaxDescription); len(request.Payload) > maxPayloadSize {
		in.Fail("payload", "must have at most %d bytes", maxPayloadSize)
	}
	if err := cmp.Or(in.Err(), actor.NeedRole(subject.role())); err != nil {
		return wire.Approval{}, err
	}
	now := postgres.Now()
	proposal := approval{
		ID: id.New[id.Approval](), Tenant: actor.Tenant, Kind: request.Kind, Payload: request.Payload,
		Reason:   request.Reason,
		Proposer: id.Operator(actor.Name), CreatedAt: now, ExpiresAt: now.Add(Life), Status: wire.ApprovalStatusPending,
		links: s.links,
	}
	// A refusal is returned only under the key, so that a repeat gets the first answer whatever has happened since.
	draft, refusal := subject.draft(ctx, proposal.actor(), request.Payload)
	if refusal == nil {
		refusal = cmp.Or(s.conceal(&proposal, subject), proposal.pinVersion(ctx, subject, request.SubjectVersion))
	}
	proposal.Summary, proposal.Items = draft.Summary, draft.Items
	stored, err := idempotency.Do(ctx, s.db, once, proposal.ID, func(tx pgx.Tx) error {
		if refusal != nil {
			return refusal
		}
		return new(proposal).save(ctx, tx, actor, nil, request.Reason)
	})
	if err != nil {
		return wire.Approval{}, err
	}
	if stored != proposal.ID {
		return s.answerRepeat(ctx, actor, once, stored, subject, request.Payload)
	}
	return s.Get(ctx, actor, stored)
}

// Approve lets somebody else's proposal be carried out. Of two who race, the second is refused.
func (s *Service) Approve(
	ctx context.Context, actor access.Actor, once *idempotency.Request, approvalID id.Approval, action wire.Action,
) (wire.Approval, error) {
	return s.decide(ctx, actor, once, approvalID, action, func(tx pgx.Tx, a *approval) (wire.ApprovalStatus, error) {
		if err := custody.CheckSecondPerson(ctx, tx, access.Name(a.Proposer), actor.Name, a.CreatedAt); err != nil {
			return "", err
		}
		return wire.ApprovalStatusApproved, cmp.Or(actor.NeedRole(wire.RoleApprover), s.checkProposer(ctx, tx, a),
			s.checkApprover(ctx, tx, a, id.Operator(actor.Name)))
	})
}

// checkProposer keeps somebody who has left from getting what they proposed.
func (s *Service) checkProposer(ctx context.Context, tx pgx.Tx, a *approval) error {
	subject, known := s.subjects[a.Kind]
	if !known || a.Status != wire.ApprovalStatusPending {
		return nil
	}
	proposer, err := operators.ActorOf(ctx, tx, a.Proposer)
	if problem.Is(err, problem.Unauthorized) || err == nil && !proposer.HasRole(subject.role()) {
		return problem.New(problem.InvalidState, "its proposer is disabled, or no longer has the role %s: reject it",
			subject.role())
	}
	return err
}

// Reject ends somebody else's proposal, or withdraws the actor's own.
func (s *Service) Reject(
	ctx context.Context, actor access.Actor, once *idempotency.Request, approvalID id.Approval, action wire.Action,
) (wire.Approval, error) {
	return s.decide(ctx, actor, once, approvalID, action, func(_ pgx.Tx, a *approval) (wire.ApprovalStatus, error) {
		if access.Name(a.Proposer) == actor.Name {
			return wire.ApprovalStatusWithdrawn, nil
		}
		return wire.ApprovalStatusRejected, actor.NeedRole(wire.RoleApprover)
	})
}

func (s *Service) decide(ctx context.Context, actor access.Actor, once *idempotency.Request,
	approvalID id.Approval, action wire.Action, verdict func(pgx.Tx, *approval) (wire.ApprovalStatus, error),
) (wire.Approval, error) {
	var in validate.Checker
	if in.Text("reason", action.Reason, validate.MaxDescription); in.Err() != nil {
		return wire.Approval{}, in.Err()
	}
	_, err := idempotency.Do(ctx, s.db, once, approvalID, func(tx pgx.Tx) error {
		a, err := s.find(ctx, tx, actor.Tenant, approvalID, postgres.ForUpdate)
		if err != nil {
			return err
		}
		before, now := a.Wire(), postgres.Now()
		status, err := verdict(tx, a)
		switch {
		case err != nil:
			return err
		case a.Status != wire.ApprovalStatusPending:
			return problem.New(problem.InvalidState, "the proposal is %s already", a.Status)
		case !now.Before(a.ExpiresAt):
			return problem.New(problem.InvalidState, "the proposal has expired: propose it again")
		}
		a.Status, a.Decider, a.DecisionReason, a.DecidedAt = status, id.Operator(actor.Name), action.Reason, &now
		return a.save(ctx, tx, actor, &before, action.Reason)
	})
	if err != nil {
		return wire.Approval{}, err
	}
	return s.Get(ctx, actor, approvalID)
}
