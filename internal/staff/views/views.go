// Package views owns the view across packages that staff start their day with: what needs
// a person, how each channel is doing, and which of its days are reconciled. It only reads.
package views

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// MaxCount is where counting stops, so that a backlog does not slow the page that shows it.
const MaxCount = 1000

// Reader reads one database.
type Reader struct {
	db       *postgres.DB
	channels func(id.Tenant) []string
}

// NewReader returns a reader that knows each tenant's channels.
func NewReader(db *postgres.DB, channels func(id.Tenant) []string) *Reader {
	return &Reader{db: db, channels: channels}
}

// Backlog counts what waits for a person, each up to [MaxCount].
type Backlog struct {
	Reviews, Approvals, Breaks, StuckOrders, DeadLetters int

	Restoring bool // a restore keeps money from leaving, until somebody resumes it
}

// Backlog returns what needs a person now.
func (r *Reader) Backlog(ctx context.Context, actor access.Actor) (Backlog, error) {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return Backlog{}, err
	}
	count := func(table, condition string) string {
		return `(SELECT count(*) FROM (SELECT FROM ` + table + ` WHERE tenant = $1 AND ` + condition +
			` LIMIT $2) found)`
	}
	const anyKind = `kind IN ('payment', 'refund', 'transfer', 'payout') AND `
	return postgres.One(ctx, r.db, pgx.RowToStructByPos[Backlog], nil, `SELECT `+
		count("orders", anyKind+`review = 'pending' AND status = 'created'`)+`, `+
		count("approvals", `status = 'pending'`)+`, `+
		count("breaks", `status = 'open'`)+`, `+
		count("orders", anyKind+`attention IS NOT NULL`)+`, `+
		// Nobody can resend to an endpoint that is deleted.
		count("deliveries", `status = 'dead' AND destination NOT IN (SELECT id FROM destinations WHERE tenant = $1
			AND status = 'deleted')`)+`, (SELECT in_progress FROM restore_status)`,
		actor.Tenant, MaxCount)
}
