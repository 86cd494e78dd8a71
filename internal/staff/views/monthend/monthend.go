// Package monthend owns the answer to "is this month finished?": each channel's days, the breaks, the uploads that
// wait, the banks' balances and the closes, with what is left to do. It only reads.
package monthend

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// Layout is how a month is written.
const Layout = "2006-01"

// Channels is what is known of the configured channels.
type Channels interface {
	reconcile.Channels
	Names(id.Tenant) []string
	IsBank(tenant id.Tenant, channel string) bool
}

// Reader reads one database.
type Reader struct {
	db       *postgres.DB
	channels Channels
}

// NewReader returns a reader of those channels' months.
func NewReader(db *postgres.DB, channels Channels) *Reader {
	return &Reader{db: db, channels: channels}
}

// month reads one month of one tenant, from one snapshot.
type month struct {
	tx       pgx.Tx
	tenant   id.Tenant
	now      time.Time
	zone     *time.Location
	from, to calendar.Date
	sealed   calendar.Date // the tenant's last sealed day, if any
}

var snapshot = pgx.TxOptions{
	BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan`,
}

// Get returns where a month stands. With no name it is the last month, or this one if that needs nobody any more.
func (r *Reader) Get(ctx context.Context, actor access.Actor, name string) (report wire.MonthEnd, err error) {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return report, err
	}
	err = pgx.BeginTxFunc(ctx, r.db, snapshot, func(tx pgx.Tx) error {
		m, err := openMonth(ctx, tx, actor.Tenant, name)
		if err != nil {
			return err
		}
		report, err = m.read(ctx, r.channels)
		return err
	})
	return report, err
}

func openMonth(ctx context.Context, tx pgx.Tx, tenant id.Tenant, name string) (month, error) {
	dating, err := ledger.CalendarOf(ctx, tx, tenant)
	if err != nil {
		return month{}, err
	}
	m := month{tx: tx, tenant: tenant, now: postgres.Now(), zone: dating.Zone}
	var founded time.Time
	err = tx.QueryRow(ctx, `SELECT (SELECT max(date) FROM closed_days WHERE tenant = $1), created_at FROM tenants
		WHERE name = $1`, tenant).Scan(&m.sealed, &founded)
	if err != nil {
		return month{}, err
	}
	if name == "" {
		name = defaultMonth(m.today(), m.sealed, calendar.DateOf(founded, m.zone))
	}
	first, err := time.Parse(Layout, name)
	if err != nil || first.Year() < 1970 || first.Year() > 9998 {
		return month{}, problem.Invalid("month", "must be written as YYYY-MM, in a year from 1970 to 9998")
	}
	m.from, m.to = calendar.DateOf(first, time.UTC), calendar.DateOf(first.AddDate(0, 1, -1), time.UTC)
	return m, nil
}

func monthOf(date calendar.Date) string { return string(date[:len(Layout)]) }

func defaultMonth(today, sealed, founded calendar.Date) string {
	lastMonthsEnd := calendar.Date(monthOf(today) + "-01").AddDays(-1)
	if sealed >= lastMonthsEnd || founded > lastMonthsEnd {
		return monthOf(today)
	}
	return monthOf(lastMonthsEnd)
}

func (m month) today() calendar.Date { return calendar.DateOf(m.now, m.zone) }

func (m month) read(ctx context.Context, channels Channels) (wire.MonthEnd, error) {
	f := facts{
		MonthEnd: wire.MonthEnd{
			Month: monthOf(m.from), From: string(m.from), To: string(m.to), ClosedThrough: string(m.sealed),
		},
		today: m.today(),
	}
	all, err := m.channels(ctx, channels)
	if err != nil {
		return wire.MonthEnd{}, err
	}
	for _, c := range all {
		days, err := m.days(ctx, c)
		if err != nil {
			return wire.MonthEnd{}, err
		}
		f.Channels = append(f.Channels, days)
	}
	if f.breaks, err = m.openBreaks(ctx); err != nil {
		return wire.MonthEnd{}, err
	}
	if f.BankBalances, err = m.bankBalances(ctx); err != nil {
		return wire.MonthEnd{}, err
	}
	if f.Uploads, f.uploads, err = m.waitingUploads(ctx); err != nil {
		return wire.MonthEnd{}, err
	}
	if f.Closes, err = m.closes(ctx); err != nil {
		return wire.MonthEnd{}, err
	}
	return f.judge(), nil
}

// openBreaks counts a channel's breaks of the month, and those that earlier months have left in its balances.
type openBreaks struct {
	Channel          string
	InMonth, Earlier int
}

func (m month) openBreaks(ctx context.Context) ([]openBreaks, error) {
	return postgres.All(ctx, m.tx, pgx.RowToStructByPos[openBreaks], `
		SELECT channel, count(*) FILTER (WHERE date >= $2), count(*) FILTER (WHERE date < $2) FROM breaks
		WHERE tenant = $1 AND status = 'open' AND date <= $3 GROUP BY 1 ORDER BY 1`, m.tenant, m.from, m.to)
}

// closes has those that sealed the month's days, and while it is open the latest, if that has not completed.
func (m month) closes(ctx context.Context) ([]wire.MonthClose, error) {
	return postgres.All(ctx, m.tx, func(row pgx.CollectableRow) (c wire.MonthClose, err error) {
		err = row.Scan(&c.Close, &c.Status, (*calendar.Date)(&c.Date), &c.Days, &c.Actor, &c.CreatedAt)
		return c, err
	}, `
		WITH sealing AS (
			SELECT close_id AS id, count(*) AS days FROM closed_days WHERE tenant = $1 AND date BETWEEN $2 AND $3
			GROUP BY 1
		), unfinished AS (
			SELECT id FROM (SELECT * FROM closes WHERE tenant = $1 ORDER BY id DESC LIMIT 1) latest
			WHERE status <> 'completed' AND date >= $2 AND $4
		)
		SELECT id, status, date, coalesce(days, 0), actor, created_at
		FROM sealing FULL JOIN unfinished USING (id) JOIN closes USING (id) ORDER BY id`,
		m.tenant, m.from, m.to, m.sealed < m.to)
}
