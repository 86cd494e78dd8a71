package verify

const (
	// atBank holds for a line l of a bank, whose money is in the role bank instead of balance.
	atBank = `EXISTS (SELECT FROM accounts a WHERE (a.tenant, a.channel, a.role) = (l.tenant, l.channel, 'bank'))`
	// arrived holds for a bank's line that is booked against a withdrawal.
	arrived = `transaction_id IS NOT NULL AND withdrawal_ref IS NOT NULL`
)

// bankRules tie a bank's lines to its account, to withdrawals and to the entries that they are parts of, its days to
// its statements, and remittances to their payouts.
var bankRules = []rule{
	lineAccountRule("bank", "booked lines, less their fees,", `
		SELECT tenant, `+linesOfDay+`, channel, settled_currency, settled::numeric - fee FROM statement_lines l
			WHERE transaction_id IS NOT NULL AND `+atBank),

	// A withdrawal's correction commits before its arrival is matched afresh, so what it replaced counts too.
	{name: "arrival_withdrawal", looksUp: true, query: `
		SELECT format('%s/%s/%s', l.channel, l.type, l.channel_ref),
			format('it is booked with %s %s, but %s has booked no such withdrawal as %s', settled, settled_currency,
				withdrawal_channel, withdrawal_ref)
		FROM statement_lines l WHERE ` + arrived + ` AND NOT EXISTS (
			SELECT FROM (
				SELECT tenant, channel, type, channel_ref, settled, settled_currency FROM any_statement_lines
					WHERE transaction_id IS NOT NULL
				UNION ALL
				SELECT tenant, channel, type, channel_ref, settled, settled_currency FROM any_corrected_lines
			) w WHERE (w.tenant, w.channel, w.type, w.channel_ref, w.settled, w.settled_currency)
				= (l.tenant, l.withdrawal_channel, 'withdrawal', l.withdrawal_ref, -l.settled::numeric,
					l.settled_currency))`},

	// Payments expire and payouts fail on the strength of these days.
	{name: "bank_days", query: `
		SELECT format('%s/%s', channel, currency),
			format('%s counts as told in full, but no statement reaches that day', d.date)
		FROM (SELECT DISTINCT channel, currency FROM accounts WHERE channel IS NOT NULL) a
		CROSS JOIN LATERAL (
			SELECT min(date), max(date) FROM stated_days WHERE channel = a.channel AND currency = a.currency
		) stated (first, last)
		JOIN bank_days d USING (channel, currency) WHERE (d.date BETWEEN first AND last) IS NOT TRUE`},

	{name: "bank_proof", query: `
		SELECT a.id, CASE
			WHEN NOT EXISTS (
				SELECT FROM stated_days WHERE (channel, currency, date) = (a.channel, a.currency, confirmed_through)
			) AND confirmed_through IS NOT NULL
				THEN format('its balance counts as confirmed on %s, but no statement has that day', confirmed_through)
			WHEN (a.channel, a.role) IS DISTINCT FROM (p.channel, 'bank')
				THEN format('it has the proof of %s, but is not its bank account', p.channel)
		END
		FROM bank_proofs p JOIN accounts a ON a.id = account_id`},

	// A file that is being imported, or has failed halfway, may have taken back only some of the parts.
	{name: "entry_parts", looksUp: true, query: `
		SELECT format('%s/%s', channel, part_of),
			format('the bank''s entry has %L, but its parts come to %s', e.amount, parts.total)
		FROM (
			SELECT DISTINCT channel, date, part_of FROM statement_lines WHERE channel_ref ^@ (part_of || '#')
		) split
		CROSS JOIN LATERAL (
			SELECT sum(amount) FROM any_statement_lines
			WHERE (channel, date, part_of) = (split.channel, split.date, split.part_of)
		) parts (total)
		LEFT JOIN LATERAL (
			SELECT amount FROM bank_entries WHERE (channel, date, ref) = (split.channel, split.date, split.part_of)
		) e ON true
		WHERE e.amount IS DISTINCT FROM parts.total AND NOT EXISTS (
			SELECT FROM reconciliations r WHERE r.channel = split.channel AND has_day AND NOT imported
				AND split.date BETWEEN coalesce(first_day, r.date) AND coalesce(last_day, r.date))`},

	{name: "remittance_payouts", looksUp: true, query: `
		SELECT r.id, CASE
			WHEN listed.misplaced > 0 THEN format('%s of its payouts disagree with it on whether it is voided',
				listed.misplaced)
			WHEN listed.strangers > 0 THEN format('%s of its orders are not payouts of %s in %s', listed.strangers,
				r.channel, r.currency)
			WHEN (r.payouts, r.total) <> (listed.payouts, listed.total)
				THEN format('it has %s payouts of %s, but its rows are %s of %s', r.payouts, r.total, listed.payouts,
					listed.total)
		END
		FROM remittances r, LATERAL (
			SELECT count(*) AS payouts, coalesce(sum(o.amount - ` + ofSources + `), 0) AS total,
				count(*) FILTER (WHERE o.kind NOT IN ('payout', 'refund')
					OR (o.tenant, o.channel, o.currency) IS DISTINCT FROM (r.tenant, r.channel, r.currency)) AS strangers,
				count(*) FILTER (WHERE p.voided <> EXISTS (
					SELECT FROM remittance_files WHERE remittance_id = r.id AND voided_at IS NOT NULL)) AS misplaced
			FROM (
				SELECT order_id, false AS voided FROM remitted_payouts WHERE remittance_id = r.id
				UNION ALL SELECT order_id, true FROM voided_payouts WHERE remittance_id = r.id
			) p LEFT JOIN any_orders o ON o.id = p.order_id
		) listed`},
}
