package ledger

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// mark is where an account stood between two entries.
type mark struct {
	Sequence int64
	Balance  int64
}

// marksBefore takes one step down the entries' index for each moment, however many the account has: each entry
// carries its balance. It is one statement, so that a commit cannot be seen at one moment and missed at another.
// No entry is older than its account, so the months before that was opened are not searched.
func (s *Service) marksBefore(
	ctx context.Context, account id.Account, opened time.Time, moments ...time.Time,
) ([]mark, error) {
	return postgres.All(ctx, s.db, pgx.RowToStructByPos[mark], `
		SELECT coalesce(e.sequence, 0), coalesce(e.balance_after, 0)
		FROM unnest($2::timestamptz[]) WITH ORDINALITY AS m (moment, place)
		LEFT JOIN LATERAL (
			SELECT sequence, balance_after FROM entries
			WHERE account_id = $1 AND created_at >= $3 AND created_at < m.moment
			ORDER BY created_at DESC, sequence DESC LIMIT 1) e ON true
		ORDER BY m.place`, account, moments, opened)
}

// BalanceAt returns an account's balance after every entry up to a moment, which is now if it is zero.
func (s *Service) BalanceAt(
	ctx context.Context, actor access.Actor, accountID id.Account, at time.Time,
) (wire.Balance, error) {
	a, err := findAccount(ctx, s.db, actor.Tenant, accountID, postgres.Unlocked)
	if err != nil {
		return wire.Balance{}, err
	}
	at = cmp.Or(at.Truncate(time.Microsecond), a.present())
	marks, err := s.marksBefore(ctx, a.ID, a.CreatedAt, at.Add(time.Microsecond))
	if err != nil {
		return wire.Balance{}, err
	}
	then := marks[0]
	return wire.Balance{
		Account: a.ID, Currency: a.Currency, At: at, Balance: a.Currency.Of(then.Balance).Decimal(),
		Sequence: then.Sequence,
	}, nil
}

// present is now, or the time of the last entry if another process's clock is ahead of ours.
func (a account) present() time.Time {
	if now := postgres.Now(); now.After(a.PostedAt) {
		return now
	}
	return a.PostedAt
}

// Period is an account's entries from Since up to Before, between the balances that frame them.
type Period struct {
	Account          id.Account
	Since, Before    time.Time
	Opening, Closing money.Money

	service     *Service
	tenant      id.Tenant
	opened      time.Time // the account
	first, last int64     // sequences, which keep out what is posted while the period is read
}

// OpenPeriod frames a period. By default it runs from the account's opening until now.
func (s *Service) OpenPeriod(
	ctx context.Context, actor access.Actor, accountID id.Account, since, before time.Time,
) (Period, error) {
	a, err := findAccount(ctx, s.db, actor.Tenant, accountID, postgres.Unlocked)
	if err != nil {
		return Period{}, err
	}
	p := Period{
		Account: a.ID, Before: cmp.Or(before, a.present().Add(time.Microsecond)),
		service: s, tenant: a.Tenant, opened: a.CreatedAt,
	}
	if p.Since = cmp.Or(since, a.CreatedAt); p.Since.After(p.Before) {
		if !since.IsZero() {
			return Period{}, problem.Invalid("since", "must not be after the period's end")
		}
		p.Since = p.Before
	}
	marks, err := s.marksBefore(ctx, a.ID, a.CreatedAt, p.Since, p.Before)
	if err != nil {
		return Period{}, err
	}
	opening, closing := marks[0], marks[1]
	p.Opening, p.Closing = a.Currency.Of(opening.Balance), a.Currency.Of(closing.Balance)
	p.first, p.last = opening.Sequence+1, closing.Sequence
	return p, nil
}

// Sequences returns those of the period's first and last entries. If it has none, first is above last.
func (p Period) Sequences() (first, last int64) { return p.first, p.last }

// BalancesBefore returns what the period's account held just before each of some moments.
func (p Period) BalancesBefore(ctx context.Context, moments []time.Time) ([]money.Money, error) {
	marks, err := p.service.marksBefore(ctx, p.Account, p.opened, moments...)
	return slicex.Map(marks, func(m mark) money.Money { return p.Closing.Currency.Of(m.Balance) }), err
}

// read returns up to limit entries, from the one with that sequence, which is no older than since.
func (p Period) read(ctx context.Context, since time.Time, sequence int64, limit int) ([]line, error) {
	rest := span{account: p.Account, since: since, before: p.Before, first: sequence, last: p.last}
	return rest.read(ctx, p.service.db, limit)
}

// Entries streams the period a page at a time, and holds no connection in between.
func (p Period) Entries(ctx context.Context) iter.Seq2[wire.Entry, error] {
	return func(yield func(wire.Entry, error) bool) {
		for since, next := p.Since, p.first; ; {
			lines, err := p.read(ctx, since, next, listing.MaxLimit)
			if err != nil {
				yield(wire.Entry{}, err)
				return
			}
			if len(lines) == 0 {
				return
			}
			for _, l := range lines {
				if !yield(l.Wire(), nil) {
					return
				}
				since, next = l.transaction.CreatedAt, l.Sequence+1
			}
		}
	}
}

// Statement returns one page of a period.
func (s *Service) Statement(
	ctx context.Context, actor access.Actor, accountID id.Account, filter listing.Filter,
) (wire.Statement, error) {
	p, err := s.OpenPeriod(ctx, actor, accountID, filter.Since, filter.Before)
	if err != nil {
		return wire.Statement{}, err
	}
	since, next := p.Since, p.first
	if filter.Cursor != "" {
		last, err := s.findLine(ctx, p.tenant, p.Account, id.Entry(filter.Cursor), listing.ErrBadCursor)
		if err != nil {
			return wire.Statement{}, err
		}
		if last.Sequence < p.first {
			return wire.Statement{}, listing.ErrBadCursor
		}
		since, next = last.transaction.CreatedAt, last.Sequence+1
	}
	lines, err := p.read(ctx, since, next, cmp.Or(filter.Limit, listing.DefaultLimit))
	statement := wire.Statement{
		Account: p.Account, Currency: p.Opening.Currency, Since: p.Since, Before: p.Before,
		Opening: p.Opening.Decimal(), Closing: p.Closing.Decimal(), Entries: slicex.Map(lines, line.Wire),
	}
	if n := len(lines); n > 0 && lines[n-1].Sequence < p.last {
		statement.HasMore, statement.NextCursor = true, new(lines[n-1].Key().String())
	}
	return statement, err
}
