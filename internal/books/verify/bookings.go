package verify

import (
	"fmt"

	"github.com/payloom/payloom/internal/base/money"
)

// mayBeDiverted holds for an account whose forced legs may be in suspense: it is closed, or has been within one
// order's amount of the balance cap.
func mayBeDiverted(account string) string {
	return fmt.Sprintf(`(SELECT status = 'closed' OR EXISTS (
		SELECT FROM any_entries WHERE account_id = party.id AND abs(balance_after::numeric) > %d
	) FROM any_accounts party WHERE id = %s) IS TRUE`, money.MaxTotal-money.MaxAmount, account)
}

// acceptedPayments has the payments that staff have accepted, after they had failed for their amount.
const acceptedPayments = `(SELECT order_id FROM order_history WHERE from_status = 'failed')`

// orderSteps is the transactions that orders must have: one when booked, and another when returned or accepted.
const orderSteps = `
	SELECT o.*, CASE WHEN kind = 'payment' AND status IN ('failed', 'canceled') THEN 'unexpected' ELSE kind END AS step
	FROM orders o WHERE booked_at IS NOT NULL AND imported IS NULL
	UNION ALL
	SELECT o.*, 'return' FROM orders o WHERE returned_at IS NOT NULL
	UNION ALL
	SELECT o.*, 'unexpected' FROM orders o WHERE id IN ` + acceptedPayments

// bookingRules tie what orders say they have moved to what the ledger has.
var bookingRules = []rule{
	{name: "order_booked", query: `
		SELECT o.id, CASE
			WHEN returned_short <> 0 AND (kind <> 'payout' OR returned_at IS NULL OR returned_short NOT BETWEEN 1 AND moved - 1)
				THEN format('it is %s short, which only a part of a returned payout can be', returned_short)
			WHEN booked_at IS NULL THEN CASE
				WHEN status IN ('paid', 'settled', 'refunded', 'returned')
					THEN format('it is %s, but not booked', status)
				WHEN moved <> 0 OR returned_at IS NOT NULL THEN 'it is not booked, yet says that money has moved'
			END
			WHEN status IN ('created', 'paying') OR gave_up AND NOT ` +
		throughChannel + ` THEN format('it is %s, but booked', status)
			WHEN NOT gave_up AND (status = 'returned') <> (returned_at IS NOT NULL)
				THEN format('it is %s, which its time of return contradicts', status)
			WHEN (moved, moved_currency) <> (carried, currency) AND NOT (gave_up AND kind = 'payment')
				THEN format('it is for %s %s, but moved %s %s', carried, currency, moved, moved_currency)
		END
		FROM orders o, LATERAL (SELECT o.status IN ('failed', 'canceled')) AS ended (gave_up),
			LATERAL (SELECT amount - CASE WHEN ` + throughChannel + ` THEN ` + ofSources + ` ELSE 0 END)
				AS part (carried)`},

	{name: "order_transactions", query: `
		SELECT coalesce(o.id, t.order_id, t.id), CASE
			WHEN t.id IS NULL THEN format('it has no %s transaction', o.step)
			WHEN o.id IS NULL THEN format('nothing that an order has booked accounts for %s transaction %s',
				t.type, t.id)
		END
		FROM (` + orderSteps + `) o
		FULL JOIN (
			SELECT * FROM transactions
			WHERE order_id IS NOT NULL AND type NOT IN ('advance', 'channel_fee') AND type NOT LIKE 'dispute%'
				OR type IN ('payment', 'refund', 'transfer', 'payout', 'return', 'unexpected')
		) t ON (t.tenant, t.order_id, t.type) = (o.tenant, o.id, o.step)`},

	// Each share is one posting, between its own account and the one on the order's other side.
	{name: "order_postings", query: `
		WITH channel AS MATERIALIZED (
			SELECT tenant, channel, currency,
				min(id) FILTER (WHERE role = 'receivable') AS receivable,
				min(id) FILTER (WHERE role = 'payable') AS payable,
				min(id) FILTER (WHERE role = 'suspense') AS suspense
			FROM accounts WHERE channel IS NOT NULL GROUP BY 1, 2, 3
		), booked AS (
			SELECT o.id, o.step, o.shares, o.moved, o.returned_short, t.id AS transaction_id, channel.suspense, CASE
				WHEN o.step = 'payment' AND o.id IN ` + acceptedPayments + ` THEN channel.suspense
				WHEN ` +
		throughChannel + ` THEN CASE o.kind WHEN 'payment' THEN channel.receivable ELSE channel.payable END
				ELSE CASE o.kind WHEN 'refund' THEN o.to_account ELSE o.from_account END
			END AS other_side
			FROM (` + orderSteps + `) o
			JOIN transactions t ON (t.tenant, t.order_id, t.type) = (o.tenant, o.id, o.step)
			LEFT JOIN channel ON (channel.tenant, channel.channel, channel.currency) = (o.tenant, o.channel,
				o.moved_currency)
			WHERE o.step = 'unexpected' OR ` + ofSources + ` = 0
		), postings (order_id, transaction_id, suspense, n, debited, credited, minor) AS (
			SELECT id, transaction_id, suspense, share.n,
				CASE WHEN step IN ('refund', 'payout') THEN share.account ELSE coalesce(fee_to, other_side) END,
				CASE WHEN step IN ('refund', 'payout') THEN coalesce(fee_to, other_side)
					ELSE share.account END,
				share.minor - CASE WHEN step = 'return' AND fee_to IS NULL THEN returned_short ELSE 0 END
			FROM booked o ` + eachShare + ` WHERE step <> 'unexpected'
			UNION ALL
			SELECT id, transaction_id, suspense, 0, other_side, suspense, moved FROM booked WHERE step = 'unexpected'
		), due AS (
			SELECT order_id, transaction_id, suspense, leg.*
			FROM postings, LATERAL (VALUES (2 * n, debited, minor), (2 * n + 1, credited, -minor)) AS leg (position,
				account, amount)
		), posted AS (
			SELECT booked.id AS order_id, e.* FROM booked JOIN entries e USING (transaction_id)
		)
		SELECT coalesce(due.order_id, posted.order_id), CASE
			WHEN due.order_id IS NULL THEN format('entry %s of %s belongs to none of its shares', position,
				transaction_id)
			WHEN posted.order_id IS NULL THEN format('%s lacks entry %s', transaction_id, position)
			WHEN posted.amount <> due.amount THEN format('entry %s of %s debits %s, not %s', position, transaction_id,
				posted.amount, due.amount)
			WHEN posted.account_id = due.account THEN NULL
			WHEN posted.account_id = due.suspense AND ` + mayBeDiverted("due.account") + `
				THEN NULL
			ELSE format('entry %s of %s is on %s, not %L', position, transaction_id, posted.account_id, due.account)
		END
		FROM due FULL JOIN posted USING (transaction_id, position)`},

	{name: "payment_accepted", query: `
		SELECT order_id, 'it is paid after it had failed, but no approved resolution of a break accepted it'
		FROM ` + acceptedPayments + ` accepted
		WHERE order_id NOT IN (
			SELECT t.order_id FROM breaks b
			JOIN transactions t ON (t.tenant, t.id, t.type) = (b.tenant, b.resolution ->> 'transaction', 'payment')
			JOIN approvals a ON a.id = b.resolution ->> 'approval' AND a.status IN ('approved', 'executed'))`},

	{name: "order_suspense", query: `
		SELECT o.id, format('it shows %s in suspense, but its entries leave %s there', o.in_suspense,
			coalesce(posted.credit, 0))
		FROM orders o LEFT JOIN (
			SELECT t.order_id, -sum(e.amount) AS credit
			FROM accounts a
			JOIN entries e ON e.account_id = a.id
			JOIN transactions t ON t.tenant = e.tenant AND t.id = e.transaction_id
			WHERE a.role = 'suspense' GROUP BY 1
		) posted ON posted.order_id = o.id
		WHERE o.in_suspense <> coalesce(posted.credit, 0)`},
}
