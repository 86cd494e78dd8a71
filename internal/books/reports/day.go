package reports

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Day works out a day's report from the books as they stand. With no date it is today's.
func (s *Service) Day(ctx context.Context, actor access.Actor, date calendar.Date) (report wire.DayReport, err error) {
	err = s.read(ctx, actor, Period{To: date}, func(r reader) error {
		report, err = r.day(ctx)
		return err
	})
	return report, err
}

func (r reader) day(ctx context.Context) (report wire.DayReport, err error) {
	var balance trialBalance
	var covers ordered[money.Currency, coverage]
	var ofChannels []group
	anyDebt := false
	err = r.groups(ctx, func(g group) {
		balance.add(g)
		if g.IsMoney {
			covers.at(g.Currency).add(g)
			anyDebt = anyDebt || g.Debtors > 0
		}
		if g.Role != "" {
			ofChannels = append(ofChannels, g)
		}
	})
	if err != nil {
		return report, err
	}
	if anyDebt {
		if report.Debtors, err = r.debtors(ctx); err != nil {
			return report, err
		}
		if err := r.discountLending(ctx, &covers); err != nil {
			return report, err
		}
	}
	if err := r.confirmBanks(ctx, &covers); err != nil {
		return report, err
	}
	report.TrialBalance = balance.wire(r)
	report.Coverage = slicex.Map(covers.keys, func(c money.Currency) wire.Coverage { return covers.at(c).wire(c) })
	if report.RollForward, err = r.rollForward(ctx, ofChannels); err != nil {
		return report, err
	}
	report.OpenBreaks, err = r.openBreaks(ctx)
	return report, err
}

// rollForward explains each channel account's day by type of transaction.
func (r reader) rollForward(ctx context.Context, accounts []group) ([]wire.RollForward, error) {
	if len(accounts) == 0 {
		return nil, nil
	}
	type movement struct {
		Channel         string
		Currency        money.Currency
		Role            wire.AccountRole
		Type            wire.TransactionType
		Debits, Credits decimal.Decimal
	}
	movements, err := postgres.All(ctx, r.tx, pgx.RowToStructByPos[movement], `
		SELECT a.channel, a.currency, a.role, t.type, sum(greatest(e.amount, 0)), -sum(least(e.amount, 0))
		FROM `+withEntries+` JOIN accounts a ON a.id = e.account_id AND a.tenant = $1 AND a.channel IS NOT NULL
		WHERE t.tenant = $1 AND accounting_date = $2 GROUP BY 1, 2, 3, 4 ORDER BY 4`, r.tenant, r.To)

	slices.SortFunc(accounts, func(a, b group) int {
		return cmp.Or(cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.Currency, b.Currency),
			cmp.Compare(a.Role, b.Role))
	})
	return slicex.Map(accounts, func(g group) wire.RollForward {
		opening, closing, total := g.Opening, g.closing(), g.Currency.Total
		if !(&ledger.AccountState{Type: g.Type}).GrowsOnDebit() {
			opening, closing = opening.Neg(), closing.Neg()
		}
		rolled := wire.RollForward{
			Channel: g.Channel, Currency: g.Currency, Role: g.Role, Type: g.Type,
			Opening: total(opening), Debits: total(g.Debits), Credits: total(g.Credits), Closing: total(closing),
		}
		for _, m := range movements {
			if m.Channel == g.Channel && m.Currency == g.Currency && m.Role == g.Role {
				rolled.Movements = append(rolled.Movements,
					wire.Movement{Type: m.Type, Debits: total(m.Debits), Credits: total(m.Credits)})
			}
		}
		return rolled
	}), err
}

// openBreaks counts those that are open now, and concern the day or an earlier one.
func (r reader) openBreaks(ctx context.Context) ([]wire.BreakAges, error) {
	return postgres.All(ctx, r.tx, func(row pgx.CollectableRow) (b wire.BreakAges, err error) {
		err = row.Scan(&b.Channel, &b.Kind, &b.UpTo1Day, &b.UpTo7Days, &b.UpTo30Days, &b.Older,
			(*calendar.Date)(&b.Oldest))
		return b, err
	}, `
		SELECT channel, kind, count(*) FILTER (WHERE age <= 1), count(*) FILTER (WHERE age BETWEEN 2 AND 7),
			count(*) FILTER (WHERE age BETWEEN 8 AND 30), count(*) FILTER (WHERE age > 30), min(date)
		FROM breaks, LATERAL (SELECT $2::date - date) AS since (age)
		WHERE tenant = $1 AND status = 'open' AND age >= 0 GROUP BY 1, 2 ORDER BY 1, 2`, r.tenant, r.To)
}
