package verify

import (
	"fmt"
	"strings"

	sm "github.com/payloom/payloom/statemachine"
)

const (
	// throughChannel holds for an order o that a channel carries.
	throughChannel = `o.channel NOT IN ('', 'balance')`

	// eachShare joins an order or a dispute o to its shares, numbered from 0. It reads any JSON without an error.
	eachShare = `CROSS JOIN LATERAL (
		SELECT n - 1, item ->> 'account' COLLATE "C", item ->> 'hold' COLLATE "C", item ->> 'fee_to' COLLATE "C",
			item -> 'escrowed' = 'true',
			CASE WHEN jsonb_typeof(item -> 'minor') = 'number' THEN (item -> 'minor')::numeric ELSE 0 END,
			CASE WHEN jsonb_typeof(item -> 'held') = 'number' THEN (item -> 'held')::numeric ELSE 0 END
		FROM jsonb_array_elements(CASE WHEN jsonb_typeof(o.shares) = 'array'
			THEN o.shares END) WITH ORDINALITY AS items (item, n)
	) AS share (n, account, hold, fee_to, escrowed, minor, held)`

	// underPlan holds for such a share if a settlement plan holds it. [holdingRules] check those.
	underPlan = `(o.shares -> share.n::int -> 'holding' IS NOT NULL)`

	// claimsItsPayment holds for a refund o that counts against what its payment has left.
	// One that went out after it had failed could not be stopped, so a break excuses it.
	claimsItsPayment = `o.kind = 'refund' AND (
		o.status IN ('created', 'paying') OR o.booked_at IS NOT NULL AND o.returned_at IS NULL AND NOT (
			o.status IN ('failed', 'canceled') AND EXISTS (SELECT FROM breaks WHERE order_id = o.id)))`
)

// orderRules hold for orders' statuses, shares and refunds.
var orderRules = []rule{
	{name: "order_status", query: `
		SELECT coalesce(o.id, last.order_id), CASE
			WHEN o.id IS NULL THEN 'it has a history, but does not exist'
			WHEN last.order_id IS NULL THEN 'it has no history'
			WHEN o.status <> last.to_status THEN format('it is %s, but its history ends at %s', o.status,
				last.to_status)
			WHEN o.version < last.version THEN format('it is at version %s, but its history reaches %s', o.version,
				last.version)
		END
		FROM orders o FULL JOIN (
			SELECT DISTINCT ON (order_id) order_id, version, to_status FROM order_history
				ORDER BY order_id DESC, version DESC
		) last ON last.order_id = o.id`},

	{name: "order_history", query: `
		SELECT o.id, CASE
			WHEN from_status IS DISTINCT FROM previous
				THEN format('version %s moves from %L, where the history stood at %L', h.version, from_status, previous)
			WHEN from_status IS NULL AND to_status <> CASE WHEN o.imported IS NULL THEN 'created' ELSE 'settled' END
				THEN format('it begins as %s', to_status)
			WHEN from_status IS NOT NULL AND (o.kind, from_status, to_status) NOT IN (VALUES ` + legalMoves() + `)
				THEN format('a %s cannot move from %s to %s', o.kind, from_status, to_status)
		END
		FROM (SELECT *, lag(to_status) OVER (PARTITION BY order_id ORDER BY version) AS previous FROM order_history) h
		JOIN orders o ON o.id = h.order_id`},

	{name: "order_due", query: `
		SELECT o.id, format('it is %s, but the sweeper will never wake it and no break is open on it', o.status)
		FROM orders o
		WHERE o.status IN ('created', 'paying') AND o.due_at IS NULL
			-- An expired bank transfer is flagged for a person, and ended by the statement that they bring.
			AND (o.kind = 'payment' AND o.attention ->> 'reason' = 'overdue') IS NOT TRUE
			AND NOT EXISTS (SELECT FROM breaks WHERE order_id = o.id AND current)`},

	{name: "order_shares", query: `
		SELECT o.id, CASE
			WHEN total <> o.amount THEN format('its shares sum to %s, not %s', total, o.amount)
			WHEN smallest <= 0 THEN format('it has a share of %s', smallest)
		END
		FROM orders o, LATERAL (SELECT coalesce(sum(minor) FILTER (WHERE fee_to IS NULL), 0), min(minor)
			FROM (SELECT) one ` + eachShare + `) AS summed (total, smallest)`},

	{name: "order_holds", query: `
		WITH needed AS (
			SELECT o.id AS order_id, account, hold, CASE o.kind WHEN 'payment' THEN held ELSE minor END AS minor
				FROM orders o ` + eachShare + `
			WHERE o.kind IN ('refund', 'payout') AND o.status = 'paying' OR held > 0 AND NOT ` + underPlan + `
			UNION ALL
			SELECT o.id, account, hold, minor FROM orders o ` + eachSource + `
			WHERE o.kind = 'payment' AND o.status = 'paying' AND minor > 0
		), live AS (
			SELECT * FROM holds WHERE status = 'held' AND order_id IS NOT NULL
				AND coalesce(purpose, '') NOT IN ('pending', 'reserve')
		)
		SELECT coalesce(needed.order_id, live.order_id), CASE
			WHEN live.id IS NULL THEN format('its share of %s from %s is not on hold', needed.minor, needed.account)
			WHEN needed.order_id IS NULL
				THEN format('hold %s is live, but is for no share that is reserved or in escrow', live.id)
		END
		FROM needed FULL JOIN live
			ON (live.order_id, live.id, live.from_account, live.amount::numeric) = (needed.order_id, needed.hold,
				needed.account, needed.minor)`},

	// A run's list has each seller once, so a second payout of the same run is not on it.
	{name: "payout_run", looksUp: true, query: `
		SELECT o.id, format('it is a payout of %s, which does not list it for %s', o.payout_run_id, o.from_account)
		FROM orders o WHERE o.payout_run_id IS NOT NULL AND NOT EXISTS (
			SELECT FROM any_payout_run_sellers s WHERE (s.run_id, s.account_id) = (o.payout_run_id, o.from_account)
				AND s.payout_id = o.id AND s.amount = o.amount)`},

	{name: "refund_limit", query: `
		SELECT coalesce(payment.id, refunds.first), CASE
			WHEN payment.id IS NULL THEN 'it refunds no payment of its tenant'
			WHEN refunds.currency <> payment.moved_currency
				THEN format('it took %s, but is refunded in %s', payment.moved_currency, refunds.currency)
			WHEN refunds.amount > payment.moved THEN format('it took %s, but its refunds sum to %s', payment.moved,
				refunds.amount)
		END
		FROM (
			SELECT tenant, payment_id, currency, min(id) AS first, sum(amount - ` + ofSources + `) AS amount
			FROM orders o WHERE ` + claimsItsPayment + ` GROUP BY 1, 2, 3
		) refunds
		LEFT JOIN orders payment ON payment.id = refunds.payment_id AND payment.tenant = refunds.tenant
			AND payment.kind = 'payment'`},

	// Refunds and disputes together never take more from a payee than it got, and the fee that its plan keeps.
	{name: "refund_share_limit", query: `
		SELECT payment_id, format('%s gives back %s of a share of %s', account, claimed, paid)
		FROM (SELECT payment_id, account, sum(minor) AS claimed FROM (` +
		claims(claimsItsPayment) + `) claims GROUP BY 1, 2) taken, LATERAL (
			SELECT coalesce(sum(share.minor), 0) FROM orders o ` + eachShare + `
			WHERE o.id = taken.payment_id AND share.account = taken.account
		) AS original (paid)
		WHERE claimed > paid AND claimed > paid + (
			SELECT coalesce(sum(fee.minor), 0) FROM orders o ` + eachFee + `
			WHERE o.id = taken.payment_id AND fee.payee = taken.account AND fee.kept)`},

	// A refund that went out after it had failed may have found less in escrow than it took.
	{name: "escrow_held", query: `
		SELECT o.id, format('%s has %s held of a share of %s, of which %s is refunded or disputed', share.account, held,
			minor, claimed)
		FROM orders o ` + eachShare + `, LATERAL (
			SELECT coalesce(sum(claim.minor), 0)
			FROM (` + claims(`(o.status = 'paying' OR o.booked_at IS NOT NULL AND o.returned_at IS NULL)`) + `) claim
			WHERE claim.payment_id = o.id AND claim.account = share.account
		) AS taken (claimed), LATERAL (
			SELECT coalesce(sum(channel_fee), 0) FROM (SELECT) one ` + eachFee + ` WHERE fee.payee = share.account
		) AS borne (passed)
		WHERE o.escrow AND NOT ` + underPlan + `
			AND held <> CASE WHEN escrowed AND o.status IN ('paid', 'settled', 'refunded')
			THEN greatest(minor - claimed - passed, 0) ELSE 0 END
			AND NOT EXISTS (SELECT FROM orders WHERE payment_id = o.id AND status IN ('failed', 'canceled')
				AND booked_at IS NOT NULL)
			AND (SELECT status FROM any_accounts WHERE id = share.account) <> 'closed'`},

	{name: "amount_refunded", query: `
		SELECT o.id, CASE
			WHEN o.amount_refunded <> coalesce(refunds.moved, 0) + ` + refundedEarlier + `
				THEN format('it shows %s refunded, but %s went out and stayed out', o.amount_refunded,
					coalesce(refunds.moved, 0) + ` + refundedEarlier + `)
			WHEN o.status IN ('paid', 'refunded') AND (o.status = 'refunded') <> (o.amount_refunded >= o.amount)
				THEN format('it is %s, with %s of %s refunded', o.status, o.amount_refunded, o.amount)
		END
		FROM orders o LEFT JOIN (
			SELECT payment_id, sum(
				CASE WHEN returned_at IS NULL THEN moved ELSE 0 END::numeric
				+ CASE WHEN ` + throughChannel + ` AND status NOT IN ('failed', 'canceled')
					THEN ` + ofSources + ` ELSE 0 END
			) AS moved FROM orders o WHERE kind = 'refund' AND booked_at IS NOT NULL GROUP BY 1
		) refunds ON refunds.payment_id = o.id`},
}

// claims returns the rows of payment_id, account and minor that disputes, and the refunds o which meet the condition,
// take from payees.
func claims(refunds string) string {
	return `
		SELECT o.payment_id, share.account, share.minor FROM orders o ` + eachShare + `
		WHERE o.payment_id IS NOT NULL AND NOT o.from_suspense AND ` + refunds + `
		UNION ALL
		SELECT o.payment_id, share.account, o.sign * share.minor FROM ` + leftWithSources + eachShare + `
		UNION ALL
		SELECT o.payment_id, share.account, share.minor FROM ` + refundedBeforeImport + eachShare + `
		UNION ALL
		SELECT o.payment_id, share.account, share.minor FROM disputes o ` + eachShare + ` WHERE o.status <> 'won'`
}

// legalMoves returns the state machine's table as SQL rows of kind, from and to.
func legalMoves() string {
	statuses := []sm.Status{
		sm.Created, sm.Paying, sm.Paid, sm.Settled, sm.Failed, sm.Canceled, sm.Refunded, sm.Returned,
	}
	var rows []string
	for _, kind := range []sm.Kind{sm.Payment, sm.Refund, sm.Transfer, sm.Payout} {
		for _, from := range statuses {
			for _, to := range statuses {
				if sm.Allows(kind, from, to) {
					rows = append(rows, fmt.Sprintf("('%s', '%s', '%s')", kind, from, to))
				}
			}
		}
	}
	return strings.Join(rows, ", ")
}
