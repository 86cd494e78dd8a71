package monthend

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

type channel struct {
	reconcile.Terms
	name   string
	isBank bool
	first  calendar.Date // that needs a statement; empty if it has never been used
	last   calendar.Date // on which it was used; empty unless it is removed from the configuration
}

func (c channel) isRemoved() bool { return c.last != "" }

// day is what is stored of one day of a channel.
type day struct {
	Date       calendar.Date
	Run        id.Reconciliation
	RunStatus  wire.ReconciliationStatus
	AsOf       *time.Time
	Scheduled  bool
	RunBy      string
	RunAt      *time.Time
	Approval   id.Approval
	ApprovedBy id.Operator
	OpenBreaks int
	// Stated is whether a bank has told anything of the day, and Complete whether it has told every entry.
	Stated, Complete bool
}

// A day goes by its latest run. A proposal that has ended and a run that failed before it stored a line have changed
// nothing, so the first is passed over, and the second counts only if there is no other. A bank's day needs every
// currency that the bank has stated by then.
const selectDays = `
	WITH runs AS MATERIALIZED (
		SELECT r.id, r.status, r.as_of, r.scheduled, r.actor, r.created_at, r.approval_id,
			CASE WHEN r.status <> 'proposed' THEN a.decider END AS approver,
			coalesce(first_day, date) AS first, coalesce(last_day, date) AS last,
			r.status = 'failed' AND stored = 0 AND NOT imported AS changed_nothing
		FROM reconciliations r LEFT JOIN approvals a ON a.id = r.approval_id
		WHERE r.tenant = $1 AND channel = $2 AND (r.status <> 'proposed' OR a.status IN ('pending', 'approved'))
			AND CASE WHEN $5 THEN first_day <= $4 AND last_day >= $3
					OR first_day IS NULL AND date BETWEEN $3 AND $4 AND EXISTS (
						SELECT FROM stated_days s WHERE s.channel = $2 AND s.date = r.date
							AND s.statement_id = r.statement_id)
				ELSE date BETWEEN $3 AND $4 END
	), currencies AS MATERIALIZED (
		SELECT currency, min(date) AS since FROM stated_days WHERE channel = $2 GROUP BY 1
	), open AS (
		SELECT date, count(*) AS breaks FROM breaks
		WHERE tenant = $1 AND channel = $2 AND status = 'open' AND date BETWEEN $3 AND $4 GROUP BY 1
	)
	SELECT day, run.id, coalesce(run.status, ''), run.as_of, run.scheduled IS TRUE, coalesce(run.actor, ''),
		run.created_at, run.approval_id, run.approver, coalesce(open.breaks, 0),
		EXISTS (SELECT FROM stated_days WHERE channel = $2 AND date = day),
		(SELECT bool_and(bank_has_stated($2, currency, day, day)) FROM currencies WHERE since <= day) IS TRUE
	FROM generate_series(0, $4::date - $3::date) n CROSS JOIN LATERAL (SELECT $3::date + n) AS days (day)
	LEFT JOIN LATERAL (
		SELECT * FROM runs WHERE day BETWEEN first AND last ORDER BY changed_nothing, created_at DESC, id DESC LIMIT 1
	) run ON true
	LEFT JOIN open ON open.date = day ORDER BY day`

func (m month) days(ctx context.Context, c channel) (wire.ChannelMonth, error) {
	days, err := postgres.All(ctx, m.tx, pgx.RowToStructByPos[day], selectDays,
		m.tenant, c.name, m.from, m.to, c.isBank)
	judged := slicex.Map(days, func(d day) wire.ChannelDay {
		return wire.ChannelDay{
			Date: string(d.Date), Status: c.statusOf(d, m.now), OpenBreaks: d.OpenBreaks, Run: d.Run, RunBy: d.RunBy,
			RunAt: d.RunAt, Approval: d.Approval, ApprovedBy: d.ApprovedBy,
		}
	})
	return wire.ChannelMonth{Channel: c.name, IsBank: c.isBank, Removed: c.isRemoved(), Days: judged}, err
}

// firstDay is the configured one, or else that of the channel's first account, completed run or stated day.
func (m month) firstDay(ctx context.Context, c channel) (calendar.Date, error) {
	var opened *time.Time
	var first calendar.Date
	err := m.tx.QueryRow(ctx, `
		SELECT (SELECT min(created_at) FROM accounts WHERE tenant = $1 AND channel = $2), least(
			(SELECT min(date) FROM reconciliations WHERE channel = $2 AND (status = 'completed' OR scheduled)),
			(SELECT min(date) FROM stated_days WHERE channel = $2))`, m.tenant, c.name).Scan(&opened, &first)
	if opened != nil {
		used := calendar.DateOf(*opened, c.Zone)
		first = min(cmp.Or(first, used), used)
	}
	return cmp.Or(c.From, first), err
}

func (c channel) statusOf(d day, now time.Time) wire.ChannelDayStatus {
	end := d.Date.AddDays(1).Start(c.Zone)
	completed := d.RunStatus == wire.ReconciliationStatusCompleted
	// A removed channel's zone is not known, but its schedule ran each day only once that was over.
	whole := completed && (d.AsOf != nil && !d.AsOf.Before(end) || c.isRemoved() && d.Scheduled)
	switch {
	case d.RunStatus == wire.ReconciliationStatusRunning:
		return wire.ChannelDayStatusRunning
	case d.RunStatus == wire.ReconciliationStatusProposed:
		return wire.ChannelDayStatusAwaitingApproval
	case now.Before(end):
		return wire.ChannelDayStatusNotOver
	case c.isBank && d.Complete, !c.isBank && whole:
		return wire.ChannelDayStatusReconciled
	case c.first == "" || d.Date < c.first || c.isRemoved() && d.Date > c.last:
		return wire.ChannelDayStatusNotNeeded
	case d.RunStatus == wire.ReconciliationStatusFailed:
		return wire.ChannelDayStatusFailed
	case c.isBank && d.Stated, !c.isBank && completed:
		return wire.ChannelDayStatusPartial
	case c.isBank && !c.BusinessDays.Has(d.Date):
		return wire.ChannelDayStatusNotNeeded
	}
	return wire.ChannelDayStatusMissing
}
