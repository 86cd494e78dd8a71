package plans_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
)

func (m *market) backtest(format string, args ...any) wire.PlanBacktest {
	m.t.Helper()
	result, err := m.plans.Backtest(m.t.Context(), writer, decode[wire.NewPlanBacktest](m.t, format, args...))
	require.NoError(m.t, err)
	return result
}

func TestABacktestSetsOtherTermsBesideTheRealOnes(t *testing.T) {
	m := open(t)
	fee := m.feePlan(`"percent": "10"`).ID
	settlement := m.settlementPlan(`"available": "on_paid", "reserve": {"percent": "10", "days": 90}`).ID
	seller, plain := m.Account(wire.NewAccount{Currency: "USD", FeePlan: fee, SettlementPlan: settlement}), m.Wallet()
	refunded, disputed := m.Payment(seller, "100", provider.Succeeded), m.Payment(seller, "200", provider.Succeeded)
	m.Payment(plain, "50", provider.Succeeded)
	m.Payment(seller, "999", provider.Failed)
	m.Elapse(time.Second)
	m.Refund(refunded, "5", provider.Succeeded)
	m.Dispute(disputed, "dp_1", 100_00, "lost")
	// Later versions must not change what is told of the past.
	_, err := m.plans.UpdateSettlement(t.Context(), writer, nil, settlement,
		wire.SettlementPlanPatch{Reserve: &wire.Reserve{Percent: "60", Days: 90}})
	require.NoError(t, err)

	result := m.backtest(`{"fee": {"percent": "5", "on_refund": "keep"}, "settlement_plan": %q, "account": %q}`,
		settlement, seller)
	assert.Equal(t, []any{1, 2, "300.00"}, []any{result.Sellers, result.Payments, result.Gross})
	assert.Equal(t, m.Balance(m.revenue), result.Actual.Earned)
	assert.Equal(t, m.Standing(seller).Reserved, result.Actual.PeakHeld)
	// The dispute takes 90.00, of which its own reserve has 18.00 and the other payment's 4.50.
	assert.Equal(t, wire.PlanOutcome{
		Earned: "19.50", ChannelFees: "0.00", AverageHeld: "0.15", PeakHeld: "4.50", Lost: "67.50", Recovered: "0.00",
	}, result.Actual)
	assert.Equal(t, wire.PlanOutcome{
		Earned: "15.00", ChannelFees: "0.00", AverageHeld: "2.20", PeakHeld: "66.00", Lost: "0.00", Recovered: "0.00",
	}, result.Tested)

	all := m.backtest(`{"fee": {"fixed": "1"}}`)
	assert.Equal(t, []any{2, 3, "350.00"}, []any{all.Sellers, all.Payments, all.Gross})
	same := m.backtest(`{"fee_plan": %q, "on_fee_plan": %[1]q}`, fee)
	assert.Equal(t, result.Actual, same.Tested)

	m.Elapse(31 * 24 * time.Hour)
	assert.Zero(t, m.backtest(`{"fee_plan": %q}`, fee).Payments)
}

func TestABacktestSaysWhatIsWrongWithIt(t *testing.T) {
	m := open(t)
	fee := m.feePlan(`"percent": "10"`).ID
	for request, field := range map[string]string{
		`"currency": "USD"`: "fee_plan", `"fee": {}`: "currency", `"fee": {}, "account": "7"`: "account",
		`"fee": {}, "to": "2999-01-01"`:                       "to",
		`"fee": {}, "from": "1999-01-01"`:                     "from",
		`"fee": {}, "from": "2026-01-02", "to": "2020-01-01"`: "from",
		`"fee": {"percent": "101"}, "currency": "USD"`:        "fee.percent",
		`"fee": {}, "fee_plan": "` + fee.String() + `"`:       "fee",
	} {
		_, err := m.plans.Backtest(t.Context(), writer, decode[wire.NewPlanBacktest](t, "{%s}", request))
		refused(t, err, problem.InvalidRequest, field)
	}
	_, err := m.plans.Backtest(t.Context(), writer, wire.NewPlanBacktest{FeePlan: fee, Currency: "EUR"})
	refused(t, err, problem.CurrencyMismatch, "fee_plan")
}
