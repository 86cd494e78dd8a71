package statement

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/payloom/payloom/internal/base/money"
)

const maxPaidWords = 100

// ExportLayout says how a caller's own export of its orders is read. A column with no name goes by ours.
type ExportLayout struct {
	Reference, Amount, Currency, Status string
	// Paid lists the statuses, in any case, that mean an order was paid. If it is empty, every order was.
	Paid []string
	// DefaultCurrency stands in where the file has no such column, or an empty cell.
	DefaultCurrency money.Currency
	DecimalMark     DecimalMark
	Encoding, Sheet string
}

// ExportedOrder is one row of such a file.
type ExportedOrder struct {
	Row       int
	Reference string
	Amount    money.Money
	Paid      bool
}

func (l ExportLayout) mapping() *Mapping {
	return &Mapping{DecimalMark: l.DecimalMark, Encoding: l.Encoding, Sheet: l.Sheet}
}

// Validate reports the first setting that is wrong.
func (l ExportLayout) Validate() error {
	if l.Status != "" && len(l.Paid) == 0 {
		return errors.New("status_column needs paid, which lists the statuses of orders that should have money")
	}
	if len(l.Paid) > maxPaidWords ||
		slices.ContainsFunc(l.Paid, func(word string) bool { return foldName(word) == "" }) {
		return fmt.Errorf("paid must list at most %d statuses, and no empty one", maxPaidWords)
	}
	return l.mapping().Validate()
}

// ExportedOrders streams the rows of a CSV or XLSX file. It stops at the first error, which may follow the last row.
func ExportedOrders(file File, layout ExportLayout) iter.Seq2[ExportedOrder, error] {
	layout.Reference, layout.Amount = cmp.Or(layout.Reference, "reference"), cmp.Or(layout.Amount, columnAmount)
	needed, optional := []string{layout.Reference, layout.Amount}, []string{cmp.Or(layout.Currency, columnCurrency)}
	if layout.Currency != "" || layout.DefaultCurrency == "" {
		needed, optional = append(needed, optional...), nil
	}
	if layout.Currency = cmp.Or(layout.Currency, columnCurrency); len(layout.Paid) > 0 {
		layout.Status = cmp.Or(layout.Status, "status")
		needed = append(needed, layout.Status)
	}
	d := dialect{names: slices.Concat(needed, optional), encoding: layout.mapping().encoding(), sheet: layout.Sheet}
	return func(yield func(ExportedOrder, error) bool) {
		err := examine(file, func(file *io.SectionReader) error {
			return readTable(file, d, func(t *table) error {
				if err := t.findColumns(needed, optional); err != nil {
					return err
				}
				t.spellAs(layout.mapping())
				return layout.readRows(t, func(order ExportedOrder) bool { return yield(order, nil) })
			})
		})
		if err != nil && !errors.Is(err, errUnwanted) {
			yield(ExportedOrder{}, err)
		}
	}
}

func (l ExportLayout) readRows(t *table, use func(ExportedOrder) bool) error {
	sums, paid := newTotals(l.Amount), map[string]bool{}
	for _, word := range l.Paid {
		paid[foldName(word)] = true
	}
	for count := 1; ; count++ {
		more, err := t.next()
		switch {
		case err != nil:
			return err
		case !more:
			return nil
		case count > MaxLines:
			return faultAt(t.number, "an export may have at most %d rows", MaxLines)
		}
		if named := t.text(l.Reference); (named == "" || named == t.first()) && totalLabel.MatchString(t.first()) {
			sums.check(&t.row, l.Currency)
		} else if err := t.fit(); err != nil {
			return err
		} else if order := l.order(&t.row, sums, paid); t.fault == nil && !use(order) {
			return errUnwanted
		}
		if fault := cmp.Or(t.fault, sums.statement.Imbalance); fault != nil {
			return fault
		}
	}
}

func (l ExportLayout) order(r *row, sums *totals, paid map[string]bool) ExportedOrder {
	order := ExportedOrder{Row: r.number, Reference: cell(r, l.Reference, reference), Paid: len(paid) == 0 ||
		paid[foldName(r.text(l.Status))]}
	currency, err := money.ParseCurrency(cmp.Or(r.text(l.Currency), string(l.DefaultCurrency)))
	r.blame(l.Currency, err)
	if order.Amount = sums.amount(r, l.Amount, currency); order.Amount.Minor < 0 {
		r.blame(l.Amount, errors.New("is negative; give each order's gross amount, and leave refunds out"))
	}
	sums.doubts.blame(r)
	return order
}
