package orders

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/payloom/payloom/internal/money"
	"github.com/payloom/payloom/internal/slicex"
	sm "github.com/payloom/payloom/statemachine"
)

// Match is a statement line that has been booked for a locked order.
type Match struct {
	Order *Order
	Fee   money.Money
	// FeeOnly marks what adds its fee but settles nothing, such as the line of an order's way back.
	FeeOnly bool
	// Dispute is set on a line of one of the payment's disputes, which takes the fee.
	Dispute *Dispute
}

// addFee returns a sum of fees. One in another currency than the first is on the books, but not in the sum.
func addFee(sum *int64, currency money.Currency, fee money.Money) (*int64, money.Currency) {
	switch {
	case sum == nil:
		return &fee.Minor, fee.Currency
	case currency != fee.Currency:
		return sum, currency
	}
	return new(*sum + fee.Minor), currency
}

// Settle records matched lines on their orders. A paid order becomes settled; any other keeps its status.
// A statement has up to millions of lines, so the orders and their history are written with one statement each.
func (s *Service) Settle(ctx context.Context, tx pgx.Tx, cause fmt.Stringer, matches []Match) error {
	j := s.journal(tx)
	var changed, moved []*Order
	var versions []int
	seen := make(map[*Order]bool, len(matches))
	for _, match := range matches {
		if d := match.Dispute; d != nil {
			d.Fee, d.FeeCurrency = addFee(d.Fee, d.FeeCurrency, match.Fee)
			j.keepDispute(d, "updated")
			continue
		}
		o := match.Order
		if !seen[o] {
			seen[o], changed = true, append(changed, o)
		}
		o.Fee, o.FeeCurrency = addFee(o.Fee, o.FeeCurrency, match.Fee)
		if !match.FeeOnly {
			o.SettledAt = &j.now
		}
		if match.FeeOnly || o.Status != sm.Paid {
			j.publish(o, "updated")
			continue
		}
		var err error
		if o.Status, err = sm.Next(o.Kind, o.Status, sm.Settle); err != nil {
			return err
		}
		j.publish(o, string(o.Status))
		moved, versions = append(moved, o), append(versions, o.Version)
	}
	if len(changed) > 0 {
		j.batch.Queue(`
			INSERT INTO order_history (order_id, version, to_status, from_status, cause, created_at)
			SELECT *, $4, $5, $6 FROM unnest($1::text[], $2::int[], $3::text[])`,
			slicex.Map(moved, idOf), versions, slicex.Map(moved, statusOf), sm.Paid, "matched by "+cause.String(), j.now)
		queueSettled(&j.batch, changed, j.now)
	}
	return j.write(ctx)
}

func idOf(o *Order) string     { return string(o.ID) }
func statusOf(o *Order) string { return string(o.Status) }

// queueSettled writes what settling changes, provided that each status is still the one that was read.
func queueSettled(batch *pgx.Batch, changed []*Order, now time.Time) {
	batch.Queue(`
		UPDATE orders o SET status = now.status, version = now.version, fee = now.fee, fee_currency = now.fee_currency,
			settled_at = now.settled_at, updated_at = $8
		FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::bigint[], $6::text[], $7::timestamptz[])
			AS now (id, stored_status, status, version, fee, fee_currency, settled_at)
		WHERE o.id = now.id AND (o.status = now.stored_status) IS TRUE`,
		slicex.Map(changed, idOf),
		slicex.Map(changed, func(o *Order) string { return string(o.storedStatus) }),
		slicex.Map(changed, statusOf),
		slicex.Map(changed, func(o *Order) int32 { return int32(o.Version) }),
		slicex.Map(changed, func(o *Order) int64 { return *o.Fee }),
		slicex.Map(changed, func(o *Order) string { return string(o.FeeCurrency) }),
		slicex.Map(changed, func(o *Order) *time.Time { return o.SettledAt }), now,
	).Exec(func(tag pgconn.CommandTag) error {
		if stale := len(changed) - int(tag.RowsAffected()); stale != 0 {
			return fmt.Errorf("%d orders no longer have the status that was read", stale)
		}
		for _, o := range changed {
			o.storedStatus = o.Status
		}
		return nil
	})
}

// Recheck has the workflows of locked orders ask their channels at once, because a statement
// disagrees with them. The sweeper wakes them.
func (s *Service) Recheck(ctx context.Context, tx pgx.Tx, doubted []*Order) error {
	j := s.journal(tx)
	for _, o := range doubted {
		j.batch.Queue(`
			INSERT INTO inbox (tenant, kind, channel, order_id, actor, reason, received_at, due_at)
			VALUES ($1, $2, $3, $4, 'system', 'a statement line disagrees with the status', $5, $5)`,
			o.Tenant, retryMessage, o.Channel, o.ID, j.now)
	}
	return j.write(ctx)
}
