package orders

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// ResumeSoon has the sweeper take up orders whose own workflows have been ended.
func (s *Service) ResumeSoon(ctx context.Context, ids []id.Order) error {
	_, err := s.db.Exec(ctx, `
		UPDATE orders SET due_at = $2, own_run = false WHERE id IN (
			SELECT id FROM orders WHERE id = ANY($1) AND (due_at > $2 OR status = 'paying')
				FOR NO KEY UPDATE SKIP LOCKED)`,
		ids, s.clock())
	return err
}

func orphanSubject(order id.OrderNo) breaks.Subject {
	return breaks.Subject(fmt.Sprintf("callback/%.200s", order))
}

type orphan struct {
	Tenant     id.Tenant
	Channel    string
	OrderNo    id.OrderNo
	Outcome    sm.Outcome
	ReceivedAt time.Time
}

// RaiseOrphans raises a break for up to limit callbacks whose orders have not appeared in time.
// They stay in the inbox, and are still applied if their orders do appear.
func (s *Service) RaiseOrphans(ctx context.Context, limit int) error {
	return s.db.InTx(ctx, func(tx pgx.Tx) error {
		now := s.clock()
		orphans, err := postgres.All(ctx, tx, pgx.RowToStructByPos[orphan], `
			UPDATE inbox SET due_at = NULL WHERE id IN (
				SELECT id FROM inbox i WHERE due_at <= $1 AND received_at <= $2 AND NOT `+hasItsOrder+`
				ORDER BY due_at LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED
			) RETURNING tenant, channel, order_no, outcome, received_at`, now, now.Add(-s.timing.OrphanGrace), limit)
		if err != nil {
			return err
		}
		if len(orphans) == 0 {
			return nil
		}
		return breaks.Raise(ctx, tx, slicex.Map(orphans, func(o orphan) breaks.Break {
			actual := breaks.Word(o.Outcome.State)
			if o.Outcome.Amount.Minor != 0 {
				actual = breaks.Amount(o.Outcome.Amount)
			}
			return breaks.Break{
				Tenant: o.Tenant, Channel: o.Channel, Kind: wire.BreakKindMissingInPlatform,
				Subject: orphanSubject(o.OrderNo),
				Date:    s.channels.Day(o.Channel, o.ReceivedAt), OrderNo: o.OrderNo, Actual: actual,
				Detail: fmt.Sprintf("the channel called back with %s for an order that we do not have with it",
					o.Outcome.State),
			}
		})...)
	})
}
