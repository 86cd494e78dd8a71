package orders

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/gather"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// delivery is one arrival of a callback.
type delivery struct {
	channelEvent
	tenant  id.Tenant
	order   id.Order
	orderNo string
	outcome sm.Outcome
	body    []byte
}

// channelEvent is what all the deliveries of a callback have in common.
type channelEvent struct{ Channel, ID string }

type deliveryJob = gather.Job[delivery, *Ticket]

// StoreCallback keeps a callback for good, so that it can be acknowledged. It returns the ticket
// of the order to wake, or nil if its order is unknown, or the callback is applied or about to be.
func (s *Service) StoreCallback(
	ctx context.Context, tenant id.Tenant, channel string, callback provider.Callback, body []byte,
) (*Ticket, error) {
	var in validate.Checker
	in.Text("event ID", callback.EventID, validate.MaxName)
	outcome, err := provider.Check(callback.Outcome)
	if err != nil {
		in.Fail("outcome", "%v", err)
	} else if callback.EventID == "" {
		in.Fail("event ID", "is required")
	}
	if err := in.Err(); err != nil {
		return nil, err
	}
	number := id.OrderNo(validate.Clip(string(callback.OrderNo)))
	named, err := s.subjectOf(ctx, tenant, channel, number, outcome)
	if err != nil {
		return nil, err
	}
	if named == "" && callback.OnlyIfImported {
		return nil, nil
	}
	if KindOf(named) == sm.Payout || outcome.Saved != nil || callback.HasToken {
		body = nil // It may name the payee, or has a token.
	}
	if outcome, err = s.sealToken(named, outcome); err != nil {
		return nil, err
	}
	return s.groups.callbacks.Of(channel).Do(ctx, delivery{
		channelEvent: channelEvent{channel, callback.EventID}, tenant: tenant, order: named,
		orderNo: string(number), outcome: outcome, body: body,
	})
}

func (s *Service) storeCallbacks(ctx context.Context, all []*deliveryJob) {
	for _, jobs := range slicex.Rounds(all, func(job *deliveryJob) channelEvent { return job.In.channelEvent }) {
		postgres.Isolate(jobs, func(part []*deliveryJob) error {
			var toWake map[channelEvent]*Ticket
			err := s.db.InTxWith(ctx, postgres.OptionsFor(len(part)), func(tx pgx.Tx) (err error) {
				toWake, err = s.storeIn(ctx, tx, slicex.Map(part, func(job *deliveryJob) delivery { return job.In }))
				return err
			})
			if err != nil {
				return err
			}
			for _, job := range part {
				job.Finish(toWake[job.In.channelEvent], nil)
			}
			return nil
		}, gather.Fail)
	}
}

const deliveryColumns postgres.Columns = `tenant text, channel text, event_id text, order_id text, order_no text,
	outcome jsonb, body bytea, received_at timestamptz, due_at timestamptz`

// A call that is unanswered while we hold its order's lock will find the row when it ends.
// Waking a workflow as well would often start an idle run.
// A body is not kept if its order shows that it may quote the token of a saved method. The adapter may not see that,
// while only the adapter can tell it of an order that we do not have.
var insertCallbacks = `
	INSERT INTO inbox AS i (kind, ` + deliveryColumns.Names("") + `)
	SELECT 'callback', tenant, channel, event_id, order_id, order_no, outcome,
		CASE WHEN (SELECT save_method OR payment_method_id IS NOT NULL FROM orders WHERE id = delivery.order_id)
			THEN NULL ELSE body END,
		received_at, due_at FROM ` + deliveryColumns.Unnest("delivery") + `
	ON CONFLICT (channel, event_id) WHERE event_id IS NOT NULL DO UPDATE SET deliveries = i.deliveries + 1
	RETURNING channel, event_id, order_id, applied_at IS NULL AND ` + hasItsOrder + ` AND (
		SELECT count(*) FILTER (WHERE answer IS NULL AND started_at > $10) = 0 FROM exchanges
			WHERE order_id = i.order_id)`

type storedCallback struct {
	Channel, EventID string
	Order            id.Order
	NeedsWaking      bool
}

// storeIn takes distinct callbacks, and returns the order to wake for each that needs it.
func (s *Service) storeIn(ctx context.Context, tx pgx.Tx, all []delivery) (map[channelEvent]*Ticket, error) {
	now := s.clock()
	tickets, toWake := map[id.Order]*Ticket{}, map[channelEvent]*Ticket{}
	var batch pgx.Batch
	postgres.Each(batch.Queue(selectTickets+ownedByTenants+inLockOrder+string(postgres.ForUpdate),
		slicex.Map(all, func(d delivery) string { return d.order.String() }),
		slicex.Map(all, func(d delivery) string { return string(d.tenant) })),
		scanTicket, func(ticket Ticket) { tickets[ticket.Order] = &ticket })
	// Two transactions with the same events must meet them in the same order.
	slices.SortFunc(all, func(a, b delivery) int {
		return cmp.Or(cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.ID, b.ID))
	})
	dueAt := now.Add(s.timing.SweepGrace)
	arguments := postgres.Arrays(all, func(d delivery) []any {
		return []any{&d.tenant, &d.Channel, &d.ID, &d.order, &d.orderNo, &d.outcome, &d.body, &now, &dueAt}
	})
	postgres.Each(batch.Queue(insertCallbacks, append(arguments, now.Add(-s.timing.CallTimeout))...),
		pgx.RowToStructByPos[storedCallback], func(stored storedCallback) {
			if stored.NeedsWaking {
				toWake[channelEvent{stored.Channel, stored.EventID}] = tickets[stored.Order]
			}
		})
	return toWake, tx.SendBatch(ctx, &batch).Close()
}
