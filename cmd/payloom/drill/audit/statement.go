package audit

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Line is money that the sandbox moved. Its amount is signed from the platform's side.
type Line struct {
	Type        string
	Order       ID
	Currency    string
	Amount, Fee int64
}

var statementHeader = []string{"type", "order_no", "channel_ref", "amount", "fee", "currency", "time"}

// ReadStatement reads one of the sandbox's daily statements.
func ReadStatement(file io.Reader) ([]Line, error) {
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("read the statement: %w", err)
	}
	if len(rows) == 0 || !slices.Equal(rows[0], statementHeader) {
		return nil, fmt.Errorf("the statement does not begin with %s", strings.Join(statementHeader, ","))
	}
	var lines []Line
	for n, row := range rows[1:] {
		amount, amountErr := MinorUnits(row[3])
		fee, feeErr := MinorUnits(row[4])
		if err := errors.Join(amountErr, feeErr); err != nil {
			return nil, fmt.Errorf("row %d of the statement: %w", n+2, err)
		}
		lines = append(lines, Line{Type: row[0], Order: OrderOf(row[1]), Currency: row[5], Amount: amount, Fee: fee})
	}
	return lines, nil
}

// MinorUnits reads an amount that has all of its currency's decimals.
func MinorUnits(amount string) (int64, error) {
	return strconv.ParseInt(strings.Replace(amount, ".", "", 1), 10, 64)
}

// OrderOf puts the underscore back into an order's number.
func OrderOf(number string) ID {
	prefix := min(len("pay"), len(number))
	return ID(number[:prefix] + "_" + number[prefix:])
}
