package reports

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
)

// These tell how much a report would read, for a small part of its cost, so that a page need not keep anybody waiting.

// HasMoreOrders reports whether an activity would add up more than so many orders.
func (s *Service) HasMoreOrders(
	ctx context.Context, actor access.Actor, q ActivityQuery, than int,
) (more bool, err error) {
	err = s.read(ctx, actor, q.Period, func(r reader) error {
		q.Period = r.Period
		if err := q.check(); err != nil {
			return err
		}
		return r.tx.QueryRow(ctx, `
			SELECT EXISTS (
				SELECT FROM `+orderKinds+` CROSS JOIN LATERAL (
					SELECT FROM orders WHERE tenant = $1 AND kind = kinds.kind AND id >= prefix || $2
						AND id < prefix || $3 OFFSET 0
				) o OFFSET $4)`,
			r.tenant, id.Floor(r.From.Start(r.zone)), id.Floor(r.To.AddDays(1).Start(r.zone)), than).Scan(&more)
	})
	return more, err
}

// HasMoreOpenTransactions reports whether a period's balances rest on more than so many transactions of open days.
func (s *Service) HasMoreOpenTransactions(
	ctx context.Context, actor access.Actor, period Period, than int,
) (more bool, err error) {
	err = s.read(ctx, actor, period, func(r reader) error {
		// EXISTS would be planned for its first row, and then read the closed days to find it.
		return r.tx.QueryRow(ctx, `
			SELECT count(*) > $4 FROM (
				SELECT FROM transactions WHERE tenant = $1 AND accounting_date > coalesce($2::date, '-infinity')
					AND accounting_date <= $3 LIMIT $4 + 1
			) counted`, r.tenant, r.sealed, r.To, than).Scan(&more)
	})
	return more, err
}
