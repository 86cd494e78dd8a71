package verify

const (
	// eachSource joins an order o to its sources. It reads any JSON without an error.
	eachSource = `CROSS JOIN LATERAL (
		SELECT item ->> 'account' COLLATE "C", item ->> 'hold' COLLATE "C",
			CASE WHEN jsonb_typeof(item -> 'minor') = 'number' THEN (item -> 'minor')::numeric ELSE 0 END,
			CASE WHEN jsonb_typeof(item -> 'at_most') = 'number' THEN (item -> 'at_most')::numeric END
		FROM jsonb_array_elements(CASE WHEN jsonb_typeof(o.sources) = 'array' THEN o.sources END) AS item
	) AS source (account, hold, minor, at_most)`

	// ofSources is what an order o takes from its sources, or gives back to them.
	ofSources = `CASE WHEN o.sources IS NULL THEN 0
		ELSE (SELECT coalesce(sum(source.minor), 0) FROM (SELECT) one ` + eachSource + `) END`

	// leftWithSources has rows o of shares and fees whose sum, by their signs, is what the returned refunds of a
	// payment still take from its payees. Only the channel's part of them came back.
	leftWithSources = `(
		SELECT payment_id, part.* FROM orders, LATERAL (
			VALUES (1, shares, plan_fees), (-1, channel_part -> 'shares', channel_part -> 'plan_fees')
		) AS part (sign, shares, plan_fees)
		WHERE status = 'returned' AND channel_part IS NOT NULL
	) o `
)

// sourceRules hold for payments that draw on accounts beside their channel, and for their refunds.
// The rule order_holds checks the holds on those accounts.
var sourceRules = []rule{
	{name: "order_sources", query: `
		SELECT o.id, CASE
			WHEN o.kind NOT IN ('payment', 'refund') THEN format('a %s cannot have sources', o.kind)
			WHEN strays > 0 THEN 'one of its sources gives less than nothing, or more than its limit'
			WHEN total > o.amount THEN format('its sources sum to %s, which is above %s', total, o.amount)
			WHEN o.status IN ('paying', 'paid', 'settled', 'refunded', 'returned')
				AND (total < o.amount) <> (` + throughChannel + `)
				THEN format('its sources leave %s for the channel %L', o.amount - total, o.channel)
		END
		FROM orders o, LATERAL (
			SELECT coalesce(sum(minor), 0), count(*) FILTER (WHERE minor < 0 OR minor > at_most)
			FROM (SELECT) one ` + eachSource + `) AS summed (total, strays)
		WHERE o.sources IS NOT NULL`},

	{name: "source_refund_limit", query: `
		SELECT payment_id, format('%s gets back %s, but gave %s', account, given_back, gave)
		FROM (
			SELECT o.payment_id, source.account, sum(source.minor) AS given_back FROM orders o ` + eachSource + `
			WHERE o.kind = 'refund' AND o.sources IS NOT NULL AND o.status NOT IN ('failed', 'canceled') GROUP BY 1, 2
		) back, LATERAL (
			SELECT coalesce(sum(source.minor), 0) FROM orders o ` + eachSource + `
			WHERE o.id = back.payment_id AND o.status IN ('paid', 'settled', 'refunded')
				AND source.account = back.account
		) AS original (gave)
		WHERE given_back > gave`},

	// A source may pay several payees, so this compares each account's sum, where order_postings compares each entry.
	// What is in suspense is order_suspense's to check.
	{name: "source_postings", query: `
		WITH booked AS (
			SELECT o.id, o.tenant, o.channel, o.currency, o.kind, o.moved, t.id AS transaction_id,
				CASE o.step WHEN 'refund' THEN 1 ELSE -1 END AS sign,
				CASE WHEN apart THEN o.channel_part -> 'shares' ELSE o.shares END AS shares,
				CASE WHEN NOT apart THEN o.sources END AS sources
			FROM (` + orderSteps + `) o
			JOIN transactions t ON (t.tenant, t.order_id, t.type) = (o.tenant, o.id, o.step),
			LATERAL (SELECT o.step = 'return' OR o.status IN ('failed', 'canceled')) AS channels_part (apart)
			WHERE o.sources IS NOT NULL AND o.step <> 'unexpected' AND ` + ofSources + ` <> 0
		), due AS (
			SELECT id, transaction_id, account, sum(debit) AS debit FROM (
				SELECT id, transaction_id, share.account, sign * share.minor FROM booked o ` + eachShare + `
				UNION ALL
				SELECT id, transaction_id, source.account, -sign * source.minor FROM booked o ` + eachSource + `
				UNION ALL
				SELECT o.id, transaction_id, a.id, -sign * moved::numeric FROM booked o JOIN accounts a
					ON (a.tenant, a.channel, a.currency) = (o.tenant, o.channel, o.currency)
					AND a.role = CASE o.kind WHEN 'payment' THEN 'receivable' ELSE 'payable' END
			) AS legs (id, transaction_id, account, debit) GROUP BY 1, 2, 3
		), posted AS (
			SELECT booked.id, transaction_id, e.account_id AS account, sum(e.amount) AS debit
			FROM booked JOIN entries e USING (transaction_id)
			JOIN accounts a ON a.id = e.account_id AND a.role IS DISTINCT FROM 'suspense' GROUP BY 1, 2, 3
		)
		SELECT id, format('%s debits %s with %s, not %s', transaction_id, account, coalesce(posted.debit, 0),
			coalesce(due.debit, 0))
		FROM due FULL JOIN posted USING (id, transaction_id, account)
		WHERE coalesce(due.debit, 0) <> coalesce(posted.debit, 0) AND NOT ` + mayBeDiverted("account")},
}
