package orders

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// Explanation is an order, when it is next looked at, and what a person could ask of it now.
type Explanation struct {
	wire.Order
	NextStep *time.Time // when its workflow acts by itself

	MovedCurrency money.Currency // of what is refunded and disputed

	Retryable, Cancelable, Abandonable bool
	Refundable                         *money.Money // what is left, if any is
}

// Explain returns an order's explanation.
func (s *Service) Explain(ctx context.Context, actor access.Actor, order id.Order) (Explanation, error) {
	if !order.Valid() {
		return Explanation{}, problem.Missing("order", order)
	}
	o, err := s.loadFor(ctx, s.db, actor, KindOf(order), order, postgres.Unlocked)
	if err != nil {
		return Explanation{}, err
	}
	s.expectStatement(o)
	now := s.clock()
	_, next := sm.Next(o.State, now)
	explanation := Explanation{
		Order: s.wire(o), NextStep: wire.Nullable(next),
		MovedCurrency: o.Moved.Currency,
		Retryable:     o.CheckRetry() == nil,
		Cancelable:    o.CheckCancel() == nil && !o.CancelRequested,
		Abandonable:   o.CheckFailByOperators() == nil,
	}
	if o.Kind == sm.Payment && o.Credited() {
		// It is asked as an approved refund would be, so that the offer and the refund cannot disagree.
		left, err := s.CheckRefund(ctx, access.System(o.Tenant), wire.NewRefund{Payment: o.ID})
		if err == nil {
			explanation.Refundable = &left
		} else if problem.From(err) == nil {
			return Explanation{}, err
		}
	}
	return explanation, nil
}

// Busy reports whether the order's workflow is about to change what a caller would see.
func (s *Service) Busy(ctx context.Context, order id.Order) (busy bool, err error) {
	var batch pgx.Batch
	// The request is looked for first: if it has gone, the order shows what came of it.
	batch.Queue(`SELECT EXISTS (SELECT FROM inbox WHERE order_id = $1 AND applied_at IS NULL AND kind <> 'callback')`,
		order).
		QueryRow(func(row pgx.Row) error { return row.Scan(&busy) })
	postgres.Each(batch.Queue(selectOrders+` WHERE id = $1`, order), scanOrder, func(o *Order) {
		busy = busy || s.isBusy(o, s.clock())
	})
	err = s.db.SendBatch(ctx, &batch).Close()
	return busy, err
}
