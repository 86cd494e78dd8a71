package orders_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
)

func TestAPauseHoldsOnlyWhatIsStillToBeSent(t *testing.T) {
	s := openShop(t)
	payment, refund, capture := s.newPayment(), s.newRefund(), s.authorized()
	s.Admit(payment)
	s.Admit(refund)
	require.NoError(t, s.askToCapture(capture, wire.PaymentCapture{}))
	s.Refresh(capture)
	s.authorized()
	s.payment(provider.Pending)
	s.refund(provider.Pending)
	s.Send(s.newRefund(), ordertest.Lost)
	list := func(held *bool) []id.Order {
		page, err := s.Orders.ListAll(t.Context(), actor, listing.Filter{HeldByPause: held})
		require.NoError(t, err)
		return slicex.Map(page.Data, func(o wire.Order) id.Order { return o.ID })
	}

	for _, each := range []struct {
		positions wire.Switches
		want      []id.Order
	}{
		{wire.Switches{}, nil},
		{wire.Switches{PausedChannels: []string{"spare"}}, nil},
		{wire.Switches{PausePayouts: true}, []id.Order{refund}},
		{wire.Switches{PausedChannels: []string{ordertest.Channel}}, []id.Order{payment, refund, capture}},
	} {
		pgtest.Exec(t, s.DB, `INSERT INTO switches (tenant, positions) VALUES ($1, $2)
			ON CONFLICT (tenant) DO UPDATE SET positions = $2`, actor.Tenant, each.positions)
		held := list(new(true))
		assert.ElementsMatch(t, each.want, held, "%+v", each.positions)
		assert.ElementsMatch(t, list(nil), append(held, list(new(false))...))
		headlines, err := s.Orders.Headlines(t.Context(), actor, list(nil)...)
		require.NoError(t, err)
		for order, headline := range headlines {
			assert.Equal(t, headline.Flag == "Paused", slices.Contains(held, order),
				"the list and the state machine must agree on %s under %+v", order, each.positions)
		}
		counted, err := s.Orders.CountHeld(t.Context(), actor, each.positions)
		require.NoError(t, err)
		assert.Equal(t, orders.HeldCount{Orders: len(each.want)}, counted)
	}
}
