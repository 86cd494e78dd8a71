// Package cashier owns the use cases of the hosted checkout: what a shop asks of it, and what its buyer does there.
package cashier

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
)

const expiriesAtOnce = 250

// Channels is what a checkout needs to know of the configured channels.
type Channels interface {
	// Ways returns those in which a buyer can make the payment, best first, or a problem that says why there is none.
	Ways(tenant id.Tenant, payment provider.Instruction, buyer checkouts.Buyer) ([]checkouts.Way, error)
}

// Service holds the use cases of checkouts.
type Service struct {
	DB       *postgres.DB
	Orders   *orders.Service
	Channels Channels
	// URL is where buyers reach the API, with no slash at its end.
	URL string
	// Merchants has the name by which buyers know each tenant.
	Merchants map[id.Tenant]string
}

// Get returns a checkout as it stands.
func (s *Service) Get(ctx context.Context, actor access.Actor, checkout id.Checkout) (wire.Checkout, error) {
	c, err := checkouts.Find(ctx, s.DB, actor.Tenant, checkout, postgres.Unlocked)
	if err != nil {
		return wire.Checkout{}, err
	}
	return checkouts.View{Checkout: c, Viewer: actor}.Wire(), nil
}

// List returns a page of checkouts.
func (s *Service) List(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Checkout], error) {
	return checkouts.List(ctx, s.DB, actor, filter)
}

// Create opens a checkout, if a buyer could pay it.
func (s *Service) Create(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewCheckout,
) (wire.Checkout, error) {
	if err := cmp.Or(actor.Need(wire.ScopeWrite), actor.NotAlone(), checkOwnFields(request)); err != nil {
		return wire.Checkout{}, err
	}
	c, err := s.Orders.DraftCheckout(actor, asPayment(request), s.URL)
	if err != nil {
		return wire.Checkout{}, err
	}
	stored, err := idempotency.Do(ctx, s.DB, once, c.ID, func(tx pgx.Tx) error {
		if s.URL == "" {
			return problem.New(problem.Unavailable, "a checkout needs an address for buyers: set --public-url")
		}
		if err := s.checkPayable(ctx, tx, c); err != nil {
			return err
		}
		return c.Insert(ctx, tx)
	})
	if err != nil {
		return wire.Checkout{}, err
	}
	if stored == c.ID {
		return checkouts.View{Checkout: c, Viewer: actor}.Wire(), nil
	}
	return s.Get(ctx, actor, stored)
}

func checkOwnFields(request wire.NewCheckout) error {
	switch {
	case request.ReturnURL == "":
		return problem.Invalid("return_url", "is required")
	case request.Channel == orders.BalanceChannel:
		return problem.Invalid("channel", "a checkout takes an account's money through sources")
	}
	return nil
}

func asPayment(r wire.NewCheckout) wire.NewPayment {
	return wire.NewPayment{
		Amount: r.Amount, Currency: r.Currency, To: r.To, Channel: r.Channel, Method: r.Method, ExpiresIn: r.ExpiresIn,
		Splits: r.Splits, Escrow: r.Escrow, ReleaseAt: r.ReleaseAt, Capture: r.Capture, Owner: r.Owner,
		SaveMethod: r.SaveMethod, Sources: r.Sources, ReturnURL: r.ReturnURL, ChannelOptions: r.ChannelOptions,
		Context: r.Context, Reference: r.Reference, Description: r.Description, Metadata: r.Metadata,
	}
}

// Expire ends an open checkout now. Its attempts are canceled, and what one of them still takes goes back.
func (s *Service) Expire(
	ctx context.Context, actor access.Actor, once *idempotency.Request, checkout id.Checkout, action wire.Action,
) (wire.Checkout, error) {
	var in validate.Checker
	in.Text("reason", action.Reason, validate.MaxDescription)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return wire.Checkout{}, err
	}
	_, err := idempotency.Do(ctx, s.DB, once, checkout, func(tx pgx.Tx) error {
		c, err := checkouts.Find(ctx, tx, actor.Tenant, checkout, postgres.ForUpdate)
		switch {
		case err != nil:
			return err
		case c.Status == wire.CheckoutStatusExpired:
			return nil
		case c.Status == wire.CheckoutStatusComplete:
			return problem.New(problem.InvalidState, "the checkout is complete: refund or cancel %s instead", c.Payment)
		}
		before := c.Wire()
		var batch pgx.Batch
		events.Queue(&batch, c.Expire(&batch, s.Orders.Now()))
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil || !actor.IsOperator() {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.Checkout]{
			Action: "checkout.expired", Object: c.ID, Reason: action.Reason, Before: &before, After: c.Wire(),
		})
	})
	if err != nil {
		return wire.Checkout{}, err
	}
	return s.Get(ctx, actor, checkout)
}

// ExpireSome ends some of the checkouts whose time has passed, and reports whether there may be more. It waits until
// none of a checkout's attempts can still win, so a buyer who pays in the last second is not refunded because the news
// came in the next.
func (s *Service) ExpireSome(ctx context.Context) (more bool, err error) {
	err = s.DB.InTx(ctx, func(tx pgx.Tx) (err error) {
		more, err = s.expireIn(ctx, tx)
		return err
	})
	return more && err == nil, err
}

func (s *Service) expireIn(ctx context.Context, tx pgx.Tx) (more bool, err error) {
	now := s.Orders.Now()
	due, err := checkouts.LockDue(ctx, tx, now, expiriesAtOnce)
	if err != nil || len(due) == 0 {
		return false, err
	}
	payments, err := orders.Attempts(ctx, tx, due...)
	if err != nil {
		return false, err
	}
	var batch pgx.Batch
	var expired []events.Event
	for _, c := range due {
		if len(openOf(c, payments)) > 0 {
			c.PutOff(&batch, now)
		} else {
			expired = append(expired, c.Expire(&batch, now))
		}
	}
	events.Queue(&batch, expired...)
	return len(due) == expiriesAtOnce, tx.SendBatch(ctx, &batch).Close()
}
