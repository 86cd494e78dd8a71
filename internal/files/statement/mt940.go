package statement

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
)

// mt940LineLength is where a bank wraps text, be it within a word.
const mt940LineLength = 65

var (
	// Only known tags begin a field, as wrapped text may begin with the minutes of a time.
	mt940Tag     = regexp.MustCompile(`^(?:.*\{4:)?:(2[01]|25P?|28C?|6[02][FM]|6[145]|86|13D?|34F|90[CD]|NS):`)
	mt940Balance = regexp.MustCompile(
		`^([CD]) ?([0-9]{6}) ?([A-Z]{3})? *([0-9]+(?:[,.][0-9]*)?|[,.][0-9]+) *(?:-?\}.*|-)?$`,
	)
	// The value date, the entry date, the mark, the funds code, the amount, the kind and the references.
	mt940Entry = regexp.MustCompile(
		`^([0-9]{6})([0-9]{4}| {4})?(R?[CD])[A-Z ]? *([0-9]+(?:[,.][0-9]*)?|[,.][0-9]+) *([A-Z][A-Z0-9 ]{0,3})(.*)$`,
	)
	// As in 805?00FEE?20first part?21second part.
	mt940Structured = regexp.MustCompile(`^[0-9]{3}([?>~<])[0-9]{2}`)
	mt940Subfield   = regexp.MustCompile(`[?>~<][0-9]{2}`)
)

// mt940Field is a tag with the lines of its value.
type mt940Field struct {
	tag   string
	row   int
	lines []string
	size  int
}

type mt940Reader struct {
	*bankFile
	// begun is whether a statement awaits its closing balance, and inPage whether entries may come.
	begun, inPage bool
	account       string
	identity      string
	// entry waits for the text that may follow it.
	entry    *bankEntry
	closings closingDays
}

func readMT940(r *reading, file *io.SectionReader) error {
	text, _, err := textOf(file, r.Mapping.encoding())
	if err != nil {
		return err
	}
	ahead, _, err := textOf(io.NewSectionReader(file, 0, file.Size()), r.Mapping.encoding())
	if err != nil {
		return err
	}
	m := mt940Reader{bankFile: newBankFile(r), closings: closingDays{lines: newLines(ahead, 0)}}
	lines := newLines(text, 0)
	defer m.close()
	var field mt940Field
	for {
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			return m.finish(field, max(lines.number, 1))
		} else if err != nil {
			return err
		}
		line = trimControls(line)
		if tag := mt940Tag.FindStringSubmatch(line); tag != nil {
			if err := m.take(field); err != nil {
				return err
			}
			field, line = mt940Field{tag: tag[1], row: lines.number}, line[len(tag[0]):]
		} else if field.tag == "" || strings.TrimSpace(line) == "" {
			continue
		}
		if field.lines, field.size = append(field.lines, line), field.size+len(line); field.size > maxRowSize {
			return faultAt(field.row, "a field may have at most %d bytes", maxRowSize)
		}
	}
}

func trimControls(line string) string {
	return strings.TrimFunc(line, func(r rune) bool { return unicode.IsControl(r) || r == '\uFEFF' })
}

func (m *mt940Reader) finish(last mt940Field, row int) error {
	err := m.take(last)
	switch fault, located := errors.AsType[*Error](err); {
	case located && m.begun && fault.Row == last.row && fault.Column == last.tag:
		fault.Cause = fmt.Errorf("%w, and the file ends there, so it may be cut short", fault.Cause)
		return fault
	case err != nil:
		return err
	case m.begun:
		return faultAt(row, "the file ends with no closing balance (:62F:), so it is cut short")
	case m.statements == 0:
		return faultAt(1, "the file has no MT940 statement, which begins with :20: and :25:")
	}
	return nil
}

func (m *mt940Reader) take(field mt940Field) error {
	if field.tag == "" {
		return nil
	}
	if m.entry != nil && field.tag != "86" && field.tag != "NS" {
		m.entry.details.Party.Account = cmp.Or(m.entry.details.Party.Account, ibanAmong(m.entry.references[1:]))
		if err := m.add(*m.entry); err != nil {
			return err
		}
		m.entry = nil
	}
	err := m.read(field, strings.TrimSpace(field.lines[0]))
	if _, located := errors.AsType[*Error](err); err == nil || located || errors.Is(err, errUnwanted) {
		return err
	}
	return &Error{Row: field.row, Column: field.tag, Cause: err}
}

func (m *mt940Reader) read(field mt940Field, value string) (err error) {
	switch field.tag {
	case "20", "25", "25P", "28", "28C", "60F", "60M":
		if m.inPage {
			return errors.New("the statement above has no closing balance, so it is cut short")
		}
		m.begun, m.identity = true, fmt.Sprintf("%.150s|%.35s", m.identity, value)
		if strings.HasPrefix(field.tag, "25") {
			m.account, err = required(value)
		} else if strings.HasPrefix(field.tag, "60") {
			err = m.openPage(field, value)
		}
	case "61", "62F", "62M":
		if !m.inPage {
			return errors.New("no opening balance (:60F:) comes before it")
		} else if field.tag == "61" {
			return m.readEntry(field, value)
		}
		return m.closePage(field, value)
	case "34F":
		if m.begun && !m.inPage {
			return notRead(field.row, mt942)
		}
	case "86":
		if m.entry != nil && len(m.entry.text) == 0 {
			m.entry.details = mt940Details(field.lines, m.entry.details.Returned)
		}
		if m.entry != nil && len(m.entry.text) < maxTextLength { // Elsewhere it speaks of the whole statement.
			m.entry.text = append(m.entry.text, mt940Text(field.lines))
		}
	}
	return err
}

func (m *mt940Reader) openPage(field mt940Field, value string) error {
	balance, day, err := parseMT940Balance(value, m.statement.Currency)
	switch continues := m.statement.Opening != nil; {
	case err != nil:
		return err
	case m.account == "":
		return errors.New("no account (:25:) comes before it")
	case continues && (field.tag == "60F" || m.account != m.statement.Account):
		return errors.New("the statement above lacks its last page, so it is cut short")
	case continues:
		m.checkBalance(field.row, field.tag, balance)
	default:
		m.statement = Statement{Account: m.account, Currency: balance.Currency, Opening: &balance}
		m.period.start = after(day)
		if field.tag == "60M" {
			m.statement.disagree(field.row, field.tag, "the statement lacks its first page")
		}
	}
	m.inPage = true
	return nil
}

func (m *mt940Reader) closePage(field mt940Field, value string) error {
	balance, day, err := parseMT940Balance(value, m.statement.Currency)
	if err != nil {
		return err
	}
	m.checkBalance(field.row, field.tag, balance)
	if m.inPage = false; field.tag == "62M" {
		return nil
	}
	identity := m.identity
	m.period.end = exactly(day)
	m.statement.Closing, m.begun, m.identity = &balance, false, ""
	return m.endStatement(field.row, identity)
}

func (m *mt940Reader) readEntry(field mt940Field, value string) error {
	parts := mt940Entry.FindStringSubmatch(value)
	if parts == nil {
		return fmt.Errorf("%.40q is not an entry such as 2603310331C12,50NTRFNONREF", value)
	}
	// A reversed credit takes money out, and a reversed debit brings it in.
	amount, err := mt940Amount(parts[4], m.statement.Currency, parts[3] == "D" || parts[3] == "RC")
	if err != nil {
		return err
	}
	entryDate := strings.TrimSpace(strings.TrimPrefix(parts[2], "0000"))
	dated, err := mt940Date(parts[1], entryDate, m.Zone)
	if err != nil {
		return err
	}
	booked := dated
	if entryDate == "" {
		booked = bookingDay(dayOf(dated), m.period.start.outer, m.closings.after(field.row)).Start(m.Zone)
	}
	ours, theirs, _ := strings.Cut(parts[6], "//")
	m.entry = &bankEntry{
		row: field.row, amount: amount, booked: booked, refDay: dayOf(dated), bankRef: theirs,
		references: append([]string{ours}, field.lines[1:]...),
		details:    BankDetails{Returned: parts[3][0] == 'R' || parts[5][1:] == "RTI"},
	}
	return nil
}

// parseMT940Balance takes the statement's currency for a balance that names none.
func parseMT940Balance(value string, currency money.Currency) (money.Money, calendar.Date, error) {
	parts := mt940Balance.FindStringSubmatch(value)
	if len(parts) == 0 || (parts[3] == "" && currency == "") {
		return money.Money{}, "", fmt.Errorf("%.40q is not a balance such as C260331EUR12,50", value)
	}
	currency, err := money.ParseCurrency(cmp.Or(parts[3], string(currency)))
	if err != nil {
		return money.Money{}, "", err
	}
	balance, err := mt940Amount(parts[4], currency, parts[1] == "D")
	return balance, mt940Day(parts[2]), err
}

func mt940Amount(text string, currency money.Currency, negative bool) (money.Money, error) {
	amount, err := isoDecimal(strings.Replace(text, ",", ".", 1), currency)
	if negative {
		amount = amount.Neg()
	}
	return amount, err
}

// mt940Text joins wrapped lines, and the numbered subfields over which some banks spread one text.
func mt940Text(lines []string) string {
	text := strings.Join(lines, "")
	if structured := mt940Structured.FindStringSubmatch(text); structured != nil {
		return mt940Subfield.ReplaceAllStringFunc(text, func(mark string) string {
			switch number := integer(mark[1:]); {
			case mark[:1] != structured[1]:
				return mark
			case (number > 20 && number < 30) || number == 33 || number > 60:
				return ""
			}
			return " "
		})
	}
	var joined strings.Builder
	for n, line := range lines {
		line, full := unpadded(n, line)
		if joined.WriteString(line); !full {
			joined.WriteByte(' ')
		}
	}
	return joined.String()
}

// unpadded takes the spaces off the nth line of a :86: if they run beyond the margin, and tells if it is full.
func unpadded(n int, line string) (text string, full bool) {
	length := utf8.RuneCountInString(line)
	if n == 0 {
		length += len(":86:") // Some banks count the tag.
	}
	if length > mt940LineLength && utf8.RuneCountInString(line) != mt940LineLength {
		line = strings.TrimRight(line, " ")
	}
	return line, length >= mt940LineLength
}
