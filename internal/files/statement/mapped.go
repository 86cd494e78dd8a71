package statement

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// mappedTable is a CSV or XLSX file in the default layout, or in that of a mapping.
type mappedTable struct {
	*table
	mapping *Mapping
	totals  *totals
	ofBank  bool
	// names has the file's names for our columns.
	names struct {
		kind, orderNo, ref, amount, fee, currency, time, settled, settledIn, credit, debit, net, timeOfDay, text string
	}
	// types has an empty type for a word that is skipped.
	types map[string]Type
	// lastAbove is the last cell of the row above, if a time or an amount stands there.
	lastAbove     string
	endsInAFigure bool
	// endsInASide is whether that is the credit or the debit, which many rows leave empty.
	endsInASide bool
}

func readMapped(r *reading, file *io.SectionReader) error {
	if r.Format == XLSX && !startsWith(file, zipMagic) && !startsWith(file, compoundMagic) {
		return faultAt(1, "the file is not an XLSX workbook")
	}
	ofBank := r.OfBank || r.Bank != nil
	var needed, optional []string
	for _, column := range slices.Concat(csvColumns, conversionColumns, extraColumns) {
		if name := r.Mapping.name(column); r.Mapping.needs(column, ofBank) {
			if name == "" {
				return faultAt(1, "the mapping gives the name %s to another column, and none to this one", column)
			}
			needed = append(needed, name)
		} else if name != "" {
			optional = append(optional, name)
		}
	}
	needed = append(needed, r.Mapping.MoreText...)
	d := dialect{
		names: slices.Concat(needed, optional), encoding: r.Mapping.encoding(), sheet: r.Mapping.Sheet, zone: r.Zone,
		day: r.Day, numbered: r.Mapping.numbered(),
	}
	return readTable(file, d, func(t *table) error {
		if err := t.findColumns(needed, optional); err != nil {
			return err
		}
		m := newMappedTable(t, r.Mapping)
		if m.ofBank = ofBank; ofBank {
			return readBankTable(r, m)
		}
		return m.totals.readLines(r, t, m.names.time, m.names.currency, m.line)
	})
}

func newMappedTable(t *table, mapping *Mapping) *mappedTable {
	m := &mappedTable{table: t, mapping: mapping, types: map[string]Type{}}
	n := &m.names
	for column, name := range map[string]*string{
		columnType: &n.kind, columnOrderNo: &n.orderNo, columnChannelRef: &n.ref, columnAmount: &n.amount,
		columnFee:      &n.fee,
		columnCurrency: &n.currency, columnTime: &n.time, columnSettledAmount: &n.settled,
		columnSettledCurrency: &n.settledIn,
		columnCredit:          &n.credit, columnDebit: &n.debit, columnNet: &n.net, columnTimeOfDay: &n.timeOfDay,
		columnText: &n.text,
	} {
		*name = mapping.name(column)
	}
	for word, kind := range mapping.Types {
		m.types[foldWord(word)] = kind
	}
	for _, word := range mapping.Skip {
		m.types[foldWord(word)] = ""
	}
	m.totals = newTotals(n.amount, n.fee, n.credit, n.debit, n.net)
	figures := []string{n.amount, n.fee, n.time, n.settled, n.timeOfDay, mapping.name(columnBalance)}
	isLast := func(name string) bool { return t.has(name) && t.columns[name] == t.named-1 }
	m.endsInASide = isLast(n.credit) || isLast(n.debit)
	m.endsInAFigure = m.endsInASide || slices.ContainsFunc(figures, isLast)
	t.spellAs(mapping)
	t.numbers.minorUnits = mapping.MinorUnits
	return m
}

func (m *mappedTable) line() (line Line, wanted bool) {
	r, n := &m.row, &m.names
	m.checkEnd()
	word := strings.ToLower(cell(r, n.kind, plain))
	kind, listed := m.types[word]
	if listed && kind == "" {
		return line, false
	}
	currency, err := money.ParseCurrency(cmp.Or(r.text(n.currency), m.mapping.Currency))
	r.blame(n.currency, err)
	line = Line{
		Type:    cmp.Or(kind, m.typeNamed(word), m.mapping.DefaultType),
		OrderNo: id.OrderNo(cell(r, n.orderNo, intact)),
	}
	if r.text(n.ref) != "" || !m.ofBank {
		line.ChannelRef = cell(r, n.ref, reference)
	}
	switch {
	case n.credit != "":
		line.Amount = m.creditLessDebit(currency)
		line.Type = cmp.Or(line.Type, bankType(line.Amount.Minor < 0))
	case line.Type == "" && m.ofBank && m.mapping.Sign != ByType:
		line.Amount = m.directed(line.Type, m.totals.amount(r, n.amount, currency))
		line.Type = bankType(line.Amount.Minor < 0)
	case line.Type == "":
		r.blame(n.kind, errors.New("is empty"))
	default:
		line.Amount = m.directed(line.Type, m.totals.amount(r, n.amount, currency))
	}
	line.Time = m.moment()
	if r.text(n.settledIn) != "" || r.text(n.settled) != "" {
		if settledIn := cell(r, n.settledIn, money.ParseCurrency); settledIn != currency {
			m.totals.doubts.blame(r) // The net and the balance say nothing of the amount before its conversion.
			line.Settled, currency = m.directed(line.Type, r.amount(n.settled, settledIn)), settledIn
		}
	}
	if line.Fee = currency.Of(0); r.text(n.fee) != "" || (len(m.mapping.Columns) == 0 && r.has(n.fee)) {
		line.Fee = m.totals.amount(r, n.fee, currency)
	}
	if m.mapping.FeeSign == Reversed {
		line.Fee = line.Fee.Neg()
	}
	m.checkNet(line)
	if n.text != "" {
		text := r.text(n.text)
		for _, column := range m.mapping.MoreText {
			text += " " + r.text(column)
		}
		if line.Text = freeText(text); !r.has(n.orderNo) {
			line.OrderNo = OrderIn(text)
		}
	}
	return line, true
}

// typeNamed returns the type that a word stands for by itself. A bank's own words, such as ATM, leave it to the sign.
// So does a "Payment" or a "Fee" in an export that has no references, and is thus not written in our terms.
func (m *mappedTable) typeNamed(word string) Type {
	kind := Type(word)
	if m.ofBank && m.mapping.Sign != ByType && (directions[kind] == 0 || !m.has(m.names.ref)) {
		return ""
	}
	return kind
}

// directed gives an amount our sign.
func (m *mappedTable) directed(kind Type, amount money.Money) money.Money {
	switch m.mapping.Sign {
	case Reversed:
		return amount.Neg()
	case ByType:
		if directions[kind] == 0 {
			m.blame(m.names.kind, fmt.Errorf("%.40q has no known direction; list it under types or skip", kind))
		} else if amount.Minor < 0 && directions[kind] > 0 {
			m.blame(m.names.amount, fmt.Errorf("it is negative, but a %s brings money in", kind))
		}
		return amount.Currency.Of(magnitude(amount).Minor * directions[kind])
	default:
		return amount
	}
}

// checkNet takes the net amount to be signed as the file signs the amount.
func (m *mappedTable) checkNet(line Line) {
	if m.names.net == "" {
		return
	}
	gross, fee := line.AsSettled(), line.Fee
	unsigned := m.mapping.Sign == ByType && gross.Minor < 0 && !strings.ContainsAny(m.text(m.names.net), "-(\u2212")
	if unsigned || m.mapping.Sign == Reversed {
		gross, fee = gross.Neg(), fee.Neg()
	}
	m.totals.checkNet(&m.row, m.names.net, gross, fee)
}

func (m *mappedTable) creditLessDebit(currency money.Currency) money.Money {
	side := func(column string) money.Money {
		if m.text(column) == "" {
			return currency.Of(0)
		}
		return m.totals.amount(&m.row, column, currency)
	}
	credit, debit := side(m.names.credit), magnitude(side(m.names.debit))
	if credit.Minor != 0 && debit.Minor != 0 {
		m.blame(m.names.debit, errors.New("the row has a credit too"))
	} else if m.text(m.names.credit)+m.text(m.names.debit) == "" {
		m.blame(m.names.debit, errors.New("is empty, and so is the credit"))
	}
	return currency.Of(credit.Minor - debit.Minor)
}

func (m *mappedTable) moment() time.Time {
	text, clock := m.text(m.names.time), m.text(m.names.timeOfDay)
	if clock != "" && m.dates.serials {
		// A workbook counts days, and stores a time of day as part of one.
		if part, err := strconv.ParseFloat(clock, 64); err == nil && part >= 0 && part < 1 {
			clock = time.Time{}.Add(time.Duration(part * float64(24*time.Hour)).Round(time.Second)).
				Format(time.TimeOnly)
		}
		if serialDate.MatchString(text) {
			text = m.time(m.names.time).In(m.dates.zone).Format(time.DateOnly)
		}
	}
	if clock != "" {
		text += " " + clock
	}
	m.dates.column = m.columns[m.names.time]
	moment, err := m.dates.parse(text)
	m.blame(m.names.time, err)
	return moment
}

// checkEnd refuses a file that stops within its last figure, where what is left would still read as one.
func (m *mappedTable) checkEnd() {
	if !m.endsInAFigure {
		return
	}
	last := m.cells[m.named-1]
	if last == "" && m.endsInASide {
		return
	}
	if m.unended() && len(m.cells) == m.named {
		if here, above := shapeOf(last), shapeOf(m.lastAbove); here != above && strings.HasPrefix(above, here) {
			m.blame(m.nameAt(m.named-1), fmt.Errorf("the file stops at %.40q, so it may be cut short; if it is whole, "+
				"end it with a line break", last))
		}
	}
	m.lastAbove = last
}

// shapeOf is the same for 5.00 and -120.50, and for any two times that are written alike.
func shapeOf(figure string) string {
	return strings.Map(func(r rune) rune {
		if digitsOnly(r) < 0 {
			return r
		}
		return '0'
	}, strings.TrimLeft(strings.TrimSpace(figure), "-0123456789"))
}
