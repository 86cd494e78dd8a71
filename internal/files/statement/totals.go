package statement

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/money"
)

var totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt|合计|总计) ?[:：]?$`)

// totals adds up a table's columns of amounts as they are written, to compare with a row of totals.
type totals struct {
	statement Statement
	columns   []string
	sums      map[totalKey]money.Money
	doubts    doubts
}

type totalKey struct {
	column   string
	currency money.Currency
}

func newTotals(columns ...string) *totals {
	return &totals{columns: columns, sums: map[totalKey]money.Money{}}
}

// amount reads a cell and adds it up.
func (s *totals) amount(r *row, column string, currency money.Currency) money.Money {
	key := totalKey{column, currency}
	amount, err := r.numbers.parse(r.text(column), currency)
	if errors.Is(err, errRounded) && len(s.doubts) < maxDoubts {
		s.doubts, err = append(s.doubts, doubt{key, &Error{Row: r.number, Column: column, Cause: err}}), nil
	}
	if r.blame(column, err); r.fault == nil {
		sum, err := amount.Add(currency.Of(s.sums[key].Minor))
		s.sums[key] = sum
		r.blame(column, err)
	}
	return amount
}

// checkNet compares a row with its own net amount, if it has one.
func (s *totals) checkNet(r *row, column string, gross, fee money.Money) {
	if r.text(column) == "" {
		return
	}
	if net, due := s.amount(r, column, gross.Currency), gross.Currency.Of(gross.Minor-fee.Minor); net == due {
		s.doubts.proveRow(r.number)
	} else if r.fault == nil {
		s.statement.disagree(r.number, column, "it states %s, but the amount less the fee is %s", net.Decimal(),
			due.Decimal())
	}
}

// readLines emits a line for each row of a table that has one, and ends the statement.
func (s *totals) readLines(
	r *reading, t *table, timeColumn, currencyColumn string, read func() (line Line, wanted bool),
) error {
	err := s.eachRow(t, timeColumn, currencyColumn, func() error {
		if err := t.fit(); err != nil {
			return err
		}
		if line, wanted := read(); wanted && t.fault == nil {
			return r.emit(t.number, line)
		}
		return nil
	})
	if err := cmp.Or(err, s.doubts.refusal()); err != nil {
		return err
	}
	return r.end(t.number, s.statement)
}

// eachRow reads every row but those of totals, which are known by their label and by having no time.
func (s *totals) eachRow(t *table, timeColumn, currencyColumn string, read func() error) error {
	for {
		if more, err := t.next(); !more {
			return err
		}
		if when := t.text(timeColumn); (when == "" || when == t.first()) && totalLabel.MatchString(t.first()) {
			s.check(&t.row, currencyColumn)
		} else if err := read(); err != nil {
			return err
		}
		if t.fault != nil {
			return t.fault
		}
	}
}

// check compares a row of totals with all the rows above, or those of its currency.
func (s *totals) check(r *row, currencyColumn string) {
	only, _ := money.ParseCurrency(r.text(currencyColumn)) // The label may stand there.
	keys := slices.SortedFunc(maps.Keys(s.sums), func(a, b totalKey) int {
		return r.columns[a.column] - r.columns[b.column]
	})
	keys = slices.DeleteFunc(keys, func(key totalKey) bool {
		return r.text(key.column) == "" || (only != "" && key.currency != only)
	})
	for _, key := range keys {
		if key.currency != keys[0].currency {
			r.blame(key.column,
				errors.New("a total over several currencies cannot be checked; give it a currency, or remove the row"))
			return
		}
	}
	for _, column := range s.columns {
		if len(keys) == 0 && strings.ContainsAny(r.text(column), "123456789") {
			s.statement.disagree(r.number, column, "the total is %.40s, but no row is above it", r.text(column))
		}
	}
	for _, key := range keys {
		s.statement.Checked = true
		if stated := r.amount(key.column, key.currency); stated != s.sums[key] {
			s.statement.disagree(r.number, key.column, "the total is %s, but the rows come to %s", stated.Decimal(),
				s.sums[key].Decimal())
		} else {
			s.doubts.proveOne(func(each doubt) bool { return each.key == key })
		}
	}
}
