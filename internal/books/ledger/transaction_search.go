package ledger

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

// Reading past this many transactions costs about as much as looking up the entries of one.
const passedPerLookup = 5

// SearchTransactions is [Service.ListTransactions] with a bound on its work. No index has the direct transactions, or
// an account's of one type, since it would slow every deduction. So those are looked for among the next transactions,
// with about so many lookups at most.
//
// If they do not fill the page, it ends early, and searchedTo says where. Its cursor goes on from there.
func (s *Service) SearchTransactions(
	ctx context.Context, actor access.Actor, filter listing.Filter, lookups int,
) (page wire.Page[wire.Transaction], searchedTo time.Time, err error) {
	if filter.Type == "" || filter.Order != "" || filter.Reference != "" {
		page, err = s.ListTransactions(ctx, actor, filter)
		return page, searchedTo, err
	}
	hasParty := filter.Account != "" || filter.Owner != ""
	isBusy := false
	if hasParty {
		if isBusy, err = s.hasMoreEntries(ctx, actor.Tenant, filter, lookups); err != nil {
			return page, searchedTo, err
		}
	}
	// The planner cannot tell how a type and an account go together, so each condition leaves it one way.
	touches := "id = ANY(ARRAY(SELECT transaction_id FROM entries WHERE account_id = ?))"
	var end listing.Place
	if isBusy || !hasParty {
		touches = `EXISTS (SELECT FROM entries
			WHERE transaction_id = t.id AND created_at = t.created_at AND account_id = ? OFFSET 0)`
		if end, err = s.endOfSearch(ctx, actor.Tenant, filter, isBusy, lookups); err != nil {
			return page, searchedTo, err
		}
	}
	page, err = s.listTransactions(ctx, actor.Tenant, filter, touches, end)
	if err != nil || page.HasMore || end.ID == "" {
		return page, searchedTo, err
	}
	page.HasMore, page.NextCursor = true, &end.ID
	return page, end.CreatedAt, nil
}

// hasMoreEntries reports whether the filter's account, or its owner's accounts together, have more than so many.
func (s *Service) hasMoreEntries(
	ctx context.Context, tenant id.Tenant, filter listing.Filter, than int,
) (more bool, err error) {
	err = s.db.QueryRow(ctx, `
		SELECT coalesce(sum(sequence), 0) > $4 OR count(*) >= $5 FROM (
			SELECT sequence FROM accounts WHERE tenant = $1 AND id = $2
			UNION ALL
			(SELECT sequence FROM accounts WHERE tenant = $1 AND owner = nullif($3, '') LIMIT $5)
		) named`, tenant, filter.Account.String(), filter.Owner, than, manyAccounts).Scan(&more)
	return more, err
}

// endOfSearch returns the last transaction that a search may look at, or none if it can go to the list's end.
func (s *Service) endOfSearch(
	ctx context.Context, tenant id.Tenant, filter listing.Filter, looksUp bool, lookups int,
) (end listing.Place, err error) {
	const selectPlaces = `SELECT id, created_at FROM transactions t`
	if filter.Type == string(wire.TransactionTypeDirect) {
		all := listing.Select(selectPlaces, "t", tenant, listing.Filter{
			Cursor: filter.Cursor, OldestFirst: filter.OldestFirst, Since: filter.Since, Before: filter.Before,
		})
		if end, err = listing.Nth[id.Transaction](ctx, s.db, all, lookups*passedPerLookup); err != nil {
			return end, err
		}
	}
	if !looksUp {
		return end, nil
	}
	ofType := listing.Select(selectPlaces, "t", tenant, filter)
	listing.When(ofType, "type = ?", filter.Type)
	listing.Through(ofType, end)
	nearer, err := listing.Nth[id.Transaction](ctx, s.db, ofType, lookups)
	if nearer.ID != "" {
		end = nearer
	}
	return end, err
}
