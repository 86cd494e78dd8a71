package breaks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
)

func TestDifferencesNeitherCancelNorMixCurrencies(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []breaks.Total{
		{Currency: "JPY", Expected: "0", Actual: "700", Difference: "700"},
		{Currency: "USD", Expected: "205.00", Actual: "170.00", Difference: "55.00"},
	}, breaks.Sum([]wire.Break{
		{Expected: new("100.00"), Currency: "USD", Actual: new("90.00"), ActualCurrency: "USD"},
		{Expected: new("100.00"), Currency: "USD", Actual: new("110.00"), ActualCurrency: "USD"},
		{Actual: new("-30.00"), ActualCurrency: "USD"},
		{Expected: new("5.00"), Currency: "USD", Actual: new("700"), ActualCurrency: "JPY"},
		{Expected: new("failed"), Actual: new("paid")},
	}))
}
