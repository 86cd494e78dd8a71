package sellers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/sellers"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// shop is a test's own books, and one seller in them.
type shop struct {
	*ordertest.Books
	sellers *sellers.Service
	wallet  id.Account
}

func openShop(t *testing.T) *shop {
	t.Helper()
	t.Parallel()
	return shopOn(ordertest.Open(t))
}

func shopOn(b *ordertest.Books) *shop {
	return &shop{Books: b, sellers: &sellers.Service{DB: b.DB, Ledger: b.Ledger}, wallet: b.Wallet()}
}

func (s *shop) sell(amount wire.Decimal) id.Order {
	return s.Payment(s.wallet, amount, provider.Succeeded)
}

func (s *shop) sellInEscrow(amount wire.Decimal) id.Order {
	return s.Sent(s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: amount, Escrow: new(true)}), provider.Succeeded)
}

func (s *shop) release(payment id.Order) {
	_, err := s.Orders.Release(s.T.Context(), ordertest.Actor, nil, payment, wire.EscrowRelease{})
	require.NoError(s.T, err)
}

func (s *shop) payOut(amount wire.Decimal, state provider.State) id.Order {
	return s.Sent(s.AcceptPayout(wire.NewPayout{From: s.wallet, Amount: amount}), state)
}

// paged reads all of a payout's items, in pages of that size.
func (s *shop) paged(payout id.Order, limit int) (all []wire.PayoutItem) {
	s.T.Helper()
	for filter := (listing.Filter{Limit: limit}); ; {
		page, err := s.sellers.PayoutItems(s.T.Context(), ordertest.Actor, payout, filter)
		require.NoError(s.T, err)
		if all = append(all, page.Data...); !page.HasMore {
			return all
		}
		require.Len(s.T, page.Data, limit)
		filter.Cursor = *page.NextCursor
	}
}

// items returns a payout's items in words, and expects pages of one to give the same.
func (s *shop) items(payout id.Order) []string {
	s.T.Helper()
	all := s.paged(payout, listing.MaxLimit)
	require.Equal(s.T, all, s.paged(payout, 1))
	return inWords(all)
}

func inWords(items []wire.PayoutItem) (words []string) {
	for _, each := range items {
		text := fmt.Sprint(each.Type, " ", each.Net)
		if each.Fee != "0.00" {
			text += fmt.Sprintf(" (%s less %s)", each.Gross, each.Fee)
		}
		words = append(words, text)
	}
	return words
}
