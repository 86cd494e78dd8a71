package statement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/payloom/payloom/internal/base/money"
)

// RecordLayout describes a table that is no statement, but that people export in the same ways.
type RecordLayout struct {
	Required, Optional []string
	// Prefixes begin the names of any number of further columns.
	Prefixes []string
	// Amounts are the columns that a row of totals may add up, in the currency of the column Currency.
	Amounts  []string
	Currency string
	Spelling
}

// Spelling settles what a table may leave open. Its fields are those of a [Mapping].
type Spelling struct {
	Columns     map[string]string
	Encoding    string
	Sheet       string
	DecimalMark DecimalMark
	DateLayout  DateLayout
	MinorUnits  bool
	Zone        *time.Location
}

// Record is the current row of a table. It keeps the first fault that reading its cells finds.
type Record struct {
	table  *mappedTable
	layout *RecordLayout
	// prefixed has the header's names that begin with one of the prefixes.
	prefixed []string
}

// RecordSummary is what a table says apart from its records.
type RecordSummary struct {
	// Unread has the names of the columns that were passed over.
	Unread []string
	// Imbalance is a row of totals that disagrees with the records, or an amount that may have been rounded.
	Imbalance error
}

// ReadRecords hands each row of a CSV or XLSX file to use, also after one that has a fault. It stops at an error of
// use, and at a fault that leaves the rest of the file unreadable.
func ReadRecords(
	ctx context.Context, file File, layout RecordLayout, use func(Record) error,
) (summary RecordSummary, err error) {
	mapping := &Mapping{Encoding: layout.Encoding, DecimalMark: layout.DecimalMark, DateLayout: layout.DateLayout}
	if err := cmp.Or(mapping.Validate(), layout.checkColumns()); err != nil {
		return summary, err
	}
	d := dialect{
		names: layout.named(slices.Concat(layout.Required, layout.Optional)), encoding: mapping.encoding(),
		sheet: layout.Sheet, zone: cmp.Or(layout.Zone, time.UTC),
	}
	var refused error
	err = examine(cancelableFile{file, ctx.Err}, func(file *io.SectionReader) error {
		return readTable(file, d, func(t *table) error {
			record, err := layout.begin(t, mapping)
			if err != nil {
				return err
			}
			summary.Unread = t.unreadColumns()
			for {
				if more, err := record.next(); !more {
					summary.Imbalance = record.imbalance()
					return err
				}
				if refused = use(record); refused != nil {
					return errUnwanted
				}
			}
		})
	})
	return summary, cmp.Or(refused, err)
}

func (l *RecordLayout) checkColumns() error {
	known := slices.Concat(l.Required, l.Optional)
	for column, name := range l.Columns {
		if !slices.Contains(known, column) || foldName(name) == "" {
			return fmt.Errorf("%.40q must be one of the columns %s, and be given a name", column,
				strings.Join(known, ", "))
		}
	}
	return nil
}

// name returns the file's name for one of our columns.
func (l *RecordLayout) name(column string) string { return cmp.Or(l.Columns[column], column) }

func (l *RecordLayout) named(columns []string) (names []string) {
	for _, column := range columns {
		names = append(names, l.name(column))
	}
	return names
}

func (l *RecordLayout) begin(t *table, mapping *Mapping) (Record, error) {
	needed := l.named(l.Required)
	for _, column := range l.Optional {
		if name, given := l.Columns[column]; given {
			needed = append(needed, name)
		}
	}
	var prefixed []string
	for _, name := range t.header {
		if slices.ContainsFunc(l.Prefixes, func(prefix string) bool { return afterPrefix(name, prefix) != "" }) {
			prefixed = append(prefixed, name)
		}
	}
	if err := t.findColumns(needed, append(l.named(l.Optional), prefixed...)); err != nil {
		return Record{}, err
	}
	t.spellAs(mapping)
	t.numbers.minorUnits = l.MinorUnits
	m := &mappedTable{table: t, totals: newTotals(l.named(l.Amounts)...)}
	m.endsInAFigure = slices.ContainsFunc(m.totals.columns, func(name string) bool {
		return t.has(name) && t.columns[name] == t.named-1
	})
	return Record{table: m, layout: l, prefixed: prefixed}, nil
}

// afterPrefix returns the rest of a name that begins with the prefix in either case, or nothing.
func afterPrefix(name, prefix string) string {
	if len(name) < len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) {
		return ""
	}
	return name[len(prefix):]
}

func (t *table) unreadColumns() (names []string) {
	read := map[int]bool{}
	for _, at := range t.columns {
		read[at] = true
	}
	for at, name := range t.header {
		if name != "" && !read[at] {
			names = append(names, t.nameAt(at))
		}
	}
	return names
}

// next moves to the next row that is a record, and checks the rows of totals on its way.
func (r Record) next() (more bool, err error) {
	t := r.table
	for {
		t.fault = nil
		if more, err := t.next(); !more {
			return false, err
		}
		if !r.isTotals() {
			break
		}
		if t.totals.check(&t.row, r.layout.name(r.layout.Currency)); t.fault != nil {
			t.totals.statement.disagree(t.number, t.fault.Column, "%w", t.fault.Cause)
		}
	}
	if misfit, found := errors.AsType[*Error](t.fit()); found {
		t.fault = misfit
	} else {
		t.checkEnd()
	}
	return true, nil
}

// isTotals knows a row of totals by its label, and by having nothing else but figures and their currency.
func (r Record) isTotals() bool {
	t := r.table
	label := t.first()
	if !totalLabel.MatchString(label) {
		return false
	}
	currency := ""
	if len(r.layout.Amounts) > 0 {
		currency = r.table.text(r.layout.name(r.layout.Currency))
	}
	return !slices.ContainsFunc(t.cells, func(cell string) bool {
		cell = strings.TrimSpace(cell)
		return filled(cell) && cell != label && cell != currency && !amountShape.MatchString(cell)
	})
}

func (r Record) imbalance() error {
	if disagreement := r.table.totals.statement.Imbalance; disagreement != nil {
		return disagreement
	}
	return r.table.totals.doubts.refusal()
}

// Line returns the row's number, as an editor or a spreadsheet shows it.
func (r Record) Line() int { return r.table.number }

// Fault returns the row's first fault, or nil.
func (r Record) Fault() *Error { return r.table.fault }

// Blame records a fault in a column, unless cause is nil.
func (r Record) Blame(column string, cause error) { r.table.blame(r.layout.name(column), cause) }

// Text returns a cell without the spaces around it, or nothing if the file lacks its column.
func (r Record) Text(column string) string {
	text := r.table.text(r.layout.name(column))
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\uFFFD") {
		r.Blame(column, errors.New("is not UTF-8 text; set encoding"))
	}
	return strings.Clone(text)
}

// Name returns a cell that names something, and refuses a long number that a spreadsheet has rounded.
func (r Record) Name(column string) string {
	text := r.Text(column)
	if roundedNumber.MatchString(text) {
		r.Blame(column, fmt.Errorf("a spreadsheet has turned this number into %.40s and lost its digits; export the "+
			"column as text", text))
	}
	return text
}

// RequiredName is [Record.Name] for a cell that must not be empty.
func (r Record) RequiredName(column string) string {
	text := r.Name(column)
	if text == "" {
		r.Blame(column, errors.New("is empty"))
	}
	return text
}

// Prefixed returns the filled cells of the columns that begin with a prefix, by the rest of their names.
func (r Record) Prefixed(prefix string) (cells map[string]string) {
	for _, name := range r.prefixed {
		if key := afterPrefix(name, prefix); key != "" && r.Text(name) != "" {
			if cells == nil {
				cells = map[string]string{}
			}
			cells[key] = r.Name(name)
		}
	}
	return cells
}

// Currency reads a currency or a unit.
func (r Record) Currency(column string) money.Currency {
	currency, err := money.ParseCurrency(r.RequiredName(column))
	r.Blame(column, err)
	return money.Currency(strings.Clone(string(currency)))
}

// Amount reads a signed amount, which must not be empty.
func (r Record) Amount(column string, currency money.Currency) money.Money {
	if r.Fault() != nil {
		return currency.Of(0) // The currency may be at fault.
	}
	return r.table.totals.amount(&r.table.row, r.layout.name(column), currency)
}

// Time reads a day or a moment, which must not be empty.
func (r Record) Time(column string) time.Time { return r.table.time(r.layout.name(column)) }
