// Package retention owns the deletion of rows that are too old to be of use: events, dead letters, the evidence
// of ended disputes, order checks, and what risk rules no longer count. The books, and an order's history, calls and
// callbacks, stay for good.
package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/telemetry"
)

const (
	day = 24 * time.Hour
	// DefaultKeepEvents applies unless the configuration says otherwise.
	DefaultKeepEvents = 90 * day
	// A delivered webhook is kept this long, and needs its event.
	shortestKeep = 30 * day
	// A day more than the longest window of a risk rule.
	keepRisk = 367 * day
	// From the end of its dispute, which leaves time for an appeal.
	keepEvidence = 180 * day
	// A year's checks are still there when its books are audited.
	keepOrderChecks = 400 * day
	// Each key or operator has a share of their own, so that nobody can push another's checks out.
	orderChecksPerActor = 400

	rowsAtOnce = 5000
)

// Pruner drops old partitions, and deletes other old rows, a few thousand to a transaction.
// Any number of them may run at once.
type Pruner struct {
	db         *postgres.DB
	keepEvents time.Duration
	chunk      int
}

// NewPruner returns one that keeps events and dead letters for that long.
func NewPruner(db *postgres.DB, keepEvents time.Duration) (*Pruner, error) {
	if keepEvents < shortestKeep {
		return nil, fmt.Errorf("keep_events must be at least %.0fh", shortestKeep.Hours())
	}
	return &Pruner{db: db, keepEvents: keepEvents, chunk: rowsAtOnce}, nil
}

// Each statement takes a tenant, a cutoff, a limit and the place to go on from. It looks at that many of the
// oldest rows, and yields how many it deleted, and the next place if there may be more.
const (
	pruneDeadLetters = `
		WITH head AS (SELECT id, created_at, give_up_at FROM deliveries WHERE tenant = $1 AND status = 'dead'
			AND id > $4 ORDER BY id LIMIT $3),
		gone AS (DELETE FROM deliveries WHERE id = ANY(ARRAY(SELECT id FROM head)) AND status = 'dead'
			AND give_up_at < $2 RETURNING 1)
		SELECT (SELECT count(*) FROM gone), CASE WHEN count(*) = $3 AND max(created_at) < $2 THEN max(id) END FROM head`

	// Rows are deleted strictly in order, and the newest stays, so that verify can tell pruned from lost.
	pruneRiskEvents = `
		WITH head AS (SELECT id, created_at FROM risk_events WHERE tenant = $1 AND facts IS NULL AND id >= $4
			ORDER BY id LIMIT $3),
		first_kept AS (SELECT coalesce(min(id) FILTER (WHERE created_at >= $2), max(id)) AS id FROM head),
		gone AS (DELETE FROM risk_events
			WHERE id = ANY(ARRAY(SELECT head.id FROM head, first_kept WHERE head.id < first_kept.id)) RETURNING 1)
		SELECT (SELECT count(*) FROM gone), CASE WHEN count(*) = $3 AND max(created_at) < $2 THEN max(id) END FROM head`

	pruneRiskMovements = `
		WITH gone AS (
			DELETE FROM risk_movements WHERE id = ANY(ARRAY(
				SELECT id FROM risk_movements WHERE tenant = $1 AND position = 0 AND created_at < $2
					LIMIT $3)) RETURNING 1
		) SELECT count(*), CASE WHEN count(*) >= $3 THEN $4::text END FROM gone`

	// A decision keeps its own list of the rules that it hit.
	pruneRiskHits = `
		WITH gone AS (
			DELETE FROM risk_hits WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM risk_hits WHERE rule_id = ANY(ARRAY(SELECT DISTINCT id FROM risk_rules
					WHERE tenant = $1)) AND created_at < $2 LIMIT $3)) RETURNING 1
		) SELECT count(*), CASE WHEN count(*) = $3 THEN $4::text END FROM gone`

	// One at a time, because its findings go with it.
	pruneOrderChecks = `
		WITH gone AS (
			DELETE FROM order_checks WHERE id = (
				SELECT id FROM (
					SELECT id, created_at, row_number() OVER (PARTITION BY actor ORDER BY id DESC) AS age
					FROM order_checks WHERE tenant = $1
				) checks WHERE created_at < $2 OR age > $5 LIMIT least($3, 1)) RETURNING 1
		) SELECT count(*), CASE WHEN count(*) > 0 THEN $4::text END FROM gone`

	pruneEvidence = `
		WITH head AS (SELECT id, dispute_id, due_at FROM dispute_responses WHERE tenant = $1 AND id > $4
			ORDER BY id LIMIT $3),
		gone AS (DELETE FROM dispute_responses WHERE id = ANY(ARRAY(SELECT id FROM head WHERE due_at IS NULL
			AND (SELECT closed_at FROM disputes WHERE id = head.dispute_id) < $2)) RETURNING 1)
		SELECT (SELECT count(*) FROM gone), CASE WHEN count(*) = $3 THEN max(id) END FROM head`
)

// Prune deletes what is too old. If ctx runs out first, the next call goes on.
func (p *Pruner) Prune(ctx context.Context) error {
	// None is always last.
	tenants, err := postgres.All(ctx, p.db, pgx.RowTo[id.Tenant], `SELECT name FROM tenants ORDER BY random()`)
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		err = errors.Join(err,
			p.prune(ctx, tenant, "deliveries", pruneDeadLetters, p.keepEvents),
			p.prune(ctx, tenant, "dispute_responses", pruneEvidence, keepEvidence),
			p.prune(ctx, tenant, "order_checks", pruneOrderChecks, keepOrderChecks, orderChecksPerActor),
			p.prune(ctx, tenant, "risk_hits", pruneRiskHits, keepRisk),
			p.prune(ctx, tenant, "risk_movements", pruneRiskMovements, keepRisk),
			p.prune(ctx, tenant, "risk_events", pruneRiskEvents, keepRisk))
	}
	return errors.Join(err, p.pruneEvents(ctx, tenants))
}

func (p *Pruner) prune(
	ctx context.Context, tenant id.Tenant, table, statement string, keep time.Duration, more ...any,
) error {
	const lastChunk = 5 * time.Second // Stopping between chunks is no failure, and being cut off in one would be.
	cutoff := postgres.Now().Add(-keep)
	for place := new(""); place != nil; {
		if deadline, bounded := ctx.Deadline(); bounded && time.Until(deadline) < lastChunk {
			return nil
		}
		from, deleted := *place, int64(0)
		err := p.db.InTx(ctx, func(tx pgx.Tx) error {
			place = nil
			// One pruner at a time for each tenant: two would only wait for each other's rows.
			var ours bool
			err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtext('prune'), hashtext($1))`,
				tenant).Scan(&ours)
			if err == nil && ours {
				args := append([]any{tenant, cutoff, p.chunk, from}, more...)
				err = tx.QueryRow(ctx, statement, args...).Scan(&deleted, &place)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("prune the %s of %s: %w", table, tenant, err)
		}
		telemetry.Pruned(table, deleted)
	}
	return nil
}
