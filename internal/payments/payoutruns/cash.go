package payoutruns

import (
	"context"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// purse is a channel's money in one currency.
type purse struct {
	channel  string
	currency money.Currency
}

// cash is what a purse can still pay.
type cash struct {
	left int64 // in minor units
	// doubt is why a restore keeps runs from paying out of it, if one does.
	doubt string
}

// Only statements move a channel's balance and a bank's account. What has been paid out and is on no statement yet
// is in payable, and what is on its way out is in open orders. One statement reads them, so each payout counts once.
const selectCash = `
	SELECT greatest(-4e18, (
		SELECT coalesce(sum(CASE role WHEN 'payable' THEN -greatest(balance, 0) ELSE balance END), 0) FROM accounts
		WHERE tenant = $1 AND channel = $2 AND currency = $3 AND role IN ('balance', 'bank', 'payable')
	) - (
		SELECT coalesce(sum(channel_amount(amount, sources)), 0) FROM orders
		WHERE tenant = $1 AND kind IN ('payout', 'refund') AND status IN ('created', 'paying')
			AND (channel = $2 AND currency = $3) IS TRUE
	))::bigint`

func (s *Service) readCash(ctx context.Context, q postgres.Querier, tenant id.Tenant, p purse) (c cash, err error) {
	if err := q.QueryRow(ctx, selectCash, tenant, p.channel, p.currency).Scan(&c.left); err != nil {
		return c, err
	}
	c.doubt, err = s.orders.DoubtAfterRestore(ctx, q,
		orders.OwnOrders{Tenant: tenant, Channel: p.channel, Currency: p.currency, FromProvenCash: true})
	return c, err
}
