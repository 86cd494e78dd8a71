package views

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Day is where one day of one channel stands.
type Day struct {
	Date       calendar.Date
	Run        id.Reconciliation // its latest, if it has had any
	Status     wire.ReconciliationStatus
	Matched    int
	OpenBreaks int
	// Stated is whether a bank has told the day's entries, and Confirmed whether the books have its balance.
	Stated, Confirmed bool
	// Covered is whether a statement of the day has been run. A bank's day may also count as stated without one,
	// if the balances around it agree.
	Covered bool
}

// Month is a channel's days of one month, from the first to the last.
type Month struct {
	Channel string
	IsBank  bool
	Days    []Day
}

// Calendar returns, for each of the tenant's channels, the month in which a date lies.
func (r *Reader) Calendar(ctx context.Context, actor access.Actor, date calendar.Date) ([]Month, error) {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return nil, err
	}
	var months []Month
	for _, channel := range r.channels(actor.Tenant) {
		days, err := postgres.All(ctx, r.db, pgx.RowToStructByPos[Day], `
			WITH month AS (SELECT date_trunc('month', $3::date::timestamp) AS first)
			SELECT day::date, run.id, coalesce(run.status, ''), coalesce(run.matched, 0), coalesce(open.breaks, 0),
				EXISTS (SELECT FROM stated_days WHERE channel = $2 AND date = day::date)
					OR EXISTS (SELECT FROM bank_days WHERE channel = $2 AND date = day::date),
				(SELECT bool_and((confirmed_through >= day::date) IS TRUE) FROM bank_proofs WHERE channel = $2) IS TRUE,
				EXISTS (SELECT FROM reconciliations WHERE channel = $2 AND tenant = $1 AND status = 'completed'
					AND statement_id IS NOT NULL
					AND day::date BETWEEN coalesce(first_day, date) AND coalesce(last_day, date))
			FROM month CROSS JOIN generate_series(first, first + interval '1 month - 1 day', '1 day') day
			LEFT JOIN LATERAL (
				SELECT id, status, matched FROM reconciliations
				WHERE channel = $2 AND tenant = $1
					AND day::date BETWEEN coalesce(first_day, date) AND coalesce(last_day, date)
				ORDER BY first_day IS NULL, created_at DESC LIMIT 1
			) run ON true
			LEFT JOIN (
				SELECT date, count(*) AS breaks FROM breaks WHERE tenant = $1 AND channel = $2 AND status = 'open'
					GROUP BY date
			) open ON open.date = day::date
			ORDER BY day`, actor.Tenant, channel, date)
		if err != nil {
			return nil, err
		}
		months = append(months, Month{Channel: channel, Days: days})
	}
	return months, nil
}

const maxLines = 50

// Line is a stored line of a channel's statement.
type Line struct {
	Type, ChannelRef, OrderNo string
	Amount, Fee               money.Money
	At                        time.Time
	Date                      calendar.Date
	Statement                 id.Statement
	Transaction               id.Transaction // that booked it, if any has
}

// LinesOf returns what statements say of a break: the line that it is about, and the lines of its order.
func (r *Reader) LinesOf(ctx context.Context, actor access.Actor, breakID id.Break) ([]Line, error) {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return nil, err
	}
	scan := func(row pgx.CollectableRow) (l Line, err error) {
		err = row.Scan(&l.Type, &l.ChannelRef, &l.OrderNo, &l.Amount.Minor, &l.Amount.Currency, &l.Fee.Minor,
			&l.Fee.Currency, &l.At, &l.Date, &l.Statement, &l.Transaction)
		return l, err
	}
	return postgres.All(ctx, r.db, scan, `
		SELECT l.type, l.channel_ref, l.order_no, l.amount, l.currency, l.fee, l.settled_currency, l.occurred_at,
			l.date, l.statement_id, l.transaction_id
		FROM breaks b CROSS JOIN LATERAL (
			SELECT * FROM statement_lines WHERE order_id = b.order_id AND tenant = b.tenant
			UNION
			SELECT * FROM statement_lines WHERE channel = b.channel COLLATE "C" AND tenant = b.tenant
				AND type = substring(b.subject FROM '^line/([^/]*)/') AND channel_ref = substring(b.subject
					FROM '^line/[^/]*/(.*)$')
		) l
		WHERE b.id = $2 AND b.tenant = $1 ORDER BY l.occurred_at, l.id LIMIT $3`, actor.Tenant, breakID, maxLines)
}
