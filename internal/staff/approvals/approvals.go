// Package approvals owns proposals: actions of one operator that take effect only when another approves.
// It stores a kind and a payload, and knows nothing of what they mean.
package approvals

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

const (
	// Life is how long a proposal waits for its second person.
	Life = 7 * 24 * time.Hour
	// A workflow gets this long to act, before the sweeper wakes it.
	sweepGrace = 5 * time.Second
)

// Service holds the use cases and the steps of proposals.
type Service struct {
	db       *postgres.DB
	subjects Subjects
	links    wire.Links
	keyring  secrets.Keyring
}

// NewService returns a service that can carry out proposals about those subjects.
func NewService(db *postgres.DB, subjects Subjects, links wire.Links) *Service {
	return &Service{db: db, subjects: subjects, links: links}
}

type approval struct {
	ID             id.Approval
	Tenant         id.Tenant
	Kind           wire.ApprovalKind
	Payload        []byte
	SubjectVersion *int
	Summary        string
	Items          []wire.ApprovalItem
	Reason         string
	Proposer       id.Operator
	CreatedAt      time.Time
	ExpiresAt      time.Time
	Status         wire.ApprovalStatus
	Version        int
	Decider        id.Operator
	DecisionReason string
	DecidedAt      *time.Time
	Result         string
	FailureDetail  string
	SealedPayload  *secrets.Sealed // in full, while it is open, if Payload is masked

	links wire.Links
}

const (
	columns = `id, tenant, kind, payload, subject_version, summary, reason, proposer, created_at, expires_at,
		status, version, decider, decision_reason, decided_at, result, failure_detail, sealed_payload, items`
	selectApprovals = `SELECT ` + columns + ` FROM approvals a`
)

func (a *approval) fields() []any {
	return []any{
		&a.ID, &a.Tenant, &a.Kind, &a.Payload, &a.SubjectVersion, &a.Summary, &a.Reason, &a.Proposer,
		&a.CreatedAt, &a.ExpiresAt,
		&a.Status, &a.Version, &a.Decider, &a.DecisionReason, &a.DecidedAt, &a.Result, &a.FailureDetail,
		&a.SealedPayload, &a.Items,
	}
}

func (s *Service) scan(row pgx.CollectableRow) (*approval, error) {
	a := &approval{links: s.links}
	return a, row.Scan(a.fields()...)
}

func (a *approval) Key() id.Approval { return a.ID }

func (a *approval) Wire() wire.Approval {
	return wire.Approval{
		ID: a.ID, Kind: a.Kind, Payload: jsontext.Value(a.Payload), Summary: a.Summary, Reason: a.Reason,
		Status:   a.Status,
		Proposer: a.Proposer, Decider: a.Decider, DecisionReason: a.DecisionReason, Result: a.Result,
		FailureDetail: a.FailureDetail,
		ExpiresAt:     a.ExpiresAt, DecidedAt: a.DecidedAt, WorkflowURL: a.links.Workflow(a.ID), Version: a.Version,
		CreatedAt:      a.CreatedAt,
		SubjectVersion: a.SubjectVersion, Items: a.Items,
	}
}

func (a *approval) dueAt() *time.Time {
	switch a.Status {
	case wire.ApprovalStatusPending:
		return new(a.ExpiresAt.Add(sweepGrace))
	case wire.ApprovalStatusApproved:
		return new(postgres.Now().Add(sweepGrace))
	default:
		return nil
	}
}

var saveApproval = `
	INSERT INTO approvals (due_at, ` + columns + `) VALUES ($1, ` + postgres.Placeholders(2, columns) + `)
	ON CONFLICT (id) DO UPDATE SET (due_at, status, version, decider, decision_reason, decided_at, result,
		failure_detail, sealed_payload) = (
		excluded.due_at, excluded.status, excluded.version, excluded.decider, excluded.decision_reason,
			excluded.decided_at,
		excluded.result, excluded.failure_detail, excluded.sealed_payload)`

// save writes a proposal that is new or locked, with its event and its audit row.
func (a *approval) save(
	ctx context.Context, tx pgx.Tx, actor access.Actor, before *wire.Approval, reason string,
) error {
	what := "approval." + string(a.Status)
	if before == nil {
		what = "approval.requested"
	}
	if a.Version++; a.dueAt() == nil {
		a.SealedPayload = nil // It has ended.
	}
	var batch pgx.Batch
	batch.Queue(saveApproval, append([]any{a.dueAt()}, postgres.Values(a.fields())...)...)
	events.Queue(&batch, events.New(a.Tenant, events.Type(what), a.Version, a.Wire()))
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor,
		audit.Act[wire.Approval]{Action: what, Object: a.ID, Reason: reason, Before: before, After: a.Wire()})
}

func (s *Service) find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, approvalID id.Approval, lock postgres.RowLock,
) (*approval, error) {
	return postgres.One(ctx, q, s.scan, problem.Missing("approval", approvalID),
		selectApprovals+` WHERE id = $1 AND tenant = $2`+string(lock), approvalID, tenant)
}

// Get returns a proposal as it stands.
func (s *Service) Get(ctx context.Context, actor access.Actor, approvalID id.Approval) (wire.Approval, error) {
	a, err := s.find(ctx, s.db, actor.Tenant, approvalID, postgres.Unlocked)
	if err != nil {
		return wire.Approval{}, err
	}
	return a.Wire(), nil
}

// List returns a page of proposals.
func (s *Service) List(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Approval], error) {
	query := listing.Select(selectApprovals, "a", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "kind = ?", filter.Kind)
	return listing.Newest(ctx, s.db, query, s.scan)
}
