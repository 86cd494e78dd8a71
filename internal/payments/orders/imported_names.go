package orders

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/provider"
)

// ForeignName is what a channel calls a payment that Payloom did not send it. Either part may be empty.
type ForeignName struct {
	// OrderNo is the merchant's number, or the channel's own reference where the channel keeps no such number.
	OrderNo    id.OrderNo
	ChannelRef string
}

// The channel's own reference comes first, because a merchant's number may happen to look like one.
const selectImportedByName = `
	SELECT given.order_no, given.channel_ref, found.id
	FROM unnest($3::text[], $4::text[]) AS given (order_no, channel_ref), LATERAL (
		SELECT id FROM (
			SELECT 1, id, tenant, channel FROM orders WHERE imported IS NOT NULL AND channel_ref = given.channel_ref
			UNION ALL
			SELECT 2, id, tenant, channel FROM orders
			WHERE imported IS NOT NULL AND imported ->> 'order_no' = given.order_no
			UNION ALL
			SELECT 3, id, tenant, channel FROM orders WHERE imported IS NOT NULL AND channel_ref = given.order_no
			OFFSET 0
		) AS named (rank, id, tenant, channel) WHERE tenant = $1 AND channel = $2 ORDER BY rank LIMIT 1
	) found`

// FindImported returns the imported payments that a channel knows by those names. For no names it makes no query.
func FindImported(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, channel string, names []ForeignName,
) (map[ForeignName]id.Order, error) {
	if len(names) == 0 {
		return nil, nil
	}
	type named struct {
		ForeignName
		Payment id.Order
	}
	arrays := postgres.Arrays(names, func(name ForeignName) []any { return []any{&name.OrderNo, &name.ChannelRef} })
	all, err := postgres.All(ctx, q, pgx.RowToStructByPos[named], selectImportedByName,
		tenant, channel, arrays[0], arrays[1])
	found := make(map[ForeignName]id.Order, len(all))
	for _, each := range all {
		found[each.ForeignName] = each.Payment
	}
	return found, err
}

// subjectOf returns the order that a callback is about, if any. Only a number that is not ours costs a query.
func (s *Service) subjectOf(
	ctx context.Context, tenant id.Tenant, channel string, number id.OrderNo, outcome provider.Outcome,
) (id.Order, error) {
	if ours := number.Order(); ours != "" {
		return ours, nil
	}
	name := ForeignName{number, outcome.ChannelRef}
	found, err := FindImported(ctx, s.db, tenant, channel, []ForeignName{name})
	return found[name], err
}
