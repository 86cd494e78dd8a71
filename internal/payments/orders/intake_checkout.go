package orders

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/checkouts"
	sm "github.com/payloom/payloom/statemachine"
)

// DraftCheckout checks a checkout's fields as those of a payment, and returns the checkout that they ask for.
func (s *Service) DraftCheckout(
	actor access.Actor, request wire.NewPayment, baseURL string,
) (*checkouts.Checkout, error) {
	now := s.clock()
	payment, err := readPayment(actor, request, now)
	if err != nil {
		return nil, err
	}
	c := checkouts.New(actor, baseURL, now)
	c.Amount, c.ExpiresAt, c.ReturnURL = payment.Amount, payment.Payment.ExpiresAt, payment.ReturnURL
	c.Reference, c.Metadata = payment.Reference, payment.Metadata
	c.Terms = request
	c.Terms.Reference, c.Terms.Metadata, c.Terms.ReturnURL, c.Terms.ExpiresIn = "", nil, "", nil
	return c, nil
}

// Drawable returns what a checkout's sources would give to a new attempt, once those that are open have let go.
func (s *Service) Drawable(
	ctx context.Context, q postgres.Querier, c *checkouts.Checkout, open ...*Order,
) (money.Money, error) {
	if len(c.Terms.Sources) == 0 {
		return c.Amount.Currency.Of(0), nil
	}
	now := s.clock()
	payment, err := readPayment(c.Actor(), c.Terms, now)
	if err != nil {
		return money.Money{}, err
	}
	accounts, err := ledger.ReadAccountStates(ctx, q, payment.sourceAccounts())
	if err != nil {
		return money.Money{}, err
	}
	available := map[id.Account]int64{}
	for _, account := range accounts {
		if account.Tenant == c.Tenant {
			available[account.ID] = account.CanGive(now)
		}
	}
	for _, attempt := range open {
		for _, held := range attempt.Sources {
			available[held.Account] += held.Minor
		}
	}
	payment.Sources = payment.Drawn(c.Amount.Minor, available)
	return c.Amount.Currency.Of(sm.Total(payment.SourceShares())), nil
}

// applyForAttempt returns the request for a checkout's next payment.
func (s *Service) applyForAttempt(c *checkouts.Checkout, way checkouts.Way) (application, error) {
	request := c.Terms
	request.Channel, request.Method, request.ChannelOptions = way.Channel, way.Method, way.Options
	request.SaveMethod = request.SaveMethod && way.Channel != BalanceChannel
	request.ExpiresIn = new(int64(1)) // It is set exactly below, and no default may take its place.
	a, err := s.applyForPayment(c.Actor(), nil, request)
	if err != nil {
		return a, err
	}
	a.asked.Checkout, a.asked.Payment.ExpiresAt, a.asked.ReturnURL = c.ID, way.ExpiresAt, c.NextPage()
	return a, nil
}

// CheckAttempt returns why a new checkout could not be paid in that way now, or why it cannot have its reference.
// It stores nothing.
func (s *Service) CheckAttempt(ctx context.Context, tx pgx.Tx, c *checkouts.Checkout, way checkouts.Way) error {
	a, err := s.applyForAttempt(c, way)
	if err != nil {
		return err
	}
	a.asked.Reference = c.Reference
	in, err := s.beginIntake(ctx, tx, []application{a})
	if err != nil {
		return err
	}
	if err := a.complete(ctx, in, &a.asked); err != nil {
		return err
	}
	if in.inUse[a.asked.reference()] {
		return ledger.ReferenceInUse("payment or checkout", c.Reference)
	}
	return nil
}

// OpenAttempt stores the next payment of a locked checkout.
func (s *Service) OpenAttempt(
	ctx context.Context, tx pgx.Tx, c *checkouts.Checkout, way checkouts.Way,
) (Ticket, error) {
	a, err := s.applyForAttempt(c, way)
	if err != nil {
		return Ticket{}, err
	}
	results, err := s.acceptIn(ctx, tx, []application{a})
	if err != nil {
		return Ticket{}, err
	}
	if results[0].refusal != nil {
		return Ticket{}, results[0].refusal
	}
	return results[0].ticket, c.AddAttempt(ctx, tx, checkouts.Attempt{Payment: a.asked.ID, Brand: way.Brand})
}

// ReplaceAttempts ends open attempts at once, and frees their sources. One that turns out to be paid wins instead.
func (s *Service) ReplaceAttempts(ctx context.Context, tx pgx.Tx, attempts []id.Order) error {
	_, err := s.stepIn(ctx, tx, attempts, func(u *unitOfWork, o *Order) error {
		if err := u.applyInbox(ctx, o); err != nil {
			return err
		}
		return u.decide(ctx, o, sm.Replaced{})
	})
	return asProblem(err)
}
