// Package methods owns buyers' saved payment methods: their channels' tokens, whose they are, and when they may be
// charged.
//
// A method is pending, then active, then removed, and never goes back. It is locked after everything else.
package methods

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	sm "github.com/payloom/payloom/statemachine"
)

// The statuses.
const (
	Pending = wire.PaymentMethodStatusPending
	Active  = wire.PaymentMethodStatusActive
	Removed = wire.PaymentMethodStatusRemoved
)

// Method is a way to charge one owner through one channel.
type Method struct {
	ID      id.PaymentMethod
	Tenant  id.Tenant
	Owner   string
	Channel string
	Status  wire.PaymentMethodStatus
	Payment id.Order // that saved it, if one did

	card          card
	sealed        *secrets.Sealed
	digest        []byte
	setup         setup
	removedReason string
	description   string
	metadata      wire.Pairs
	version       int
	createdAt     time.Time
	updatedAt     time.Time

	dueAt *time.Time // of the next call to its channel
	calls int        // since the last news

	unsaved []events.Event
}

// card is what a buyer knows a method by.
type card struct {
	brand, last4      string
	expMonth, expYear int
}

// setup is the saving of a method with no charge.
type setup struct {
	method     string
	currency   money.Currency
	options    wire.Pairs
	returnURL  string
	ref        string
	nextAction *sm.NextAction
}

const (
	changingColumns = `status, token, token_digest, brand, last4, exp_month, exp_year, channel_ref, next_action,
		removed_reason, due_at, calls, version, updated_at`
	columns = `id, tenant, owner, channel, payment_id, method, currency, channel_options, return_url, description,
		metadata, created_at, ` + changingColumns
	selectMethods = `SELECT ` + columns + ` FROM payment_methods m`
)

var (
	insertMethod = `INSERT INTO payment_methods (` + columns + `) VALUES (` + postgres.Placeholders(1, columns) + `)`
	updateMethod = `UPDATE payment_methods SET (` + changingColumns + `) = (` +
		postgres.Placeholders(2, changingColumns) + `) WHERE id = $1`
)

func (m *Method) changingFields() []any {
	return []any{
		&m.Status, &m.sealed, &m.digest, &m.card.brand, &m.card.last4, &m.card.expMonth, &m.card.expYear, &m.setup.ref,
		&m.setup.nextAction, &m.removedReason, &m.dueAt, &m.calls, &m.version, &m.updatedAt,
	}
}

func (m *Method) fields() []any {
	return append([]any{
		&m.ID, &m.Tenant, &m.Owner, &m.Channel, &m.Payment, &m.setup.method, &m.setup.currency, &m.setup.options,
		&m.setup.returnURL, &m.description, &m.metadata, &m.createdAt,
	}, m.changingFields()...)
}

func scan(row pgx.CollectableRow) (*Method, error) {
	m := &Method{}
	return m, row.Scan(m.fields()...)
}

// Key returns what lists sort it by.
func (m *Method) Key() id.PaymentMethod { return m.ID }

// Wire returns the method as replies show it.
func (m *Method) Wire() wire.PaymentMethod {
	return wire.PaymentMethod{
		ID: m.ID, Status: m.Status, Owner: m.Owner, Channel: m.Channel, NextAction: m.setup.nextAction,
		Brand: m.card.brand, Last4: m.card.last4, ExpMonth: m.card.expMonth, ExpYear: m.card.expYear,
		Payment: m.Payment, RemovedReason: m.removedReason, Description: m.description, Metadata: m.metadata,
		Version: m.version, CreatedAt: m.createdAt, UpdatedAt: m.updatedAt,
	}
}

// announce makes a new version, whose event is stored with the method.
func (m *Method) announce(what events.Type, now time.Time) {
	m.version, m.updatedAt = m.version+1, now
	m.unsaved = append(m.unsaved, events.New(m.Tenant, what, m.version, m.Wire()))
}

// remove ends all charges at once. The channel is told afterwards.
func (m *Method) remove(reason string, now time.Time) {
	if m.Status == Removed {
		return
	}
	m.Status, m.removedReason, m.setup.nextAction, m.calls = Removed, validate.Clip(reason), nil, 0
	if m.dueAt = &now; m.sealed == nil && m.setup.ref == "" {
		m.dueAt = new(now.Add(lease)) // Its setup may still be on its way to the channel.
	}
	m.announce("payment_method.removed", now)
}

func (m *Method) insert(ctx context.Context, tx pgx.Tx) error {
	return m.write(ctx, tx, insertMethod, postgres.Values(m.fields()))
}

// update needs the method locked.
func (m *Method) update(ctx context.Context, tx pgx.Tx) error {
	return m.write(ctx, tx, updateMethod, append([]any{m.ID}, postgres.Values(m.changingFields())...))
}

func (m *Method) write(ctx context.Context, tx pgx.Tx, statement string, values []any) error {
	var batch pgx.Batch
	batch.Queue(statement, values...)
	events.Queue(&batch, m.unsaved...)
	m.unsaved = nil
	return tx.SendBatch(ctx, &batch).Close()
}

func find(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, method id.PaymentMethod, lock postgres.RowLock,
) (*Method, error) {
	return postgres.One(ctx, q, scan, problem.Missing("payment method", method),
		selectMethods+` WHERE id = $1 AND (tenant = $2) IS TRUE`+string(lock), method, tenant)
}

// CreatedAt returns when its owner began to save it.
func (m *Method) CreatedAt() time.Time { return m.createdAt }
