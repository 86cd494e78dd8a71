package verify

var checkoutRules = []rule{
	// A checkout names one payment, so this also finds one that is paid twice.
	{name: "checkout_paid_once", looksUp: true, query: `
		SELECT o.id, CASE
			WHEN c.id IS NULL THEN format('it is an attempt of %s, which does not exist', o.checkout_id)
			WHEN o.status IN ('paid', 'settled', 'refunded') AND c.payment_id IS DISTINCT FROM o.id
				THEN format('it is %s, but is not the payment that completed %s', o.status, c.id)
			WHEN c.payment_id = o.id AND c.reference IS DISTINCT FROM o.reference
				THEN format('it completed %s, but does not have its reference', c.id)
		END
		FROM orders o LEFT JOIN any_checkouts c ON (c.tenant, c.id) = (o.tenant, o.checkout_id)
		WHERE o.checkout_id IS NOT NULL`},
}
