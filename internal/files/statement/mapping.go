package statement

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/payloom/payloom/internal/base/money"
)

// Mapping says how a provider's own CSV or XLSX file is read. The zero Mapping is the default layout.
type Mapping struct {
	// Format is that of the channel's files. Left out, each file tells its own.
	Format Format `yaml:"format"`
	// Columns gives the file's name or number for each of ours. One that is left out is looked for under our name.
	Columns map[string]string `yaml:"columns"`
	// MoreText has further columns of text, over which a bank spreads a payer's words.
	MoreText []string `yaml:"more_text" json:",omitempty"`
	// Types gives our type for each word in the type column, in any case. Other words are passed on.
	Types map[string]Type `yaml:"types"`
	// Skip lists the words in the type column whose rows move no money.
	Skip []string `yaml:"skip"`
	// DefaultType and Currency stand in where the file has no such column, or an empty cell.
	DefaultType Type   `yaml:"default_type"`
	Currency    string `yaml:"currency"`

	DateLayout  DateLayout  `yaml:"date_layout"`
	DecimalMark DecimalMark `yaml:"decimal_mark"`
	MinorUnits  bool        `yaml:"minor_units"`
	Sign        Sign        `yaml:"sign"`
	FeeSign     Sign        `yaml:"fee_sign"`
	// Encoding is that of text with no byte order mark, MT940 included. It is UTF-8 by default.
	Encoding string `yaml:"encoding"`
	Sheet    string `yaml:"sheet"`
}

// DateLayout is how dates are written, such as DD/MM/YYYY. It decides the order of day, month and year.
type DateLayout string

// order is empty for a layout that has none. Whatever follows the date's three parts is a time of day.
func (l DateLayout) order() dateOrder {
	letters := slices.Compact(slices.DeleteFunc([]rune(strings.ToUpper(string(l))), func(r rune) bool {
		return !strings.ContainsRune("YMD", r)
	}))
	if order := dateOrder(letters[:min(len(letters), len(yearFirst))]); order == yearFirst || order == dayFirst ||
		order == monthFirst {
		return order
	}
	return ""
}

// DecimalMark is "." or ",".
type DecimalMark string

// Sign says what the signs in a column mean.
type Sign string

// The conventions of sign.
const (
	// Signed is ours: a positive amount comes in, and a positive fee is a cost.
	Signed Sign = "signed"
	// Reversed is the opposite.
	Reversed Sign = "reversed"
	// ByType takes an amount's direction from its line's type.
	ByType Sign = "by_type"
)

// Our names for columns.
const (
	columnType            = "type"
	columnOrderNo         = "order_no"
	columnChannelRef      = "channel_ref"
	columnAmount          = "amount"
	columnFee             = "fee"
	columnCurrency        = "currency"
	columnTime            = "time"
	columnSettledAmount   = "settled_amount"
	columnSettledCurrency = "settled_currency"
	columnCredit          = "credit"
	columnDebit           = "debit"
	columnNet             = "net"
	columnTimeOfDay       = "time_of_day"
	columnText            = "text"
	columnAccount         = "account"
	columnBalance         = "balance"
	columnPartyName       = "party_name"
	columnPartyAccount    = "party_account"
	columnPartyBank       = "party_bank"
	columnReturnReason    = "return_reason"
)

var (
	csvColumns = []string{
		columnType, columnOrderNo, columnChannelRef, columnAmount, columnFee, columnCurrency, columnTime,
	}
	conversionColumns = []string{columnSettledAmount, columnSettledCurrency}
	// extraColumns are read only where they are mapped, as their names are common.
	extraColumns = []string{
		columnCredit, columnDebit, columnNet, columnTimeOfDay, columnText,
		columnAccount, columnBalance, columnPartyName, columnPartyAccount, columnPartyBank, columnReturnReason,
	}

	// directions has every type that a mapping can give, with the sign of its amounts.
	directions = map[Type]int64{
		Payment: 1, Return: 1, DisputeWon: 1, Credit: 1,
		Refund: -1, Payout: -1, PaymentFailure: -1, Dispute: -1, Withdrawal: -1, Fee: -1, Debit: -1,
	}
)

// Validate reports the first setting that is wrong.
func (m *Mapping) Validate() error {
	_, currencyErr := money.ParseCurrency(m.Currency)
	_, encodingErr := htmlindex.Get(m.Encoding)
	switch {
	case m.Format != "" && !slices.Contains(Formats, m.Format):
		return fmt.Errorf("format %q is not one of %v", m.Format, Formats)
	case m.Currency != "" && currencyErr != nil:
		return fmt.Errorf("currency: %w", currencyErr)
	case m.Encoding != "" && encodingErr != nil:
		return fmt.Errorf("encoding %q is not a name such as windows-1252 or gb18030", m.Encoding)
	case m.DateLayout != "" && m.DateLayout.order() == "":
		return fmt.Errorf("date_layout %q is not a layout such as DD/MM/YYYY, MM/DD/YY or YYYYMMDD", m.DateLayout)
	case !slices.Contains([]DecimalMark{"", ".", ","}, m.DecimalMark):
		return errors.New(`decimal_mark must be "." or ","`)
	case !slices.Contains([]Sign{"", Signed, Reversed, ByType}, m.Sign):
		return fmt.Errorf("sign %q is not %s, %s or %s", m.Sign, Signed, Reversed, ByType)
	case !slices.Contains([]Sign{"", Signed, Reversed}, m.FeeSign):
		return fmt.Errorf("fee_sign %q is not %s or %s", m.FeeSign, Signed, Reversed)
	}
	return cmp.Or(m.validateColumns(), m.validateTypes())
}

func (m *Mapping) validateColumns() error {
	known := slices.Concat(csvColumns, conversionColumns, extraColumns)
	for _, column := range slices.Sorted(maps.Keys(m.Columns)) {
		if !slices.Contains(known, column) {
			return fmt.Errorf("columns: %q is not one of %v", column, known)
		}
		if foldName(m.Columns[column]) == "" {
			return fmt.Errorf("columns: %s has no name", column)
		}
		if name := m.Columns[column]; allDigits(name) && integer(name) == 0 {
			return fmt.Errorf("columns: %s is %.20s, but columns are numbered from 1", column, name)
		}
	}
	if len(m.MoreText) > 0 && (!m.maps(columnText) || slices.Contains(m.MoreText, "")) {
		return errors.New("more_text lists the columns that follow that of text, which must be mapped too")
	}
	if m.maps(columnCredit) != m.maps(columnDebit) ||
		(m.maps(columnCredit) && (m.maps(columnAmount) || cmp.Or(m.Sign, Signed) != Signed)) {
		return errors.New("columns: credit and debit go together, in place of amount and sign")
	}
	return nil
}

func (m *Mapping) validateTypes() error {
	ours := slices.Sorted(maps.Keys(directions))
	if m.DefaultType != "" && !slices.Contains(ours, m.DefaultType) {
		return fmt.Errorf("default_type %q is not one of %v", m.DefaultType, ours)
	}
	seen := map[string]bool{}
	for _, word := range slices.Concat(slices.Sorted(maps.Keys(m.Types)), m.Skip) {
		if kind, typed := m.Types[word]; typed && !slices.Contains(ours, kind) {
			return fmt.Errorf("types: %q, given for %q, is not one of %v", kind, word, ours)
		}
		if seen[foldWord(word)] {
			return fmt.Errorf("types and skip have %q twice", word)
		}
		seen[foldWord(word)] = true
	}
	return nil
}

func foldWord(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

func (m *Mapping) maps(column string) bool { return m.Columns[column] != "" }

// name returns the file's name for a column, or nothing if it is not to be read.
func (m *Mapping) name(column string) string {
	if m.maps(column) || slices.Contains(extraColumns, column) {
		return m.Columns[column]
	}
	for _, taken := range m.Columns {
		if foldName(taken) == foldName(column) {
			return ""
		}
	}
	return column
}

// needs reports whether a file must have a column. A bank's needs no type and no reference.
func (m *Mapping) needs(column string, ofBank bool) bool {
	if m.maps(column) {
		return true
	}
	switch column {
	case columnTime:
		return true
	case columnChannelRef:
		return !ofBank
	case columnType:
		return m.DefaultType == "" && !m.maps(columnCredit) && (!ofBank || m.Sign == ByType)
	case columnCurrency:
		return m.Currency == ""
	case columnAmount:
		return !m.maps(columnCredit)
	case columnOrderNo, columnFee:
		return len(m.Columns) == 0 && !ofBank
	}
	return false
}

// numbered returns nil unless every column is given by its number.
func (m *Mapping) numbered() *numberedColumns {
	n := &numberedColumns{time: columnNumber(m.Columns[columnTime]) - 1}
	for _, name := range slices.AppendSeq(slices.Clone(m.MoreText), maps.Values(m.Columns)) {
		if columnNumber(name) == 0 {
			return nil
		}
		n.width = max(n.width, columnNumber(name))
	}
	if n.time < 0 {
		return nil
	}
	for _, column := range []string{columnAmount, columnCredit, columnDebit} {
		n.amounts = append(n.amounts, columnNumber(m.Columns[column])-1)
	}
	return n
}

func (m *Mapping) encoding() encoding.Encoding {
	named, _ := htmlindex.Get(cmp.Or(m.Encoding, "utf-8")) // It has been validated.
	return named
}
