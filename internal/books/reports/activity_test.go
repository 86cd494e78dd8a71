package reports_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

// order stores a bare order, with an ID of its time.
func (b books) order(at, kind, status, line, channel string, amount money.Money) string {
	created, err := time.Parse(time.RFC3339, at)
	require.NoError(b.t, err)
	template := b.AcceptPayment(wire.NewPayment{To: b.Wallet(), Amount: "1", Currency: "USD"})
	prefix := map[string]string{"payment": "pay_", "refund": "ref_", "payout": "out_", "transfer": "trf_"}[kind]
	order := prefix + id.Floor(created)[:10] + template.String()[14:]
	pgtest.Exec(b.t, b.DB, `
		UPDATE orders SET id = $2, created_at = $3, kind = $4, status = $5, business_line = $6, channel = $7,
			amount = $8, currency = $9 WHERE id = $1`,
		template, order, created, kind, status, line, channel, amount.Minor, amount.Currency)
	return order
}

func (b books) activity(q reports.ActivityQuery) []wire.ActivityRow {
	report, err := b.service.Activity(b.t.Context(), actor, q)
	require.NoError(b.t, err)
	return report.Rows
}

func (b books) volumes(q reports.ActivityQuery, by ...reports.Dimension) []string {
	q.GroupBy = by
	return slicex.Map(b.activity(q), func(r wire.ActivityRow) string {
		return strings.Join(strings.Fields(fmt.Sprintln(r.Period, r.BusinessLine, r.Channel, r.Currency,
			r.Payments.Volume, r.Fees)), " ")
	})
}

func TestActivity(t *testing.T) {
	b := with(t, ordertest.OpenUnverified)
	pgtest.Exec(t, b.DB, `UPDATE tenants SET time_zone = 'Asia/Kolkata'`)
	const noon = "2024-03-01T12:00:00+05:30"
	b.order("2024-02-29T23:59:59+05:30", "payment", "paid", "shop", "acme", usd(999_00))
	settled := b.order("2024-03-01T00:00:00+05:30", "payment", "settled", "shop", "acme", usd(100_00))
	converted := b.order(noon, "payment", "refunded", "games", "other", usd(20_00))
	for _, status := range []string{"failed", "paying", "created"} {
		b.order(noon, "payment", status, "shop", "acme", usd(7_00))
	}
	b.order(noon, "refund", "paid", "games", "other", usd(20_00))
	b.order(noon, "payout", "returned", "shop", "acme", usd(3_00))
	b.order(noon, "transfer", "canceled", "shop", "acme", usd(3_00))
	b.order("2024-03-02T23:59:59+05:30", "payment", "paid", "shop", "acme", money.Currency("JPY").Of(500))
	b.order("2024-03-03T00:00:00+05:30", "payment", "paid", "shop", "acme", usd(999_00))
	pgtest.Exec(t, b.DB, `UPDATE orders SET fee = 60, fee_currency = 'USD' WHERE id = $1`, settled)
	pgtest.Exec(t, b.DB, `UPDATE orders SET fee = 10, fee_currency = 'GBP' WHERE id = $1`, converted)
	pgtest.Exec(t, b.DB, `
		INSERT INTO disputes (id, tenant, payment_id, channel, channel_ref, amount, currency, reason, created_at,
			status, version, shares, in_suspense, fee, fee_currency)
		VALUES ('dsp', 'default', $1, 'acme', 'dp', 1, 'USD', '', now(), 'open', 1, '[]', 0, 1500, 'USD')`, settled)

	both := reports.ActivityQuery{Period: reports.Period{From: "2024-03-01", To: "2024-03-02"}}
	dollars := both
	dollars.Currency = "USD"
	assert.Equal(t, []wire.ActivityRow{{
		Currency: "USD", Fees: "15.60",
		Payments: wire.OrderTally{
			Count: 5, Succeeded: 2, Failed: 1, Pending: 2, Volume: "120.00", SuccessRate: new("0.6666"),
		},
		Refunds:   wire.OrderTally{Count: 1, Succeeded: 1, Volume: "20.00", SuccessRate: new("1.0000")},
		Payouts:   wire.OrderTally{Count: 1, Returned: 1, Volume: "0.00", SuccessRate: new("0.0000")},
		Transfers: wire.OrderTally{Count: 1, Canceled: 1, Volume: "0.00", SuccessRate: new("0.0000")},
	}}, b.activity(dollars))
	assert.Equal(t, []string{"2024-03-01 GBP 0.00 0.10", "2024-03-01 USD 120.00 15.60", "2024-03-02 JPY 500 0"},
		b.volumes(both, reports.ByDay))
	assert.Equal(t, []string{"games other USD 20.00 0.00", "shop acme USD 100.00 15.60"},
		b.volumes(dollars, reports.ByBusinessLine, reports.ByChannel))
	assert.Equal(t, []string{"2024-03-01T00:00:00+05:30 USD 100.00 15.60", "2024-03-01T12:00:00+05:30 USD 20.00 0.00"},
		b.volumes(dollars, reports.ByHour))
	assert.Equal(t, []string{"USD 20.00 0.00"},
		b.volumes(reports.ActivityQuery{Period: both.Period, Currency: "USD", BusinessLine: "games"}))
	assert.Equal(t, []string{"JPY 500 0", "USD 100.00 15.60"},
		b.volumes(reports.ActivityQuery{Period: both.Period, Channel: "acme"}))
	both.GroupBy = []reports.Dimension{reports.ByHour}
	_, totals, err := b.service.ActivityWithTotals(t.Context(), actor, both)
	require.NoError(t, err)
	both.GroupBy = nil
	assert.Equal(t, b.activity(both), totals)
	assert.Nil(t, b.activity(both)[0].Payments.SuccessRate, "the row for pounds has only a fee")
}

func TestAnHourThatComesTwiceIsTwoRows(t *testing.T) {
	b := with(t, ordertest.OpenUnverified)
	pgtest.Exec(t, b.DB, `UPDATE tenants SET time_zone = 'CET'`)
	b.order("2024-10-27T02:30:00+02:00", "payment", "paid", "", "", usd(1_00))
	b.order("2024-10-27T02:30:00+01:00", "payment", "paid", "", "", usd(2_00))
	assert.Equal(t, []string{"2024-10-27T02:00:00+02:00 USD 1.00 0.00", "2024-10-27T02:00:00+01:00 USD 2.00 0.00"},
		b.volumes(reports.ActivityQuery{Period: reports.Period{To: "2024-10-27"}}, reports.ByHour))
}

func TestActivityHasLimits(t *testing.T) {
	b := with(t, ordertest.OpenUnverified)
	order := b.order("2024-03-01T12:00:00Z", "payment", "paid", "", "", usd(1))
	pgtest.Exec(t, b.DB, `
		INSERT INTO orders SELECT twin.*
		FROM orders o, generate_series(1, $2::int) n,
			jsonb_populate_record(o, jsonb_build_object('id', o.id || n, 'business_line', n)) twin
		WHERE o.id = $1`, order, reports.MaxActivityRows)
	for says, by := range map[string][]reports.Dimension{
		"at most 31 days": {reports.ByHour}, "not both": {reports.ByHour, reports.ByDay},
		`"week" is not one of`: {"week"}, "more than 10000 rows": {reports.ByBusinessLine},
	} {
		_, err := b.service.Activity(t.Context(), actor,
			reports.ActivityQuery{Period: reports.Period{From: "2024-03-01", To: "2024-04-01"}, GroupBy: by})
		assert.ErrorContains(t, err, says)
	}
}
