package sellers

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
)

// provedBy gives the type of its order's statement line that proves an item.
var provedBy = map[wire.ItemType]statement.Type{
	wire.ItemTypePayment:         statement.Payment,
	wire.ItemTypeChannelFee:      statement.Payment,
	wire.ItemTypeReserveHeld:     statement.Payment,
	wire.ItemTypeReserveReleased: statement.Payment,
	wire.ItemTypeRefund:          statement.Refund,
	wire.ItemTypePayout:          statement.Payout,
	wire.ItemTypeReturn:          statement.Return,
	wire.ItemTypeDispute:         statement.Dispute,
	wire.ItemTypeDisputeWon:      statement.DisputeWon,
}

// An order has one booked line of a type, but a payment may have several disputes, and a transaction does not name its
// own. Each dispute is posted as it opens, so the nth transaction is the nth dispute's. A win's line has the amount
// that its transaction took from the channel's payable. Of lines that are still alike, the nearest in time is taken.
const selectProofs = `
	SELECT n, line.statement_id, line.channel, line.date, line.channel_ref
	FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS item (order_id, type, transaction_id, n)
	LEFT JOIN LATERAL (
		SELECT * FROM transactions WHERE item.type LIKE 'dispute%' AND order_id = item.order_id
			AND (id = item.transaction_id) IS TRUE LIMIT 1
	) t ON true
	CROSS JOIN LATERAL (
		SELECT * FROM statement_lines l
		WHERE l.order_id = item.order_id AND (l.type = item.type AND l.transaction_id IS NOT NULL) IS TRUE
			AND CASE t.type
				WHEN 'dispute' THEN l.channel_ref = (
					SELECT channel_ref FROM disputes WHERE payment_id = t.order_id ORDER BY created_at, id
					OFFSET (SELECT count(*) FROM transactions WHERE order_id = t.order_id AND type = 'dispute'
						AND (created_at, id) < (t.created_at, t.id))
					LIMIT 1)
				WHEN 'dispute_won' THEN l.amount = (
					SELECT sum(amount) FROM entries_of(t.id, t.created_at) e
					WHERE (SELECT role FROM accounts WHERE id = e.account_id) = 'payable')
				ELSE true
			END
		ORDER BY greatest(l.occurred_at - t.created_at, t.created_at - l.occurred_at), l.id LIMIT 1
	) line`

// prove gives each item the line that proved it, if one has been booked.
func (s seller) prove(ctx context.Context, found []item) error {
	var provable []*item
	for n := range found {
		if found[n].order != "" && provedBy[found[n].kind] != "" {
			provable = append(provable, &found[n])
		}
	}
	if len(provable) == 0 {
		return nil
	}
	rows, _ := s.db.Query(ctx, selectProofs,
		slicex.Map(provable, func(i *item) string { return string(i.order) }),
		slicex.Map(provable, func(i *item) string { return string(provedBy[i.kind]) }),
		slicex.Map(provable, func(i *item) string { return string(i.transaction) }))
	var n int
	var date calendar.Date
	var proof wire.ItemProof
	_, err := pgx.ForEachRow(rows, []any{&n, &proof.Statement, &proof.Channel, &date, &proof.ChannelRef}, func() error {
		proof.Date = string(date)
		provable[n-1].proof = new(proof)
		return nil
	})
	return err
}
