// Package money owns exact amounts: reading, printing, checked arithmetic, rates and shares.
package money

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

const (
	// MaxAmount is the largest single amount, in minor units.
	MaxAmount = 1_000_000_000_000_000
	// MaxTotal bounds a sum, such as a balance, so that adding two of them cannot overflow.
	MaxTotal = 4_000_000_000_000_000_000

	maxTextLength = 40
)

// Errors of arithmetic.
var (
	ErrOverflow         = errors.New("the sum is too large")
	ErrCurrencyMismatch = errors.New("the currencies differ")
)

// Money is a whole number of a currency's minor units.
type Money struct {
	Minor    int64    `json:"minor"`
	Currency Currency `json:"currency"`
}

// Parse reads an amount of zero or more, written in major units.
func Parse(text string, currency Currency) (Money, error) {
	whole, fraction, err := splitDecimal(text)
	if err != nil {
		return Money{}, err
	}
	decimals := int(currency.Decimals())
	if fraction = strings.TrimRight(fraction, "0"); len(fraction) > decimals {
		return Money{}, fmt.Errorf("%s is finer than %s allows, which has %d decimals", text, currency, decimals)
	}
	var minor int64
	for _, digit := range whole + fraction + strings.Repeat("0", decimals-len(fraction)) {
		if minor = 10*minor + int64(digit-'0'); minor > MaxAmount {
			return Money{}, fmt.Errorf("%s is above the limit of %s", text, currency.Of(MaxAmount))
		}
	}
	return currency.Of(minor), nil
}

// ParseSigned is [Parse] for amounts that may have a leading minus, as on a statement.
func ParseSigned(text string, currency Currency) (Money, error) {
	magnitude, negative := strings.CutPrefix(text, "-")
	amount, err := Parse(magnitude, currency)
	if negative {
		amount = amount.Neg()
	}
	return amount, err
}

func parseDecimal(text string) (decimal.Decimal, error) {
	if _, _, err := splitDecimal(text); err != nil {
		return decimal.Decimal{}, err
	}
	return decimal.NewFromString(text)
}

// splitDecimal returns the digits before and after the point.
func splitDecimal(text string) (whole, fraction string, err error) {
	whole, fraction, hasPoint := strings.Cut(text, ".")
	if len(text) > maxTextLength || !isDigits(whole) || hasPoint && !isDigits(fraction) {
		return "", "",
			fmt.Errorf(`%.40q is not a plain decimal such as "12.50", with no sign, exponent or separator`, text)
	}
	return whole, fraction, nil
}

func isDigits(text string) bool { return text != "" && strings.TrimLeft(text, "0123456789") == "" }

// Add returns the sum, unless the currencies differ or it passes [MaxTotal] either way.
func (m Money) Add(other Money) (Money, error) {
	if m.Currency != other.Currency {
		return Money{}, ErrCurrencyMismatch
	}
	sum := m.Minor + other.Minor
	if max(m.Minor, other.Minor, sum) > MaxTotal || min(m.Minor, other.Minor, sum) < -MaxTotal {
		return Money{}, ErrOverflow
	}
	return m.Currency.Of(sum), nil
}

// Neg returns the amount with the other sign.
func (m Money) Neg() Money { return m.Currency.Of(-m.Minor) }

// Decimal prints the amount in major units with the currency's own number of decimals.
func (m Money) Decimal() string {
	text, decimals := strconv.FormatInt(m.Minor, 10), int(m.Currency.Decimals())
	if decimals == 0 {
		return text
	}
	digits := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(digits)]
	digits = strings.Repeat("0", max(0, decimals+1-len(digits))) + digits
	point := len(digits) - decimals
	return sign + digits[:point] + "." + digits[point:]
}

// String prints the amount with its currency, as in "12.50 USD".
func (m Money) String() string { return m.Decimal() + " " + string(m.Currency) }
