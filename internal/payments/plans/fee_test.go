package plans

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/money"
)

const usd money.Currency = "USD"

func TestAPriceIsBoundedAndNeverAboveItsShare(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		price       Price
		share, want int64
	}{
		"percent plus fixed":       {Price{Percent: 29_000, Fixed: 30}, 100_00, 3_20},
		"a half rounds up":         {Price{Percent: 50_000}, 10, 1},
		"less than a half down":    {Price{Percent: 50_000}, 9, 0},
		"the minimum":              {Price{Percent: 10_000, Minimum: 50}, 10_00, 50},
		"the maximum counts fixed": {Price{Percent: 100_000, Fixed: 30, Maximum: 5_00}, 49_00, 5_00},
		"a fixed fee above it":     {Price{Fixed: 30}, 20, 20},
		"a minimum above it":       {Price{Minimum: 1_00}, 99, 99},
		"the largest amounts": {
			Price{Percent: money.Whole, Fixed: money.MaxAmount}, money.MaxAmount, money.MaxAmount,
		},
	} {
		assert.Equal(t, usd.Of(c.want), Fee{Price: c.price}.Of(usd.Of(c.share), "stripe", ""), name)
	}
}

func TestTheMostSpecificRateWins(t *testing.T) {
	t.Parallel()
	fee := Fee{Price: Price{Fixed: 1}, Rates: []Rate{
		{Method: "card", Price: Price{Fixed: 2}},
		{Channel: "alipay", Price: Price{Fixed: 3}},
		{Channel: "stripe", Price: Price{Fixed: 4}},
		{Channel: "stripe", Method: "card", Price: Price{Fixed: 5}},
	}}
	for payment, want := range map[[2]string]int64{
		{"other", ""}: 1, {"other", "qr"}: 1, {"other", "card"}: 2, {"alipay", "card"}: 3, {"stripe", ""}: 4,
		{"stripe", "card"}: 5,
	} {
		assert.Equal(t, want, fee.Of(usd.Of(100), payment[0], payment[1]).Minor, payment)
	}
}

func TestAPayoutMinimumRoundsUpInEachCurrency(t *testing.T) {
	t.Parallel()
	plan := Settlement{Payout: &Schedule{Minimum: "25.50"}}
	assert.Equal(t, int64(25_50), plan.MinimumIn(usd).Minor)
	assert.Equal(t, int64(26), plan.MinimumIn("JPY").Minor)
	assert.Zero(t, Settlement{}.MinimumIn(usd).Minor)
}
