package events

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	selectEvents = `
		SELECT id, tenant, type, version, data, transaction_id, created_at,
			(SELECT count(*) FROM entries_of(e.transaction_id, e.created_at))
		FROM events e`

	// A reader gives writers in flight this long to finish, so that it sees its own last change.
	writerPatience = 250 * time.Millisecond
	writerPoll     = 5 * time.Millisecond
)

// TransactionReader returns transactions as they stood when they were posted.
type TransactionReader func(
	context.Context, postgres.Querier, id.Tenant, []id.Transaction,
) (map[id.Transaction]wire.Transaction, error)

// Feed reads a tenant's events.
type Feed struct {
	db           *postgres.DB
	transactions TransactionReader
}

// NewFeed returns the feed of db.
func NewFeed(db *postgres.DB, transactions TransactionReader) *Feed {
	return &Feed{db: db, transactions: transactions}
}

// Get returns one event.
func (f *Feed) Get(ctx context.Context, actor access.Actor, event id.Event) (wire.Event, error) {
	found, err := postgres.One(ctx, f.db, scanEvent, problem.Missing("event", event),
		selectEvents+` WHERE tenant = $1 AND id = $2`, actor.Tenant, event)
	if err != nil {
		return wire.Event{}, err
	}
	whole, err := f.complete(ctx, f.db, actor.Tenant, wire.Page[Event]{Data: []Event{found.Event}})
	if err != nil {
		return wire.Event{}, err
	}
	return whole.Data[0], nil
}

// List returns a page of events. It shows none until every earlier one is committed or abandoned,
// so a reader that follows it skips nothing. Oldest first, there is always a cursor to come back with.
func (f *Feed) List(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.Event], error) {
	cursor, err := listing.CursorAs[id.Event](filter)
	if err := cmp.Or(err, CheckFilter(filter.Type)); err != nil {
		return wire.Page[wire.Event]{}, err
	}
	horizon, err := f.Horizon(ctx)
	if err != nil {
		return wire.Page[wire.Event]{}, err
	}
	query := listing.Select(selectEvents, "e", actor.Tenant, filter)
	listing.Always(query, "position <= ?", horizon)
	listing.When(query, "type = ?", filter.Type)
	if err := f.narrowToPeriod(ctx, query, actor.Tenant, filter); err != nil {
		return wire.Page[wire.Event]{}, err
	}
	// After a restore the cursor's event may be gone. IDs sort by time, so the last one before it stands in.
	const cursorPosition = `coalesce((SELECT position FROM events WHERE tenant = $1 AND id <= ? ORDER BY id DESC
		LIMIT 1), 0)`
	beyond, order := "<", "position DESC"
	if filter.OldestFirst {
		beyond, order = ">", "position"
	}
	listing.When(query, "position "+beyond+" "+cursorPosition, cursor)
	page, err := listing.Ordered(ctx, f.db, query, order, scanEvent)
	if err != nil {
		return wire.Page[wire.Event]{}, err
	}
	if filter.OldestFirst {
		if len(page.Data) > 0 {
			cursor = page.Data[len(page.Data)-1].ID
		}
		page.NextCursor = wire.Nullable(cursor.String())
	}
	return f.complete(ctx, f.db, actor.Tenant, page)
}

// complete gives the events about transactions their data.
func (f *Feed) complete(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, page wire.Page[Event],
) (wire.Page[wire.Event], error) {
	transactions, err := f.transactions(ctx, q, tenant,
		slicex.Map(page.Data, func(e Event) id.Transaction { return e.transaction }))
	return wire.Page[wire.Event]{
		HasMore: page.HasMore, NextCursor: page.NextCursor,
		Data: slicex.Map(page.Data, func(e Event) wire.Event {
			if e.transaction != "" {
				e.Data = encode(new(transactions[e.transaction]))
			}
			return wire.Event{ID: e.ID, Type: string(e.Type), Version: e.Version, Data: e.Data, CreatedAt: e.CreatedAt}
		}),
	}, err
}

const selectHorizon = `SELECT least($1::bigint, lowest_event_announcement())`

// Horizon returns the position up to which no event can still appear.
func (f *Feed) Horizon(ctx context.Context) (int64, error) {
	var drawn, horizon int64
	if err := f.db.QueryRow(ctx, `SELECT last_event_position()`).Scan(&drawn); err != nil {
		return 0, err
	}
	for deadline := time.Now().Add(writerPatience); ; time.Sleep(writerPoll) {
		err := f.db.QueryRow(ctx, selectHorizon, drawn).Scan(&horizon)
		if err != nil {
			return horizon, err
		}
		if horizon == drawn || time.Now().After(deadline) {
			return horizon, nil
		}
	}
}

// stored is an event as its row has it, which may be without its data.
type stored struct {
	Event
	entries int
}

func (s stored) Key() id.Event   { return s.ID }
func (s stored) Wire() Event     { return s.Event }
func (s stored) EntryCount() int { return s.entries }

func scanEvent(row pgx.CollectableRow) (e stored, err error) {
	err = row.Scan(&e.ID, &e.Tenant, &e.Type, &e.Version, (*[]byte)(&e.Data), &e.transaction, &e.CreatedAt, &e.entries)
	return e, err
}
