package cashier

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// Why a buyer's choice begins no payment.
var (
	ErrEnded           = errors.New("the checkout takes no more attempts")
	ErrNotOffered      = errors.New("the checkout does not offer this way to pay")
	ErrTooManyAttempts = errors.New("the checkout has had all its attempts")
)

// Visit is a checkout as its buyer finds it.
type Visit struct {
	*checkouts.Checkout
	Merchant string
	Now      time.Time
	// Stamp is read before the rest, so whatever the visit has missed changes it.
	Stamp string
	// Payments has the payment of each attempt.
	Payments []*orders.Order
	// Ways is empty once no attempt can be begun.
	Ways []checkouts.Way
	// FromSources is what the buyer's accounts would give to a new attempt.
	FromSources money.Money
}

// Stamp returns a text that changes whenever a [Visit] may have.
func (s *Service) Stamp(ctx context.Context, secret checkouts.Secret) (string, error) {
	return checkouts.Stamp(ctx, s.DB, secret, s.Orders.Now())
}

// Visit returns the checkout behind a link. It changes nothing.
func (s *Service) Visit(ctx context.Context, secret checkouts.Secret, buyer checkouts.Buyer) (Visit, error) {
	stamp, err := s.Stamp(ctx, secret)
	if err != nil {
		return Visit{}, err
	}
	c, err := checkouts.FindByLink(ctx, s.DB, secret)
	if err != nil {
		return Visit{}, err
	}
	payments, err := orders.Attempts(ctx, s.DB, c)
	if err != nil {
		return Visit{}, err
	}
	v := Visit{
		Checkout: c, Merchant: s.merchantOf(c), Now: s.Orders.Now(), Stamp: stamp,
		FromSources: c.Amount.Currency.Of(0),
		Payments:    slicex.Map(c.Payments(), func(payment id.Order) *orders.Order { return payments[payment] }),
	}
	if !c.TakesAttempts(v.Now) {
		return v, nil
	}
	if v.FromSources, err = s.Orders.Drawable(ctx, s.DB, c, openOf(c, payments)...); err != nil {
		return Visit{}, err
	}
	v.Ways, err = s.waysFor(ctx, c, v.FromSources, buyer)
	return v, err
}

// merchantOf falls back on the shop's host, by which its buyer knows it too.
func (s *Service) merchantOf(c *checkouts.Checkout) string {
	if name := s.Merchants[c.Tenant]; name != "" {
		return name
	}
	back, _ := url.Parse(c.ReturnURL) // It was checked when it was stored.
	return back.Hostname()
}

// Choice is the attempt that a buyer's choice has led to.
type Choice struct {
	// Number counts the checkout's attempts, from 1.
	Number int
	// Opened is set if the attempt is new, and its workflow is yet to be started.
	Opened *orders.Ticket
}

// Choose begins a payment in one of a visit's ways, unless one is under way already.
func (s *Service) Choose(ctx context.Context, v Visit, brand provider.Brand) (choice Choice, err error) {
	if !v.TakesAttempts(v.Now) {
		return choice, ErrEnded
	}
	offered := slices.IndexFunc(v.Ways, func(way checkouts.Way) bool { return way.Brand == brand })
	if offered < 0 {
		return choice, ErrNotOffered
	}
	err = s.DB.InTx(ctx, func(tx pgx.Tx) (err error) {
		choice, err = s.choose(ctx, tx, v.Checkout, v.Ways[offered])
		return err
	})
	return choice, err
}

func (s *Service) choose(ctx context.Context, tx pgx.Tx, seen *checkouts.Checkout, way checkouts.Way) (Choice, error) {
	if err := s.freeSources(ctx, tx, seen, way); err != nil {
		return Choice{}, err
	}
	c, open, err := readOpen(ctx, tx, seen, postgres.ForUpdate)
	if err != nil {
		return Choice{}, err
	}
	now := s.Orders.Now()
	switch live := c.NumberOf(underWay(open, way, now)); {
	case !c.TakesAttempts(now):
		return Choice{}, ErrEnded
	case live > 0:
		return Choice{Number: live}, nil
	case len(c.Attempts) >= checkouts.MaxAttempts:
		return Choice{}, ErrTooManyAttempts
	case len(c.Terms.Sources) > 0 && len(open) > 0:
		return Choice{}, postgres.ErrStartAgain // Another tab has just begun one, whose lock comes before ours.
	}
	ticket, err := s.Orders.OpenAttempt(ctx, tx, c, way)
	return Choice{Number: len(c.Attempts), Opened: &ticket}, err
}

// freeSources ends the attempts that another is to follow, since two must not hold the buyer's accounts at once.
func (s *Service) freeSources(ctx context.Context, tx pgx.Tx, seen *checkouts.Checkout, way checkouts.Way) error {
	if len(seen.Terms.Sources) == 0 {
		return nil
	}
	_, open, err := readOpen(ctx, tx, seen, postgres.Unlocked)
	if err != nil || len(open) == 0 || underWay(open, way, s.Orders.Now()) != "" {
		return err
	}
	return s.Orders.ReplaceAttempts(ctx, tx, slicex.Map(open, func(o *orders.Order) id.Order { return o.ID }))
}

// readOpen reads a checkout again, with its open attempts.
func readOpen(
	ctx context.Context, tx pgx.Tx, seen *checkouts.Checkout, lock postgres.RowLock,
) (*checkouts.Checkout, []*orders.Order, error) {
	c, err := checkouts.Find(ctx, tx, seen.Tenant, seen.ID, lock)
	if err != nil {
		return nil, nil, err
	}
	payments, err := orders.Attempts(ctx, tx, c)
	if err != nil {
		return nil, nil, err
	}
	return c, openOf(c, payments), nil
}

func openOf(c *checkouts.Checkout, payments map[id.Order]*orders.Order) (open []*orders.Order) {
	for _, attempt := range c.Attempts {
		if payment := payments[attempt.Payment]; sm.IsOpen(payment.Status) {
			open = append(open, payment)
		}
	}
	return open
}

// underWay returns the attempt with which a buyer can go on in that way, if there is one.
func underWay(open []*orders.Order, way checkouts.Way, now time.Time) id.Order {
	for _, o := range open {
		sameWay := o.Channel() == way.Channel && o.Method == way.Method
		if sameWay && !o.CancelRequested && now.Before(o.Payment.ExpiresAt) {
			return o.ID
		}
	}
	return ""
}
