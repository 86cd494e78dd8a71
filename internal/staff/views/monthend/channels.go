package monthend

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// channels returns the configured channels, and then the removed ones that were in use during the month.
func (m month) channels(ctx context.Context, configured Channels) (inMonth []channel, err error) {
	var all []channel
	known := []string{orders.BalanceChannel}
	for _, name := range configured.Names(m.tenant) {
		terms, _ := configured.Terms(name)
		all = append(all, channel{name: name, Terms: terms, isBank: configured.IsBank(m.tenant, name)})
		known = append(known, name)
	}
	removed, err := m.removedChannels(ctx, known)
	if err != nil {
		return nil, err
	}
	for _, c := range append(all, removed...) {
		if c.first, err = m.firstDay(ctx, c); err != nil {
			return nil, err
		}
		if !c.isRemoved() || c.first != "" && c.first <= m.to && c.last >= m.from {
			inMonth = append(inMonth, c)
		}
	}
	return inMonth, nil
}

// A channel was last used on the day of its last run, stated day or order. An adjustment may come much later, and
// needs no statement.
const selectRemoved = `
	WITH removed (name) AS (
		SELECT channel FROM accounts WHERE tenant = $1 AND channel IS NOT NULL AND channel <> ALL($2)
		UNION SELECT channel FROM reconciliations WHERE tenant = $1 AND channel <> ALL($2)
	)
	SELECT name, EXISTS (SELECT FROM stated_days WHERE channel = name)
			OR EXISTS (SELECT FROM accounts WHERE tenant = $1 AND channel = removed.name AND role = 'bank'),
		greatest(
			(SELECT max(coalesce(last_day, date)) FROM reconciliations WHERE channel = name AND status = 'completed'),
			(SELECT max(date) FROM stated_days WHERE channel = name)),
		(SELECT max(latest.created_at) FROM accounts a CROSS JOIN LATERAL (
			SELECT e.created_at FROM entries e CROSS JOIN LATERAL (
				SELECT order_id FROM transactions
				WHERE tenant = e.tenant AND id = e.transaction_id AND created_at = e.created_at OFFSET 0
			) t
			WHERE e.account_id = a.id AND t.order_id IS NOT NULL ORDER BY e.created_at DESC LIMIT 1
		) latest WHERE a.tenant = $1 AND a.channel = removed.name AND a.role IN ('receivable', 'payable'))
	FROM removed ORDER BY name`

// removedChannels gives them the default terms, since their own have gone with their configuration.
func (m month) removedChannels(ctx context.Context, known []string) ([]channel, error) {
	found, err := postgres.All(ctx, m.tx, func(row pgx.CollectableRow) (channel, error) {
		c := channel{Terms: reconcile.Terms{Zone: time.UTC}}
		var lastOrder *time.Time
		err := row.Scan(&c.name, &c.isBank, &c.last, &lastOrder)
		if lastOrder != nil {
			c.last = max(c.last, calendar.DateOf(*lastOrder, c.Zone))
		}
		return c, err
	}, selectRemoved, m.tenant, known)
	return slices.DeleteFunc(found, func(c channel) bool { return c.last == "" }), err
}
