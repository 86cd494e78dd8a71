package console

import (
	"errors"
	"slices"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
)

// Budget is how much a page reads unasked. A page that would add up more offers to, and a search stops and offers to
// go on. No figure is ever made from a part of its rows.
type Budget struct {
	Orders           int // of an activity
	HourlyOrders     int // of one by the hour, which has more rows to keep apart
	OpenTransactions int // of days that are not closed, under balances
	Payments         int // of a backtest
	Lookups          int // of a search for transactions
}

// DefaultBudget keeps each page under half a second on two cores.
var DefaultBudget = Budget{
	Orders: 320_000, HourlyOrders: 240_000, OpenTransactions: 20_000, Payments: 15_000, Lookups: 20_000,
}

// asksForTotals reports whether somebody has chosen to wait for a page's sums.
func (v *visit) asksForTotals() bool { return v.query.Has("totals") }

var errUnsummed = errors.New("the figures would take long, and nobody has asked for them")

// afford returns [errUnsummed] if a page would exceed its budget unasked.
func (v *visit) afford(exceeds func() (bool, error)) error {
	if v.asksForTotals() || v.wantsFile() {
		return nil
	}
	exceeded, err := exceeds()
	if err == nil && exceeded {
		return errUnsummed
	}
	return err
}

func (v *visit) affordActivity(q reports.ActivityQuery) error {
	most := v.console.Budget.Orders
	if slices.Contains(q.GroupBy, reports.ByHour) {
		most = v.console.Budget.HourlyOrders
	}
	return v.afford(func() (bool, error) { return v.console.Reports.HasMoreOrders(v.ctx, v.Actor, q, most) })
}

func (v *visit) affordBalances(period reports.Period) error {
	return v.afford(func() (bool, error) {
		return v.console.Reports.HasMoreOpenTransactions(v.ctx, v.Actor, period, v.console.Budget.OpenTransactions)
	})
}

func (v *visit) affordBacktest(request wire.NewPlanBacktest) error {
	return v.afford(func() (bool, error) {
		return v.console.Plans.ReplaysMore(v.ctx, v.Actor, request, v.console.Budget.Payments)
	})
}
