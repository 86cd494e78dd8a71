package payees

import (
	"cmp"
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/stale"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Change is one thing that can be done to a stored payee. A proposal tries it before it is carried out.
type Change struct {
	event   events.Type
	reason  string
	version *int
	given   wire.Pairs // the destination
	invalid error
	edit    func(*Service, *Payee, *ledger.AccountState) error
}

// Patching returns the change that replaces the fields which a patch gives.
func Patching(patch wire.PayeePatch) Change {
	var in validate.Checker
	in.Text("channel", patch.Channel, validate.MaxName)
	in.Notes("", wire.OrZero(patch.Description), patch.Metadata)
	if patch.Destination != nil {
		ReadDestination(&in, patch.Destination)
	}
	return Change{
		event: "payee.updated", version: patch.Version, given: patch.Destination, invalid: in.Err(),
		edit: func(s *Service, p *Payee, account *ledger.AccountState) error {
			if p.Description = *cmp.Or(patch.Description, &p.Description); patch.Metadata != nil {
				p.Metadata = orNone(patch.Metadata)
			}
			if patch.Destination != nil && p.isBlockedByRestore() {
				p.activate()
			}
			return s.redirect(p, account, cmp.Or(patch.Channel, p.Channel), patch.Destination)
		},
	}
}

// redirect leaves a payee as it is if it is given what it has, so that a caller who sends its details every night
// neither delays its payouts nor lifts its block.
func (s *Service) redirect(p *Payee, account *ledger.AccountState, channel string, destination wire.Pairs) error {
	stored, err := p.Destination(s.keyring)
	if err != nil {
		return err
	}
	if destination == nil {
		destination = stored
	}
	if channel == p.Channel && maps.Equal(destination, stored) {
		return nil
	}
	if !p.isBlockedByRestore() { // A new channel alone does not show that the backup has the right destination.
		p.activate()
	}
	s.delayRuns(p)
	return s.direct(p, account.Currency, channel, destination)
}

func (p *Payee) activate() { p.Status, p.BlockedBy, p.BlockedReason = wire.PayeeStatusActive, "", "" }

func (s *Service) delayRuns(p *Payee) {
	p.ChangedAt = s.clock()
	p.PayableFrom = new(p.ChangedAt.Add(s.delay))
}

// Unblocking returns the change that lets a blocked payee be paid again at the destination that it has.
func Unblocking(reason string, seen *int) Change {
	return acting("payee.updated", reason, seen, func(_ *Service, p *Payee, _ *ledger.AccountState) error {
		if p.Status != wire.PayeeStatusBlocked {
			return problem.New(problem.InvalidState, "the payee is not blocked")
		}
		p.activate()
		return nil
	})
}

// Removing returns the change that ends a payee for good, and erases its destination.
func Removing(reason string, seen *int) Change {
	return acting("payee.removed", reason, seen, func(_ *Service, p *Payee, _ *ledger.AccountState) error {
		p.Status, p.BlockedBy, p.BlockedReason, p.sealed, p.givenUnder = wire.PayeeStatusRemoved, "", "", nil, ""
		return nil
	})
}

func acting(
	event events.Type, reason string, seen *int, edit func(*Service, *Payee, *ledger.AccountState) error,
) Change {
	var in validate.Checker
	in.Text("reason", reason, validate.MaxDescription)
	return Change{event: event, reason: reason, version: seen, invalid: in.Err(), edit: edit}
}

// Update is [Service.Apply] of [Patching].
func (s *Service) Update(
	ctx context.Context, actor access.Actor, once *idempotency.Request, payee id.Payee, patch wire.PayeePatch,
) (wire.Payee, error) {
	return s.Apply(ctx, actor, once, payee, Patching(patch))
}

// Unblock is [Service.Apply] of [Unblocking].
func (s *Service) Unblock(
	ctx context.Context, actor access.Actor, once *idempotency.Request, payee id.Payee, action wire.Action,
) (wire.Payee, error) {
	return s.Apply(ctx, actor, once, payee, Unblocking(action.Reason, nil))
}

// Remove is [Service.Apply] of [Removing].
func (s *Service) Remove(
	ctx context.Context, actor access.Actor, once *idempotency.Request, payee id.Payee, action wire.Action,
) (wire.Payee, error) {
	return s.Apply(ctx, actor, once, payee, Removing(action.Reason, nil))
}

// Apply changes a payee under its lock, with an event and an audit row.
func (s *Service) Apply(
	ctx context.Context, actor access.Actor, once *idempotency.Request, payee id.Payee, change Change,
) (wire.Payee, error) {
	if err := cmp.Or(mayChange(actor), change.invalid); err != nil {
		return wire.Payee{}, err
	}
	_, err := idempotency.Do(ctx, s.db, once, payee, func(tx pgx.Tx) error {
		p, err := find(ctx, tx, actor.Tenant, payee, postgres.ForUpdate)
		if err != nil {
			return err
		}
		before := p.Wire()
		if err := s.edit(ctx, tx, actor, p, change); err != nil {
			return err
		}
		if change.given != nil {
			p.givenUnder = keyOf(once)
		}
		if change.given != nil || p.Status != before.Status {
			if err := confirm(ctx, tx, p); err != nil {
				return err
			}
		}
		return p.save(ctx, tx, actor, s.clock(), happening{change.event, change.reason, &before})
	})
	if err != nil {
		return wire.Payee{}, err
	}
	return s.answer(ctx, actor, once, payee, change.given)
}

// Try returns a payee as it is and as a change would leave it, and stores nothing.
func (s *Service) Try(
	ctx context.Context, actor access.Actor, payee id.Payee, change Change,
) (before, after wire.Payee, err error) {
	var in validate.Checker
	in.ID("payee", payee)
	if err := cmp.Or(in.Err(), change.invalid); err != nil {
		return before, after, err
	}
	p, err := find(ctx, s.db, actor.Tenant, payee, postgres.Unlocked)
	if err != nil {
		return before, after, problem.Blame(err, "payee")
	}
	before = p.Wire()
	err = s.edit(ctx, s.db, actor, p, change)
	return before, p.Wire(), err
}

func (s *Service) edit(ctx context.Context, q postgres.Querier, actor access.Actor, p *Payee, change Change) error {
	account, err := payingAccount(ctx, q, actor, p.Account)
	if err := cmp.Or(err, p.checkNotRemoved(), stale.Check("payee", change.version, p.Version)); err != nil {
		return err
	}
	return change.edit(s, p, account)
}

// CheckChoice returns the payee, or why an account's payout runs cannot be pointed at it.
func (s *Service) CheckChoice(
	ctx context.Context, actor access.Actor, account id.Account, payee id.Payee,
) (wire.Payee, error) {
	p, err := chosen(ctx, s.db, actor, account, payee, postgres.Unlocked)
	if err != nil {
		return wire.Payee{}, err
	}
	return p.Wire(), nil
}

func chosen(
	ctx context.Context, q postgres.Querier, actor access.Actor, account id.Account, payee id.Payee,
	lock postgres.RowLock,
) (*Payee, error) {
	var in validate.Checker
	if in.ID("payee", payee); in.Err() != nil {
		return nil, in.Err()
	}
	p, err := find(ctx, q, actor.Tenant, payee, lock)
	if err != nil {
		return nil, problem.Blame(err, "payee")
	}
	if _, err := (Set{payee: p}).Of(actor.Tenant, account, payee); err != nil {
		return nil, err
	}
	_, err = payingAccount(ctx, q, actor, account)
	return p, problem.Blame(cmp.Or(err, p.CheckActive()), "payee")
}

// Choose is told that a locked account is being pointed at a payee, or at none. If its last one was another, the
// money goes somewhere new, and that is a change like a new destination. The one that it has now does not tell,
// since the link may have been cleared in between.
func (s *Service) Choose(
	ctx context.Context, tx pgx.Tx, actor access.Actor, account id.Account, _, payee id.Payee,
) error {
	if err := mayChange(actor); err != nil {
		return err
	}
	if payee == "" {
		return nil
	}
	p, err := chosen(ctx, tx, actor, account, payee, postgres.ForUpdate)
	if err != nil {
		return err
	}
	var replaced id.Payee
	err = tx.QueryRow(ctx, `
		WITH turned AS (
			UPDATE payees SET last_chosen = NOT last_chosen WHERE account_id = $1 AND last_chosen <> (id = $2)
			RETURNING id)
		SELECT min(id) FROM turned WHERE id <> $2`, account, payee).Scan(&replaced)
	if err != nil {
		return err
	}
	if replaced == "" {
		return nil
	}
	before := p.Wire()
	s.delayRuns(p)
	return p.save(ctx, tx, actor, p.ChangedAt, happening{"payee.updated", "replaces " + replaced.String(), &before})
}
