package telemetry

import "github.com/prometheus/client_golang/prometheus"

// gauge is a fact about the database. Its query yields the labels' values and then a number.
// Each walks an index, and stops counting at [mostCounted], so that its cost does not grow with the books.
type gauge struct {
	name, help string
	labels     []string
	query      string
}

func (g gauge) describe() *prometheus.Desc { return prometheus.NewDesc(g.name, g.help, g.labels, nil) }

const (
	mostCounted = `10000`

	openStatuses = `FROM unnest('{payment,refund,transfer,payout}'::text[]) k (kind),
		unnest('{created,paying}'::text[]) s (status)`
	// The list of statuses is what lets the partial index be used.
	openOrders = `FROM orders o WHERE o.kind = k.kind AND o.status = s.status AND o.status IN ('created', 'paying')
		ORDER BY created_at`

	// A transport that has left the configuration is not followed, and so is no backlog.
	followers = `FROM destinations d WHERE status <> 'deleted'
		AND (medium = 'webhook' OR tenant || '/' || medium = ANY(@transports))`
	unread = `FROM events WHERE tenant = d.tenant AND position > d.feed_position ORDER BY position`

	// What a channel does is booked by force: a dispute, a return, a fee that is passed on, or a refund or payout that
	// left after it had failed.
	debitedByForce = `EXISTS (
		SELECT FROM (SELECT * FROM entries WHERE account_id = a.id ORDER BY created_at DESC LIMIT 1000) e,
			LATERAL (SELECT type, order_id FROM transactions WHERE tenant = e.tenant
				AND id = e.transaction_id LIMIT 1) t
		WHERE e.balance_after < e.balance_before AND (t.type IN ('dispute', 'dispute_moved', 'return', 'channel_fee')
			OR (SELECT status FROM orders WHERE id = t.order_id) IN ('failed', 'canceled')
				AND t.type IN ('refund', 'payout')))`
)

var gauges = []gauge{
	{"payloom_open_orders", "Orders that have not ended.", []string{"kind", "status"}, `
		SELECT kind, status, (SELECT count(*) FROM (SELECT ` + openOrders + ` LIMIT ` + mostCounted + `) o) ` +
		openStatuses},

	{"payloom_oldest_open_order_seconds", "Age of the oldest order that has not ended.", []string{"kind", "status"}, `
		SELECT kind, status, extract(epoch FROM business_now() - least(business_now(),
			(SELECT created_at ` + openOrders + ` LIMIT 1))) ` + openStatuses},

	// The sweeper moves an overdue order's due_at a little ahead each time, and leaves its check_at.
	// A checkout is not late for its polls, which may be left out.
	{"payloom_order_delay_seconds", "How long the most overdue order has waited for its workflow to act.", nil, `
		SELECT extract(epoch FROM business_now() - least(business_now(), min(check_at)))
		FROM (SELECT CASE WHEN poll_at IS NULL THEN check_at ELSE expires_at END AS check_at
			FROM orders WHERE due_at < business_now() + interval '1 minute' ORDER BY due_at LIMIT ` +
		mostCounted + `) o`},

	{"payloom_orders_needing_attention", "Orders that their channels leave without a verdict.", nil, `
		SELECT count(*) FROM (SELECT FROM orders WHERE attention IS NOT NULL LIMIT ` + mostCounted + `) o`},

	{
		"payloom_event_backlog",
		"Events that the slowest webhook endpoint or transport has yet to turn into deliveries.",
		nil, `
		SELECT coalesce(max((SELECT count(*) FROM (SELECT ` + unread + ` LIMIT ` + mostCounted +
			`) e)), 0) ` + followers,
	},

	{"payloom_event_backlog_seconds", "Age of the oldest of those events.", nil, `
		SELECT extract(epoch FROM business_now() - least(business_now(),
			min((SELECT created_at ` + unread + ` LIMIT 1)))) ` + followers},

	{"payloom_deliveries", "Notifications that wait to be sent, and dead letters.", []string{"status"}, `
		SELECT 'pending', count(*) FROM (SELECT FROM deliveries WHERE status = 'pending' LIMIT ` + mostCounted + `) d
		UNION ALL SELECT 'dead', count(*) FROM (SELECT FROM deliveries WHERE status = 'dead' LIMIT ` +
		mostCounted + `) d`},

	{"payloom_open_breaks", "Disagreements with a channel that are not resolved.", []string{"channel"}, `
		SELECT name, (SELECT count(*) FROM (SELECT FROM breaks WHERE channel = c.name AND status = 'open' LIMIT ` +
		mostCounted + `) b)
		FROM unnest(@channels::text[]) c (name)`},

	// A channel has nothing to reconcile before its first money moved, which opened its accounts.
	// A run counts only if it began after its day was over.
	{
		"payloom_unreconciled_days", "Days of the last week whose reconciliation is due and has not completed.",
		[]string{"channel"},
		`
		SELECT name, count(*) FILTER (
			WHERE ends > (SELECT min(created_at) FROM accounts WHERE tenant = d.tenant AND channel = d.name)
			AND NOT EXISTS (SELECT FROM reconciliations WHERE channel = d.name AND date = d.date
				AND status = 'completed' AND created_at >= ends))
		FROM unnest(@day_channels::text[], @day_tenants::text[], @days::text[]::date[],
			@day_ends::timestamptz[]) d (name, tenant, date, ends) GROUP BY 1`,
	},

	{
		"payloom_negative_accounts", "Accounts below their floor, by whether something that a channel did explains it.",
		[]string{"cause"},
		`
		WITH below AS MATERIALIZED (
			SELECT CASE WHEN ` + debitedByForce + ` THEN 'channel' ELSE 'unexplained' END AS cause
			FROM (SELECT id FROM accounts WHERE deficit > 0 ORDER BY id DESC LIMIT ` + mostCounted + `) a
		) SELECT c.cause, count(below.cause) FROM unnest('{channel,unexplained}'::text[]) c (cause) LEFT
			JOIN below USING (cause) GROUP BY 1`,
	},

	// The last partition has the highest name. The view `partitions` would read them all.
	{"payloom_partitions_ahead_days", "Days until writes reach a table's last partition.", []string{"table"}, `
		SELECT parent, greatest(0, (
			SELECT to_date(right(relname, 7), 'YYYY_MM') - business_now()::date FROM pg_class
			WHERE relname BETWEEN parent || '_2000' AND parent || '_9999' AND relname ~ '_[0-9]{4}_[0-9]{2}$'
				AND relkind = 'r'
			ORDER BY relname DESC LIMIT 1))
		FROM unnest(@partitioned::text[]) t (parent)`},

	{"payloom_broken_seals", "Closed days that failed their last recheck.", nil, `
		SELECT count(*) FROM (SELECT FROM seal_checks WHERE NOT sound LIMIT ` + mostCounted + `) s`},

	{"payloom_restore_in_progress", "1 while a restore keeps money from going out.", nil, `
		SELECT (in_progress OR EXISTS (SELECT FROM unconfirmed_orders) OR EXISTS (
			SELECT FROM possible_repeats JOIN orders ON id = order_id WHERE after_restore
				AND status IN ('created', 'paying')
		))::int FROM restore_status`},
}
