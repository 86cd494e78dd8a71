package orders

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// Match is a statement line that has been booked for a locked order.
type Match struct {
	Order *Order
	Fee   money.Money
	// Charge is set if the line settles the order, or is the correction of one that does.
	Charge Charge
	// FeeOnly marks what adds its fee but settles nothing, such as the line of an order's way back.
	FeeOnly bool
	// TakenBack marks the reversal of what had settled the order. It goes with FeeOnly.
	TakenBack bool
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

// Settle records matched lines on their orders. A paid order becomes settled, and is paid again if its line is
// taken back with no other in its place. Any other order keeps its status.
// A statement has up to millions of lines, so the orders and their history are written with one statement each.
func (s *Service) Settle(ctx context.Context, tx pgx.Tx, cause fmt.Stringer, matches []Match) error {
	u := s.newUnitOfWork(tx)
	u.ledger.Expect = func(ctx context.Context) (ledger.Expected, error) { return u.expectSettling(ctx, matches) }
	matched := sm.LineMatched{Cause: "matched by " + cause.String()}
	takenBack := sm.LineTakenBack{Cause: "its statement line was taken back by " + cause.String()}
	hasLine := make(map[*Order]bool, len(matches))
	for _, match := range matches {
		if match.Dispute == nil && !match.FeeOnly {
			hasLine[match.Order] = true
		}
	}
	var changed []*Order
	seen := make(map[*Order]bool, len(matches))
	for _, match := range matches {
		if d := match.Dispute; d != nil {
			d.Fee, d.FeeCurrency = addFee(d.Fee, d.FeeCurrency, match.Fee)
			u.storeDispute(d, "updated")
			continue
		}
		o := match.Order
		if !seen[o] {
			seen[o], changed = true, append(changed, o)
		}
		o.Fee, o.FeeCurrency = addFee(o.Fee, o.FeeCurrency, match.Fee)
		// This comes first, so that it draws on the parts that settling may free.
		if err := u.followCharge(ctx, match, hasLine[o]); err != nil {
			return err
		}
		var input sm.Input = sm.FeeBooked{}
		if !match.FeeOnly {
			input = matched
		} else if match.TakenBack && !hasLine[o] {
			input = takenBack
		}
		effects, err := u.advance(o, input)
		if err != nil {
			return err
		}
		if err := u.performAll(ctx, o, effects); err != nil {
			return err
		}
	}
	// An order that has posted is written whole.
	if changed = slices.DeleteFunc(changed, func(o *Order) bool { return u.touched[o] }); len(changed) > 0 {
		queueSettled(&u.batch, changed, u.now)
	}
	return u.writeInBulk(ctx)
}

func statusOf(o *Order) string { return string(o.Status) }

// sharesUnderPlans leaves out the shares that settling cannot change.
func sharesUnderPlans(o *Order) []any {
	if o.hasPlans() {
		return []any{&o.Shares}
	}
	return []any{new([]sm.Share)}
}

// queueSettled writes what settling changes, provided that each status is still the one that was read.
func queueSettled(batch *pgx.Batch, changed []*Order, now time.Time) {
	batch.Queue(`
		UPDATE orders o SET status = now.status, version = now.version, fee = now.fee, fee_currency = now.fee_currency,
			settled_at = now.settled_at, shares = coalesce(now.shares, o.shares), updated_at = $9
		FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::bigint[], $6::text[], $7::timestamptz[],
			$8::jsonb[]) AS now (id, stored_status, status, version, fee, fee_currency, settled_at, shares)
		WHERE o.id = now.id AND (o.status = now.stored_status) IS TRUE`,
		slicex.Map(changed, idOf),
		slicex.Map(changed, func(o *Order) string { return string(o.storedStatus) }),
		slicex.Map(changed, statusOf),
		slicex.Map(changed, func(o *Order) int32 { return int32(o.Version) }),
		slicex.Map(changed, func(o *Order) int64 { return *o.Fee }),
		slicex.Map(changed, func(o *Order) string { return string(o.FeeCurrency) }),
		slicex.Map(changed, func(o *Order) *time.Time { return o.SettledAt }),
		postgres.Arrays(changed, sharesUnderPlans)[0], now,
	).Exec(markStored(changed))
}

// Recheck has the workflows of locked orders ask a channel at once, because its statement
// disagrees with them. The sweeper wakes them.
func (s *Service) Recheck(ctx context.Context, tx pgx.Tx, channel string, doubted []*Order) error {
	u := s.newUnitOfWork(tx)
	for _, o := range doubted {
		u.batch.Queue(`
			INSERT INTO inbox (tenant, kind, channel, order_id, actor, reason, received_at, due_at)
			VALUES ($1, $2, $3, $4, 'system', 'a statement line disagrees with the status', $5, $5)`,
			o.Tenant, retryMessage, channel, o.ID, u.now)
	}
	return u.write(ctx)
}
