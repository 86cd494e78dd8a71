package sellers

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/listing"
)

// The most entries that a page's totals are summed over: so that it comes in time, and so that it comes at once.
const mostSummed, mostSummedAtOnce = 100_000, 5_000

// Statement is a seller's period, between the balances that frame it.
type Statement struct {
	seller
	period           ledger.Period
	opening, closing wire.SellerBalances
}

// OpenStatement frames a period. By default it runs from the account's opening until now.
func (s *Service) OpenStatement(
	ctx context.Context, actor access.Actor, account id.Account, since, before time.Time,
) (Statement, error) {
	period, err := s.Ledger.OpenPeriod(ctx, actor, account, since, before)
	if err != nil {
		return Statement{}, err
	}
	st := Statement{seller: seller{db: s.DB, account: account, currency: period.Closing.Currency}, period: period}
	if st.opening, err = st.balancesAfter(ctx, st.stretch().after, period.Opening); err != nil {
		return Statement{}, err
	}
	st.closing, err = st.balancesAfter(ctx, st.stretch().through, period.Closing)
	return st, err
}

// stretch returns the period in whole ticks, as the database has them.
func (st Statement) stretch() stretch {
	tickBefore := func(moment time.Time) time.Time { return moment.Add(-time.Nanosecond).Truncate(tick) }
	return stretch{after: tickBefore(st.period.Since), through: tickBefore(st.period.Before)}
}

func (s seller) balancesAfter(ctx context.Context, moment time.Time, balance money.Money) (wire.SellerBalances, error) {
	var pending, reserved int64
	err := s.db.QueryRow(ctx, `
		SELECT coalesce(sum(amount) FILTER (WHERE purpose = 'pending'), 0)::bigint,
			coalesce(sum(amount) FILTER (WHERE purpose = 'reserve'), 0)::bigint
		FROM holds WHERE `+openAt, s.account, moment).Scan(&pending, &reserved)
	return wire.SellerBalances{
		Balance: balance.Decimal(), Pending: s.currency.Of(pending).Decimal(),
		Reserved: s.currency.Of(reserved).Decimal(),
	}, err
}

// items yields the period's transactions that follow a position, and none that was posted after it was framed.
func (st Statement) items(ctx context.Context, from position, size int) items {
	_, last := st.period.Sequences()
	framed := func(ctx context.Context, part stretch) ([]item, error) {
		posted, err := st.postedWithin(ctx, part)
		return slices.DeleteFunc(posted, func(each item) bool { return each.sequence > last }), err
	}
	return from.resume(st.walk(ctx, []stretch{from.restOf(st.stretch())}, size, framed))
}

// Statement returns one page of a seller's period.
func (s *Service) Statement(
	ctx context.Context, actor access.Actor, account id.Account, filter listing.Filter,
) (wire.SellerStatement, error) {
	st, err := s.OpenStatement(ctx, actor, account, filter.Since, filter.Before)
	if err != nil {
		return wire.SellerStatement{}, err
	}
	return st.page(ctx, filter, mostSummed)
}

// QuickStatement is [Service.Statement] without totals that would take long. It reports whether that would have them.
func (s *Service) QuickStatement(
	ctx context.Context, actor access.Actor, account id.Account, filter listing.Filter,
) (page wire.SellerStatement, leftOut bool, err error) {
	st, err := s.OpenStatement(ctx, actor, account, filter.Since, filter.Before)
	if err != nil {
		return page, false, err
	}
	page, err = st.page(ctx, filter, mostSummedAtOnce)
	first, last := st.period.Sequences()
	return page, page.Total == nil && filter.Cursor == "" && last-first < mostSummed, err
}

// page has totals if it is the first, and the period has no more than so many entries.
func (st Statement) page(ctx context.Context, filter listing.Filter, mostEntries int64) (wire.SellerStatement, error) {
	from, err := readPosition(filter.Cursor, st.account.String())
	if err != nil {
		return wire.SellerStatement{}, err
	}
	limit := cmp.Or(filter.Limit, listing.DefaultLimit)
	page, err := from.page(st.items(ctx, from, limit), limit, st.currency)
	if err != nil {
		return wire.SellerStatement{}, err
	}
	reply := wire.SellerStatement{
		Account: st.account, Currency: st.currency, Since: st.period.Since, Before: st.period.Before,
		Opening: st.opening, Closing: st.closing, Items: page.Data, HasMore: page.HasMore, NextCursor: page.NextCursor,
	}
	if first, last := st.period.Sequences(); from.isStart() && last-first < mostEntries {
		summed, err := st.sum(ctx)
		if err != nil {
			return wire.SellerStatement{}, err
		}
		reply.Totals, reply.Total = summed.byType(st.currency), new(summed.whole(st.currency))
	}
	return reply, nil
}

func (st Statement) sum(ctx context.Context) (totals, error) {
	_, last := st.period.Sequences()
	rows, _ := st.db.Query(ctx, `
		SELECT kind, count(*), sum(fee)::bigint, sum(net)::bigint
		FROM (`+selectItems(entriesWithin+` AND sequence <= $4`)+`) items GROUP BY 1`,
		st.account, st.stretch().after, st.stretch().through, last)
	summed := totals{}
	var kind wire.ItemType
	var each total
	_, err := pgx.ForEachRow(rows, []any{&kind, &each.count, &each.fee, &each.net}, func() error {
		summed[kind] = each
		return nil
	})
	return summed, err
}

type total struct {
	count    int
	fee, net int64
}

func (t total) plus(other total) total {
	return total{count: t.count + other.count, fee: t.fee + other.fee, net: t.net + other.net}
}

func (t total) wire(kind wire.ItemType, currency money.Currency) wire.ItemTotal {
	return wire.ItemTotal{
		Type: kind, Count: t.count, Gross: currency.Of(t.net + t.fee).Decimal(), Fee: currency.Of(t.fee).Decimal(),
		Net: currency.Of(t.net).Decimal(),
	}
}

type totals map[wire.ItemType]total

func (all totals) byType(currency money.Currency) (each []wire.ItemTotal) {
	for _, kind := range slices.Sorted(maps.Keys(all)) {
		each = append(each, all[kind].wire(kind, currency))
	}
	return each
}

func (all totals) whole(currency money.Currency) wire.ItemTotal {
	var sum total
	for _, each := range all {
		sum = sum.plus(each)
	}
	return sum.wire("", currency)
}
