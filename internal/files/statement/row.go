package statement

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/payloom/payloom/internal/base/money"
)

const (
	maxCellLength = 255
	maxTextLength = 1000
)

// A spreadsheet keeps 15 digits of a long number, and shows it with an exponent or with zeros for the rest.
var roundedNumber = regexp.MustCompile(`^([0-9]+([.,][0-9]+)?[Ee]\+[0-9]+|[0-9][.,][0-9]+[Ee][0-9]+|[0-9]{15}0{12,})$`)

// row reads cells by column name, and keeps the first fault.
type row struct {
	columns map[string]int
	number  int
	cells   []string
	fault   *Error
	numbers numbers
	dates   dates
}

// spellAs settles what a file's dates and numbers may leave open.
func (r *row) spellAs(mapping *Mapping) {
	if r.dates.order = mapping.DateLayout.order(); mapping.DecimalMark != "" {
		r.numbers.mark = mapping.DecimalMark[0]
	}
}

func (r *row) has(column string) bool {
	_, found := r.columns[column]
	return found
}

// text returns a cell, or nothing if the file lacks its column.
func (r *row) text(column string) string {
	if at, found := r.columns[column]; found && at < len(r.cells) {
		return strings.TrimSpace(r.cells[at])
	}
	return ""
}

// first returns the first cell that is not empty.
func (r *row) first() string {
	for _, cell := range r.cells {
		if filled(cell) {
			return strings.TrimSpace(cell)
		}
	}
	return ""
}

func (r *row) blame(column string, cause error) {
	if cause != nil && r.fault == nil {
		r.fault = &Error{Row: r.number, Column: column, Cause: cause}
	}
}

func cell[T any](r *row, column string, parse func(string) (T, error)) T {
	value, err := parse(r.text(column))
	r.blame(column, err)
	return value
}

func (r *row) amount(column string, currency money.Currency) money.Money {
	amount, err := r.numbers.parse(r.text(column), currency)
	r.blame(column, err)
	return amount
}

func (r *row) time(column string) time.Time {
	r.dates.column = r.columns[column]
	return cell(r, column, r.dates.parse)
}

func magnitude(amount money.Money) money.Money {
	return amount.Currency.Of(max(amount.Minor, -amount.Minor))
}

func plain(text string) (string, error) {
	if len(text) > maxCellLength || !utf8.ValidString(text) || strings.Contains(text, "\x00") ||
		strings.Contains(text, "\uFFFD") {
		return "", fmt.Errorf("must be UTF-8 text of at most %d bytes", maxCellLength)
	}
	return text, nil
}

func required(text string) (string, error) {
	if text == "" {
		return "", errors.New("is empty")
	}
	return plain(text)
}

// intact reads a number that names something, and may be empty.
func intact(text string) (string, error) {
	if text != "" && text[0] <= '9' && roundedNumber.MatchString(text) {
		return "", fmt.Errorf("a spreadsheet has turned this number into %.40s and lost its digits; use the file as "+
			"it was downloaded", text)
	}
	return plain(text)
}

func reference(text string) (string, error) {
	if text == "" {
		return required(text)
	}
	return intact(text)
}

// freeText puts words on one line of bounded length. Nothing is matched on it exactly, so it is never refused.
func freeText(pieces ...string) string {
	words := strings.FieldsFunc(strings.Join(pieces, " "), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	})
	text := strings.Join(words, " ")
	return strings.ToValidUTF8(text[:min(len(text), maxTextLength)], "")
}
