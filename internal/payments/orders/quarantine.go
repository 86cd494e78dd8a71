package orders

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// QuarantineAfterRestore stops every open order that has a channel, until [Service.Confirm] has asked about it.
// What a backup calls unsent may have gone out since, so it must be neither sent, nor canceled, nor failed.
func QuarantineAfterRestore(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO unconfirmed_orders
		SELECT id FROM orders WHERE kind <> 'transfer' AND status IN ('created', 'paying') AND channel <> $1
		ON CONFLICT DO NOTHING`, BalanceChannel)
	return err
}

// Quarantined returns up to limit of the orders that are still stopped, from after the given one.
func (s *Service) Quarantined(ctx context.Context, after id.Order, limit int) ([]id.Order, error) {
	return postgres.All(ctx, s.db, pgx.RowTo[id.Order],
		`SELECT order_id FROM unconfirmed_orders WHERE order_id > $1 ORDER BY 1 LIMIT $2`, after.String(), limit)
}

// Confirm asks a quarantined order's channel where it stands, catches up with the answer, and lets the order go on.
// If the outcome is unknown or unsent, the order stays stopped. It is empty if the order was no longer stopped.
func (s *Service) Confirm(ctx context.Context, order id.Order, ask provider.Call) (out provider.Outcome, err error) {
	ids := []id.Order{order}
	done, err := s.step(ctx, ids, aside, func(u *unitOfWork, o *Order) error {
		return u.decide(ctx, o, sm.StepDue{Step: sm.AwaitRestoreCheck})
	})
	if err != nil {
		return out, err
	}
	for _, call := range done.calls {
		out = s.makeCall(ctx, call, ask)
		_, err = s.step(ctx, ids, aside, func(u *unitOfWork, o *Order) error {
			o.ownRun = false // A restore ends every workflow.
			u.touch(o)
			return u.decide(ctx, o, sm.CallAnswered{Call: call.CallChannel, Outcome: out})
		})
	}
	return out, err
}
