package verify

// transactionRules hold for transactions, their entries, their events and the keys that made them.
var transactionRules = []rule{
	{name: "transaction_balanced", query: `
		SELECT transaction_id, format('its entries in %s sum to %s', currency, sum(amount))
		FROM entries GROUP BY transaction_id, currency HAVING sum(amount) <> 0`},

	{name: "transaction_postings", query: `
		WITH postings AS (
			SELECT transaction_id, position / 2 AS posting,
				count(*) = 2 AND sum(amount) = 0 AND min(currency) = max(currency)
					AND bool_and((amount > 0) = (position % 2 = 0)) AS paired
			FROM entries GROUP BY 1, 2
		), counted AS (
			SELECT transaction_id, count(*) AS postings, min(posting) AS first, max(posting) AS last,
				min(posting) FILTER (WHERE NOT paired) AS unpaired
			FROM postings GROUP BY 1
		)
		SELECT t.id, CASE
			WHEN postings IS NULL THEN 'it has no entries'
			WHEN unpaired IS NOT NULL THEN format('posting %s is not a debit followed by an equal credit', unpaired)
			WHEN first <> 0 OR last <> postings - 1
				THEN format('its %s postings are numbered %s to %s', postings, first, last)
		END
		FROM transactions t LEFT JOIN counted ON transaction_id = t.id`},

	{name: "entry_transaction", query: `
		SELECT e.transaction_id, CASE
			WHEN t.id IS NULL THEN format('entry %s has no transaction in tenant %s', e.position, e.tenant)
			WHEN t.created_at <> e.created_at THEN format('entry %s has another time than its transaction', e.position)
		END
		FROM entries e LEFT JOIN transactions t ON t.tenant = e.tenant AND t.id = e.transaction_id`},

	{name: "entry_account", query: `
		SELECT e.transaction_id, CASE
			WHEN a.id IS NULL THEN format('entry %s names %s, which does not exist', e.position, e.account_id)
			WHEN a.tenant <> e.tenant THEN format('entry %s names %s, which is another tenant''s', e.position, a.id)
			WHEN a.currency <> e.currency THEN format('entry %s is in %s, but %s holds %s', e.position, e.currency,
				a.id, a.currency)
		END
		FROM entries e LEFT JOIN accounts a ON a.id = e.account_id`},

	// A return reverses too, but its legs may be in suspense, so order_postings checks them.
	{name: "reversal_mirrors", looksUp: true, query: `
		SELECT t.id, CASE
			WHEN t.type NOT IN ('reversal', 'return') THEN format('a %s transaction cannot reverse another', t.type)
			WHEN original.id IS NULL THEN 'the transaction that it reverses does not exist'
			WHEN t.order_id IS DISTINCT FROM original.order_id
				THEN format('it is not of the same order as %s', original.id)
			WHEN t.type = 'reversal' AND
				ARRAY(SELECT (account_id, amount::numeric) FROM any_entries
					WHERE transaction_id = t.id AND created_at = t.created_at ORDER BY 1) <>
				ARRAY(SELECT (account_id, -amount::numeric) FROM any_entries
					WHERE transaction_id = original.id AND created_at = original.created_at ORDER BY 1)
				THEN format('its entries are not the opposite of those of %s', original.id)
		END
		FROM transactions t
		LEFT JOIN any_transactions original ON original.tenant = t.tenant AND original.id = t.reverses
		WHERE t.reverses IS NOT NULL OR t.type IN ('reversal', 'return')`},

	{name: "event_transaction", looksUp: true, query: `
		SELECT e.id, format('it tells of %s, which does not exist', e.transaction_id)
		FROM events e
		WHERE e.transaction_id IS NOT NULL AND NOT EXISTS (SELECT FROM any_transactions WHERE tenant = e.tenant
			AND id = e.transaction_id)`},

	{name: "adjustment_approved", looksUp: true, query: `
		SELECT t.id, 'it is an adjustment that no second person has approved'
		FROM transactions t
		WHERE t.type = 'adjustment' AND t.id NOT IN (
			SELECT reversed_by FROM any_stand_ins WHERE reversed_by IS NOT NULL
		) AND NOT EXISTS (
			SELECT FROM approvals a
			WHERE (a.tenant, a.id, a.proposer) = (t.tenant, t.metadata ->> 'approval', t.actor)
				AND a.status IN ('approved', 'executed'))`},

	{name: "key_object", looksUp: true, query: `
		SELECT k.tenant || '/' || k.key, format('it remembers %L, which does not exist', k.object_id)
		FROM idempotency_keys k
		-- A batch's key remembers only its request, as its items have keys of their own.
		-- An order check is no part of the books, and is pruned.
		WHERE k.decline IS NULL AND NOT k.object_id ^@ ANY('{req_,ock_}'::text[]) AND NOT (
			-- Reported risk events are pruned from the oldest on.
			k.object_id ^@ 'rev_' AND k.object_id COLLATE "C" <
				coalesce((SELECT min(id) FROM risk_events WHERE tenant = k.tenant AND facts IS NULL), '')
		) AND NOT EXISTS (
			SELECT FROM (
				SELECT tenant, id FROM any_transactions UNION ALL
				SELECT tenant, id FROM any_orders UNION ALL
				SELECT tenant, id FROM any_accounts UNION ALL
				SELECT tenant, id FROM any_breaks UNION ALL
				SELECT tenant, id FROM any_disputes UNION ALL
				SELECT tenant, id FROM closes UNION ALL
				SELECT tenant, id FROM any_holds UNION ALL
				SELECT tenant, id FROM reconciliations UNION ALL
				SELECT tenant, id FROM any_statements UNION ALL
				SELECT tenant, id FROM any_remittances UNION ALL
				SELECT tenant, id FROM checkouts UNION ALL
				SELECT tenant, id FROM payees UNION ALL
				SELECT tenant, id FROM payment_methods UNION ALL
				SELECT tenant, id FROM fee_plans UNION ALL
				SELECT tenant, id FROM settlement_plans UNION ALL
				SELECT tenant, id FROM payout_runs UNION ALL
				SELECT tenant, id FROM destinations UNION ALL
				SELECT tenant, id FROM audit_log UNION ALL
				SELECT tenant, id FROM approvals UNION ALL
				SELECT tenant, id FROM operators UNION ALL
				SELECT tenant, id FROM risk_rules UNION ALL
				SELECT tenant, id FROM risk_list_entries UNION ALL
				SELECT tenant, id FROM risk_events UNION ALL
				SELECT tenant, id FROM api_keys
			) object WHERE object.tenant = k.tenant AND object.id = k.object_id
		)`},
}
