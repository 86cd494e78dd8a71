package bankreport

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	// A credit may be booked this many days before its report, and this many after.
	daysBefore, daysAfter = 7, 14
	// Reports are looked at for this many days, and this many of their notices at a time.
	rememberedDays, maxOwed = 90, 100_000
)

// Owed is a transfer that the bank has debited and reported as rejected or returned, and has not credited again.
type Owed struct {
	Order  id.Order
	Amount money.Money
	Report id.Statement
	// ReportedOn is the report's own date, and Date that of its run.
	ReportedOn, Date calendar.Date
	Returned         bool // or else rejected
}

// RememberedSince returns the date of the oldest report that [OwedAround] looks at.
func RememberedSince(day calendar.Date) calendar.Date { return day.AddDays(-rememberedDays) }

// OwedAround returns what a bank owes by its reports of the months up to a day and of any time since, oldest first.
func OwedAround(ctx context.Context, q postgres.Querier, channel string, day calendar.Date) ([]Owed, error) {
	return postgres.All(ctx, q, func(row pgx.CollectableRow) (o Owed, err error) {
		return o, row.Scan(&o.Order, &o.Amount.Minor, &o.Amount.Currency, &o.Report, &o.ReportedOn, &o.Date,
			&o.Returned)
	}, `
		SELECT order_id, amount, currency, statement_id, reported_on, date, n.kind = 'return' FROM (
			SELECT DISTINCT ON (order_id) * FROM bank_notices
			WHERE channel = $1 AND date >= $2 AND kind IN ('rejection', 'return')
			ORDER BY order_id, kind DESC, created_at
		) n CROSS JOIN LATERAL (
			SELECT channel_amount(amount, sources) AS amount, currency, booked_at FROM orders WHERE id = order_id OFFSET 0
		) o
		WHERE (booked_at IS NOT NULL OR EXISTS (SELECT FROM statement_lines WHERE order_id = n.order_id))
			AND NOT EXISTS (SELECT FROM statement_lines WHERE order_id = n.order_id AND type = 'return'
				AND (transaction_id IS NOT NULL OR amount = o.amount))
		ORDER BY reported_on, statement_id, order_id LIMIT $3`, channel, RememberedSince(day), maxOwed)
}

// Credit is money that came into the account with no order's number.
type Credit struct {
	Line   int64
	Amount money.Money
	Date   calendar.Date
}

func (o Owed) mayBeIn(c Credit) bool {
	return o.Amount.Currency == c.Amount.Currency &&
		c.Date >= min(o.ReportedOn, o.Date).AddDays(-daysBefore) &&
		c.Date <= max(o.ReportedOn, o.Date).AddDays(daysAfter)
}

// groupings are the ways in which banks sum what they give back: by report, by day, all together, or not at all.
var groupings = []func(Owed) string{
	func(o Owed) string { return string(o.Report) },
	func(o Owed) string { return string(o.ReportedOn) },
	func(o Owed) string { return string(o.Order) },
	func(Owed) string { return "" },
}

// Explain returns what each credit gives back, if it is exactly what some reports owe. A payer may have sent the same
// amount, so where there are more such credits than debts, none is chosen. Both lists have the oldest first.
func Explain(credits []Credit, owed []Owed) map[int64][]Owed {
	explained := map[int64][]Owed{}
	for _, groupOf := range groupings {
		byAmount := map[money.Money][]Credit{}
		for _, c := range credits {
			if explained[c.Line] == nil {
				byAmount[c.Amount] = append(byAmount[c.Amount], c)
			}
		}
		paid := map[id.Order]bool{}
		for total, debts := range debtsByTotal(owed, groupOf) {
			for line, debt := range pair(byAmount[total], debts) {
				explained[line] = debt
				for _, o := range debt {
					paid[o.Order] = true
				}
			}
		}
		owed = slices.DeleteFunc(slices.Clone(owed), func(o Owed) bool { return paid[o.Order] })
	}
	return explained
}

// debtsByTotal groups what is owed in each currency, and keeps the order of the groups that have one total.
func debtsByTotal(owed []Owed, groupOf func(Owed) string) map[money.Money][][]Owed {
	var keys []string
	groups, totals := map[string][]Owed{}, map[string]money.Money{}
	for _, o := range owed {
		key := string(o.Amount.Currency) + groupOf(o)
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key], totals[key] = append(groups[key], o), o.Amount.Currency.Of(totals[key].Minor+o.Amount.Minor)
	}
	byTotal := map[money.Money][][]Owed{}
	for _, key := range keys {
		byTotal[totals[key]] = append(byTotal[totals[key]], groups[key])
	}
	return byTotal
}

// pair gives credits to debts of the same amount, the oldest to the oldest.
func pair(credits []Credit, debts [][]Owed) map[int64][]Owed {
	fits := func(c Credit) func([]Owed) bool {
		return func(debt []Owed) bool { return debt[0].mayBeIn(c) && debt[len(debt)-1].mayBeIn(c) }
	}
	credits = slices.DeleteFunc(slices.Clone(credits), func(c Credit) bool {
		return !slices.ContainsFunc(debts, fits(c))
	})
	if len(credits) > len(debts) {
		return nil
	}
	paired := map[int64][]Owed{}
	for _, c := range credits {
		if n := slices.IndexFunc(debts, fits(c)); n >= 0 {
			paired[c.Line] = debts[n]
			debts = slices.Delete(debts, n, n+1)
		}
	}
	return paired
}
