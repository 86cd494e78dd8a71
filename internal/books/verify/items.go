package verify

// itemRules hold for what payouts' items are worked out from: the cuts, and the dates of orders' holds.
var itemRules = []rule{
	{name: "payout_cut", looksUp: true, query: `
		SELECT h.order_id, CASE
			WHEN coalesce(last.sequence, 0) <> h.cut_sequence THEN format(
				'it was cut after entry %s, but its items would run to entry %s', h.cut_sequence,
				coalesce(last.sequence, 0))
			WHEN h.status <> 'held' AND h.ended_at IS NULL THEN 'its hold has ended, but does not say when'
		END
		FROM holds h LEFT JOIN LATERAL (
			SELECT sequence FROM any_entries WHERE account_id = h.from_account AND created_at <= h.created_at
			ORDER BY created_at DESC, sequence DESC LIMIT 1
		) last ON true
		WHERE h.cut_sequence IS NOT NULL`},

	{name: "hold_dates", query: `
		SELECT id, CASE
			WHEN status = 'held' THEN 'it is open, but has a time of ending'
			WHEN ended_at < created_at THEN 'it ended before it began'
		END
		FROM holds WHERE ended_at IS NOT NULL`},

	// If the balance covered every hold at the cut, the payout's own too, it took nothing pending or reserved.
	{name: "payout_free_funds", looksUp: true, query: `
		WITH running AS (
			SELECT h.order_id, h.from_account, step.at, step.is_cut,
				sum(step.amount) OVER (PARTITION BY h.from_account ORDER BY step.at) AS held
			FROM (SELECT from_account, min(created_at) AS first FROM holds WHERE cut_sequence IS NOT NULL GROUP BY 1) a
			CROSS JOIN LATERAL (
				SELECT * FROM any_holds WHERE from_account = a.from_account AND order_id IS NOT NULL
					AND (status = 'held' OR ended_at IS NOT NULL) AND coalesce(ended_at, 'infinity') > a.first OFFSET 0
			) h
			CROSS JOIN LATERAL (VALUES
				(h.created_at, h.amount::numeric, h.cut_sequence IS NOT NULL AND h.created_at >= a.first),
				(h.ended_at, -h.amount::numeric, false)
			) step (at, amount, is_cut)
		)
		SELECT DISTINCT order_id, format('at its cut, orders held %s of a balance of %s', held, balance)
		FROM running r, LATERAL (SELECT coalesce((
			SELECT balance_after FROM any_entries WHERE account_id = r.from_account AND created_at <= r.at
			ORDER BY created_at DESC, sequence DESC LIMIT 1), 0) AS balance OFFSET 0) at_cut
		WHERE is_cut AND held > balance`},
}
