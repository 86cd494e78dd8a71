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

	dayPositions,
	dayTurnover,
}

// positionsBalance is the part of [dayPositions] that reads no account.
var positionsBalance = rule{name: "day_positions", carried: true, query: `
	SELECT tenant || '/' || ` + day("date") + `,
		format('the balances that it carries forward in %s sum to %s', currency, sum(opening + debits - credits))
	FROM day_positions GROUP BY tenant, date, currency HAVING sum(opening + debits - credits) <> 0`}

// Positions of any day but the last closed one are never used. An account counts under the code that it had then.
var dayPositions = rule{name: positionsBalance.name, query: positionsBalance.query + `
	UNION ALL
	SELECT tenant || '/' || ` + day("date") + `, format(
		'what it carries forward for %s accounts in %s with the code %L is off by %s, and their debt by %s',
		type, currency, gl_code, sum(balance), sum(owed))
	FROM (
		SELECT tenant, date, currency, gl_code, type, channel, role, opening + debits - credits AS balance, owed
		FROM day_positions
		UNION ALL
		SELECT a.tenant, carried.date, currency, coalesce(former.gl_code, a.gl_code), type, coalesce(channel, ''),
			coalesce(role, ''), credits - debits, -last.owed
		FROM (SELECT DISTINCT tenant, date FROM day_positions) carried JOIN accounts a USING (tenant)
		CROSS JOIN LATERAL (SELECT * FROM account_totals WHERE account_id = a.id ORDER BY date DESC LIMIT 1) last
		LEFT JOIN (
			SELECT DISTINCT ON (account_id) account_id, gl_code FROM former_gl_codes ORDER BY account_id, id
		) former ON former.account_id = a.id
	) sides
	WHERE (tenant, date) IN (SELECT tenant, max(date) FROM closed_days GROUP BY 1)
	GROUP BY tenant, date, currency, gl_code, type, channel, role HAVING sum(balance) <> 0 OR sum(owed) <> 0`}

// Turnover is used only if the last seal kept it up. All of an account's days count under the code that it had then.
var dayTurnover = rule{name: "day_turnover", query: `
	SELECT tenant || '/' || ` + day("date") + `, format(
		'the debits, credits and number that it stores for %s accounts in %s with the code %L are off by %s',
		type, currency, gl_code, (sum(debits), sum(credits), sum(accounts)))
	FROM (
		SELECT tenant, date, currency, gl_code, type, debits, credits, accounts FROM day_turnover
		UNION ALL
		SELECT a.tenant, t.date, currency, coalesce(former.gl_code, a.gl_code), type, t.debits, t.credits, t.accounts
		FROM (
			SELECT account_id, date, coalesce(lag(debits) OVER days, 0) - debits AS debits,
				coalesce(lag(credits) OVER days, 0) - credits AS credits,
				coalesce(lag(counts) OVER days, 0) - counts AS accounts
			FROM account_totals, LATERAL (SELECT (debits <> credits OR owed <> 0)::int) AS its (counts)
			WINDOW days AS (PARTITION BY account_id ORDER BY date)
		) t JOIN accounts a ON a.id = t.account_id
		LEFT JOIN (
			SELECT DISTINCT ON (account_id) account_id, gl_code FROM former_gl_codes ORDER BY account_id, id
		) former ON former.account_id = a.id
	) sides
	WHERE tenant IN (SELECT tenant FROM day_positions
		WHERE has_turnover AND (tenant, date) IN (SELECT tenant, max(date) FROM closed_days GROUP BY 1))
	GROUP BY tenant, date, currency, gl_code, type HAVING (sum(debits), sum(credits), sum(accounts)) <> (0, 0, 0)`}
