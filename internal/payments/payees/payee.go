// Package payees owns the destinations that are saved for an account's payouts: their storage, their changes, and when
// they may be paid.
//
// A payee is locked after its account.
package payees

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

// Payee is where one account's money can be paid out to.
type Payee struct {
	ID      id.Payee
	Tenant  id.Tenant
	Account id.Account
	Status  wire.PayeeStatus
	Channel string
	Masked  wire.Pairs
	// Revision counts its channels and destinations. A payout keeps the one that it has copied.
	Revision      int
	BlockedBy     id.Order
	BlockedReason string
	ChangedAt     time.Time
	PayableFrom   *time.Time // nil if it has never changed
	Description   string
	Metadata      wire.Pairs
	Version       int
	CreatedAt     time.Time
	UpdatedAt     time.Time

	sealed     *secrets.Sealed // nil once it is removed
	givenUnder string          // the idempotency key of the last request that gave a destination
}

const (
	changingColumns = `status, channel, destination, masked, revision, given_under, blocked_by, blocked_reason,
		changed_at, payable_from, description, metadata, version, updated_at`
	columns      = `id, tenant, account_id, created_at, ` + changingColumns
	selectPayees = `SELECT ` + columns + ` FROM payees p`
)

var (
	insertPayee = `INSERT INTO payees (` + columns + `) VALUES (` + postgres.Placeholders(1, columns) + `)`
	updatePayee = `UPDATE payees SET (` + changingColumns + `) = (` + postgres.Placeholders(2, changingColumns) +
		`) WHERE id = $1`
)

func (p *Payee) changingFields() []any {
	return []any{
		&p.Status, &p.Channel, &p.sealed, &p.Masked, &p.Revision, &p.givenUnder, &p.BlockedBy, &p.BlockedReason,
		&p.ChangedAt, &p.PayableFrom, &p.Description, &p.Metadata, &p.Version, &p.UpdatedAt,
	}
}

func (p *Payee) fields() []any {
	return append([]any{&p.ID, &p.Tenant, &p.Account, &p.CreatedAt}, p.changingFields()...)
}

func scan(row pgx.CollectableRow) (*Payee, error) {
	p := &Payee{}
	return p, row.Scan(p.fields()...)
}

// Key returns what lists sort it by.
func (p *Payee) Key() id.Payee { return p.ID }

// Wire returns the payee as replies show it.
func (p *Payee) Wire() wire.Payee {
	return wire.Payee{
		ID: p.ID, Status: p.Status, Account: p.Account, Channel: p.Channel, Destination: p.Masked,
		BlockedBy: p.BlockedBy, BlockedReason: p.BlockedReason, ChangedAt: p.ChangedAt, PayableFrom: p.PayableFrom,
		Description: p.Description, Metadata: p.Metadata,
		Version: p.Version, CreatedAt: p.CreatedAt, UpdatedAt: p.UpdatedAt,
	}
}

// Destination returns the payee's details in clear.
func (p *Payee) Destination(keyring secrets.Keyring) (wire.Pairs, error) {
	return Open(keyring, p.ID.String(), p.sealed)
}

// CheckActive returns a problem if nothing may be paid to the payee.
func (p *Payee) CheckActive() error {
	if p.isBlockedByRestore() {
		return problem.New(problem.InvalidState, "payee %s is blocked, as %s: give its destination again, or "+
			"unblock it", p.ID, p.BlockedReason)
	}
	if p.Status == wire.PayeeStatusBlocked {
		return problem.New(problem.InvalidState, "payee %s is blocked by %s (%s): give it a new destination, or "+
			"unblock it", p.ID, p.BlockedBy, p.BlockedReason)
	}
	return p.checkNotRemoved()
}

func (p *Payee) checkNotRemoved() error {
	if p.Status == wire.PayeeStatusRemoved {
		return problem.New(problem.InvalidState, "payee %s is removed", p.ID)
	}
	return nil
}

// DelayedAt reports whether a recent change keeps payout runs from paying it at that moment.
func (p *Payee) DelayedAt(now time.Time) bool {
	return p.PayableFrom != nil && now.Before(*p.PayableFrom)
}

// Set is payees by their IDs.
type Set map[id.Payee]*Payee

// Queue reads payees of any tenant when the batch is sent. For no IDs it queues nothing.
func Queue(batch *pgx.Batch, ids []id.Payee) Set {
	if len(ids) == 0 {
		return nil
	}
	found := make(Set, len(ids))
	postgres.Each(batch.Queue(selectPayees+` WHERE id = ANY($1)`, slicex.Map(ids, id.Payee.String)), scan,
		func(p *Payee) { found[p.ID] = p })
	return found
}

// Read is [Queue] by itself.
func Read(ctx context.Context, q postgres.Querier, ids []id.Payee) (Set, error) {
	found, err := postgres.All(ctx, q, scan, selectPayees+` WHERE id = ANY($1)`, slicex.Map(ids, id.Payee.String))
	return slicex.Index(found, (*Payee).Key), err
}

// Of returns a payee that a request names in its field `payee`, if it is the account's.
func (s Set) Of(tenant id.Tenant, account id.Account, payee id.Payee) (*Payee, error) {
	p := s[payee]
	switch {
	case p == nil || p.Tenant != tenant:
		return nil, problem.Missing("payee", payee).At("payee")
	case p.Account != account:
		return nil, problem.Invalid("payee", "belongs to the account %s, and not to %s", p.Account, account)
	}
	return p, nil
}

func find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, payee id.Payee, lock postgres.RowLock,
) (*Payee, error) {
	return postgres.One(ctx, q, scan, problem.Missing("payee", payee),
		selectPayees+` WHERE id = $1 AND tenant = $2`+string(lock), payee, tenant)
}

// happening is what an event and an audit row say of a change.
type happening struct {
	event  events.Type
	reason string
	before *wire.Payee // nil if the payee is new
}

// save writes a payee that is new or locked, with its event and its audit row.
func (p *Payee) save(ctx context.Context, tx pgx.Tx, actor access.Actor, now time.Time, what happening) error {
	p.Version, p.UpdatedAt = p.Version+1, now
	var batch pgx.Batch
	if what.before == nil {
		batch.Queue(insertPayee, postgres.Values(p.fields())...)
	} else {
		batch.Queue(updatePayee, append([]any{p.ID}, postgres.Values(p.changingFields())...)...)
	}
	events.Queue(&batch, events.New(p.Tenant, what.event, p.Version, p.Wire()))
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor, audit.Act[wire.Payee]{
		Action: string(what.event), Object: p.ID, Reason: what.reason, Before: what.before, After: p.Wire(),
	})
}
