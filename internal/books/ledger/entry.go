package ledger

import (
	"cmp"
	"context"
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

// Entry is one leg of a posting. Its balances are on the account's normal side.
type Entry struct {
	Account       id.Account
	Sequence      int64
	Debit         money.Money // negative for a credit
	BalanceBefore int64
	BalanceAfter  int64
}

// line is an entry in its place in a transaction.
type line struct {
	Entry
	transaction *Transaction
	position    int
}

const (
	lineColumns = `
		SELECT e.account_id, e.sequence, e.amount, e.currency, e.balance_before, e.balance_after, e.position,
			e.created_at, t.id, t.type, t.order_id, t.actor, coalesce(t.reference, ''), t.description`
	selectLines = lineColumns + `
		FROM entries e
		CROSS JOIN LATERAL (SELECT * FROM transactions WHERE tenant = e.tenant AND id = e.transaction_id LIMIT 1) t`
)

func scanLine(row pgx.CollectableRow) (l line, err error) {
	t := &Transaction{}
	l.transaction = t
	err = row.Scan(&l.Account, &l.Sequence, &l.Debit.Minor, &l.Debit.Currency, &l.BalanceBefore, &l.BalanceAfter,
		&l.position, &t.CreatedAt,
		&t.ID, &t.Type, &t.Order, &t.Actor, &t.Reference, &t.Description)
	return l, err
}

func (l line) Key() id.Entry { return id.EntryOf(l.transaction.ID, l.position) }

func (l line) Wire() wire.Entry {
	t, currency := l.transaction, l.Debit.Currency
	direction, amount := wire.DirectionDebit, l.Debit
	if amount.Minor < 0 {
		direction, amount = wire.DirectionCredit, amount.Neg()
	}
	return wire.Entry{
		ID: l.Key(), Account: l.Account, Transaction: t.ID, Sequence: l.Sequence,
		Direction: direction, Amount: amount.Decimal(), Currency: currency,
		BalanceBefore: currency.Of(l.BalanceBefore).Decimal(), BalanceAfter: currency.Of(l.BalanceAfter).Decimal(),
		Type: t.Type, Reference: wire.Nullable(t.Reference), Order: wire.Nullable(t.Order), Description: t.Description,
		Actor: string(t.Actor), ActorType: t.Actor.Type(), CreatedAt: t.CreatedAt,
	}
}

// GetEntry returns one of an account's entries.
func (s *Service) GetEntry(
	ctx context.Context, actor access.Actor, account id.Account, entry id.Entry,
) (wire.Entry, error) {
	found, err := s.findLine(ctx, actor.Tenant, account, entry, problem.Missing("entry", entry))
	if err != nil {
		return wire.Entry{}, err
	}
	return found.Wire(), nil
}

func (s *Service) findLine(
	ctx context.Context, tenant id.Tenant, account id.Account, entry id.Entry, ifMissing error,
) (line, error) {
	if !entry.Valid() {
		return line{}, ifMissing
	}
	first, last, position := id.LocateEntry(entry)
	return postgres.One(ctx, s.db, scanLine, ifMissing, lineColumns+`
		FROM transactions t, entries_of(t.id, t.created_at) e
		WHERE t.tenant = $1 AND t.id BETWEEN $2 AND $3 AND e.position = $4 AND e.account_id = $5`,
		tenant, first, last, position, account)
}

// ListEntries returns a page of an account's entries.
func (s *Service) ListEntries(
	ctx context.Context, actor access.Actor, account id.Account, filter listing.Filter,
) (wire.Page[wire.Entry], error) {
	a, err := findAccount(ctx, s.db, actor.Tenant, account, postgres.Unlocked)
	if err != nil {
		return wire.Page[wire.Entry]{}, err
	}
	// The account's own times keep the search to the months in which it has been in use.
	wanted := span{
		account: a.ID, since: a.CreatedAt, before: a.PostedAt.Add(time.Microsecond),
		first: 1, last: a.Sequence, newestFirst: !filter.OldestFirst,
	}
	if filter.Cursor != "" {
		cursor, err := s.findLine(ctx, actor.Tenant, account, id.Entry(filter.Cursor), listing.ErrBadCursor)
		if err != nil {
			return wire.Page[wire.Entry]{}, err
		}
		if at := cursor.transaction.CreatedAt; filter.OldestFirst {
			wanted.since, wanted.first = at, cursor.Sequence+1
		} else {
			wanted.before, wanted.last = at.Add(time.Microsecond), cursor.Sequence-1
		}
	}
	if filter.Since.After(wanted.since) {
		wanted.since = filter.Since
	}
	if !filter.Before.IsZero() && filter.Before.Before(wanted.before) {
		wanted.before = filter.Before
	}
	limit := cmp.Or(filter.Limit, listing.DefaultLimit)
	lines, err := wanted.read(ctx, s.db, limit+1)
	page := wire.Page[wire.Entry]{HasMore: len(lines) > limit}
	if page.HasMore {
		lines = lines[:limit]
		page.NextCursor = new(lines[limit-1].Key().String())
	}
	page.Data = slicex.Map(lines, line.Wire)
	return page, err
}
