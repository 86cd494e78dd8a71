package orders

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// database is a pool or a transaction.
type database interface {
	postgres.Querier
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

var selectWithPayments = selectOrders +
	` WHERE id = ANY($1::text[] || ARRAY(SELECT payment_id FROM orders WHERE id = ANY($1)))` +
	inLockOrder

const (
	selectAttempts = `
		SELECT order_id, channel, array_remove(array_agg(in_doubt_until), NULL),
			bool_or(operation IN ('send', 'capture') AND in_doubt_until IS NULL),
			coalesce(max(started_at) FILTER (WHERE operation IN ('query', 'close') AND answer IS NOT NULL), 'epoch')
		FROM exchanges
		WHERE order_id = ANY($1) AND (operation IN ('query', 'close') OR answer IS DISTINCT FROM 'unsent')
		GROUP BY 1, 2 HAVING bool_or(operation IN ('send', 'capture'))`
	selectRestore = `
		SELECT unchecked, in_progress, ARRAY(SELECT order_id FROM unconfirmed_orders WHERE order_id = ANY($1))
		FROM restore_status`
)

type storedAttempt struct {
	Order id.Order
	sm.Attempt
}

// load reads orders with all that a decision needs but their conditions, in one round trip. If it locks them,
// it locks the payments of refunds too, and reads their inboxes.
// Unchecked means that the database has not been checked for a restore since its server started.
func load(
	ctx context.Context, db database, ids []id.Order, lock postgres.RowLock,
) (all []*Order, unchecked bool, err error) {
	found := map[id.Order]*Order{}
	var batch pgx.Batch
	postgres.Each(batch.Queue(selectWithPayments+string(lock), ids), scanOrder, func(o *Order) {
		if found[o.ID] = o; o.Refund != nil {
			o.payment = found[o.Refund.Payment]
		}
	})
	postgres.Each(batch.Queue(selectAttempts, ids), pgx.RowToStructByPos[storedAttempt], func(a storedAttempt) {
		if o := found[a.Order]; o != nil && o.Route != nil { // A capture may have left all to its sources.
			o.Route.Attempts = append(o.Route.Attempts, a.Attempt)
		}
	})
	if lock == postgres.ForUpdate {
		postgres.Each(batch.Queue(selectUnread, ids, messagesAtOnce*len(ids)), scanMessage, func(m message) {
			if o := found[m.Order]; o != nil {
				o.unread = append(o.unread, m)
			}
		})
	}
	var restoring bool
	var quarantined []id.Order
	batch.Queue(selectRestore, ids).QueryRow(func(row pgx.Row) error {
		return row.Scan(&unchecked, &restoring, &quarantined)
	})
	if err := db.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, false, err
	}
	for _, o := range found {
		o.Conditions.Restoring = restoring || unchecked
	}
	for _, order := range quarantined {
		found[order].Route.Quarantined = true
	}
	for _, order := range ids {
		if found[order] == nil {
			return nil, false, problem.Missing("order", order)
		}
		all = append(all, found[order])
	}
	return all, unchecked, nil
}

// loadFor returns one of the actor's orders, with its conditions.
func (s *Service) loadFor(
	ctx context.Context, db database, actor access.Actor, kind sm.Kind, order id.Order, lock postgres.RowLock,
) (*Order, error) {
	// Another tenant's order is not even locked.
	if _, err := find(ctx, db, actor.Tenant, kind, order, postgres.Unlocked); err != nil {
		return nil, err
	}
	found, _, err := load(ctx, db, []id.Order{order}, lock)
	if err != nil {
		return nil, err
	}
	return found[0], s.readConditions(ctx, db, found)
}

type storedConditions struct {
	Order           id.Order
	Switches        *wire.Switches
	Frozen          bool
	Disputed        bool
	PossibleRepeat  bool
	PayeeChanged    bool
	MethodRemoved   bool
	LastOtherRefund *time.Time // when the last send of another refund of its payment began
}

const selectConditions = `
	SELECT id, (SELECT positions FROM switches WHERE tenant = o.tenant),
		kind <> 'payment' AND EXISTS (
			SELECT FROM jsonb_to_recordset(shares) AS share (account text)
			WHERE (SELECT status FROM accounts WHERE id = share.account COLLATE "C") = 'frozen'),
		EXISTS (SELECT FROM disputes WHERE payment_id = o.payment_id AND status <> 'won' AND in_suspense > 0),
		EXISTS (SELECT FROM possible_repeats WHERE order_id = o.id),
		payee_id IS NOT NULL AND (
			SELECT status = 'active' AND revision = o.payee_revision
				AND (o.payout_run_id IS NULL OR id = (SELECT payee_id FROM accounts WHERE id = o.from_account))
			FROM payees WHERE id = o.payee_id) IS NOT TRUE,
		payment_method_id IS NOT NULL AND NOT save_method AND (
			SELECT status = 'active' FROM payment_methods WHERE id = o.payment_method_id) IS NOT TRUE,
		(SELECT max((
			SELECT max(started_at) FILTER (WHERE operation = 'send' AND answer IS DISTINCT FROM 'unsent')
			FROM exchanges WHERE order_id = other.id
		)) FROM orders other WHERE other.payment_id = o.payment_id AND other.id <> o.id)
	FROM orders o WHERE id = ANY($1)`

// readConditions tells the open orders that have a channel what holds around them. A step reads this in its own
// transaction, so no send begins after a pause or a freeze has been acknowledged.
func (s *Service) readConditions(ctx context.Context, q postgres.Querier, all []*Order) error {
	open := map[id.Order]*Order{}
	for _, o := range all {
		if o.Route != nil && sm.IsOpen(o.Status) {
			open[o.ID] = o
		}
	}
	if len(open) == 0 {
		return nil
	}
	stored, err := postgres.All(ctx, q, pgx.RowToStructByPos[storedConditions], selectConditions, slicex.Map(all, idOf))
	if err != nil {
		return err
	}
	for _, each := range stored {
		if o := open[each.Order]; o != nil {
			o.Conditions = s.conditionsOf(o, each)
		}
	}
	return s.readRemittances(ctx, q, open)
}

func (s *Service) conditionsOf(o *Order, stored storedConditions) sm.Conditions {
	switches, channel := wire.OrZero(stored.Switches), o.Route.Channel
	conditions := sm.Conditions{
		Paused: isPaused(switches, channel, o.Outgoing()),
		Frozen: stored.Frozen, Disputed: stored.Disputed, PayeeChanged: stored.PayeeChanged,
		Restoring: o.Conditions.Restoring, PossibleRepeat: stored.PossibleRepeat, MethodRemoved: stored.MethodRemoved,
	}
	conditions.AsksByRepeating = o.Outgoing() && s.channels.AsksByRepeating(channel)
	if gap := s.channels.RefundGap(channel); gap > 0 && stored.LastOtherRefund != nil {
		// That send may have reached the channel as late as its timeout.
		conditions.NotBefore = stored.LastOtherRefund.Add(s.timing.CallTimeout + gap)
	}
	return conditions
}

func idOf(o *Order) string { return string(o.ID) }
