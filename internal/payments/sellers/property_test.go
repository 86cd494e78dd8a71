package sellers_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// trade is a seller's random life.
type trade struct {
	*shop
	random            *rand.Rand
	payments, payouts []id.Order
	open              []id.Order // refunds and payouts
	firstRead         map[id.Order][]wire.PayoutItem
}

func cents(t require.TestingT, amount string) int64 {
	parsed, err := money.ParseSigned(amount, "USD")
	require.NoError(t, err)
	return parsed.Minor
}

func dollars(cents int64) wire.Decimal { return wire.Decimal(ordertest.USD(cents).Decimal()) }

func (r *trade) step(n int) {
	switch payment := r.payments[r.random.IntN(len(r.payments))]; r.random.IntN(8) {
	case 0, 1:
		r.payments = append(r.payments, r.sell(dollars(5000+r.random.Int64N(5000))))
	case 2:
		request := wire.NewRefund{Payment: payment, Amount: dollars(1 + r.random.Int64N(5000))}
		if ticket, err := r.Orders.AcceptRefund(r.T.Context(), ordertest.Actor, nil, request); err == nil {
			r.open = append(r.open, r.Sent(ticket.Order, provider.Pending))
		}
	case 3:
		reference := "d" + strconv.Itoa(n)
		if r.Dispute(payment, reference, 700, "open"); r.random.IntN(2) == 0 {
			r.Dispute(payment, reference, 700, "won")
		}
	case 4:
		r.wait(week)
	case 5:
		if len(r.open) > 0 {
			r.CallBack(r.open[0], []provider.State{provider.Succeeded, provider.Failed}[r.random.IntN(2)])
			r.open = r.open[1:]
		}
	default:
		if available := cents(r.T, r.Standing(r.wallet).Available); available > 1 {
			r.open = append(r.open, r.pay(available/(1+r.random.Int64N(2)), provider.Pending))
		}
	}
}

func (r *trade) pay(minor int64, state provider.State) id.Order {
	payout := r.payOut(dollars(minor), state)
	r.payouts, r.firstRead[payout] = append(r.payouts, payout), r.paged(payout, listing.MaxLimit)
	return payout
}

func TestEveryEntryIsInExactlyOnePayoutWhoseItemsNeverChange(t *testing.T) {
	for seed, onRefund := range []wire.FeeOnRefund{"return", "keep"} {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			r := trade{
				shop: openShop(t).withPlans(onRefund), random: rand.New(rand.NewPCG(uint64(seed), 1)),
				firstRead: map[id.Order][]wire.PayoutItem{},
			}
			r.payments = []id.Order{r.sell("100")}
			for n := range 50 {
				r.step(n)
			}
			for _, order := range r.open {
				r.CallBack(order, provider.Succeeded)
			}
			r.sell("1000")
			r.wait(4 * week)
			r.pay(cents(t, r.Balance(r.wallet)), provider.Succeeded)
			require.Greater(t, len(r.payouts), 3)

			listed := map[id.Transaction]int64{}
			var forward, reserved int64
			for _, payout := range r.payouts {
				items := r.paged(payout, 2)
				require.Equal(t, r.firstRead[payout], items)
				if r.Get(payout).Status == sm.Failed {
					continue
				}
				for _, each := range items {
					switch net := cents(t, each.Net); each.Type {
					case wire.ItemTypeBroughtForward, wire.ItemTypeCarriedForward:
						forward += net
					case wire.ItemTypeReserveHeld, wire.ItemTypeReserveReleased:
						reserved += net
					default:
						require.NotContains(t, listed, each.Transaction)
						listed[each.Transaction] = net
					}
				}
			}
			posted := map[id.Transaction]int64{}
			for _, each := range r.statement(listing.Filter{Limit: listing.MaxLimit}).Items {
				if each.Type != wire.ItemTypePayout {
					posted[each.Transaction] = cents(t, each.Net)
				}
			}
			require.Equal(t, posted, listed)
			require.Zero(t, forward, "what was carried was brought")
			require.Zero(t, reserved, "what was reserved was released")

			// The last item makes any payout add up, so it is held against the books.
			last := r.firstRead[r.payouts[len(r.payouts)-1]]
			require.NotEqual(t, wire.ItemTypeCarriedForward, last[len(last)-1].Type)
		})
	}
}
