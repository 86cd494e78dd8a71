package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/staff/views"
	"github.com/payloom/payloom/internal/staff/views/search"
)

// today is the day's orders in one currency. Currencies are never added up.
type today struct {
	wire.ActivityRow
	Currencies   []money.Currency
	Volume, Rate chart
}

func (c *Console) overview(v *visit) (page, error) {
	var data struct {
		Today    *today
		Unsummed bool
		Channels []views.Health
		Disputes []wire.Dispute
		Imports  wire.Page[wire.Import]
	}
	var err error
	if data.Channels, err = c.Oversight.Health(v.ctx, v.Actor); err != nil {
		return page{}, err
	}
	if data.Disputes, err = c.Orders.DisputesDue(v.ctx, v.Actor, dueOnOverview); err != nil {
		return page{}, err
	}
	unfinished := listing.Filter{Status: string(wire.ImportStatusUnfinished), Limit: dueOnOverview}
	if data.Imports, err = c.Imports.List(v.ctx, v.Actor, unfinished); err != nil {
		return page{}, err
	}
	if data.Today, err = c.today(v); errors.Is(err, errUnsummed) {
		data.Unsummed, err = true, nil
	}
	return page{template: "overview", Title: "Overview", Data: data}, err
}

func (c *Console) today(v *visit) (*today, error) {
	day := reports.Period{From: v.Today(), To: v.Today()}
	query := reports.ActivityQuery{Period: day, GroupBy: []reports.Dimension{reports.ByHour}}
	if err := v.affordActivity(query); err != nil {
		return nil, err
	}
	hours, totals, err := c.Reports.ActivityWithTotals(v.ctx, v.Actor, query)
	if err != nil {
		return nil, err
	}
	if len(totals) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(totals, func(a, b wire.ActivityRow) int {
		return cmp.Compare(b.Payments.Count, a.Payments.Count)
	})
	t := &today{ActivityRow: totals[0]}
	for _, row := range totals {
		if t.Currencies = append(t.Currencies, row.Currency); string(row.Currency) == v.Param("currency") {
			t.ActivityRow = row
		}
	}
	byHour := map[string]wire.OrderTally{}
	for _, row := range hours.Rows {
		if row.Currency == t.Currency {
			byHour[row.Period] = row.Payments
		}
	}
	var volumes, rates []point
	for hour, end := day.From.Start(v.Zone),
		day.To.AddDays(1).Start(v.Zone); hour.Before(end); hour = hour.Add(time.Hour) {
		tally, from := byHour[hour.Format(time.RFC3339)], "From "+moment(hour, v.Zone, "15:04")+": "
		volume := point{Tick: hour.Format("15:04"), absent: true}
		rate := volume
		if tally.Succeeded > 0 {
			volume.absent, volume.value, volume.Text = false, plot(tally.Volume), from+amount(tally.Volume, t.Currency)
		}
		if tally.SuccessRate != nil {
			rate.absent, rate.value, rate.Text = false, 100*plot(*tally.SuccessRate), from+percent(tally.SuccessRate)
		}
		volumes, rates = append(volumes, volume), append(rates, rate)
	}
	t.Volume, t.Rate = barChart("Volume by hour, in "+string(t.Currency), volumes),
		rateChart("Success rate by hour", rates)
	return t, nil
}

// successCaption names all that a success rate counts, and what it leaves out.
func successCaption(t wire.OrderTally) string {
	return fmt.Sprintf("%s paid, against %s failed and %s canceled or expired; %s open, which do not count",
		count(t.Succeeded), count(t.Failed), count(t.Canceled), count(t.Pending))
}

// search goes straight to the object if only one is found.
func (c *Console) search(v *visit) (page, error) {
	var hits []search.Hit
	if strings.TrimSpace(v.Param("q")) != "" {
		var err error
		if hits, err = c.Search.Find(v.ctx, v.Actor, v.Param("q")); err != nil {
			return page{}, err
		}
	}
	if len(hits) == 1 {
		v.redirect(href(hits[0].ID))
	}
	return page{template: "search", Title: "Search", Data: struct {
		Hits []search.Hit
		More bool
	}{hits, len(hits) == search.MaxHits}}, nil
}
