package cashier

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/switches"
	sm "github.com/payloom/payloom/statemachine"
)

// instructionOf returns the payment that a channel would be asked for at that moment.
func instructionOf(c *checkouts.Checkout, amount money.Money, at time.Time) provider.Instruction {
	return provider.Instruction{
		Channel: c.Terms.Channel, Kind: sm.Payment, Amount: amount, Method: c.Terms.Method,
		Options: c.Terms.ChannelOptions, Description: c.Terms.Description, CreatedAt: at, ExpiresAt: &c.ExpiresAt,
		ManualCapture: c.Terms.Capture == wire.CaptureModeManual, SaveMethod: c.Terms.SaveMethod,
		ReturnURL: c.NextPage(),
	}
}

func fromBalance(c *checkouts.Checkout) checkouts.Way {
	return checkouts.Way{Brand: checkouts.Balance, Channel: orders.BalanceChannel, ExpiresAt: c.ExpiresAt}
}

// checkPayable refuses a new checkout as its first attempt would be refused. Some way must still be open half-way
// through its life, or else its buyer could come to a page with none.
func (s *Service) checkPayable(ctx context.Context, tx pgx.Tx, c *checkouts.Checkout) error {
	fromSources, err := s.Orders.Drawable(ctx, tx, c)
	if err != nil {
		return err
	}
	covered := fromSources == c.Amount
	rest := c.Amount.Currency.Of(cmp.Or(c.Amount.Minor-fromSources.Minor, c.Amount.Minor))
	halfWay := c.CreatedAt.Add(c.ExpiresAt.Sub(c.CreatedAt) / 2)
	ways, refusal := s.Channels.Ways(c.Tenant, instructionOf(c, rest, halfWay), checkouts.Buyer{Address: "127.0.0.1"})
	asksOfChannel := c.Terms.Channel != "" || c.Terms.Method != "" || len(c.Terms.ChannelOptions) > 0 ||
		c.Terms.SaveMethod
	switch refused := problem.From(refusal); {
	case covered && (refusal == nil || !asksOfChannel):
		return s.Orders.CheckAttempt(ctx, tx, c, fromBalance(c))
	case refused != nil && refused.Field == "expires_in":
		return problem.Invalid("expires_in", "is too short for any method: a bank transfer is offered while a day is "+
			"left, so it needs at least two days, 172800")
	case refusal != nil:
		return refusal
	}
	unpaused, err := withoutPaused(ctx, tx, c, slices.Clone(ways))
	if err != nil {
		return err
	}
	return s.Orders.CheckAttempt(ctx, tx, c, append(unpaused, ways...)[0])
}

// waysFor returns what a buyer is offered for the part that the sources leave: the best way of each brand.
func (s *Service) waysFor(
	ctx context.Context, c *checkouts.Checkout, fromSources money.Money, buyer checkouts.Buyer,
) ([]checkouts.Way, error) {
	rest := c.Amount.Currency.Of(c.Amount.Minor - fromSources.Minor)
	if rest.Minor == 0 {
		return []checkouts.Way{fromBalance(c)}, nil
	}
	if c.Terms.Method != "" {
		buyer.Device = "" // The shop has chosen, and knows its buyer's device better.
	}
	ways, err := s.Channels.Ways(c.Tenant, instructionOf(c, rest, s.Orders.Now()), buyer)
	if err != nil && problem.From(err) == nil {
		return nil, err
	}
	if ways, err = withoutPaused(ctx, s.DB, c, ways); err != nil {
		return nil, err
	}
	offered := map[provider.Brand]bool{}
	return slices.DeleteFunc(ways, func(way checkouts.Way) bool {
		repeat := offered[way.Brand]
		offered[way.Brand] = true
		return repeat
	}), nil
}

func withoutPaused(
	ctx context.Context, q postgres.Querier, c *checkouts.Checkout, ways []checkouts.Way,
) ([]checkouts.Way, error) {
	positions, err := switches.Read(ctx, q, c.Tenant)
	return slices.DeleteFunc(ways, func(way checkouts.Way) bool {
		return slices.Contains(positions.PausedChannels, way.Channel)
	}), err
}
