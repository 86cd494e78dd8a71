package verify

const (
	// needsOrder holds for a line that is not booked by its type alone.
	needsOrder = `type NOT IN ('fee', 'withdrawal', 'arrival')`
	// ofItsOrder holds for a line whose fee is its order's own.
	ofItsOrder = `type IN ('payment', 'payment_failure', 'refund', 'payout', 'return')`
	// disputeLines has the statement lines that are due for disputes.
	disputeLines = `(
		SELECT tenant, channel, payment_id, currency, 'dispute', channel_ref, -amount FROM disputes
		UNION ALL
		SELECT tenant, channel, payment_id, currency, 'dispute_won', win.* FROM disputes d, dispute_wins(d) AS win
	) AS due (tenant, channel, payment_id, currency, type, ref, amount)`
)

// channelRules tie statement lines to orders, and a channel's own accounts to their open items.
var channelRules = []rule{
	{name: "order_settled", query: `
		SELECT o.id, CASE
			WHEN o.status = 'settled' AND o.settled_at IS NULL THEN 'it is settled, but has no time of settling'
			WHEN NOT ` + throughChannel + ` OR o.imported IS NOT NULL THEN NULL
			WHEN o.settled_at IS NOT NULL AND booked.settles IS NOT TRUE AND corrected.stale IS NOT TRUE
				THEN 'it has settled, but no statement line is booked for it'
			WHEN booked.settles AND (o.settled_at IS NULL OR o.status = 'paid')
				THEN 'its statement line is booked, but it has not settled'
			WHEN o.fee IS DISTINCT FROM coalesce(booked.fee, corrected.fee)
				THEN format('its fee is %L, but its booked lines have %L', o.fee, booked.fee)
		END
		FROM orders o LEFT JOIN (
			SELECT order_id, bool_or(settles) AS settles,
				sum(l.fee) FILTER (WHERE settled_currency = fee_currency) AS fee
			FROM (
				SELECT order_id, type <> 'return' AND NOT netted AS settles, fee, settled_currency
				FROM statement_lines WHERE transaction_id IS NOT NULL AND ` + ofItsOrder + `
				UNION ALL
				SELECT order_id, true, fee, fee_currency FROM stand_ins WHERE settles AND reversed_by IS NULL
			) l JOIN orders ON orders.id = order_id GROUP BY 1
		) booked ON booked.order_id = o.id
		LEFT JOIN (
			-- What an earlier release took back left its order settled, until a worker has seen to it.
			SELECT order_id, 0 AS fee, NOT bool_and(order_followed) AS stale FROM (
				SELECT order_id, order_followed FROM corrected_lines WHERE ` + ofItsOrder + `
				UNION ALL
				SELECT order_id, order_followed FROM stand_ins WHERE settles AND reversed_by IS NOT NULL
			) taken_back GROUP BY 1
		) corrected ON corrected.order_id = o.id`},

	{name: "stand_in", query: `
		SELECT break_id, CASE
			WHEN NOT EXISTS (SELECT FROM any_transactions
				WHERE (tenant, id) = (s.tenant, coalesce(s.reversed_by, s.transaction_id)) AND type = 'adjustment')
				THEN 'the adjustment that resolved it, or took that back, does not exist'
			WHEN reversed_by IS NULL AND EXISTS (
				SELECT FROM any_statement_lines l WHERE l.transaction_id IS NOT NULL AND (
					l.id = s.line_id AND s.kind <> 'fee_mismatch' OR l.order_id = s.order_id AND s.clears IN (
						format('awaited/%s/%s', l.type, l.order_id),
							format('awaited/%s/%s/%s', l.type, l.order_id, l.channel_ref)))
			) THEN 'its adjustment stands in for a line that is booked as well'
		END
		FROM stand_ins s`},

	{name: "line_order", query: `
		SELECT format('%s/%s/%s', l.channel, l.type, l.channel_ref), CASE
			WHEN o.id IS NULL THEN 'it is booked, but for no order of its channel'
			WHEN l.type LIKE 'dispute%' THEN CASE WHEN NOT EXISTS (
				SELECT FROM ` + disputeLines + ` WHERE (due.payment_id, due.currency) = (o.id, l.currency)
					AND (due.type, due.ref, due.amount) = (l.type, l.channel_ref, l.amount)
			) THEN format('it is booked with %s %s, but no dispute of %s moved that', l.amount, l.currency, o.id) END
			WHEN l.netted THEN CASE WHEN o.kind <> 'payment' AND o.status NOT IN ('failed', 'canceled') OR NOT EXISTS (
				SELECT FROM statement_lines other
				WHERE other.order_id = o.id AND other.netted AND other.transaction_id IS NOT NULL
					AND (other.amount, other.currency) = (-l.amount::numeric, l.currency)
					AND (o.kind <> 'payment' OR other.channel_ref = l.channel_ref)
			) THEN 'it is booked as netted, but no line of a failed order or debit cancels it out' END
			WHEN CASE l.type WHEN 'return' THEN o.returned_at WHEN o.kind THEN o.booked_at END IS NULL
				THEN format('it is booked, but %s has booked no %s', o.id, l.type)
			WHEN (l.amount::numeric * CASE WHEN l.type IN ('refund', 'payout') THEN -1
				ELSE 1 END + CASE l.type WHEN 'return' THEN o.returned_short ELSE 0 END, l.currency)
				<> (o.moved, o.moved_currency)
				THEN format('it is booked with %s %s, but %s moved %s %s', l.amount, l.currency, o.id, o.moved,
					o.moved_currency)
		END
		FROM statement_lines l LEFT JOIN orders o ON (o.id, o.tenant, o.channel) = (l.order_id, l.tenant, l.channel)
		WHERE l.transaction_id IS NOT NULL AND l.` + needsOrder},

	{name: "settlement_lines", sums: &sums{ofLines: true, objects: "transaction", items: `
		SELECT tenant, ` + linesOfDay + `, transaction_id, side.currency || '/' || channel, side.net
		FROM (
			SELECT tenant, date, transaction_id, channel, currency, settled_currency, sum(net) AS net FROM (
				SELECT tenant, date, transaction_id, channel, currency, settled_currency, settled::numeric - fee AS net
				FROM statement_lines
				UNION ALL
				SELECT tenant, date, booked_by, channel, currency, settled_currency, settled::numeric - fee
				FROM corrected_lines
				UNION ALL
				SELECT tenant, date, corrected_by, channel, currency, settled_currency, fee - settled::numeric
				FROM corrected_lines
			) each WHERE transaction_id IS NOT NULL GROUP BY 1, 2, 3, 4, 5, 6
		) l, LATERAL (VALUES (settled_currency, l.net), (l.currency, 0)) AS side (currency, net)`}, query: `
		WITH lines (transaction_id, channel, currency, net) AS (
			SELECT object, substr(part, strpos(part, '/') + 1), split_part(part, '/', 1), amount FROM sums
		), posted AS (
			SELECT t.id AS transaction_id, a.channel, a.currency,
				coalesce(sum(e.amount) FILTER (WHERE a.role IN ('balance', 'bank')), 0) AS net
			FROM transactions t JOIN entries e ON e.transaction_id = t.id JOIN accounts a ON a.id = e.account_id
			WHERE t.type = 'settlement' AND a.role IS DISTINCT FROM 'in_transit' GROUP BY 1, 2, 3
		)
		SELECT transaction_id, CASE
			WHEN posted.net IS NULL AND (lines.net <> 0 OR transaction_id NOT IN (SELECT transaction_id FROM posted))
				THEN format('lines of %s in %s are booked by it, but it is no settlement of theirs', channel, currency)
			WHEN lines.net IS NULL THEN 'it settles no statement line'
			WHEN lines.net <> posted.net THEN format('it adds %s to the channel''s balance, but its lines come to %s',
				posted.net, lines.net)
		END
		FROM lines FULL JOIN posted USING (transaction_id, channel, currency)`},

	channelAccountRule("receivable", "payments that await their statement lines", `
		SELECT tenant, id, channel, moved_currency, moved FROM orders o
		WHERE kind = 'payment' AND booked_at IS NOT NULL AND imported IS NULL
			AND `+throughChannel+` AND `+awaitsLine("o.kind")),

	channelAccountRule("payable",
		"refunds, payouts and disputes, less what came back, that await their statement lines", `
		SELECT tenant, id, channel, moved_currency, moved FROM orders o
		WHERE kind IN ('refund', 'payout') AND booked_at IS NOT NULL AND `+throughChannel+` AND `+awaitsLine("o.kind")+`
		UNION ALL
		SELECT tenant, id, channel, moved_currency, returned_short - moved::numeric FROM orders o
		WHERE returned_at IS NOT NULL AND `+awaitsLine("'return'")+`
		UNION ALL
		SELECT tenant, payment_id, channel, currency, -due.amount FROM `+disputeLines+`
		WHERE NOT EXISTS (
			SELECT FROM statement_lines l
			WHERE (l.order_id, l.type, l.channel_ref) = (due.payment_id, due.type, due.ref)
				AND transaction_id IS NOT NULL)`),

	channelAccountRule("suspense", "orders' amounts in suspense", `
		SELECT tenant, id, channel, moved_currency, in_suspense FROM orders WHERE in_suspense <> 0`),

	lineAccountRule("fees", "booked lines' fees", `
		SELECT tenant, `+linesOfDay+`, channel, settled_currency,
			fee - CASE type WHEN 'fee' THEN settled::numeric ELSE 0 END
		FROM statement_lines WHERE transaction_id IS NOT NULL`),

	lineAccountRule("in_transit", "booked withdrawals, less their arrivals,", `
		SELECT tenant, `+linesOfDay+`, channel, settled_currency, -settled::numeric FROM statement_lines
			WHERE transaction_id IS NOT NULL AND type = 'withdrawal'
		UNION ALL
		SELECT tenant, `+linesOfDay+`, withdrawal_channel, settled_currency, -settled::numeric
		FROM statement_lines WHERE `+arrived),

	lineAccountRule("balance", "booked lines, less their fees,", `
		SELECT tenant, `+linesOfDay+`, channel, settled_currency, settled::numeric - fee FROM statement_lines l
			WHERE transaction_id IS NOT NULL AND NOT `+atBank),

	lineAccountRule("conversion", "conversions of booked lines and of disputes", `
		SELECT tenant, `+linesOfDay+`, channel, side.* FROM statement_lines l,
			LATERAL (VALUES (settled_currency, settled), (l.currency, -amount::numeric)) AS side
		WHERE transaction_id IS NOT NULL AND settled_currency <> l.currency AND `+needsOrder+`
		UNION ALL
		SELECT tenant, payment_id, channel, side.* FROM disputes o,
			LATERAL (VALUES (converted_currency, `+stillBorne+`), (o.currency, part_won - amount)) AS side
		WHERE converted <> 0 AND status <> 'won'`),

	{name: "statement_original", query: `
		SELECT s.id, format('file %s has %s of its %s bytes', n, stored, file ->> 'size')
		FROM statements s, jsonb_array_elements(files) WITH ORDINALITY AS listed (file, n), LATERAL (
			SELECT coalesce(sum(octet_length(content)), 0) FROM statement_blocks b WHERE b.statement_id = s.id
				AND b.file = n - 1
		) AS blocks (stored)
		WHERE stored::text <> file ->> 'size'`},
}

// awaitsLine holds for an order o that has no booked statement line of the type that the SQL gives.
func awaitsLine(lineType string) string {
	return `NOT EXISTS (SELECT FROM statement_lines WHERE order_id = o.id AND type = ` + lineType +
		` AND transaction_id IS NOT NULL AND NOT netted)`
}

// channelAccountRule says that each account in a role has the sum of its items and adjustments as its balance.
// The items are rows of tenant, source, channel, currency and amount.
func channelAccountRule(role, itemsInWords, items string) rule {
	return rule{name: "channel_" + role, sums: &sums{items: items + `
		UNION ALL
		SELECT a.tenant, t.id, a.channel, a.currency, e.balance_after::numeric - e.balance_before
		FROM transactions t JOIN entries e ON (e.transaction_id, e.created_at) = (t.id, t.created_at)
		JOIN accounts a ON a.id = e.account_id
		WHERE t.type = 'adjustment' AND a.role = '` + role + `'`}, query: `
		SELECT coalesce(a.id, format('%s/%s/%s', tenant, channel, currency)),
			format('its balance is %s, but the %s come to %s', coalesce(a.balance, 0), $$` +
		itemsInWords + `$$, coalesce(summed.amount, 0))
		FROM (SELECT * FROM accounts WHERE role = '` + role + `') a
		FULL JOIN (SELECT tenant, object AS channel, part AS currency, amount FROM sums) summed
			USING (tenant, channel, currency)
		WHERE coalesce(a.balance, 0) <> coalesce(summed.amount, 0)`}
}

// lineAccountRule is [channelAccountRule] for an account that sums statement lines.
func lineAccountRule(role, itemsInWords, items string) rule {
	r := channelAccountRule(role, itemsInWords, items)
	r.sums.ofLines = true
	return r
}
