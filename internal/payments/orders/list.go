package orders

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// Get returns an order of the given kind as it stands.
func (s *Service) Get(ctx context.Context, actor access.Actor, kind sm.Kind, order id.Order) (wire.Order, error) {
	found, err := find(ctx, s.db, actor.Tenant, kind, order, postgres.Unlocked)
	if err != nil {
		return wire.Order{}, err
	}
	return s.wire(found), nil
}

// GetAny returns an order of whatever kind as it stands.
func (s *Service) GetAny(ctx context.Context, actor access.Actor, order id.Order) (wire.Order, error) {
	return s.Get(ctx, actor, KindOf(order), order)
}

// ListAll returns a page of orders of every kind, or of the filter's. The indexes of orders are by kind, so it merges
// a page of each kind, and no further index slows the storing of an order.
func (s *Service) ListAll(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Order], error) {
	cursor, err := listing.CursorAs[id.Order](filter)
	if err != nil {
		return wire.Page[wire.Order]{}, err
	}
	merged := wire.Page[wire.Order]{Data: []wire.Order{}}
	for _, kind := range sm.Kinds {
		if filter.Kind != "" && filter.Kind != string(kind) {
			continue
		}
		if cursor != "" {
			filter.Cursor = prefixes[kind] + suffixOf(cursor)
		}
		page, err := s.List(ctx, actor, kind, filter)
		if err != nil {
			return wire.Page[wire.Order]{}, err
		}
		merged.Data, merged.HasMore = append(merged.Data, page.Data...), merged.HasMore || page.HasMore
	}
	slices.SortFunc(merged.Data, func(a, b wire.Order) int { return cmp.Compare(suffixOf(a.ID), suffixOf(b.ID)) })
	if !filter.OldestFirst {
		slices.Reverse(merged.Data)
	}
	if limit := cmp.Or(filter.Limit, listing.DefaultLimit); merged.HasMore || len(merged.Data) > limit {
		merged.Data, merged.HasMore = merged.Data[:limit], true
		merged.NextCursor = new(merged.Data[limit-1].ID.String())
	}
	return merged, nil
}

// suffixOf returns the part of an ID that sorts by time of creation, whatever the kind.
func suffixOf(order id.Order) string { return strings.TrimPrefix(order.String(), order.Prefix()) }

// List returns a page of orders of the given kind.
func (s *Service) List(
	ctx context.Context, actor access.Actor, kind sm.Kind, filter listing.Filter,
) (wire.Page[wire.Order], error) {
	query := listing.Select(selectOrders, "o", actor.Tenant, filter)
	listing.OfPrefix(query, prefixes[kind])
	listing.Always(query, "kind = ?", kind)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "reference = ?", filter.Reference)
	listing.When(query, "channel = ?", filter.Channel)
	listing.When(query, "currency = ?", filter.Currency)
	if flagged := filter.NeedsAttention; flagged != nil && *flagged {
		listing.Where(query, "attention IS NOT NULL")
	} else if flagged != nil {
		listing.Where(query, "attention IS NULL")
	}
	if awaits := filter.AwaitsCapture; awaits != nil && *awaits {
		listing.Where(query, awaitsCapture)
	} else if awaits != nil {
		listing.Where(query, "NOT "+awaitsCapture)
	}
	if err := s.narrowToPause(ctx, query, actor.Tenant, kind, filter.HeldByPause); err != nil {
		return wire.Page[wire.Order]{}, err
	}
	listing.When(query, "review = ?", filter.Review)
	listing.When(query, "payment_id = ?", filter.Payment)
	listing.When(query, "payee_id = ?", filter.Payee)
	listing.When(query, "payout_run_id = ?", filter.PayoutRun)
	// An account's orders of one kind are one range of its index, as their IDs begin alike.
	names := "id IN (SELECT order_id FROM order_parties WHERE account_id = ? AND order_id ^@ '" + prefixes[kind] + "')"
	listing.When(query, names, filter.Account)
	if err := ledger.NarrowToOwner(ctx, s.db, query, actor.Tenant, filter.Owner, names); err != nil {
		return wire.Page[wire.Order]{}, err
	}
	return listing.Newest(ctx, s.db, query, func(row pgx.CollectableRow) (view, error) {
		o, err := scanOrder(row)
		return view{o, s.links}, err
	})
}
