package breaks

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/stale"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const maxNotes = 100

// Service reads breaks, and keeps who works on each and what they have found.
type Service struct{ db *postgres.DB }

// NewService returns a service on db.
func NewService(db *postgres.DB) *Service { return &Service{db: db} }

// Get returns one break.
func (s *Service) Get(ctx context.Context, actor access.Actor, breakID id.Break) (wire.Break, error) {
	found, err := find(ctx, s.db, actor.Tenant, breakID, postgres.Unlocked)
	return found.Wire(), err
}

// List returns a page of breaks.
func (s *Service) List(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.Break], error) {
	query := listing.Select(selectBreaks, "b", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "kind = ?", filter.Kind)
	listing.When(query, "order_id = ?", filter.Order)
	listing.When(query, "channel = ?", filter.Channel)
	listing.When(query, "date = ?", filter.Date)
	listing.When(query, "assignee = ?", filter.Assignee)
	return listing.Newest(ctx, s.db, query, scanBreak)
}

// Assign gives a break to one of the tenant's operators, or to nobody.
func (s *Service) Assign(
	ctx context.Context, actor access.Actor, once *idempotency.Request, breakID id.Break, patch wire.BreakPatch,
) (wire.Break, error) {
	return s.change(ctx, actor, once, breakID, "break.assigned", func(tx pgx.Tx, b *stored) error {
		if err := stale.Check("break", patch.Version, b.version); err != nil {
			return err
		}
		if patch.Assignee == nil {
			return problem.Invalid("assignee", "is required: give an operator's ID, or an empty string for nobody")
		}
		if b.assignee = *patch.Assignee; b.assignee == "" {
			return nil
		}
		var in validate.Checker
		if in.ID("assignee", b.assignee); in.Err() != nil {
			return in.Err()
		}
		_, err := postgres.One(ctx, tx, pgx.RowTo[bool], problem.Missing("operator", b.assignee).At("assignee"),
			`SELECT true FROM operators WHERE id = $1 AND tenant = $2 AND NOT disabled`, b.assignee, actor.Tenant)
		return err
	})
}

// AddNote appends a note to a break.
func (s *Service) AddNote(
	ctx context.Context, actor access.Actor, once *idempotency.Request, breakID id.Break, note wire.NewBreakNote,
) (wire.Break, error) {
	return s.change(ctx, actor, once, breakID, "break.noted", func(_ pgx.Tx, b *stored) error {
		var in validate.Checker
		if in.Required("text", note.Text, validate.MaxDescription); in.Err() != nil {
			return in.Err()
		}
		if len(b.notes) >= maxNotes {
			return problem.New(problem.InvalidState, "a break has at most %d notes", maxNotes)
		}
		b.notes = append(b.notes,
			wire.BreakNote{Author: string(actor.Name), Text: note.Text, CreatedAt: postgres.Now()})
		return nil
	})
}

func (s *Service) change(
	ctx context.Context, actor access.Actor, once *idempotency.Request, breakID id.Break, action string,
	edit func(pgx.Tx, *stored) error,
) (wire.Break, error) {
	if err := actor.Need(wire.ScopeWrite); err != nil {
		return wire.Break{}, err
	}
	_, err := idempotency.Do(ctx, s.db, once, breakID, func(tx pgx.Tx) error {
		b, err := find(ctx, tx, actor.Tenant, breakID, postgres.ForUpdate)
		if err != nil {
			return err
		}
		before := b.Wire()
		if err := edit(tx, &b); err != nil {
			return err
		}
		err = tx.QueryRow(ctx, `UPDATE breaks SET assignee = $2, notes = $3 WHERE id = $1 RETURNING version`,
			b.id, b.assignee, b.notes).Scan(&b.version)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor,
			audit.Act[wire.Break]{Action: action, Object: b.id, Before: &before, After: b.Wire()})
	})
	if err != nil {
		return wire.Break{}, err
	}
	return s.Get(ctx, actor, breakID)
}

func find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, breakID id.Break, lock postgres.RowLock,
) (stored, error) {
	return postgres.One(ctx, q, scanBreak, problem.Missing("break", breakID),
		selectBreaks+` WHERE id = $1 AND tenant = $2`+string(lock), breakID, tenant)
}
