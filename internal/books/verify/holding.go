package verify

// plannedShares has each share of a payment that a settlement plan holds or has held.
var plannedShares = `
	SELECT o.id, o.status, o.in_suspense, share.account, share.minor, share.held, share.hold,
		share.escrowed IS TRUE AS escrowed, holding ->> 'stage' AS stage,
		` + numberIn("holding", "reserve") + ` AS reserve,
		` + numberIn("holding", "taken") + ` AS taken, holding ->> 'reserve_hold' COLLATE "C" AS reserve_hold,
		` + timeIn("holding", "pending_until") + ` AS pending_until,
		` + timeIn("holding", "reserve_until") + ` AS reserve_until,
		(o.settled_at IS NOT NULL OR o.status = 'refunded'
			OR holding @> '{"on_paid": true}' OR holding @> '{"line_waived": true}') AS proven
	FROM orders o ` + eachShare + `, LATERAL (SELECT o.shares -> share.n::int -> 'holding') AS terms (holding)
	WHERE o.kind = 'payment' AND o.shares @? '$[*].holding' AND holding IS NOT NULL`

func numberIn(object, key string) string {
	field := `(` + object + ` -> '` + key + `')`
	return `CASE WHEN jsonb_typeof` + field + ` = 'number' THEN ` + field + `::numeric ELSE 0 END`
}

func timeIn(object, key string) string {
	field := `(` + object + ` ->> '` + key + `')`
	return `CASE WHEN ` + field + ` ~ '^\d{4}-\d\d-\d\dT[\d:.]+Z$' THEN ` + field + `::timestamptz END`
}

// holdingRules hold for pending and reserved money.
var holdingRules = []rule{
	{name: "account_parts", query: `
		SELECT a.id, CASE
			WHEN a.pending <> coalesce(live.pending, 0)
				THEN format('it has %s pending, but those holds sum to %s', a.pending, coalesce(live.pending, 0))
			WHEN a.reserved <> coalesce(live.reserved, 0)
				THEN format('it has %s reserved, but those holds sum to %s', a.reserved, coalesce(live.reserved, 0))
		END
		FROM accounts a LEFT JOIN (
			SELECT from_account, sum(amount) FILTER (WHERE purpose = 'pending') AS pending,
				sum(amount) FILTER (WHERE purpose = 'reserve') AS reserved
			FROM any_holds WHERE status = 'held' AND purpose IS NOT NULL GROUP BY 1
		) live ON live.from_account = a.id`},

	// A hold with no time, or a wrong one, would keep a seller's money for ever or free it early.
	{name: "part_holds", query: `
		WITH needed AS (
			SELECT id AS order_id, account, part.* FROM (` + plannedShares + `) planned, LATERAL (
				SELECT CASE WHEN NOT escrowed THEN pending_until END
			) AS pending (until), LATERAL (VALUES
				('pending', hold, held - least(held, reserve), until),
				('reserve', reserve_hold, least(held, reserve),
					CASE WHEN until IS NOT NULL THEN greatest(until, reserve_until) END)
			) AS part (purpose, hold, minor, release_at)
			WHERE part.minor > 0
		), live AS (
			SELECT * FROM holds WHERE status = 'held' AND purpose IN ('pending', 'reserve')
		)
		SELECT coalesce(needed.order_id, live.order_id, live.id), CASE
			WHEN live.id IS NULL
				THEN format('its %s part of %s for %s is not on hold', needed.purpose, needed.minor, needed.account)
			WHEN needed.order_id IS NULL THEN format('hold %s is live, but is for no part of a share', live.id)
			WHEN live.release_at IS DISTINCT FROM needed.release_at
				THEN format('hold %s is to be freed at %L, not %L', live.id, live.release_at, needed.release_at)
		END
		FROM needed FULL JOIN live ON (live.order_id, live.id, live.from_account, live.purpose, live.amount::numeric) =
			(needed.order_id, needed.hold, needed.account, needed.purpose, needed.minor)`},

	{name: "share_held", query: `
		SELECT id, CASE
			WHEN proven AND pending_until IS NULL THEN format('it waits for no line, but the share of %s does', account)
			WHEN NOT proven AND (stage IS DISTINCT FROM 'pending' OR pending_until IS NOT NULL)
				THEN format('it is not settled, but the share of %s does not wait for that', account)
			WHEN escrowed AND stage IS DISTINCT FROM 'pending'
				THEN format('the share of %s is in escrow, but its plan has freed it', account)
			WHEN held NOT BETWEEN least(most, greatest(most - taken, 0)) AND least(most, greatest(minor - taken, 0))
				THEN format('%s has %s held of a share of %s, of which %s is taken', account, held, minor, taken)
		END
		FROM (` + plannedShares + `) planned, LATERAL (
			SELECT CASE stage WHEN 'freed' THEN 0 WHEN 'reserve' THEN reserve ELSE minor END
		) AS untouched (most)
		WHERE (SELECT status FROM any_accounts WHERE id = account) <> 'closed'`},

	// What a forced posting has put into suspense never reached the payee.
	{name: "share_taken", query: `
		WITH planned AS MATERIALIZED (` + plannedShares + `), related AS (
			SELECT id AS payment, id FROM planned UNION SELECT payment_id, o.id FROM orders o
			WHERE payment_id IN (SELECT id FROM planned)
		), moved AS (
			SELECT payment, account, sum(minor) AS minor FROM (
				SELECT payment, e.account_id, -e.amount::numeric FROM related
				JOIN transactions t ON t.order_id = related.id AND t.type <> 'advance'
				JOIN entries e ON (e.transaction_id, e.created_at) = (t.id, t.created_at)
				UNION ALL
				SELECT o.payment_id, share.account, -share.minor FROM orders o ` + eachShare + `
				WHERE o.kind = 'refund' AND o.status = 'paying'
			) AS movements (payment, account, minor) GROUP BY 1, 2
		)
		SELECT id, format('it shows %s left of the share of %s, but its entries and open refunds leave %s',
			planned.minor - taken, planned.account, coalesce(moved.minor, 0))
		FROM planned LEFT JOIN moved ON (moved.payment, moved.account) = (planned.id, planned.account)
		WHERE planned.minor - taken <> coalesce(moved.minor, 0) AND in_suspense = 0
			AND (SELECT status FROM any_accounts WHERE id = planned.account) <> 'closed'`},
}
