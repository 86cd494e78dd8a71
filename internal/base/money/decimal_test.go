package money_test

import (
	"math"
	"regexp"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
)

// These have 0, 2, 3 and 4 decimals.
var ofEachScale = []money.Currency{"JPY", "USD", "KWD", "CLF"}

func FuzzDecimalAgreesWithArbitraryPrecision(f *testing.F) {
	for _, minor := range []int64{0, 1, -1, 10, -99, 100, -1000, 12345, math.MaxInt64, math.MinInt64} {
		f.Add(minor)
	}
	f.Fuzz(func(t *testing.T, minor int64) {
		for _, currency := range ofEachScale {
			decimals := currency.Decimals()
			require.Equal(t, decimal.New(minor, -decimals).StringFixed(decimals), currency.Of(minor).Decimal())
		}
	})
}

func FuzzParseAgreesWithArbitraryPrecision(f *testing.F) {
	for _, text := range []string{
		"", ".", "0", "1.", ".5", "1.2.3", "007.500", "0.001", "1.00000", "-1", "+1", "1e3", "1_0", "１", "1\n",
		"10000000000000", "10000000000000.01", "1000000000000001", "18446744073709551617",
		"00000000000000000000000000000000000000001",
	} {
		f.Add(text)
	}
	plain := regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, currency := range ofEachScale {
			got, err := money.Parse(text, currency)
			if len(text) > 40 || !plain.MatchString(text) {
				require.ErrorContains(t, err, "not a plain decimal")
				continue
			}
			switch minor := decimal.RequireFromString(text).Shift(currency.Decimals()); {
			case !minor.IsInteger():
				require.ErrorContains(t, err, "is finer than")
			case minor.GreaterThan(decimal.NewFromInt(money.MaxAmount)):
				require.ErrorContains(t, err, "is above the limit")
			default:
				require.NoError(t, err)
				require.Equal(t, currency.Of(minor.IntPart()), got)
			}
		}
	})
}
