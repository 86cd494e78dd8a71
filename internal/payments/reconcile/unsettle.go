package reconcile

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// settles reports whether booking the line settles its order.
func (l line) settles() bool {
	return !l.netted && (l.Type == statement.Payment || l.Type == statement.Refund || l.Type == statement.Payout)
}

// charge returns what a payment's payees may bear of the line that settles it.
func (l line) charge() orders.Charge {
	if l.Type != statement.Payment || l.netted {
		return orders.Charge{}
	}
	return orders.Charge{Fee: l.Fee, Settled: l.AsSettled()}
}

// staleSettlements has the orders that count as settled although what settled them was taken back without them.
// The LIMIT has each looked up by its ID, where a join would read every order.
const staleSettlements = `
	FROM (
		SELECT order_id FROM corrected_lines WHERE NOT order_followed
		UNION
		SELECT order_id FROM stand_ins WHERE settles AND reversed_by IS NOT NULL AND NOT order_followed
	) taken_back CROSS JOIN LATERAL (SELECT id, kind, channel, settled_at FROM orders WHERE id = order_id LIMIT 1) o
	WHERE settled_at IS NOT NULL AND channel NOT IN ('', 'balance')
		AND NOT EXISTS (
			SELECT FROM statement_lines WHERE order_id = o.id AND type = o.kind AND transaction_id IS NOT NULL
				AND NOT netted)
		AND NOT EXISTS (SELECT FROM stand_ins WHERE order_id = o.id AND settles AND reversed_by IS NULL)`

// UnsettleStale unsettles the orders whose lines an earlier release took back while it left them settled.
func (s *Service) UnsettleStale(ctx context.Context) error {
	channels, err := postgres.All(ctx, s.db, pgx.RowTo[string], `SELECT DISTINCT channel`+staleSettlements)
	if err != nil {
		return err
	}
	for _, channel := range channels {
		for more := true; more; {
			err := s.inTurn(ctx, Run{Channel: channel}, func(tx pgx.Tx) error {
				count, err := s.unsettleChunk(ctx, tx, channel)
				more = count == s.chunkSize
				return err
			})
			if err != nil {
				return fmt.Errorf("unsettle the orders of %s: %w", channel, err)
			}
		}
	}
	return nil
}

func (s *Service) unsettleChunk(ctx context.Context, tx pgx.Tx, channel string) (count int, err error) {
	stale, err := postgres.All(ctx, tx, pgx.RowTo[id.Order],
		`SELECT o.id`+staleSettlements+` AND channel = $1 LIMIT $2`, channel, s.chunkSize)
	if err != nil {
		return 0, err
	}
	locked, err := orders.Lock(ctx, tx, stale)
	if err != nil {
		return 0, err
	}
	return len(stale), s.orders.Settle(ctx, tx, earlierCorrection{},
		slicex.Map(stale, func(order id.Order) orders.Match {
			return orders.Match{
				Order: locked[order], Fee: locked[order].FeeCurrency.Of(0), FeeOnly: true, TakenBack: true,
			}
		}))
}

type earlierCorrection struct{}

func (earlierCorrection) String() string { return "an earlier correction" }
