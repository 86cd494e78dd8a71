package breaks

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// Total is what some breaks come to in one currency.
type Total struct {
	Currency         money.Currency
	Expected, Actual string
	// Difference counts each break's without its sign, so that two cannot hide each other.
	Difference string
}

// Sum returns the totals of the breaks, by currency. A side that is a status, or nothing, adds nothing.
func Sum(all []wire.Break) (totals []Total) {
	type sides struct{ expected, actual, difference decimal.Decimal }
	sums := map[money.Currency]sides{}
	add := func(currency money.Currency, expected, actual decimal.Decimal) {
		if sum := sums[currency]; currency != "" {
			sums[currency] = sides{
				sum.expected.Add(expected), sum.actual.Add(actual), sum.difference.Add(expected.Sub(actual).Abs()),
			}
		}
	}
	for _, b := range all {
		expected, actual := minorUnits(b.Expected, b.Currency), minorUnits(b.Actual, b.ActualCurrency)
		if b.Currency == b.ActualCurrency {
			add(b.Currency, expected, actual)
		} else {
			add(b.Currency, expected, decimal.Zero)
			add(b.ActualCurrency, decimal.Zero, actual)
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(sums)) {
		sum := sums[currency]
		totals = append(totals,
			Total{currency, currency.Total(sum.expected), currency.Total(sum.actual), currency.Total(sum.difference)})
	}
	return totals
}

func minorUnits(figure *string, currency money.Currency) decimal.Decimal {
	amount, err := decimal.NewFromString(wire.OrZero(figure))
	if err != nil || currency == "" {
		return decimal.Zero
	}
	return amount.Shift(currency.Decimals())
}
