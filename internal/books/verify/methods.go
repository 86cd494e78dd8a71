package verify

// methodRules hold for the links to saved methods: a buyer is charged only through their own.
var methodRules = []rule{
	{name: "payment_method", query: `
		SELECT o.id, CASE
			WHEN m.tenant IS DISTINCT FROM o.tenant THEN format('its method %s does not exist', o.payment_method_id)
			WHEN m.owner <> o.owner THEN format('its method %s belongs to another owner', o.payment_method_id)
			WHEN o.save_method AND m.payment_id IS DISTINCT FROM o.id
				THEN format('its method %s was not saved by it', o.payment_method_id)
			WHEN NOT o.save_method AND o.channel NOT IN (m.channel, 'balance')
				THEN format('its method %s is saved at %s', o.payment_method_id, m.channel)
		END
		FROM orders o LEFT JOIN LATERAL (
			SELECT tenant, owner, channel, payment_id FROM payment_methods WHERE id = o.payment_method_id OFFSET 0
		) m ON true
		WHERE o.payment_method_id IS NOT NULL`},
}
