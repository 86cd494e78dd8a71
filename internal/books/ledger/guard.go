package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Profile is an account with the details that risk rules may see.
type Profile struct {
	AccountState
	Metadata  wire.Pairs
	CreatedAt time.Time
}

// Profiles holds accounts by ID.
type Profiles map[id.Account]*Profile

// QueueProfiles has a batch read those of the accounts that exist.
func QueueProfiles(batch *pgx.Batch, accounts []string) Profiles {
	profiles := make(Profiles, len(accounts))
	postgres.Each(batch.Queue(`SELECT `+stateColumns+
		`, metadata, created_at FROM accounts WHERE id = ANY($1)`, accounts),
		func(row pgx.CollectableRow) (*Profile, error) {
			var p Profile
			return &p, row.Scan(append(p.fields(), &p.Metadata, &p.CreatedAt)...)
		}, func(p *Profile) { profiles[p.ID] = p })
	return profiles
}

// MovementKind is the way in which a caller moves money.
type MovementKind string

// What a [Guard] screens.
const (
	DirectMovement  MovementKind = "transaction"
	HoldMovement    MovementKind = "hold"
	CaptureMovement MovementKind = "capture"
)

// Movement is a transaction, a hold or a capture that a caller asks for.
type Movement struct {
	Kind     MovementKind
	ID       string
	Postings []Posting
	validate.Notes
	Actor   access.Actor
	Context wire.Pairs
}

// Guard begins to screen one tenant's movements in a commit. No hold or account is locked yet, so it may take
// the locks that come before theirs.
type Guard func(ctx context.Context, tx pgx.Tx, movements []*Movement) (Screening, error)

// Screening follows a commit's movements, in the order of its methods. None of them does I/O of its own.
type Screening interface {
	// QueueReads adds what is to be read once the accounts are locked.
	QueueReads(batch *pgx.Batch)
	// Screen decides on a movement, whose accounts stand as the movements before it have left them.
	Screen(movement *Movement, accounts AccountStates) *problem.Problem
	// Count is told the outcome of a movement, before the next is screened.
	Count(movement *Movement, refused bool)
	// QueueWrites adds what is to be written, whether or not anything was refused.
	QueueWrites(batch *pgx.Batch)
}

// GuardWith has transactions and holds pass their tenant's guard, where it has one. Call it before the service is used.
func (s *Service) GuardWith(guardOf func(id.Tenant) Guard) { s.guardOf = guardOf }

// guarded takes a change that posts one transaction or places one hold.
func (s *Service) guarded(change Change, context wire.Pairs) Change {
	if s.guardOf == nil {
		return change
	}
	if change.guard = s.guardOf(change.Actor.Tenant); change.guard == nil {
		return change
	}
	m := &Movement{Actor: change.Actor, Context: context}
	if draft := change.Post; draft == nil {
		hold := change.Place[0]
		m.Kind, m.ID, m.Postings, m.Notes = HoldMovement, hold.ID.String(), []Posting{hold.Posting}, hold.Notes
	} else {
		m.Kind, m.ID, m.Postings, m.Notes = DirectMovement, draft.ID.String(), draft.Postings, draft.Notes
		if draft.Type == wire.TransactionTypeCapture {
			m.Kind = CaptureMovement
		}
	}
	change.movement = m
	return change
}

// beginScreenings goes through the tenants in order, because a guard may take locks.
func beginScreenings(ctx context.Context, tx pgx.Tx, changes []Change) (map[id.Tenant]Screening, error) {
	guards, movements := map[id.Tenant]Guard{}, map[id.Tenant][]*Movement{}
	for i := range changes {
		if change := &changes[i]; change.guard != nil {
			tenant := change.Actor.Tenant
			guards[tenant], movements[tenant] = change.guard, append(movements[tenant], change.movement)
		}
	}
	if len(guards) == 0 {
		return nil, nil
	}
	screenings := make(map[id.Tenant]Screening, len(guards))
	for _, tenant := range slices.Sorted(maps.Keys(guards)) {
		screening, err := guards[tenant](ctx, tx, movements[tenant])
		if err != nil {
			return nil, err
		}
		screenings[tenant] = screening
	}
	return screenings, nil
}

func (p *pendingChange) screen() *problem.Problem {
	actor, movement := p.change.Actor, p.change.movement
	if actor.IsOperator() {
		return access.ErrAlone
	}
	if movement == nil {
		return nil
	}
	for _, posting := range movement.Postings {
		from, _ := p.accounts.Usable(actor, posting.From, Source, posting.Amount.Currency)
		to, _ := p.accounts.Usable(actor, posting.To, Destination, posting.Amount.Currency)
		if from == nil || to == nil {
			return nil // It is about to be refused for that.
		}
	}
	return p.screenings[actor.Tenant].Screen(movement, p.accounts)
}

// count skips a refusal that is not stored under its idempotency key, because each retry would count again.
func (b *book) count(change *Change, refused *problem.Problem) {
	if change.movement != nil && (refused == nil || refused.Code.IsDecline()) {
		b.screenings[change.Actor.Tenant].Count(change.movement, refused != nil)
	}
}
