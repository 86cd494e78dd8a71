package reports

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

// Dimension is something that activity can be grouped by.
type Dimension string

// The dimensions. Currencies are kept apart whether or not they are named.
const (
	ByDay          Dimension = "day"
	ByHour         Dimension = "hour"
	ByBusinessLine Dimension = "business_line"
	ByChannel      Dimension = "channel"
	ByCurrency     Dimension = "currency"
)

// Dimensions reads a list with commas between. An empty one means by day.
func Dimensions(list string) (dimensions []Dimension) {
	for name := range strings.SplitSeq(cmp.Or(list, string(ByDay)), ",") {
		dimensions = append(dimensions, Dimension(strings.TrimSpace(name)))
	}
	return dimensions
}

// Limits of a report of activity.
const (
	MaxDaysByHour   = 31
	MaxActivityRows = 10_000
)

const rateDecimals = 4

// ActivityQuery chooses orders by when they were created. An empty filter matches everything.
type ActivityQuery struct {
	Period
	GroupBy      []Dimension
	BusinessLine string
	Channel      string
	Currency     money.Currency
}

func (q ActivityQuery) by(dimension Dimension) bool { return slices.Contains(q.GroupBy, dimension) }

func (q ActivityQuery) check() error {
	for _, dimension := range q.GroupBy {
		if !slices.Contains([]Dimension{ByDay, ByHour, ByBusinessLine, ByChannel, ByCurrency}, dimension) {
			return problem.Invalid("group_by", "%.40q is not one of: day, hour, business_line, channel, currency",
				dimension)
		}
	}
	switch {
	case q.by(ByHour) && q.by(ByDay):
		return problem.Invalid("group_by", "takes day or hour, not both")
	case q.by(ByHour):
		return q.limitTo(MaxDaysByHour)
	}
	return q.limitTo(MaxDays)
}

// slots cuts the period into the spans that rows stand for, and returns the start and the name of each.
// They are cut here, with the zone data that dates the ledger, and not with PostgreSQL's.
func (q ActivityQuery) slots(zone *time.Location) (starts []time.Time, names []string) {
	if !q.by(ByDay) && !q.by(ByHour) {
		return []time.Time{q.From.Start(zone)}, []string{""}
	}
	for day := q.From; day <= q.To; day = day.AddDays(1) {
		if q.by(ByDay) {
			starts, names = append(starts, day.Start(zone)), append(names, string(day))
			continue
		}
		for hour, end := day.Start(zone), day.AddDays(1).Start(zone); hour.Before(end); hour = hour.Add(time.Hour) {
			starts, names = append(starts, hour), append(names, hour.Format(time.RFC3339))
		}
	}
	return starts, names
}

const orderKinds = `(VALUES ('payment', 'pay_'), ('refund', 'ref_'), ('payout', 'out_'), ('transfer', 'trf_'))
	AS kinds (kind, prefix)`

// sliceOfOrder is the slot, business line and channel that an order o counts under.
const sliceOfOrder = `width_bucket(o.created_at, $2::timestamptz[]) AS slot,
	CASE WHEN $6 THEN o.business_line END COLLATE "C" AS line,
	CASE WHEN $7 THEN o.channel END COLLATE "C" AS channel`

const isChosen = `o.created_at >= ($2::timestamptz[])[1] AND o.created_at < $3
	AND ($8 = '' OR o.business_line = $8) AND ($9 = '' OR o.channel = $9)`

// Each kind's orders of a period are one range of orders_by_tenant. They are added up first, so that nothing is looked
// up for each. A fee may be in another currency than its order, so it is an item of its own. A duplicate and its refund
// are no sale, and add only fees. An imported payment is no sale of the day on which it was imported.
const selectActivity = `
	WITH alike AS MATERIALIZED (
		SELECT kinds.kind, alike.* FROM ` + orderKinds + ` CROSS JOIN LATERAL (
			SELECT slot, line, channel, status, currency, fee_currency, is_duplicate, repaid,
				count(*), sum(amount) AS amount, sum(fee) AS fee
			FROM (
				SELECT ` + sliceOfOrder + `, status, currency, fee_currency, amount, fee,
					duplicate_of IS NOT NULL AS is_duplicate, CASE WHEN from_suspense THEN payment_id END AS repaid
				FROM orders o WHERE tenant = $1 AND kind = kinds.kind AND id >= prefix || $4 AND id < prefix || $5
					AND o.imported IS NULL AND ` + isChosen + ` OFFSET 0
			) o GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
		) alike
	), items AS (
		SELECT slot, line, channel, currency, kind, status, count, amount FROM alike
		WHERE NOT is_duplicate AND (SELECT duplicate_of FROM orders WHERE id = repaid) IS NULL
		UNION ALL
		SELECT slot, line, channel, fee_currency, '', '', 0, fee FROM alike WHERE fee IS NOT NULL
		UNION ALL
		SELECT ` + sliceOfOrder + `, d.fee_currency, '', '', 0, d.fee
		FROM disputes d CROSS JOIN LATERAL (SELECT * FROM orders WHERE id = d.payment_id OFFSET 0) o
		WHERE d.payment_id >= 'pay_' || $4 AND d.payment_id < 'pay_' || $5 AND d.tenant = $1 AND d.fee IS NOT NULL
			AND ` + isChosen + `
	)
	SELECT slot, coalesce(line, ''), coalesce(channel, ''), currency COLLATE "C", kind, status, sum(count)::bigint,
		sum(amount)
	FROM items WHERE $10 IN ('', currency) GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4`

// Slice is what one row of activity stands for.
type Slice struct {
	Slot         int // from 1
	BusinessLine string
	Channel      string
	Currency     money.Currency
}

// counted is a slice's orders of one kind and status, or its fees if it has no kind.
type counted struct {
	Slice
	Kind   sm.Kind
	Status sm.Status
	Count  int
	Minor  decimal.Decimal
}

// Activity returns the volume, success rate, refunds and fees of a period's orders, as they stand now.
func (s *Service) Activity(ctx context.Context, actor access.Actor, q ActivityQuery) (wire.Activity, error) {
	report, _, err := s.ActivityWithTotals(ctx, actor, q)
	return report, err
}

// ActivityWithTotals is [Service.Activity] with a row for all of each currency, from the same pass over the orders.
func (s *Service) ActivityWithTotals(
	ctx context.Context, actor access.Actor, q ActivityQuery,
) (report wire.Activity, totals []wire.ActivityRow, err error) {
	err = s.read(ctx, actor, q.Period, func(r reader) error {
		q.Period = r.Period
		if err := q.check(); err != nil {
			return err
		}
		starts, names := q.slots(r.zone)
		end := q.To.AddDays(1).Start(r.zone)
		var rows ordered[Slice, activity]
		var currencies ordered[money.Currency, activity]
		err := forEach(ctx, r.tx, func(c counted) {
			if len(rows.keys) <= MaxActivityRows {
				rows.at(c.Slice).add(c)
				currencies.at(c.Currency).add(c)
			}
		}, selectActivity, r.tenant, starts, end, id.Floor(starts[0].Add(-id.OrderSlack)),
			id.Floor(end.Add(id.OrderSlack)),
			q.by(ByBusinessLine), q.by(ByChannel), q.BusinessLine, q.Channel, q.Currency)
		if len(rows.keys) > MaxActivityRows {
			return problem.Invalid("group_by", "gives more than %d rows: group by less, or ask for fewer days",
				MaxActivityRows)
		}
		report = wire.Activity{
			From: string(q.From), To: string(q.To), TimeZone: r.zone.String(),
			Rows: slicex.Map(rows.keys, func(slice Slice) wire.ActivityRow {
				return rows.at(slice).wire(slice, names[slice.Slot-1])
			}),
		}
		totals = slicex.Map(slices.Sorted(slices.Values(currencies.keys)), func(c money.Currency) wire.ActivityRow {
			return currencies.at(c).wire(Slice{Currency: c}, "")
		})
		return err
	})
	return report, totals, err
}

type activity struct {
	orders ordered[sm.Kind, tally]
	fees   decimal.Decimal
}

func (a *activity) add(c counted) {
	if c.Kind == "" {
		a.fees = a.fees.Add(c.Minor)
	} else {
		a.orders.at(c.Kind).add(c)
	}
}

func (a *activity) wire(slice Slice, period string) wire.ActivityRow {
	of := func(kind sm.Kind) wire.OrderTally { return a.orders.at(kind).wire(slice.Currency) }
	return wire.ActivityRow{
		Period: period, BusinessLine: slice.BusinessLine, Channel: slice.Channel, Currency: slice.Currency,
		Payments: of(sm.Payment), Refunds: of(sm.Refund), Payouts: of(sm.Payout), Transfers: of(sm.Transfer),
		Fees: slice.Currency.Total(a.fees),
	}
}

type tally struct {
	wire.OrderTally
	volume decimal.Decimal
}

func (t *tally) add(c counted) {
	t.Count += c.Count
	switch c.Status {
	case sm.Paid, sm.Settled, sm.Refunded:
		t.Succeeded, t.volume = t.Succeeded+c.Count, t.volume.Add(c.Minor)
	case sm.Failed:
		t.Failed += c.Count
	case sm.Canceled:
		t.Canceled += c.Count
	case sm.Returned:
		t.Returned += c.Count
	case sm.Created, sm.Paying:
		t.Pending += c.Count
	}
}

func (t *tally) wire(currency money.Currency) wire.OrderTally {
	t.Volume = currency.Total(t.volume)
	if ended := t.Count - t.Pending; ended > 0 {
		// Cut short, so that 1 means that none went wrong.
		rate, _ := decimal.NewFromInt(int64(t.Succeeded)).QuoRem(decimal.NewFromInt(int64(ended)), rateDecimals)
		t.SuccessRate = new(rate.StringFixed(rateDecimals))
	}
	return t.OrderTally
}
