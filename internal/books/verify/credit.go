package verify

// creditRules hold for accounts that cannot be withdrawn, that expire, or that are topped up.
var creditRules = []rule{
	// A minute allows for an entry that is dated by another account's clock, which may be ahead.
	{name: "credit_spent", query: `
		SELECT t.id, CASE
			WHEN NOT a.withdrawable AND (t.type IN ('transfer', 'payout')
				OR t.type IN ('direct', 'capture') AND (receiver.type = 'wallet'
					OR receiver.type = 'asset' AND a.currency NOT IN (SELECT code FROM units)))
				THEN format('it withdraws the credit of %s to %s', a.id, receiver.id)
			WHEN t.type IN ('direct', 'transfer') AND t.created_at > a.credit_expires_at + interval '1 minute'
				THEN format('it spends the credit of %s after its expiry', a.id)
		END
		FROM accounts a
		JOIN entries debit ON debit.account_id = a.id AND debit.position % 2 = 0
		JOIN transactions t ON (t.tenant, t.id) = (debit.tenant, debit.transaction_id)
		JOIN entries credit ON (credit.transaction_id, credit.created_at) = (t.id, t.created_at)
			AND credit.position = debit.position + 1
		JOIN accounts receiver ON receiver.id = credit.account_id
		WHERE NOT a.withdrawable OR a.credit_expires_at IS NOT NULL`},

	{name: "credit_expiry", query: `
		SELECT t.id, CASE
			WHEN (a.credit_expires_at <= t.created_at) IS NOT TRUE
				THEN format('it takes the money of %s, which had not expired', a.id)
			WHEN a.credit_expires_to IS DISTINCT FROM credit.account_id
				THEN format('%s is not the issuer of %s', credit.account_id, a.id)
		END
		FROM transactions t
		JOIN entries debit ON (debit.transaction_id, debit.created_at) = (t.id, t.created_at) AND debit.position % 2 = 0
		JOIN entries credit ON (credit.transaction_id, credit.created_at) = (t.id, t.created_at)
			AND credit.position = debit.position + 1
		JOIN accounts a ON a.id = debit.account_id
		WHERE t.type = 'expiry'`},

	{name: "credit_overdraft", query: `
		SELECT id, format('it holds credit, and has an overdraft limit of %s', overdraft_limit)
		FROM accounts WHERE (NOT withdrawable OR credit_expires_at IS NOT NULL) AND overdraft_limit <> 0`},

	{name: "one_open_top_up", query: `
		SELECT to_account, format('it has %s top-ups open at once', count(*)) FROM orders
		WHERE kind = 'payment' AND status IN ('created', 'paying') AND actor = 'system'
			AND payment_method_id IS NOT NULL
		GROUP BY 1 HAVING count(*) > 1`},
}
