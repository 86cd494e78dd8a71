// Package events owns the outgoing events: rows written in the transaction that caused them,
// and the feed that reads them in order.
package events

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Type is an object's noun and what happened to it, as in "payment.paid".
type Type string

// Subject is an object that events tell of, in the form that replies give it.
type Subject interface {
	wire.Account | wire.Approval | wire.Payee | wire.DayClose | wire.Hold | wire.Order |
		wire.FeePlan | wire.SettlementPlan | wire.Checkout | wire.PaymentMethod |
		wire.Dispute | wire.Break | wire.Reconciliation | wire.Remittance | wire.PayoutRun | wire.Import
}

// Event is something that happened, with the object as it stood then.
type Event struct {
	ID        id.Event
	Tenant    id.Tenant
	Type      Type
	Version   int
	Data      jsontext.Value
	CreatedAt time.Time

	transaction id.Transaction // which stands in for Data until the event is read
}

// New returns an event about a version of an object.
func New[S Subject](tenant id.Tenant, what Type, version int, subject S) Event {
	return Event{
		ID: id.New[id.Event](), Tenant: tenant, Type: what, Version: version, Data: encode(&subject),
		CreatedAt: postgres.Now(),
	}
}

// Posted returns the event of a transaction. A transaction never changes, so the event needs no
// copy of it, which would double what a posting stores.
func Posted(tenant id.Tenant, transaction id.Transaction, at time.Time) Event {
	return Event{
		ID: id.New[id.Event](), Tenant: tenant, Type: "transaction.posted", Version: 1, CreatedAt: at,
		transaction: transaction,
	}
}

func encode[T any](subject *T) jsontext.Value {
	data, err := json.Marshal(subject, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("%T has a field that JSON cannot hold: %v", subject, err))
	}
	return data
}

const (
	givenEvents = `(id, tenant, type, version, data, transaction_id, created_at)
		SELECT id, tenant, type, version, data::json, nullif(transaction_id, ''), created_at
		FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::text[], $6::text[], $7::timestamptz[])
			AS e (id, tenant, type, version, data, transaction_id, created_at)`
	insertEvents = `INSERT INTO events ` + givenEvents
)

// Queue adds the events to a batch of their transaction's writes.
func Queue(batch *pgx.Batch, events ...Event) {
	if len(events) == 0 {
		return
	}
	batch.Queue(insertEvents,
		slicex.Map(events, func(e Event) string { return string(e.ID) }),
		slicex.Map(events, func(e Event) string { return string(e.Tenant) }),
		slicex.Map(events, func(e Event) string { return string(e.Type) }),
		slicex.Map(events, func(e Event) int32 { return int32(e.Version) }),
		slicex.Map(events, func(e Event) []byte { return e.Data }),
		slicex.Map(events, func(e Event) string { return string(e.transaction) }),
		slicex.Map(events, func(e Event) time.Time { return e.CreatedAt }))
}

// Write stores the events in the caller's transaction.
func Write(ctx context.Context, tx pgx.Tx, events ...Event) error {
	var batch pgx.Batch
	Queue(&batch, events...)
	return tx.SendBatch(ctx, &batch).Close()
}
