package verify

const (
	// eachFee joins an order or a dispute o to its plans' fees. It reads any JSON without an error.
	eachFee = `CROSS JOIN LATERAL (
		SELECT item ->> 'payee' COLLATE "C", item ->> 'to' COLLATE "C", item ->> 'plan' COLLATE "C", item -> 'version',
			item ->> 'channel' COLLATE "C", item ->> 'method', (item -> 'kept' = 'true') IS TRUE,
			(item -> 'passes_channel_fee' = 'true') IS TRUE,
			CASE WHEN jsonb_typeof(item -> 'minor') = 'number' THEN (item -> 'minor')::numeric ELSE 0 END,
			CASE WHEN jsonb_typeof(item -> 'channel_fee') = 'number' THEN (item -> 'channel_fee')::numeric ELSE 0 END
		FROM jsonb_array_elements(CASE WHEN jsonb_typeof(o.plan_fees) = 'array' THEN o.plan_fees END) AS item
	) AS fee (payee, earner, plan, version, channel, priced_method, kept, passes, minor, channel_fee)`

	// pricedFees has each fee of a payment, with the gross share that it was taken from.
	pricedFees = `(
		SELECT o.id, o.tenant, o.status, coalesce(nullif(o.method, ''), priced.priced_method, '') AS method,
			o.channel AS taken_by, priced.*, priced.minor
			+ (SELECT coalesce(sum(share.minor), 0) FROM (SELECT) one ` + eachShare + `
				WHERE share.account = priced.payee)
			- (SELECT coalesce(sum(fee.minor), 0) FROM (SELECT) one ` + eachFee + `
				WHERE fee.earner = priced.payee) AS gross
		FROM orders o, LATERAL (SELECT fee.* FROM (SELECT) one ` + eachFee + `) priced
		WHERE o.kind = 'payment' AND o.plan_fees IS NOT NULL)`
)

// feeRules tie the fees that orders show to their plans, and to the ledger.
var feeRules = []rule{
	// This works the price out anew, and shares no code with what took it.
	{name: "plan_fee", query: `
		SELECT f.id, CASE
			WHEN v.id IS NULL THEN format('its fee on %s is by no version of a plan of its tenant', payee)
			WHEN (earner, kept) <> (v.terms ->> 'to', v.terms -> 'kept_on_refund' = 'true')
				OR passes <> (v.terms -> 'passes_channel_fee' = 'true' AND taken_by <> 'balance')
				THEN format('its fee on %s does not have the terms of %s', payee, plan)
			WHEN status IN ('paid', 'settled', 'refunded') AND f.channel IS DISTINCT FROM taken_by
				THEN format('it was taken by %s, but priced for %s', taken_by, f.channel)
			WHEN minor <> due THEN format('its fee on %s is %s, but %s gives %s', payee, minor, plan, due)
			WHEN channel_fee NOT BETWEEN 0 AND CASE WHEN passes THEN gross - minor ELSE 0 END
				THEN format('%s bears %s of the channel''s fee, which its plan or its share does not allow', payee,
					channel_fee)
		END
		FROM ` + pricedFees + ` f
		LEFT JOIN fee_plan_versions v ON (v.id, v.tenant, to_jsonb(v.version)) = (f.plan, f.tenant, f.version),
		LATERAL (SELECT coalesce((
			SELECT rate -> 'price' FROM jsonb_array_elements(v.terms -> 'rates') AS rate
			WHERE coalesce(rate ->> 'channel', f.channel) = f.channel AND coalesce(rate ->> 'method', method) = method
			ORDER BY rate ? 'channel' DESC, rate ? 'method' DESC LIMIT 1
		), v.terms -> 'price')) AS chosen (price),
		LATERAL (SELECT least(gross, nullif((price -> 'maximum')::numeric, 0), greatest((price -> 'minimum')::numeric,
			div(gross * (price -> 'percent')::numeric + 500000, 1000000) + (price -> 'fixed')::numeric))
		) AS worked_out (due)`},

	{name: "fee_refund_limit", query: `
		SELECT payment_id, format('%s gets back %s of a fee of which %s can go back', payee, given, returnable)
		FROM (
			SELECT payment_id, payee, earner, sum(sign * minor) AS given FROM (
				SELECT o.payment_id, 1 AS sign, fee.* FROM orders o ` + eachFee + `
				WHERE o.plan_fees IS NOT NULL AND ` + claimsItsPayment + `
				UNION ALL
				SELECT o.payment_id, o.sign, fee.* FROM ` + leftWithSources + eachFee + `
				UNION ALL
				SELECT o.payment_id, 1, fee.* FROM disputes o ` + eachFee + ` WHERE o.status <> 'won'
			) each GROUP BY 1, 2, 3
		) back, LATERAL (
			SELECT coalesce(sum(fee.minor), 0) FROM orders o ` + eachFee + `
			WHERE o.id = back.payment_id AND (fee.payee, fee.earner) = (back.payee, back.earner) AND NOT fee.kept
		) AS original (returnable)
		WHERE given > returnable`},

	{name: "channel_fee_passed", query: `
		SELECT o.id, CASE
			WHEN o.settled_at IS NULL THEN format('its payees bear %s of a fee, but it has no statement line', passed)
			WHEN o.fee_currency = o.currency AND passed > o.fee
				THEN format('its payees bear %s of a fee of %s', passed, o.fee)
		END
		FROM orders o, LATERAL (SELECT sum(channel_fee) FROM (SELECT) one ` + eachFee + `) AS summed (passed)
		WHERE o.plan_fees IS NOT NULL AND passed > 0`},

	{name: "channel_fee_postings", query: `
		WITH due AS (
			SELECT o.id AS payment_id, leg.account, sum(leg.debit) AS debit FROM orders o ` + eachFee + `,
				LATERAL (VALUES (payee, channel_fee), (earner, -channel_fee)) AS leg (account, debit)
			WHERE o.plan_fees IS NOT NULL AND channel_fee <> 0 GROUP BY 1, 2
		), posted AS (
			SELECT coalesce(t.order_id, t.id) AS payment_id, e.account_id AS account, sum(e.amount) AS debit
			FROM transactions t JOIN entries e ON e.transaction_id = t.id JOIN accounts a ON a.id = e.account_id
				AND a.role IS NULL
			WHERE t.type = 'channel_fee' GROUP BY 1, 2
		)
		SELECT payment_id, format('the channel''s fee takes %s from %s, but the ledger has %s', coalesce(due.debit, 0),
			account, coalesce(posted.debit, 0))
		FROM due FULL JOIN posted USING (payment_id, account)
		WHERE coalesce(due.debit, 0) <> coalesce(posted.debit, 0) AND NOT ` + mayBeDiverted("account")},
}
