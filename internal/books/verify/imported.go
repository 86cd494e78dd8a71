package verify

const (
	// refundedBeforeImport has, as its shares, what the payees of each imported payment had given back already.
	refundedBeforeImport = `(
		SELECT id AS payment_id, imported -> 'refunded' AS shares FROM orders WHERE imported IS NOT NULL
	) o `

	// refundedEarlier is the sum of those for an order o, or zero.
	refundedEarlier = `CASE WHEN o.imported IS NULL THEN 0 ELSE (
		SELECT coalesce(sum(share.minor), 0) FROM (SELECT o.imported -> 'refunded' AS shares) o ` + eachShare + `
	) END`
)

// importedRules hold for payments from before the move to Payloom. That they post nothing is part of
// order_transactions.
var importedRules = []rule{
	{name: "imported_payment", query: `
		SELECT o.id, CASE
			WHEN o.kind <> 'payment' OR NOT ` + throughChannel + ` OR o.channel_ref = ''
				THEN 'it is imported, but is no payment that a channel has a reference for'
			WHEN o.status <> 'settled' THEN format('it is imported, but %s', o.status)
			WHEN o.booked_at > o.created_at THEN 'it was paid after it was imported'
			WHEN EXISTS (SELECT FROM statement_lines WHERE order_id = o.id AND transaction_id IS NOT NULL
				AND type IN ('payment', 'payment_failure'))
				THEN 'the opening balances have its money, but its statement line is booked as well'
		END
		FROM orders o WHERE o.imported IS NOT NULL`},
}
