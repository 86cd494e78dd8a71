package verify

// stillBorne is what the payees and suspense bear of a dispute o in its payment's currency, rounded half up.
// After a win it is what they bore until then.
const stillBorne = `CASE o.converted WHEN 0 THEN o.amount - o.part_won
	ELSE div(2.0 * o.converted * (o.amount - o.part_won) + o.amount, 2.0 * o.amount) END`

// disputeRules tie what a channel took back by itself, in disputes and outside refunds, to payments and to the ledger.
var disputeRules = []rule{
	{name: "dispute_shares", query: `
		SELECT o.id, CASE
			WHEN payment.id IS NULL THEN 'it disputes no payment that its channel has taken in its currency'
			WHEN borne + o.in_suspense <> ` + stillBorne + ` OR o.in_suspense < 0
				THEN format('its payees bear %s and suspense %s of %s', borne, o.in_suspense, ` + stillBorne + `)
			WHEN o.status <> 'won' AND (o.status = 'partly_won') <> (o.part_won > 0)
				THEN format('it is %s, with %s won', o.status, o.part_won)
		END
		FROM disputes o
		CROSS JOIN LATERAL (SELECT coalesce(sum(minor), 0) FROM (SELECT) one ` + eachShare + `) AS summed (borne)
		LEFT JOIN orders payment ON (payment.id, payment.tenant, payment.channel,
			payment.moved_currency) = (o.payment_id, o.tenant, o.channel,
				coalesce(nullif(o.converted_currency, ''), o.currency))
			AND payment.kind = 'payment' AND payment.booked_at IS NOT NULL`},

	{name: "dispute_response", query: `
		SELECT o.id, CASE
			WHEN o.response ->> 'status' = 'pending' AND (
				SELECT due_at FROM dispute_responses WHERE id = (o.response ->> 'key') COLLATE "C") IS NULL
				THEN 'its response is pending, and nothing is due to send it'
			WHEN o.status = 'open' AND o.response @> '{"type": "acceptance", "status": "submitted"}'
				THEN 'its channel has its acceptance, but it is open'
		END
		FROM disputes o WHERE o.response IS NOT NULL`},

	{name: "amount_disputed", query: `
		SELECT o.id, format('it shows %s disputed, but its open and lost disputes come to %s', o.amount_disputed,
			coalesce(standing.amount, 0))
		FROM orders o LEFT JOIN (
			SELECT payment_id, sum(` + stillBorne + `) AS amount FROM disputes o WHERE status <> 'won' GROUP BY 1
		) standing ON standing.payment_id = o.id
		WHERE o.amount_disputed <> coalesce(standing.amount, 0)`},

	{name: "outside_refund", query: `
		SELECT r.payment_id, CASE
			WHEN r.refund_id IS NULL THEN CASE WHEN NOT EXISTS (
				SELECT FROM breaks
				WHERE order_id = r.payment_id AND subject = format('order/%s/outside_refund/%s', r.payment_id,
					r.channel_ref)
			) THEN format('its refund %s is not booked, and has raised no break', r.channel_ref) END
			WHEN o.id IS NULL OR o.booked_at IS NULL OR r.returned AND o.returned_at IS NULL
				THEN format('%s has not booked what the channel reports of its refund %s', r.refund_id, r.channel_ref)
		END
		FROM outside_refunds r
		LEFT JOIN orders o ON (o.id, o.payment_id, o.amount) = (r.refund_id, r.payment_id, r.amount)`},

	{name: "dispute_postings", query: `
		WITH due AS (
			SELECT o.payment_id, share.account, sum(share.minor) AS debit FROM disputes o ` +
		eachShare + ` WHERE o.status <> 'won' GROUP BY 1, 2
		), posted AS (
			SELECT t.order_id AS payment_id, e.account_id AS account, sum(e.amount) AS debit
			FROM transactions t JOIN entries e ON e.transaction_id = t.id JOIN accounts a ON a.id = e.account_id
				AND a.role IS NULL
			WHERE t.type LIKE 'dispute%' GROUP BY 1, 2
		)
		SELECT payment_id, format('its disputes take %s from %s, but the ledger has %s', coalesce(due.debit, 0),
			account, coalesce(posted.debit, 0))
		FROM due FULL JOIN posted USING (payment_id, account)
		WHERE coalesce(due.debit, 0) <> coalesce(posted.debit, 0) AND NOT ` + mayBeDiverted("account")},
}
