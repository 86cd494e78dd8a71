package events

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Cursor is how far a follower inside Payloom has read a tenant's feed. The follower stores it.
type Cursor struct {
	Position int64
	// Earlier holds the positions past the first Position whose events were committed before the follower began.
	Earlier pgtype.Multirange[pgtype.Range[int64]]
}

// Heading is an event without its data.
type Heading struct {
	Position    int64
	ID          id.Event
	Type        Type
	Transaction id.Transaction // if that is what it tells of
}

// FromNow returns the cursor of a follower that wants exactly the events which are not committed yet.
// Some of those are numbered below events that are, so it starts at the horizon and notes what to pass over.
func FromNow(ctx context.Context, q postgres.Querier, tenant id.Tenant) (c Cursor, err error) {
	// These are three statements, because each needs a later snapshot than the one before.
	if err := q.QueryRow(ctx, `SELECT last_event_position()`).Scan(&c.Position); err != nil {
		return c, err
	}
	if err := q.QueryRow(ctx, selectHorizon, c.Position).Scan(&c.Position); err != nil {
		return c, err
	}
	err = q.QueryRow(ctx, `
		SELECT coalesce(range_agg(int8range(position, position, '[]')), '{}') FROM events WHERE tenant = $1
			AND position > $2`,
		tenant, c.Position).Scan(&c.Earlier)
	return c, err
}

// Advance returns up to limit events after the cursor and within a [Feed.Horizon], and moves the cursor past them.
func (c *Cursor) Advance(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, horizon int64, limit int,
) ([]Heading, error) {
	next, err := postgres.All(ctx, q, pgx.RowToStructByPos[Heading], `
		SELECT position, id, type, transaction_id FROM events
		WHERE tenant = $1 AND position > $2 AND position <= $3 AND NOT $4::int8multirange @> position
		ORDER BY position LIMIT $5`, tenant, c.Position, horizon, c.Earlier, limit)
	if err != nil {
		return nil, err
	}
	if len(next) == limit {
		horizon = next[limit-1].Position
	}
	c.Position = max(c.Position, horizon)
	return next, nil
}

// Read returns events as [Feed.Get] does, but through the caller's transaction.
func (f *Feed) Read(ctx context.Context, q postgres.Querier, tenant id.Tenant, ids []id.Event) ([]wire.Event, error) {
	// Only a page needs to know how many entries its events bring.
	const selectUncounted = `SELECT id, tenant, type, version, data, transaction_id, created_at, 0 FROM events`
	found, err := postgres.All(ctx, q, scanEvent, postgres.ByTenantAndIDs(selectUncounted)+` ORDER BY id`,
		tenant, ids)
	if err != nil {
		return nil, err
	}
	whole, err := f.complete(ctx, q, tenant, wire.Page[Event]{Data: slicex.Map(found, stored.Wire)})
	return whole.Data, err
}
