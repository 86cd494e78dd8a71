package verify

// dayRules hold for a tenant's closed days together.
var dayRules = []rule{
	// The chain cannot tell that its last days are gone, but these can.
	{name: "close_days", query: `
		SELECT coalesce(c.id, sealed.close_id), format('it has closed %s days, but %s have its seal',
			coalesce(c.days_closed, 0), coalesce(sealed.days, 0))
		FROM closes c FULL JOIN (SELECT tenant, close_id, count(*) AS days FROM any_closed_days GROUP BY 1, 2) sealed
			ON (sealed.tenant, sealed.close_id) = (c.tenant, c.id)
		WHERE coalesce(c.days_closed, 0) <> coalesce(sealed.days, 0)`},

	{name: "closed_through", query: `
		SELECT name, format('it takes no postings through %L, but its last closed day is %L', ` +
		day("closed_through") + `, ` + day("last.date") + `)
		FROM tenants
		LEFT JOIN (SELECT tenant, max(date) AS date FROM any_closed_days GROUP BY 1) last ON last.tenant = name
		WHERE closed_through IS DISTINCT FROM last.date
			AND NOT EXISTS (SELECT FROM closes WHERE tenant = name AND status = 'running' AND date = closed_through)`},

	{name: "day_positions", query: `
		SELECT tenant || '/' || ` + day("date") + `,
			format('the balances that it carries forward in %s sum to %s', currency, sum(opening + debits - credits))
		FROM day_positions GROUP BY tenant, date, currency HAVING sum(opening + debits - credits) <> 0`},
}
