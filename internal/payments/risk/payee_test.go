package risk_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/payees"
)

func TestRulesAndBacktestsSeeAPayeeAsItWas(t *testing.T) {
	d := openDesk(t)
	service := payees.NewService(d.DB, ordertest.Routes{}, d.Keyring, payees.DefaultDelay, d.Now)
	payee, err := service.Create(t.Context(), actor, nil,
		wire.NewPayee{Account: d.wallet, Channel: ordertest.Channel, Destination: wire.Pairs{"account": "1"}})
	require.NoError(t, err)
	payOut := func() id.Order {
		ticket, err := d.Orders.AcceptPayout(t.Context(), actor, nil,
			wire.NewPayout{From: d.wallet, Amount: "1", Currency: "USD", Payee: payee.ID})
		require.NoError(t, err)
		return ticket.Order
	}
	d.rule(wire.DecisionReview, `payee.changed && payee.since_change < duration("72h")`)
	assert.Equal(t, "paying", d.fate(payOut()))

	d.Elapse(100 * time.Hour)
	_, err = service.Update(t.Context(), actor, nil, payee.ID, wire.PayeePatch{Destination: wire.Pairs{"account": "2"}})
	require.NoError(t, err)
	assert.Equal(t, "review", d.fate(payOut()))
	assert.Equal(t, "paying", d.fate(d.payout("1")))
	d.Elapse(73 * time.Hour)
	assert.Equal(t, "paying", d.fate(payOut()))

	for expression, want := range map[string]int{
		`payee.id == "` + payee.ID.String() + `"`: 3,
		`payee.age < duration("1h")`:              1,
		`payee.since_change < duration("1h")`:     2,
	} {
		result, err := d.risk.Backtest(t.Context(), actor, wire.NewBacktest{Expression: expression})
		require.NoError(t, err)
		assert.Equal(t, want, result.Matched, expression)
	}
}
