package statement

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
	"golang.org/x/text/width"

	"github.com/payloom/payloom/internal/base/money"
)

const (
	// floatDigits is how many digits of a spreadsheet's number are its own, and not noise of binary fractions.
	floatDigits = 15
	// floatDecimals drops the noise that a formula's subtraction leaves in a small result.
	floatDecimals   = 9
	maxNumberLength = 60
)

var (
	// storedFloat has no zero at the end of its fraction, which would show it to be text.
	storedFloat = regexp.MustCompile(`^-?[0-9]+(\.[0-9]*[1-9]|(\.[0-9]+)?[Ee][-+]?[0-9]{1,2})$`)
	// eitherMark is a number whose one mark may part thousands or decimals.
	eitherMark = regexp.MustCompile(`^[1-9][0-9]{0,2}[.,][0-9]{3}$`)
	// withExponent has the first digit, the others and the exponent.
	withExponent = regexp.MustCompile(`^([0-9])(?:[.,]([0-9]+))?[Ee]([-+]?[0-9]{1,2})$`)
	// wholePart allows groups of two, as in 1,00,000.
	wholePart = regexp.MustCompile(`^([0-9]*|[1-9][0-9]{0,2}([., '][0-9]{2,3})*[., '][0-9]{3})$`)

	symbols = map[money.Currency]string{
		"USD": "$", "CAD": "$", "AUD": "$", "NZD": "$", "SGD": "$", "HKD": "$", "EUR": "€", "GBP": "£", "JPY": "¥",
		"CNY": "¥", "INR": "₹",
	}
	typography = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u00A0", " ", "\u202F", " ", "\u2009", " ",
		"\u2019", "'")
)

// numbers reads a file's amounts as people write them.
type numbers struct {
	// mark is the configured decimal mark, and seen the one that the file last used beyond doubt.
	mark, seen     byte
	commaSeparated bool
	// floats is whether the file stores numbers in binary, as a workbook does.
	floats     bool
	minorUnits bool
}

// parse returns an amount that may have been rounded as it stands, together with [errRounded].
func (n *numbers) parse(text string, currency money.Currency) (money.Money, error) {
	if amount, ok := n.parseClean(text, currency); ok {
		return amount, nil
	}
	plain, doubt := n.plainDecimal(text, currency)
	if doubt != nil && !errors.Is(doubt, errRounded) {
		return currency.Of(0), doubt
	}
	if n.minorUnits {
		units, err := decimal.NewFromString(plain)
		if whole := err == nil && units.IsInteger(); !whole {
			return currency.Of(0), fmt.Errorf("%.40q is not a whole number of minor units", text)
		}
		plain = units.Shift(-currency.Decimals()).String()
	}
	amount, err := money.ParseSigned(plain, currency)
	return amount, cmp.Or(err, doubt)
}

// parseClean is the short way for an amount such as -12.50, with the currency's own one or two decimals.
func (n *numbers) parseClean(text string, currency money.Currency) (money.Money, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	point := len(digits) - 1 - int(currency.Decimals())
	if n.mark == ',' || n.minorUnits || len(digits) > floatDigits || point < max(1, len(digits)-len(".00")) ||
		digits[point] != '.' || point == len(digits)-1 {
		return money.Money{}, false
	}
	var minor int64
	for at, digit := range []byte(digits) {
		if at == point {
			continue
		} else if digit < '0' || digit > '9' {
			return money.Money{}, false
		}
		minor = minor*10 + int64(digit-'0')
	}
	if n.seen = '.'; negative {
		minor = -minor
	}
	return currency.Of(minor), true
}

// plainDecimal spells a number as in -1234.5.
func (n *numbers) plainDecimal(text string, currency money.Currency) (string, error) {
	if text == "" {
		return "", errors.New("is empty")
	}
	malformed := func() error {
		return fmt.Errorf("%.40q is not an amount such as -1234%c50", text, cmp.Or(n.mark, '.'))
	}
	if len(text) > maxNumberLength {
		return "", malformed()
	}
	if n.floats && storedFloat.MatchString(text) {
		float, _ := strconv.ParseFloat(text, 64) // It is short and well formed.
		rounded, err := decimal.NewFromString(strconv.FormatFloat(float, 'e', floatDigits-1, 64))
		return rounded.Round(floatDecimals).String(), err
	}
	sign, digits := cutSign(typography.Replace(width.Fold.String(text)), currency)
	if parts := withExponent.FindStringSubmatch(digits); parts != nil {
		plain, err := n.expand(parts, currency)
		return sign + plain, err
	}
	mark, err := n.markOf(digits, currency)
	if err != nil {
		return "", err
	}
	whole, fraction, _ := strings.Cut(digits, string(mark))
	if whole+fraction == "" || !wholePart.MatchString(whole) || !allDigits(fraction) {
		return "", malformed()
	}
	plain := sign + cmp.Or(strings.Map(digitsOnly, whole), "0")
	if fraction != "" {
		plain += "." + fraction
	}
	return plain, nil
}

// expand writes out a number that has an exponent. If its digits stop short of the minor unit, it is in doubt where
// they are as many as a spreadsheet rounds to: three in its scientific format, and six or more in its general one,
// which also rounds any number of twelve digits.
func (n *numbers) expand(parts []string, currency money.Currency) (string, error) {
	const scientific, general, tooWide = 3, 6, 11
	digits, exponent := parts[1]+parts[2], integer(parts[3])
	decimals, due := len(digits)-1-exponent, int(currency.Decimals())
	if n.minorUnits {
		due = 0
	}
	rounded := exponent >= tooWide || (len(digits) >= general && decimals < 0) ||
		(len(digits) == scientific && len(parts[3]) == len("+00") && (decimals < 0 || !strings.HasSuffix(digits, "0")))
	number, err := decimal.NewFromString(digits)
	if decimals < due && rounded {
		err = fmt.Errorf("%w to %s, and may have lost digits; use the file as it was downloaded", errRounded, parts[0])
	}
	return number.Shift(int32(-decimals)).String(), err
}

// markOf returns a number's decimal mark, or the one that it would have.
func (n *numbers) markOf(digits string, currency money.Currency) (byte, error) {
	last := strings.LastIndexAny(digits, ".,")
	switch {
	case n.mark != 0 || last < 0:
		return cmp.Or(n.mark, '.'), nil
	case strings.IndexByte(digits, digits[last]) < last:
		n.seen = '.' + ',' - digits[last] // A mark that comes twice parts thousands.
	case !eitherMark.MatchString(digits):
		n.seen = digits[last]
	case n.seen != 0:
	case digits[last] == '.' && n.commaSeparated && currency.Decimals() >= 3:
		return '.', nil
	default:
		return 0, fmt.Errorf("%q is ambiguous, as its mark may part thousands or decimals; set decimal_mark", digits)
	}
	return n.seen, nil
}

// cutSign takes off the sign, which may be brackets, DR or CR, or come last, and the currency's own code or symbol.
func cutSign(text string, currency money.Currency) (sign, digits string) {
	bare := func(text string) string {
		for _, unit := range []string{string(currency), symbols[currency]} {
			text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(text, unit), unit))
		}
		return text
	}
	switch text = bare(text); {
	case strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")"):
		return "-", bare(text[1 : len(text)-1])
	case strings.HasPrefix(text, "-"):
		return "-", bare(text[1:])
	case strings.HasSuffix(text, "-"):
		return "-", bare(text[:len(text)-1])
	case strings.HasSuffix(text, "DR"):
		return "-", bare(strings.TrimSuffix(text, "DR"))
	case strings.HasSuffix(text, "CR"):
		return "", bare(strings.TrimSuffix(text, "CR"))
	}
	return "", strings.TrimPrefix(text, "+")
}

func allDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return digitsOnly(r) < 0 })
}

func digitsOnly(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}
