package topups

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A refund of a top-up that is younger than this is taken for the reason why its account is low.
const recentRefund = 24 * time.Hour

func lock(ctx context.Context, tx pgx.Tx, account id.Account) (progress, error) {
	return postgres.One(ctx, tx, pgx.RowToStructByPos[progress], problem.Missing("account", account), `
		SELECT id, tenant, revision, due_at, payment_id, watching, failures, not_before, stopped, skipped
		FROM top_ups WHERE id = $1`+string(postgres.ForUpdate), account)
}

func (p *progress) queueUpdate(batch *pgx.Batch) {
	batch.Queue(`
		UPDATE top_ups SET due_at = $2, payment_id = nullif($3, ''), watching = $4, failures = $5, not_before = $6,
			stopped = $7, skipped = $8
		WHERE id = $1`,
		p.Account, p.DueAt, p.Payment, p.Watching, p.Failures, p.NotBefore, p.Stopped, p.Skipped)
}

func (p *progress) queuePayment(batch *pgx.Batch, now time.Time) {
	batch.Queue(`INSERT INTO top_up_payments (account_id, opened_at, payment_id, revision) VALUES ($1, $2, $3, $4)`,
		p.Account, now, p.Payment, p.Revision)
}

func (p *progress) readLatest(ctx context.Context, tx pgx.Tx) (charge, error) {
	return postgres.One(ctx, tx, pgx.RowToStructByPos[charge], problem.Missing("payment", p.Payment), `
		SELECT o.status, o.retry_advice, o.failure_code, o.cancel_asked, t.revision, t.opened_at
		FROM orders o, LATERAL (
			SELECT * FROM top_up_payments WHERE account_id = $1 AND payment_id = o.id ORDER BY opened_at DESC LIMIT 1
		) t
		WHERE o.id = $2`, p.Account, p.Payment)
}

// readHistory looks at as many of the latest top-ups as a day can have.
func (p *progress) readHistory(ctx context.Context, tx pgx.Tx, now time.Time) (past history, err error) {
	tenant, err := ledger.CalendarOf(ctx, tx, p.Tenant)
	if err != nil {
		return past, err
	}
	today := calendar.DateOf(now, tenant.Zone)
	past.Tomorrow = today.AddDays(1).Start(tenant.Zone)
	err = tx.QueryRow(ctx, `
		SELECT coalesce(sum(o.amount) FILTER (WHERE t.opened_at >= $2 AND o.stands), 0)::bigint,
			count(*) FILTER (WHERE t.opened_at >= $2),
			coalesce(bool_or(t.revision = $3 AND o.stands AND (o.amount_disputed > 0 OR EXISTS (
				SELECT FROM orders refund WHERE refund.payment_id = t.payment_id
					AND (refund.created_at > $4 AND refund.status NOT IN ('failed', 'canceled', 'returned')) IS TRUE
			))), false)
		FROM (SELECT * FROM top_up_payments WHERE account_id = $1 ORDER BY opened_at DESC LIMIT $5) t, LATERAL (
			SELECT amount, amount_disputed, status NOT IN ('failed', 'canceled') AS stands
			FROM orders WHERE id = t.payment_id OFFSET 0
		) o`,
		p.Account, today.Start(tenant.Zone), p.Revision, now.Add(-recentRefund), maxADay,
	).Scan(&past.Charged, &past.Opened, &past.Reversed)
	return past, err
}
