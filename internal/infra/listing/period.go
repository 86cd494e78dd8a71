package listing

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// growing names the tables that grow with traffic, by the prefix of their IDs. Each has an index on id_lag.
var growing = map[string]string{
	"acc": "accounts", "txn": "transactions", "hld": "holds", "evt": "events", "aud": "audit_log",
	"pay": "orders", "ref": "orders", "trf": "orders", "out": "orders", "dsp": "disputes", "brk": "breaks",
	"apr": "approvals", "dlv": "deliveries", "att": "delivery_attempts",
	"dec": "risk_decisions", "rev": "risk_events", "rle": "risk_list_entries", "pye": "payees",
	"pmt": "payment_methods", "chk": "checkouts",
}

// IDRange is the IDs from Low up to, but without, High.
type IDRange struct{ Low, High string }

// HasPeriod reports whether the filter has a start or an end in time.
func (f Filter) HasPeriod() bool { return !f.Since.IsZero() || !f.Before.IsZero() }

// PeriodIDs turns a filter's period into a range of the IDs with a prefix, which every list has an index on.
//
// The time in an ID is close to its row's created_at, but not the same. The range is wider than the period by the most
// that the two differ in any row of the table, so it leaves out nothing that the period has.
func PeriodIDs(ctx context.Context, db postgres.Querier, filter Filter, prefix string) (IDRange, error) {
	var behind, ahead float64 // seconds
	err := db.QueryRow(ctx, `
		SELECT greatest(max(id_lag(id, created_at)), 1), greatest(-min(id_lag(id, created_at)), 1)
		FROM `+growing[prefix]+` WHERE abs(id_lag(id, created_at)) > 1`,
		pgx.QueryExecModeDescribeExec).Scan(&behind, &ahead)
	if err != nil {
		return IDRange{}, fmt.Errorf("read how far the IDs of %s lag: %w", growing[prefix], err)
	}
	const rounding = 0.005 // IDs tell whole milliseconds.
	at := func(moment time.Time, seconds float64) string {
		return prefix + "_" + id.Floor(time.UnixMilli(moment.UnixMilli()+int64(seconds*1000)))
	}
	ids := IDRange{Low: prefix + "_", High: prefix + "_z"}
	if !filter.Since.IsZero() {
		ids.Low = at(filter.Since, -behind-rounding)
	}
	if !filter.Before.IsZero() {
		ids.High = at(filter.Before, ahead+rounding)
	}
	return ids, nil
}

func narrowToPeriod(ctx context.Context, db postgres.Querier, q *Query, prefix string) error {
	if growing[prefix] == "" || !q.filter.HasPeriod() {
		return nil
	}
	ids, err := PeriodIDs(ctx, db, q.filter, prefix)
	if err != nil {
		return err
	}
	Always(q, q.alias+".id >= ?", ids.Low)
	Always(q, q.alias+".id < ?", ids.High)
	return nil
}
