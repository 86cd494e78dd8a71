package sellers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/payments/provider"
)

const week = 7 * 24 * time.Hour

// withPlans gives the shop a new seller, who pays 10%, waits two business days, and has 10% reserved for ten days.
func (s *shop) withPlans(onRefund wire.FeeOnRefund) *shop {
	service := &plans.Service{DB: s.DB, Channels: ordertest.PlanChannels{}}
	fees, err := service.CreateFee(s.T.Context(), ordertest.Actor, nil, wire.NewFeePlan{
		Name: "Commission", Currency: "USD", Percent: "10", OnRefund: onRefund,
		To: s.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue}),
	})
	require.NoError(s.T, err)
	settlement, err := service.CreateSettlement(s.T.Context(), ordertest.Actor, nil, wire.NewSettlementPlan{
		Name: "Standard", Available: "on_paid", DelayDays: 2, Reserve: &wire.Reserve{Percent: "10", Days: 10},
	})
	require.NoError(s.T, err)
	s.wallet = s.Account(wire.NewAccount{Currency: "USD", FeePlan: fees.ID, SettlementPlan: settlement.ID})
	return s
}

func (s *shop) wait(d time.Duration) {
	s.Elapse(d)
	require.NoError(s.T, s.Orders.ReleaseDue(s.T.Context(), pgtest.Tenant))
}

func TestFeesAndReservesAreItemised(t *testing.T) {
	s := openShop(t).withPlans("return")
	old := s.sell("100")
	s.wait(week)
	recent := s.sell("200")
	s.Refund(recent, "100", provider.Succeeded)
	first := s.payOut("81", provider.Succeeded)
	midway := postgres.Now()
	s.wait(week)
	s.Dispute(old, "d1", 1000, "open")
	second := s.payOut("72", provider.Succeeded)
	s.wait(week)

	assert.Equal(t, []string{"payment 90.00 (100.00 less 10.00)", "reserve_held -9.00"}, s.items(first))
	assert.ElementsMatch(t, []string{
		"payment 180.00 (200.00 less 20.00)", "reserve_held -18.00", "refund -90.00 (-100.00 less -10.00)",
		"reserve_released 9.00", "dispute -9.00 (-10.00 less -1.00)",
	}, s.items(second))
	assert.Equal(t, []string{"reserve_released 18.00"}, s.items(s.payOut("18", provider.Succeeded)))

	statement := s.statement(listing.Filter{Since: midway})
	assert.Equal(t, wire.SellerBalances{Balance: "99.00", Pending: "72.00", Reserved: "27.00"}, statement.Opening)
	assert.Equal(t, wire.SellerBalances{Balance: "0.00", Pending: "0.00", Reserved: "0.00"}, statement.Closing)
}
