package bankdays

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// closingSearchDays is how far before the last stated balance a closing one is looked for.
const closingSearchDays = 31

// ClosingBalance is a bank's balance at the end of a day. Its date is empty if there is none.
type ClosingBalance struct {
	Date  calendar.Date
	Minor int64
}

// LastClosing returns the last closing balance that a bank has stated for a day up to the given one.
func LastClosing(
	ctx context.Context, q postgres.Querier, channel string, currency money.Currency, through calendar.Date,
) (ClosingBalance, error) {
	last, err := postgres.One(ctx, q, pgx.RowTo[calendar.Date], nil, `
		SELECT max(date) FROM stated_days WHERE channel = $1 AND currency = $2 AND date <= $3 AND closing IS NOT NULL`,
		channel, currency, through)
	if err != nil || last == "" {
		return ClosingBalance{}, err
	}
	var h History
	first := last.AddDays(-closingSearchDays)
	h.Days, err = postgres.All(ctx, q, scanDay, selectDays+`
		WHERE channel = $1 AND currency = $2 AND date BETWEEN $3 AND $4 ORDER BY date, statement_id`,
		channel, currency, first, last)
	if err != nil {
		return ClosingBalance{}, err
	}
	h.Strays, err = postgres.All(ctx, q, scanStray, selectStrays+` AND currency = $2`, channel, currency)
	if err != nil {
		return ClosingBalance{}, err
	}
	h.Lines, err = postgres.All(ctx, q, func(row pgx.CollectableRow) (l Lines, err error) {
		err = row.Scan(&l.Date, &l.Net)
		return l, err
	}, `
		SELECT date, sum(settled - fee)::bigint FROM statement_lines
		WHERE channel = $1 AND settled_currency = $2 AND date BETWEEN $3 AND $4 GROUP BY date`,
		channel, currency, first, last)
	return h.lastClosing(), err
}

func (h History) lastClosing() ClosingBalance {
	for _, day := range slices.Backward(h.byDay()) {
		if day.closing != nil && !day.mayGoOn() {
			return ClosingBalance{day.Date, *day.closing}
		}
	}
	return ClosingBalance{}
}
