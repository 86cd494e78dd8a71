package cashier_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/cashier"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const card, wallet = provider.Card, provider.Wallet

// twoWays offers a card and a wallet for everything.
type twoWays struct{}

func (twoWays) Ways(_ id.Tenant, payment provider.Instruction, _ checkouts.Buyer) (ways []checkouts.Way, _ error) {
	for _, brand := range []provider.Brand{card, wallet} {
		ways = append(ways, checkouts.Way{
			Brand: brand, Channel: ordertest.Channel, Method: string(brand), ExpiresAt: *payment.ExpiresAt,
		})
	}
	return ways, nil
}

// shop is a test's own books, with the account that its checkouts pay.
type shop struct {
	*ordertest.Books
	*cashier.Service
	till id.Account
}

func openShop(t *testing.T) shop {
	t.Helper()
	t.Parallel()
	b := ordertest.Open(t)
	service := &cashier.Service{DB: b.DB, Orders: b.Orders, Channels: twoWays{}, URL: "https://pay.test"}
	return shop{b, service, b.Wallet()}
}

// cart returns a request for 10.00, as those changes leave it.
func (s shop) cart(changes ...func(*wire.NewCheckout)) wire.NewCheckout {
	request := wire.NewCheckout{
		Amount: "10", Currency: "USD", To: s.till, ReturnURL: "https://shop.test/thanks", Reference: "cart-1",
		Metadata: wire.Pairs{"cart": "1"},
	}
	for _, change := range changes {
		change(&request)
	}
	return request
}

func (s shop) open(changes ...func(*wire.NewCheckout)) wire.Checkout {
	s.T.Helper()
	c, err := s.Create(s.T.Context(), ordertest.Actor, nil, s.cart(changes...))
	require.NoError(s.T, err)
	return c
}

func (s shop) visit(c wire.Checkout) cashier.Visit {
	s.T.Helper()
	v, err := s.Visit(s.T.Context(), checkouts.Secret(path.Base(c.URL)), checkouts.Buyer{})
	require.NoError(s.T, err)
	return v
}

func (s shop) reload(c wire.Checkout) wire.Checkout {
	s.T.Helper()
	c, err := s.Service.Get(s.T.Context(), ordertest.Actor, c.ID)
	require.NoError(s.T, err)
	return c
}

func (s shop) try(c wire.Checkout, brand provider.Brand) (cashier.Choice, error) {
	return s.Choose(s.T.Context(), s.visit(c), brand)
}

// choose returns a new attempt that has yet to be screened.
func (s shop) choose(c wire.Checkout, brand provider.Brand) id.Order {
	s.T.Helper()
	choice, err := s.try(c, brand)
	require.NoError(s.T, err)
	require.NotNil(s.T, choice.Opened)
	return choice.Opened.Order
}

// begin returns a new attempt that waits for its buyer.
func (s shop) begin(c wire.Checkout, brand provider.Brand) id.Order {
	s.T.Helper()
	attempt := s.choose(c, brand)
	s.Admit(attempt)
	s.Send(attempt, ordertest.OffersPage)
	return attempt
}

// fate returns an order's status, with its failure code if it has one.
func (s shop) fate(order id.Order) string {
	o := s.Books.Get(order)
	if o.FailureCode != nil {
		return string(o.Status) + " as " + *o.FailureCode
	}
	return string(o.Status)
}
