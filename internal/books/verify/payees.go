package verify

// payeeRules hold for the links to payees: an account's money goes only to its own.
var payeeRules = []rule{
	{name: "payout_payee", query: `
		SELECT o.id, CASE
			WHEN p.account_id IS NULL THEN format('its payee %s does not exist', o.payee_id)
			WHEN p.account_id <> o.from_account THEN format('its payee %s belongs to %s', o.payee_id, p.account_id)
			WHEN (o.payee_revision BETWEEN 1 AND p.revision) IS NOT TRUE
				THEN format('it has copied a destination that %s never had', o.payee_id)
		END
		FROM orders o
		LEFT JOIN LATERAL (SELECT account_id, revision FROM payees WHERE id = o.payee_id OFFSET 0) p ON true
		WHERE o.payee_id IS NOT NULL`},

	{name: "account_payee", query: `
		SELECT a.id, format('its payee %s is not its own', a.payee_id)
		FROM accounts a
		WHERE a.payee_id IS NOT NULL AND (SELECT account_id FROM payees WHERE id = a.payee_id) IS DISTINCT FROM a.id`},
}
