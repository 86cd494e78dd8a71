package verify

// accountRules hold for accounts and the holds on them.
var accountRules = []rule{
	// A chain that is checked in part begins with an entry that is verified already, and follows nothing.
	{name: "entry_chain", query: `
		SELECT e.account_id, CASE
			WHEN NOT verified AND e.sequence <> previous_sequence::numeric + 1
				THEN format('entry %s follows entry %s', e.sequence, previous_sequence)
			WHEN e.created_at < previous_time THEN format('entry %s is older than the one before', e.sequence)
			WHEN NOT verified AND balance_before <> previous_balance
				THEN format('entry %s starts at %s, where the one before ends at %s', e.sequence, balance_before,
					previous_balance)
			WHEN balance_after::numeric - balance_before <> amount::numeric * CASE WHEN a.type IN ('asset', 'expense')
				THEN 1 ELSE -1 END
				THEN format('entry %s debits %s, which does not take this %s account from %s to %s', e.sequence, amount,
					a.type, balance_before, balance_after)
		END
		FROM (
			SELECT account_id, sequence, created_at, amount, balance_before, balance_after, verified,
				lag(sequence, 1, 0::bigint) OVER in_turn AS previous_sequence,
				lag(balance_after, 1, 0::bigint) OVER in_turn AS previous_balance,
				lag(created_at) OVER in_turn AS previous_time
			FROM chain WINDOW in_turn AS (PARTITION BY account_id ORDER BY sequence)
		) e JOIN accounts a ON a.id = e.account_id`},

	{name: "account_balance", query: `
		SELECT a.id, CASE
			WHEN a.balance <> coalesce(last.balance_after, 0)
				THEN format('its balance is %s, but its entries end at %s', a.balance, coalesce(last.balance_after, 0))
			WHEN a.sequence <> coalesce(last.sequence, 0)
				THEN format('its sequence is %s, but its last entry is number %s', a.sequence,
					coalesce(last.sequence, 0))
			WHEN a.posted_at <> last.created_at THEN 'its time of posting is not its last entry''s'
		END
		FROM accounts a LEFT JOIN LATERAL (
			SELECT * FROM any_entries WHERE account_id = a.id ORDER BY created_at DESC, sequence DESC LIMIT 1
		) last ON true`},

	{name: "account_held", query: `
		SELECT a.id, format('it has %s held, but its live holds sum to %s', a.held, coalesce(live.amount, 0))
		FROM accounts a LEFT JOIN (
			SELECT from_account, sum(amount) AS amount FROM any_holds WHERE status = 'held' GROUP BY 1
		) live ON live.from_account = a.id
		WHERE a.held <> coalesce(live.amount, 0)`},

	// A deficit above the shortfall would be spendable. A channel's accounts have no floor.
	{name: "account_floor", query: `
		SELECT id, CASE
			WHEN overdraft_limit < 0 THEN format('its overdraft limit is %s', overdraft_limit)
			WHEN deficit <> shortfall THEN format('it is %s below its floor, but its deficit is %s', shortfall, deficit)
		END
		FROM accounts, LATERAL (
			SELECT CASE WHEN role IS NULL THEN greatest(0, held::numeric - balance - overdraft_limit) ELSE 0 END
		) AS floor (shortfall)`},

	{name: "account_owed", query: `
		SELECT a.id, format('it shows %s owed, but its debts sum to %s', a.owed, coalesce(owing.amount, 0))
		FROM accounts a LEFT JOIN (SELECT account_id, sum(amount) AS amount FROM debts GROUP BY 1) owing
			ON owing.account_id = a.id
		WHERE a.owed <> coalesce(owing.amount, 0)`},

	{name: "debt_postings", sums: &sums{objects: "account", items: `
		SELECT t.tenant, t.id, CASE t.type WHEN 'advance' THEN credit.account_id ELSE debit.account_id END,
			CASE t.type WHEN 'advance' THEN debit.account_id ELSE credit.account_id END,
			CASE t.type WHEN 'advance' THEN debit.amount ELSE credit.amount END
		FROM transactions t
		JOIN entries debit ON (debit.transaction_id, debit.created_at) = (t.id, t.created_at) AND debit.position % 2 = 0
		JOIN entries credit ON (credit.transaction_id, credit.created_at) = (t.id, t.created_at)
			AND credit.position = debit.position + 1
		WHERE t.type IN ('advance', 'repayment')`}, query: `
		WITH posted (account_id, lender_id, amount) AS (SELECT object, part, amount FROM sums)
		SELECT account_id, format('it owes %s to %s, but advances less repayments come to %s',
			coalesce(debts.amount, 0), lender_id, coalesce(posted.amount, 0))
		FROM debts FULL JOIN posted USING (account_id, lender_id)
		WHERE coalesce(debts.amount, 0) <> coalesce(posted.amount, 0)`},

	{name: "closed_account_empty", query: `
		SELECT id, format('it is closed with a balance of %s and %s held', balance, held)
		FROM accounts WHERE status = 'closed' AND (balance <> 0 OR held <> 0)`},

	{name: "hold_accounts", query: `
		SELECT h.id, CASE
			WHEN a.id IS NULL THEN format('%s is not one of its tenant''s accounts in %s', party.id, h.currency)
			WHEN a.status = 'closed' AND h.status = 'held' THEN format('it is live, but %s is closed', a.id)
		END
		FROM holds h
		CROSS JOIN LATERAL (VALUES (h.from_account), (h.to_account)) AS party (id)
		LEFT JOIN accounts a ON a.id = party.id AND a.tenant = h.tenant AND a.currency = h.currency`},

	{name: "hold_capture", query: `
		SELECT h.id, CASE
			WHEN h.status <> 'captured' THEN format('it is %s, yet has a capture', h.status)
			WHEN h.captured NOT BETWEEN 1 AND h.amount THEN format('it captured %s of %s', h.captured, h.amount)
			WHEN NOT EXISTS (
				SELECT FROM (
					SELECT account_id, amount, position, lead(account_id) OVER (ORDER BY position) AS credited
					FROM any_entries WHERE transaction_id = h.transaction_id AND created_at = (
						SELECT created_at FROM any_transactions WHERE (tenant, id) = (h.tenant, h.transaction_id))
				) debit
				WHERE position % 2 = 0 AND (account_id, credited, amount) = (h.from_account, h.to_account, h.captured)
			-- Between an order's sources and its payees, one hold may go into several postings.
			) AND NOT (h.order_id IS NOT NULL AND EXISTS (
				SELECT FROM any_orders WHERE id = h.order_id AND sources IS NOT NULL
			) AND h.captured = (
				SELECT coalesce(sum(amount), 0) FROM any_entries
				WHERE transaction_id = h.transaction_id AND account_id = h.from_account AND created_at = (
					SELECT created_at FROM any_transactions WHERE (tenant, id) = (h.tenant, h.transaction_id))
			)) THEN format('transaction %L does not move the %s that it captured', h.transaction_id, h.captured)
		END
		FROM holds h WHERE h.status = 'captured' OR h.captured <> 0 OR h.transaction_id IS NOT NULL`},

	{name: "capture_hold", query: `
		SELECT t.id, format('it captures %s holds, not one', count(h.id))
		FROM transactions t LEFT JOIN holds h ON h.transaction_id = t.id AND h.status = 'captured'
		WHERE t.type = 'capture' GROUP BY t.id HAVING count(h.id) <> 1`},

	{name: "account_plans", query: `
		SELECT a.id, CASE
			WHEN a.fee_plan_id IS NOT NULL AND f.id IS NULL THEN format('its fee plan %s does not exist', a.fee_plan_id)
			WHEN a.settlement_plan_id IS NOT NULL AND s.id IS NULL
				THEN format('its settlement plan %s does not exist', a.settlement_plan_id)
			WHEN f.terms ->> 'currency' <> a.currency THEN format('its fee plan is in %s', f.terms ->> 'currency')
			WHEN f.terms IS DISTINCT FROM fv.terms THEN format('the terms of %s are not those of its version', f.id)
			WHEN s.terms IS DISTINCT FROM sv.terms THEN format('the terms of %s are not those of its version', s.id)
		END
		FROM accounts a
		LEFT JOIN fee_plans f ON (f.id, f.tenant) = (a.fee_plan_id, a.tenant)
		LEFT JOIN fee_plan_versions fv ON (fv.id, fv.version) = (f.id, f.version)
		LEFT JOIN settlement_plans s ON (s.id, s.tenant) = (a.settlement_plan_id, a.tenant)
		LEFT JOIN settlement_plan_versions sv ON (sv.id, sv.version) = (s.id, s.version)
		WHERE a.fee_plan_id IS NOT NULL OR a.settlement_plan_id IS NOT NULL`},
}
