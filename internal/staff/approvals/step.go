package approvals

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Progress is what a workflow learns from each step. It is kept in workflow histories.
type Progress struct {
	Status wire.ApprovalStatus `json:"status"`
	// Wait is how long a pending proposal has left.
	Wait time.Duration `json:"wait,omitempty"`
}

// Look tells where a proposal stands, and ends it if its time is up.
func (s *Service) Look(ctx context.Context, approvalID id.Approval) (Progress, error) {
	return s.step(ctx, approvalID, func(a *approval) {
		if a.Status == wire.ApprovalStatusPending && !postgres.Now().Before(a.ExpiresAt) {
			a.Status = wire.ApprovalStatusExpired
		}
	})
}

// Execute carries out an approved proposal. It does so under a key that comes from the proposal's
// ID, so however often this runs, and wherever it is cut short, the action happens once.
func (s *Service) Execute(ctx context.Context, approvalID id.Approval) (Progress, error) {
	a, err := s.load(ctx, s.db, approvalID, postgres.Unlocked)
	if err != nil {
		return Progress{}, err
	} else if a.Status != wire.ApprovalStatusApproved {
		return s.Look(ctx, approvalID)
	}
	subject, known := s.subjects[a.Kind]
	if !known {
		return Progress{}, fmt.Errorf("this release cannot carry out a proposal of the kind %s: upgrade the worker",
			a.Kind)
	}
	result, err := s.carryOut(ctx, a, subject)
	refusal := problem.From(err)
	if err != nil && (refusal == nil || refusal.Code == problem.Unavailable) {
		//nolint:errorlint // If it were wrapped, it would count as a problem and not be tried again.
		return Progress{}, fmt.Errorf("carry out the proposal: %s", err)
	}
	return s.step(ctx, approvalID, func(a *approval) {
		switch {
		case a.Status != wire.ApprovalStatusApproved:
		case refusal != nil:
			a.Status, a.FailureDetail = wire.ApprovalStatusFailed, refusal.Error()
		default:
			a.Status, a.Result = wire.ApprovalStatusExecuted, result
		}
	})
}

func (s *Service) carryOut(ctx context.Context, a *approval, subject Subject) (result string, err error) {
	once := idempotency.Derived(a.Tenant, a.ID)
	if err = a.checkVersion(ctx, subject); problem.Is(err, problem.InvalidState) {
		// The change may be this proposal's own, from an earlier run. Then its key is taken, and the refusal lapses.
		err = idempotency.Decline(ctx, s.db, once, err)
	}
	if err != nil {
		return "", err
	}
	payload, err := s.fullPayload(a)
	if err != nil {
		return "", err
	}
	return subject.apply(ctx, Order{
		Actor: a.actor(), Once: once, Summary: a.Summary, Reason: a.Reason, Approver: a.Decider,
		Version: a.SubjectVersion, ProposedAt: a.CreatedAt, Items: a.Items,
	}, payload)
}

// actor returns who the proposal acts as, once it is approved.
func (a *approval) actor() access.Actor {
	actor := access.Approved(a.Tenant, a.Proposer, a.ID)
	actor.Reason = a.Reason
	return actor
}

func (s *Service) step(
	ctx context.Context, approvalID id.Approval, move func(*approval),
) (progress Progress, err error) {
	err = s.db.InTx(ctx, func(tx pgx.Tx) error {
		a, err := s.load(ctx, tx, approvalID, postgres.ForUpdate)
		if err != nil {
			return err
		}
		before := a.Wire()
		move(a)
		if progress = (Progress{Status: a.Status}); a.Status == wire.ApprovalStatusPending {
			progress.Wait = max(a.ExpiresAt.Sub(postgres.Now()), time.Millisecond)
		}
		if a.Status == before.Status {
			return nil
		}
		return a.save(ctx, tx, access.System(a.Tenant), &before, "")
	})
	return progress, err
}

func (s *Service) load(
	ctx context.Context, q postgres.Querier, approvalID id.Approval, lock postgres.RowLock,
) (*approval, error) {
	return postgres.One(ctx, q, s.scan, problem.Missing("approval", approvalID),
		selectApprovals+` WHERE id = $1`+string(lock), approvalID)
}

// Ticket is what it takes to start a proposal's workflow.
type Ticket struct {
	Approval id.Approval
	Tenant   id.Tenant
	Kind     wire.ApprovalKind
}

// ClaimDue returns up to limit proposals whose workflows have not acted in time. They come due again after a while.
func (s *Service) ClaimDue(ctx context.Context, limit int) ([]Ticket, error) {
	now := postgres.Now()
	return postgres.All(ctx, s.db, pgx.RowToStructByPos[Ticket], postgres.ClaimDue("approvals", "id, tenant, kind"),
		now, now.Add(2*sweepGrace), limit)
}
