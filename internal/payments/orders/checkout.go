package orders

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/checkouts"
	sm "github.com/payloom/payloom/statemachine"
)

// contest is a locked checkout.
type contest struct {
	*checkouts.Checkout
	// rival means that a payment from outside has its reference. Intake refuses that, unless both are stored in the
	// same instant. No attempt wins while it lasts, so the shop's order is still paid once.
	rival bool
}

func (c *contest) standingOf(attempt id.Order) sm.Standing {
	switch {
	case c.Payment == attempt:
		return sm.Won
	case c.Status == wire.CheckoutStatusExpired:
		return sm.CalledOff
	case c.Status == wire.CheckoutStatusComplete || c.rival:
		return sm.Outrun
	}
	return sm.Contending
}

func (o *Order) contends() bool { return o.Checkout != "" && o.MayWinCheckout() }

// lockCheckouts locks those that the orders may still win. For other orders it makes no round trip.
func (u *unitOfWork) lockCheckouts(ctx context.Context, all ...*Order) error {
	var wanted []id.Checkout
	for _, o := range all {
		if o.contends() && u.contests[o.Checkout] == nil {
			wanted = append(wanted, o.Checkout)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	locked, err := checkouts.Lock(ctx, u.tx, wanted)
	if err != nil {
		return err
	}
	if u.contests == nil {
		u.contests = make(map[id.Checkout]*contest, len(locked))
	}
	var reserving []id.Checkout
	for _, c := range locked {
		if u.contests[c.ID] = (&contest{Checkout: c}); c.Reference != "" && c.Status == wire.CheckoutStatusOpen {
			reserving = append(reserving, c.ID)
		}
	}
	if len(reserving) == 0 {
		return nil
	}
	rivaled, err := postgres.All(ctx, u.tx, pgx.RowTo[id.Checkout], `
		SELECT c.id FROM checkouts c, LATERAL (
			SELECT FROM orders WHERE tenant = c.tenant AND reference = c.reference
				AND (kind = 'payment' AND status NOT IN ('failed', 'canceled')) IS TRUE LIMIT 1) rival
		WHERE c.id = ANY($1)`, slicex.Map(reserving, id.Checkout.String))
	for _, checkout := range rivaled {
		u.contests[checkout].rival = true
	}
	return err
}

// readStanding comes before each decision, as the attempt before it in a slice may just have won.
func (u *unitOfWork) readStanding(ctx context.Context, o *Order) error {
	if !o.contends() {
		return nil
	}
	if err := u.lockCheckouts(ctx, o); err != nil {
		return err
	}
	c := u.contests[o.Checkout]
	o.Conditions.Checkout, o.prize = c.standingOf(o.ID), c.Reference
	return nil
}

// winCheckout gives the payment its checkout's notes only now, so that no shop takes the events of an attempt that
// is declined or goes back for those of its order.
func (u *unitOfWork) winCheckout(o *Order) {
	c := u.contests[o.Checkout]
	o.Reference, o.Metadata = c.Reference, c.Metadata
	u.events = append(u.events, c.Complete(&u.batch, o.ID, u.now))
	u.batch.Queue(`UPDATE orders SET reference = nullif($2, ''), metadata = $3 WHERE id = $1`,
		o.ID, o.Reference, o.Metadata)
}

// Attempts returns the payments of checkouts as they stand, by their IDs.
func Attempts(ctx context.Context, q postgres.Querier, of ...*checkouts.Checkout) (map[id.Order]*Order, error) {
	ids := slices.Concat(slicex.Map(of, (*checkouts.Checkout).Payments)...)
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := postgres.All(ctx, q, scanOrder, selectOrders+` WHERE id = ANY($1)`, slicex.Map(ids, id.Order.String))
	return slicex.Index(found, func(o *Order) id.Order { return o.ID }), err
}
