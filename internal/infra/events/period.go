package events

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/listing"
)

const (
	idPrefix = "evt"
	// A period with fewer events than this has their positions looked up.
	manyEvents = 2000
	// An event is stored by the step that makes it, and the sessions' timeouts end a step well within this.
	// So events that were made further apart have their positions in the same order.
	storedWithin = 5 * time.Minute
)

// narrowToPeriod turns a period into a range of positions, which is the order that the feed is read in.
func (f *Feed) narrowToPeriod(
	ctx context.Context, query *listing.Query, tenant id.Tenant, filter listing.Filter,
) error {
	if !filter.HasPeriod() {
		return nil
	}
	ids, err := listing.PeriodIDs(ctx, f.db, filter, idPrefix)
	if err != nil {
		return err
	}
	var count, first, last int64
	err = f.db.QueryRow(ctx, `
		SELECT count(*), coalesce(min(position), 0), coalesce(max(position), 0) FROM (
			SELECT position FROM events WHERE tenant = $1 AND id >= $2 AND id < $3 ORDER BY id LIMIT $4) period`,
		pgx.QueryExecModeDescribeExec, tenant, ids.Low, ids.High, manyEvents).Scan(&count, &first, &last)
	if err != nil {
		return err
	}
	if count == manyEvents {
		if first, last, err = f.positionsAround(ctx, tenant, filter); err != nil {
			return err
		}
	}
	listing.Always(query, "position >= ?", first)
	listing.Always(query, "position <= ?", last)
	return nil
}

// positionsAround returns the positions of an event that was stored before a period, and of one stored after it.
func (f *Feed) positionsAround(
	ctx context.Context, tenant id.Tenant, wider listing.Filter,
) (first, last int64, err error) {
	wider.Since = wider.Since.Add(-storedWithin)
	if !wider.Before.IsZero() {
		wider.Before = wider.Before.Add(storedWithin)
	}
	ids, err := listing.PeriodIDs(ctx, f.db, wider, idPrefix)
	if err != nil {
		return 0, 0, err
	}
	err = f.db.QueryRow(ctx, `
		SELECT coalesce((SELECT position FROM events WHERE tenant = $1 AND id < $2 ORDER BY id DESC LIMIT 1), 0),
			coalesce((SELECT position FROM events WHERE tenant = $1 AND id >= $3 ORDER BY id LIMIT 1), $4)`,
		pgx.QueryExecModeDescribeExec, tenant, ids.Low, ids.High, int64(math.MaxInt64)).Scan(&first, &last)
	return first, last, err
}
