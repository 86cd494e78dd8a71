package remittance

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// stored is a remittance with what has become of its file.
type stored struct {
	ID          id.Remittance
	Tenant      id.Tenant
	Channel     string
	Currency    money.Currency
	Payouts     int
	Total       decimal.Decimal
	Description string
	Metadata    wire.Pairs
	Actor       string
	CreatedAt   time.Time

	Version      int
	Format       payfile.Format
	ExecuteOn    calendar.Date
	Downloads    int
	HandedOverAt *time.Time
	HandedOverBy string
	LastTakenAt  *time.Time
	AcceptedAt   *time.Time
	VoidedAt     *time.Time
	VoidedBy     string
	VoidReason   string
	// RestoredAt is the latest restore since it was gathered, which may have forgotten what became of it.
	RestoredAt  *time.Time
	Outstanding int
	Status      wire.RemittanceStatus
}

// The status is derived, so that it cannot disagree with the file's orders. A remittance that an earlier release
// gathered has no row in remittance_files until it is used, and counts as handed over at once.
const selectRemittances = `
	SELECT * FROM (
		SELECT r.id, r.tenant, channel, currency, payouts, total, description, metadata, actor, created_at,
			coalesce(version, 1), coalesce(format, 'csv'), coalesce(execute_on, (created_at AT TIME ZONE 'UTC')::date),
			coalesce(downloads, 1), CASE WHEN format IS NULL THEN created_at ELSE handed_over_at END,
			CASE WHEN format IS NULL THEN actor ELSE coalesce(handed_over_by, '') END, last_taken_at, accepted_at,
			voided_at, coalesce(voided_by, ''), coalesce(void_reason, ''),
			(SELECT max(began_at) FROM restores WHERE began_at > r.created_at), outstanding,
			CASE
				WHEN voided_at IS NOT NULL THEN 'voided'
				WHEN outstanding = 0 THEN 'done'
				WHEN format IS NULL OR handed_over_at IS NOT NULL THEN 'handed_over'
				ELSE 'ready'
			END AS status
		FROM remittances r LEFT JOIN remittance_files ON remittance_id = r.id, LATERAL (
			SELECT count(*) AS outstanding FROM orders o JOIN remitted_payouts p ON order_id = o.id
			WHERE p.remittance_id = r.id AND o.tenant = r.tenant AND kind IN ('payout', 'refund') AND status = 'paying'
		) open
	) r`

var scan = pgx.RowToStructByPos[stored]

func (r stored) Key() id.Remittance { return r.ID }

func (r stored) Wire() wire.Remittance {
	return wire.Remittance{
		ID: r.ID, Status: r.Status, Version: r.Version, Channel: r.Channel, Currency: r.Currency, Payouts: r.Payouts,
		Total: r.Currency.Total(r.Total), Outstanding: r.Outstanding, Format: string(r.Format),
		MessageID: payfile.MessageID(r.ID), ExecutionDate: string(r.ExecuteOn), Downloads: r.Downloads,
		HandedOverAt: r.HandedOverAt, HandedOverBy: r.HandedOverBy, AcceptedAt: r.AcceptedAt,
		VoidedAt: r.VoidedAt, VoidedBy: r.VoidedBy, VoidReason: r.VoidReason,
		Description: r.Description, Metadata: r.Metadata, Actor: r.Actor, CreatedAt: r.CreatedAt,
	}
}

// mayHaveLeft reports whether anybody may have a copy of the file, or of one that replaced it.
func (r stored) mayHaveLeft() bool { return r.HandedOverAt != nil || r.RestoredAt != nil }

func find(ctx context.Context, q postgres.Querier, tenant id.Tenant, wanted id.Remittance) (stored, error) {
	return postgres.One(ctx, q, scan, problem.Missing("remittance", wanted),
		selectRemittances+` WHERE id = $1 AND tenant = $2`, wanted, tenant)
}

// lock returns a remittance that nobody else can hand over or void until tx ends.
func lock(ctx context.Context, tx pgx.Tx, tenant id.Tenant, wanted id.Remittance) (stored, error) {
	var batch pgx.Batch
	batch.Queue(`
		INSERT INTO remittance_files (remittance_id, tenant, format, execute_on, downloads, handed_over_at,
			handed_over_by)
		SELECT id, tenant, 'csv', (created_at AT TIME ZONE 'UTC')::date, 1, created_at, actor FROM remittances
		WHERE id = $1 AND tenant = $2 ON CONFLICT DO NOTHING`, wanted, tenant)
	batch.Queue(`SELECT FROM remittance_files WHERE remittance_id = $1 AND tenant = $2 FOR UPDATE`, wanted, tenant)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return stored{}, err
	}
	return find(ctx, tx, tenant, wanted)
}

// change is something that has been done to a remittance.
type change struct {
	action string      // in the audit log
	event  events.Type // if it has one
	reason string
	before *wire.Remittance
}

// record tells auditors and subscribers of a change.
func (c change) record(ctx context.Context, tx pgx.Tx, actor access.Actor, of id.Remittance) error {
	after, err := find(ctx, tx, actor.Tenant, of)
	if err != nil {
		return err
	}
	if c.event != "" {
		var batch pgx.Batch
		events.Queue(&batch, events.New(actor.Tenant, c.event, after.Version, after.Wire()))
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
	}
	return audit.Record(ctx, tx, actor, audit.Act[wire.Remittance]{
		Action: c.action, Object: of, Reason: c.reason, Before: c.before, After: after.Wire(),
	})
}
