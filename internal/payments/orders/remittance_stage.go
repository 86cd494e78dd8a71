package orders

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// filing is what the books know of an order's way to its bank.
type filing struct {
	Order id.Order
	// These are of its file, if it is in one.
	GatheredAt   *time.Time
	HandedOverAt *time.Time
	LastTakenAt  *time.Time
	Total        int64
	// TakenAt is the hand-over of a voided file that had it, and that the bank took all the same.
	TakenAt *time.Time
	Named   bool // by a line of a statement
	// These bound the time that restores have forgotten since it was put into its file, or else since it was made.
	BackupAt, RestoredAt *time.Time
}

// A file that an earlier release gathered has no row in remittance_files, and counts as handed over at once.
const selectFilings = `
	SELECT o.id, r.created_at, CASE WHEN f.remittance_id IS NULL THEN r.created_at ELSE f.handed_over_at END,
		f.last_taken_at, least(coalesce(r.total, 0), 9e18)::bigint,
		(SELECT min(taken.handed_over_at) FROM voided_payouts JOIN remittance_files taken USING (remittance_id)
			WHERE order_id = o.id AND taken.accepted_at IS NOT NULL),
		EXISTS (SELECT FROM statement_lines l WHERE order_id = o.id AND l.tenant = o.tenant),
		gap.backup_at, gap.began_at
	FROM orders o LEFT JOIN remitted_payouts p ON p.order_id = o.id LEFT JOIN remittances r ON r.id = p.remittance_id
		LEFT JOIN remittance_files f ON f.remittance_id = r.id,
		LATERAL (SELECT min(backup_at) AS backup_at, max(began_at) AS began_at FROM restores
			WHERE began_at > coalesce(r.created_at, o.created_at)) gap
	WHERE o.id = ANY($1)`

// stage returns how far the order has come, and the earliest and the latest moment at which it may have got there.
func (f filing) stage(createdAt time.Time) (stage sm.RemittanceStage, earliest, latest time.Time) {
	switch {
	case f.HandedOverAt != nil:
		stage, earliest, latest = sm.WithBank, *f.HandedOverAt, *f.HandedOverAt
	case f.TakenAt != nil:
		stage, earliest, latest = sm.WithBank, *f.TakenAt, *f.TakenAt
	case f.GatheredAt != nil && (f.Named || f.RestoredAt != nil):
		stage, earliest, latest = sm.WithBank, *f.GatheredAt, *f.GatheredAt
	case f.GatheredAt != nil:
		stage, earliest, latest = sm.InReadyFile, *f.GatheredAt, *f.GatheredAt
	case f.Named:
		stage, earliest, latest = sm.WithBank, createdAt, createdAt
	case f.RestoredAt != nil:
		stage, earliest = sm.PerhapsRemitted, *f.BackupAt
	default:
		stage, earliest, latest = sm.AwaitsRemittance, createdAt, createdAt
	}
	if f.RestoredAt != nil && f.RestoredAt.After(latest) {
		latest = *f.RestoredAt // Until then it may have left in a file that the books have forgotten.
	}
	return stage, earliest, latest
}

// readRemittances tells the refunds and payouts of banks where they stand with their files.
func (s *Service) readRemittances(ctx context.Context, q postgres.Querier, open map[id.Order]*Order) error {
	var ofBanks []id.Order
	for _, o := range open {
		if o.Outgoing() && s.channels.IsBank(o.Tenant, o.Channel()) {
			ofBanks = append(ofBanks, o.ID)
		}
	}
	if len(ofBanks) == 0 {
		return nil
	}
	filings, err := postgres.All(ctx, q, pgx.RowToStructByPos[filing], selectFilings, ofBanks)
	if err != nil {
		return err
	}
	var flagged []*Order
	var transfers []SoughtDebit
	for _, f := range filings {
		o := open[f.Order]
		stage, earliest, latest := f.stage(o.CreatedAt)
		window := s.PayingWindow(o.Tenant, o.Channel(), earliest, latest)
		o.Conditions.Remittance = sm.Remittance{Stage: stage, OverdueAt: window.OverdueAt, OfRun: o.PayoutRun != ""}
		if o.Attention != nil && (stage == sm.WithBank || stage == sm.PerhapsRemitted) {
			if f.LastTakenAt != nil && f.LastTakenAt.After(latest) { // That copy may be the one that the bank got.
				window = s.PayingWindow(o.Tenant, o.Channel(), earliest, *f.LastTakenAt)
			}
			flagged, transfers = append(flagged, o), append(transfers, SoughtDebit{
				Channel: o.Channel(), From: window.From, Through: window.Through, Order: o.ID,
				Least: o.ChannelAmount(),
				Total: f.Total,
			})
		}
	}
	evidence, err := SeekDebits(ctx, q, transfers...)
	for n, each := range evidence {
		flagged[n].Conditions.Remittance.Evidence = each
	}
	return err
}

// PayingWindow is when a bank is expected to pay a file.
type PayingWindow struct {
	From, Through calendar.Date // the day of the hand-over, and the last business day before it is overdue
	OverdueAt     time.Time
}

// PayingWindow returns that of a file which was handed over between two moments. However long the bank is closed, the
// file is not overdue before its execution date has ended.
func (s *Service) PayingWindow(tenant id.Tenant, channel string, earliest, latest time.Time) PayingWindow {
	bank, _ := s.channels.PayingBank(tenant, channel)
	overdueAt := latest.AddDate(0, 0, s.channels.OverdueDays(channel))
	if executed := bank.ExecutionDate(latest).AddDays(1).Start(bank.Zone); executed.After(overdueAt) {
		overdueAt = executed
	}
	return PayingWindow{
		From: calendar.DateOf(earliest, bank.Zone), OverdueAt: overdueAt,
		Through: bank.Days.Before(calendar.DateOf(overdueAt, bank.Zone)),
	}
}

// SoughtDebit describes the lines by which a bank may have paid a file, or one transfer of it.
type SoughtDebit struct {
	Channel       string
	From, Through calendar.Date
	Order         id.Order // that the line may name
	// A line could be it with any amount from Least up, since a bank may add its fee or sum several files.
	Least money.Money
	Total int64 // of the file, in minor units
}

// A debit that staff have resolved is explained, unless it is the file's very total.
const selectEvidence = `
	SELECT first, last, bank_has_stated(sought.channel, sought.currency, first, last), coalesce((
		SELECT min(l.channel_ref) FROM statement_lines l
		WHERE l.channel = sought.channel AND l.transaction_id IS NULL AND l.date >= first
			AND l.settled_currency = sought.currency AND l.settled <= -smallest
			AND (l.order_id IS NULL OR l.order_id = sought.order_id)
			AND (l.settled = -total OR (
				SELECT bool_or(status = 'open') FROM breaks
				WHERE channel = l.channel AND subject = 'line/' || l.type || '/' || l.channel_ref AND current
			) IS NOT FALSE)
	), '')
	FROM unnest($1::text[], $2::text[], $3::date[], $4::date[], $5::text[], $6::bigint[], $7::bigint[])
		WITH ORDINALITY AS sought (channel, currency, first, last, order_id, smallest, total, place)
	ORDER BY place`

// SeekDebits returns what the banks' statements say of each.
func SeekDebits(ctx context.Context, q postgres.Querier, all ...SoughtDebit) ([]sm.Evidence, error) {
	if len(all) == 0 {
		return nil, nil
	}
	return postgres.All(ctx, q, pgx.RowToStructByPos[sm.Evidence], selectEvidence,
		slicex.Map(all, func(d SoughtDebit) string { return d.Channel }),
		slicex.Map(all, func(d SoughtDebit) string { return string(d.Least.Currency) }),
		slicex.Map(all, func(d SoughtDebit) calendar.Date { return d.From }),
		slicex.Map(all, func(d SoughtDebit) calendar.Date { return d.Through }),
		slicex.Map(all, func(d SoughtDebit) string { return string(d.Order) }),
		slicex.Map(all, func(d SoughtDebit) int64 { return d.Least.Minor }),
		slicex.Map(all, func(d SoughtDebit) int64 { return d.Total }))
}
