package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// addHeld changes what the account has on hold, and the part of that which has the purpose.
func (s *AccountState) addHeld(purpose wire.HoldPurpose, minor int64) {
	s.Held += minor
	switch purpose {
	case wire.HoldPurposePending:
		s.Pending += minor
	case wire.HoldPurposeReserve:
		s.Reserved += minor
	case wire.HoldPurposeEscrow, wire.HoldPurposeSource:
	}
}

// hasEvents leaves out the holds that every payment under a settlement plan has. The payment's events tell of them.
func (h Hold) hasEvents() bool {
	return h.Purpose != wire.HoldPurposePending && h.Purpose != wire.HoldPurposeReserve
}

// ReleaseTimes has new times for live holds, or nil where the time is not known any more.
type ReleaseTimes map[id.Hold]*time.Time

// Queue stores the times. The caller has locked the holds' payments.
func (times ReleaseTimes) Queue(batch *pgx.Batch) {
	if len(times) == 0 {
		return
	}
	holds := slices.Sorted(maps.Keys(times))
	batch.Queue(`
		UPDATE holds h SET release_at = new.release_at
		FROM unnest($1::text[], $2::timestamptz[]) AS new (id, release_at)
		WHERE h.id = ANY(ARRAY[new.id]) AND (h.status = 'held') IS TRUE`,
		slicex.Map(holds, id.Hold.String), slicex.Map(holds, func(hold id.Hold) *time.Time { return times[hold] }))
}

// ComingRelease is what an account's holds of one purpose free on one day.
type ComingRelease struct {
	// Date is in the tenant's time zone. It is empty for what still waits for a statement line or for a call.
	Date     calendar.Date
	Purpose  wire.HoldPurpose
	Minor    int64
	Payments int
}

// ComingReleases returns what is held of an account's shares of payments, by day, with the undated last.
// A hold with no purpose is from a release that had only escrow, and kept its time on the payment.
func ComingReleases(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, account id.Account,
) ([]ComingRelease, error) {
	return postgres.All(ctx, q, pgx.RowToStructByPos[ComingRelease], `
		SELECT (release_at AT TIME ZONE (SELECT time_zone FROM tenants WHERE name = $1))::date, purpose,
			sum(amount)::bigint, count(*)
		FROM (
			SELECT coalesce(purpose, 'escrow') AS purpose, amount, CASE WHEN purpose IS NOT NULL THEN release_at
				ELSE (SELECT release_at FROM orders WHERE id = h.order_id) END AS release_at
			FROM holds h
			WHERE from_account = $2 AND order_id IS NOT NULL AND status = 'held'
				AND coalesce(ended_at, 'infinity') = 'infinity' AND (tenant = $1 AND order_id ^@ 'pay_') IS TRUE
				AND purpose IS DISTINCT FROM 'source'
		) parts
		GROUP BY 1, 2 ORDER BY 1, 2`, tenant, account)
}
