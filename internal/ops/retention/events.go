package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/telemetry"
)

// A partition that is still needed is given this long to become free. After that, its other rows are deleted.
const dropPatience = 7 * day

const (
	// The position up to which tenant t's events may go. The newest event stays, as it dates a backup. Transports
	// are not waited for: one may have left the configuration, and none sends a notice of an event this old.
	passedByAll = `least(
		(SELECT min(feed_position) FROM destinations WHERE tenant = t.name AND medium = 'webhook'
			AND status <> 'deleted'),
		(SELECT max(position) - 1 FROM events WHERE tenant = t.name))`

	// The events with IDs below $1 that must stay, some of them twice. One that is younger than the cutoff $2 has
	// its ID from a clock that was behind, and so is among the last $3 that were written there.
	neededEvents = `
		SELECT e.* FROM tenants t, LATERAL (
			SELECT * FROM events WHERE tenant = t.name AND id < $1 AND position > ` + passedByAll + ` OFFSET 0) e
		UNION ALL
		SELECT e.* FROM tenants t, LATERAL (
			SELECT * FROM events WHERE tenant = t.name AND id < $1 ORDER BY position DESC LIMIT $3) e
		WHERE e.created_at >= $2
		UNION ALL
		SELECT e.* FROM deliveries d, LATERAL (
			SELECT * FROM events WHERE tenant = d.tenant AND id = d.event_id AND id < $1 OFFSET 0) e
		WHERE d.event_id < $1`

	// It works as the other statements do, on the events with IDs below $5.
	pruneEventRows = `
		WITH head AS (
			SELECT id, position, created_at FROM events
			WHERE tenant = $1 AND id < $5 AND position > coalesce(nullif($4, '')::bigint, 0)
				AND position <= (SELECT ` + passedByAll + ` FROM (SELECT $1::text) t (name))
			ORDER BY position LIMIT $3
		), gone AS (
			DELETE FROM events WHERE tenant = $1 AND id = ANY(ARRAY(
				SELECT id FROM head WHERE created_at < $2 AND (SELECT true FROM deliveries WHERE event_id = head.id
					LIMIT 1) IS NULL)) RETURNING 1
		) SELECT (SELECT count(*) FROM gone), CASE WHEN count(*) = $3 AND max(created_at) < $2
			THEN max(position)::text END FROM head`
)

// pruneEvents drops the months that have expired, and deletes rows only where no drop is in sight.
func (p *Pruner) pruneEvents(ctx context.Context, tenants []id.Tenant) error {
	partitions, err := postgres.Events.Partitions(ctx, p.db)
	if err != nil {
		return err
	}
	cutoff := postgres.Now().Add(-p.keepEvents)
	if err = p.dropEvents(ctx, partitions, cutoff); err != nil {
		err = fmt.Errorf("drop old partitions of events: %w", err)
	}
	below := firstLeftToDrop(partitions, cutoff)
	for _, tenant := range tenants {
		err = errors.Join(err, p.prune(ctx, tenant, "events", pruneEventRows, p.keepEvents, below))
	}
	return err
}

// dropEvents carries a few needed events over, so that one idle tenant or dead letter does not keep a whole month.
func (p *Pruner) dropEvents(ctx context.Context, partitions []postgres.Partition, cutoff time.Time) error {
	var boundary time.Time
	for _, partition := range partitions[1:] { // The first is only ever replaced along with another.
		if !partition.Ends.IsZero() && !partition.Ends.After(cutoff) {
			boundary = partition.Ends
		}
	}
	if boundary.IsZero() {
		return nil
	}
	args := []any{postgres.Events.KeyAt(boundary), cutoff, p.chunk}
	var needed int
	const count = `SELECT count(*) FROM (` + neededEvents + ` LIMIT $3) e`
	if err := p.db.QueryRow(ctx, count, args...).Scan(&needed); err != nil {
		return err
	}
	if needed == p.chunk {
		return nil
	}
	rows, err := p.db.DropPartitions(ctx, postgres.Events, boundary,
		`SELECT DISTINCT ON (tenant, id) * FROM (`+neededEvents+`) e`, args...)
	if errors.Is(err, postgres.ErrBusy) {
		return nil
	}
	telemetry.Pruned("events", rows)
	return err
}

// firstLeftToDrop returns the lowest ID of the first partition that is expected to be dropped in time.
// That is not one which spans more than a month, as the first does, and one that was written while no worker ran.
func firstLeftToDrop(partitions []postgres.Partition, cutoff time.Time) string {
	for _, partition := range partitions {
		oneMonth := partition.Ends.Equal(postgres.Events.BoundaryAfter(partition.Starts))
		if oneMonth && partition.Ends.Add(dropPatience).After(cutoff) {
			return postgres.Events.KeyAt(partition.Starts)
		}
	}
	const aboveEveryID = "evt~"
	return aboveEveryID
}
