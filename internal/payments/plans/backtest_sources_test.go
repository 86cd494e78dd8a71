package plans_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
)

func TestABacktestCountsOnlyWhatHasMovedOfARefundWithSources(t *testing.T) {
	for name, c := range map[string]struct {
		first, then provider.State
		earned      string
	}{
		"it is returned":          {provider.Succeeded, provider.Returned, "3.00"},
		"it goes out once failed": {provider.Failed, provider.Succeeded, "2.00"},
	} {
		t.Run(name, func(t *testing.T) {
			m := open(t)
			fee := m.feePlan(`"percent": "10"`).ID
			payment := m.Sent(m.AcceptPayment(wire.NewPayment{
				To: m.Account(wire.NewAccount{Currency: "USD", FeePlan: fee}), Amount: "50",
				Sources: []wire.NewSource{{From: m.Funded("20")}},
			}), provider.Succeeded)
			m.Elapse(time.Second)
			refund := m.Refund(payment, "", c.first)
			m.CallBack(refund, c.then)
			m.Drive(refund, ordertest.Says(c.then))

			assert.Equal(t, c.earned, m.Balance(m.revenue))
			assert.Equal(t, c.earned, m.backtest(`{"fee_plan": %q}`, fee).Actual.Earned)
		})
	}
}
