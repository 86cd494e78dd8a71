package imports

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
)

// maxFaults is how many bad rows are named. The rest are counted.
const maxFaults = 100

// Report is what an import found, and what it did.
type Report struct {
	// Import is empty if nothing had to be recorded.
	Import id.Import
	// Superseded has the unfinished imports whose place this file has taken.
	Superseded []id.Import
	// Rows are those of the file: New ones, and those that were in the books before.
	Rows, New, Loaded int
	// Totals add up all the rows of the file, and NewTotals the new ones.
	Totals, NewTotals Totals
	// Unread has the file's columns that were passed over.
	Unread []string
}

// Totals has a sum of minor units for each currency.
type Totals map[money.Currency]decimal.Decimal

func (t Totals) add(amount money.Money) {
	if amount.Currency != "" {
		t[amount.Currency] = t[amount.Currency].Add(decimal.NewFromInt(amount.Minor))
	}
}

// Currencies returns the currencies in order.
func (t Totals) Currencies() []money.Currency { return slices.Sorted(maps.Keys(t)) }

// Of prints one currency's sum.
func (t Totals) Of(currency money.Currency) string { return currency.Total(t[currency]) }

// Expected has the control totals that the other system gave for a file.
type Expected struct {
	Rows *int
	// Totals are written as USD=1250.00, or as the amount alone for a file in one currency.
	Totals []string
}

func (e Expected) check(found Report) error {
	if e.Rows != nil && *e.Rows != found.Rows {
		return fmt.Errorf("the file has %d rows, and --expect-rows is %d", found.Rows, *e.Rows)
	}
	unchecked := maps.Clone(found.Totals)
	for _, text := range e.Totals {
		currency, sum, err := readTotal(text, found.Totals.Currencies())
		if err != nil {
			return err
		}
		if !sum.Shift(currency.Decimals()).Equal(found.Totals[currency]) {
			return fmt.Errorf("the rows in %s come to %s, and --expect-total is %s", currency,
				found.Totals.Of(currency), text)
		}
		delete(unchecked, currency)
	}
	if len(e.Totals) > 0 && len(unchecked) > 0 {
		currency := unchecked.Currencies()[0]
		return fmt.Errorf("the file also has %s %s, for which there is no --expect-total", found.Totals.Of(currency),
			currency)
	}
	return nil
}

func readTotal(text string, inFile []money.Currency) (money.Currency, decimal.Decimal, error) {
	code, amount, named := strings.Cut(text, "=")
	if !named && len(inFile) == 1 {
		code, amount = string(inFile[0]), text
	}
	currency, badCurrency := money.ParseCurrency(code)
	sum, badSum := decimal.NewFromString(amount)
	if badCurrency != nil || badSum != nil || strings.ContainsAny(amount, "eE") {
		return "", sum, fmt.Errorf("--expect-total %.60q must be a currency and a sum, such as USD=1250.00", text)
	}
	return currency, sum, nil
}

// BadRowsError names the first bad rows of a file, and counts them all.
type BadRowsError struct {
	First []*statement.Error
	Count int
}

func (b *BadRowsError) add(fault *statement.Error) {
	if b.Count++; len(b.First) < maxFaults {
		b.First = append(b.First, fault)
	}
}

func (b *BadRowsError) orNil() error {
	if b.Count == 0 {
		return nil
	}
	return b
}

func (b *BadRowsError) Error() string {
	var text strings.Builder
	if b.Count == 1 {
		text.WriteString("1 row is bad:")
	} else {
		fmt.Fprintf(&text, "%d rows are bad:", b.Count)
	}
	for _, fault := range b.First {
		fmt.Fprintf(&text, "\n%s", fault)
	}
	if unnamed := b.Count - len(b.First); unnamed > 0 {
		fmt.Fprintf(&text, "\nand %d more", unnamed)
	}
	return text.String()
}

// inFlags turns the reader's advice, which is in the terms of a channel's mapping, into that of the command.
var inFlags = strings.NewReplacer(
	"set decimal_mark", "set --decimal-mark", "set date_layout", "set --date-layout", "set sheet", "set --sheet",
	"set encoding", "set --encoding, for example to windows-1252", "the statement's sheet", "the sheet",
	"decimal_mark must", "--decimal-mark must", `date_layout "`, `--date-layout "`, `encoding "`, `--encoding "`,
	"a statement may", "a file may", "use the file as it was downloaded", "export the column as text",
)

func withFlags(err error) error {
	if reworded := inFlags.Replace(err.Error()); reworded != err.Error() {
		return errors.New(reworded)
	}
	return err
}
