package sellers

import (
	"context"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// item is one movement of a seller's money: a transaction's entries on the account, or a change of a reserve.
type item struct {
	kind        wire.ItemType
	order       id.Order
	payment     id.Order // the one whose holds keep the item back
	transaction id.Transaction
	reference   string
	description string
	fee, net    int64
	sequence    int64 // of its last entry
	at          time.Time
	due         time.Time // when its money became free, which says what payout it is in
	paysOut     bool      // it takes the money that a payout had on hold, and so is no item of another
	proof       *wire.ItemProof
}

type items = iter.Seq2[item, error]

func (i item) wire(currency money.Currency) wire.PayoutItem {
	return wire.PayoutItem{
		Type: i.kind, Order: i.order, Transaction: i.transaction, Reference: i.reference, Description: i.description,
		Gross: currency.Of(i.net + i.fee).Decimal(), Fee: currency.Of(i.fee).Decimal(),
		Net: currency.Of(i.net).Decimal(), Currency: currency, At: i.at, Proof: i.proof,
	}
}

// selectItems makes an item of each transaction among some entries of the account $1.
func selectItems(entries string) string {
	return `
		SELECT CASE
				WHEN t.type IN ('direct', 'capture', 'reversal', 'unexpected', 'settlement', 'expiry', 'opening_balance')
					THEN 'transaction'
				WHEN t.type = 'dispute_moved' THEN 'dispute'
				WHEN t.type = 'payout' AND e.net > 0 THEN 'payout_fee'
				ELSE t.type
			END AS kind,
			t.order_id, CASE o.kind WHEN 'payment' THEN o.id WHEN 'refund' THEN o.payment_id END,
			t.id, coalesce(t.reference, ''), t.description,
			CASE
				WHEN o.kind = 'payout' AND o.from_account = $1
					THEN -sign(e.net) * coalesce((o.shares -> 1 ->> 'minor')::bigint, 0)::numeric
				WHEN t.type = 'channel_fee' AND o.plan_fees @> jsonb_build_array(jsonb_build_object('payee', $1::text))
					THEN -e.net
				WHEN o.kind IN ('payment', 'refund') THEN plan_fee_of(t.id, t.type, t.order_id, $1)
				ELSE 0
			END::bigint AS fee,
			e.net::bigint AS net, e.sequence, e.created_at,
			t.type = 'payout' AND e.net < 0
				AND t.id IN (SELECT transaction_id FROM holds WHERE order_id = t.order_id AND status = 'captured')
		FROM (
			SELECT tenant, transaction_id, created_at, max(sequence) AS sequence,
				sum(balance_after - balance_before) AS net
			FROM (` + entries + `) entries GROUP BY 1, 2, 3
		) e
		CROSS JOIN LATERAL (SELECT * FROM transactions WHERE tenant = e.tenant AND id = e.transaction_id LIMIT 1) t
		LEFT JOIN LATERAL (
			SELECT id, kind, payment_id, from_account, shares, plan_fees FROM orders WHERE id = t.order_id LIMIT 1
		) o ON true`
}

const entriesWithin = `SELECT * FROM entries WHERE account_id = $1 AND created_at > $2 AND created_at <= $3`

// paymentsAndRefunds joins each payment of $2 to the order_id of itself, and of each of its refunds.
const paymentsAndRefunds = `unnest($2::text[]) AS wanted (payment),
	LATERAL (SELECT payment COLLATE "C" UNION ALL SELECT id FROM orders WHERE payment_id = payment) related (order_id)`

func scanItem(row pgx.CollectableRow) (i item, err error) {
	err = row.Scan(&i.kind, &i.order, &i.payment, &i.transaction, &i.reference, &i.description, &i.fee, &i.net,
		&i.sequence, &i.at, &i.paysOut)
	i.due = i.at
	return i, err
}

// postedWithin returns the account's transactions of a stretch, oldest first.
func (s seller) postedWithin(ctx context.Context, part stretch) ([]item, error) {
	return postgres.All(ctx, s.db, scanItem, selectItems(entriesWithin)+` ORDER BY e.sequence`,
		s.account, part.after, part.through)
}

// postedFor returns the account's transactions for some payments and their refunds, up to a moment.
func (s seller) postedFor(
	ctx context.Context, q postgres.Querier, payments []id.Order, through time.Time,
) ([]item, error) {
	if len(payments) == 0 {
		return nil, nil
	}
	return postgres.All(ctx, q, scanItem, selectItems(`
		SELECT e.* FROM `+paymentsAndRefunds+`,
			LATERAL (SELECT id, created_at FROM transactions WHERE order_id = related.order_id OFFSET 0) t,
			entries_of(t.id, t.created_at) e
		WHERE t.created_at <= $3 AND e.account_id = $1`), s.account, payments, through)
}
