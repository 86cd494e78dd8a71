package orders

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// mostUnfinished bounds each of the readings of [Service.Unfinished]. One order is enough to keep a test clock waiting.
const mostUnfinished = 200

// Unfinished returns some of the orders that have a step due, a call in flight or a message to apply. While there is
// none, only time or something new can change an order.
func (s *Service) Unfinished(ctx context.Context, channels []string) (unfinished []id.Order, err error) {
	// One snapshot, or an order could pass from one of these states to another between two readings.
	snapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err = s.db.InTxWith(ctx, snapshot, func(tx pgx.Tx) (err error) {
		now := s.clock()
		unfinished, err = postgres.All(ctx, tx, pgx.RowTo[id.Order], `
			(SELECT id FROM orders WHERE due_at <= $1 LIMIT $4)
			UNION (SELECT order_id FROM inbox i WHERE due_at IS NOT NULL AND `+hasItsOrder+` LIMIT $4)
			UNION (SELECT order_id FROM exchanges WHERE channel = ANY($2) AND started_at > $3 AND answer IS NULL
				LIMIT $4)`, now, channels, now.Add(-s.timing.CallTimeout), mostUnfinished)
		if err != nil || len(unfinished) > 0 {
			return err
		}
		// The sweeper has put off those that it has handed to workflows, so only their state shows the step.
		putOff := max(2*s.timing.SweepGrace, s.timing.CallTimeout+time.Second)
		soon, err := postgres.All(ctx, tx, scanOrder, selectOrders+` WHERE due_at <= $1`, now.Add(putOff))
		for _, o := range soon {
			if _, at := sm.Next(o.State, now); !at.IsZero() && !at.After(now) {
				unfinished = append(unfinished, o.ID)
			}
		}
		return err
	})
	slices.Sort(unfinished)
	return unfinished, err
}

// Appointment is when an order takes its next step.
type Appointment struct {
	Order id.Order
	At    time.Time
}

// Appointments returns the first of the steps that are still to come by a moment.
func (s *Service) Appointments(ctx context.Context, until time.Time, limit int) ([]Appointment, error) {
	return postgres.All(ctx, s.db, pgx.RowToStructByPos[Appointment], `
		SELECT id, CASE WHEN own_run THEN due_at - $2::interval ELSE due_at END AS at FROM orders
		WHERE due_at <= $1::timestamptz + $2::interval ORDER BY at LIMIT $3`, until, s.timing.SweepGrace, limit)
}

// SkipGrace has the sweeper take the steps that are due at once. It would otherwise leave them to the orders' own
// workflows for a while, whose timers follow real time and know nothing of a test clock.
func (s *Service) SkipGrace(ctx context.Context) error {
	now := s.clock()
	_, err := s.db.Exec(ctx, `
		UPDATE orders SET due_at = $1 WHERE id = ANY(ARRAY(
			SELECT id FROM orders WHERE due_at > $1 AND due_at <= $2 AND own_run FOR NO KEY UPDATE SKIP LOCKED))`,
		now, now.Add(s.timing.SweepGrace))
	return err
}
