package statement

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/payloom/payloom/internal/base/money"
)

// Type codes of BAI2.
const (
	bai2Opening, bai2Closing = 10, 15
	bai2Credits, bai2Debits  = 100, 400
	bai2Note                 = 890
)

var (
	// bai2Returns are the type codes of returned items and reversals.
	bai2Returns = []int64{168, 252, 257, 266, 468, 552, 557, 566}
	achReason   = regexp.MustCompile(`\bR[0-8][0-9]\b`)

	// bai2Follows has the records that may come after each.
	bai2Follows = map[string][]string{
		"": {"01"}, "01": {"02", "99"}, "02": {"03", "98"}, "03": {"16", "49"}, "16": {"16", "49"},
		"49": {"03", "98"}, "98": {"02", "99"}, "99": {"01"},
	}
)

// bai2Control is what the trailer of an account, a group or a file must state.
type bai2Control struct{ total, members, records int64 }

type bai2Reader struct {
	*bankFile
	file, group, account bai2Control
	// day, currency and interim are the group's.
	day      time.Time
	currency string
	interim  bool
	// stated has the account's balances and summaries by their code, and listed what its details come to.
	stated, listed map[int64]int64
}

func readBAI2(r *reading, file *io.SectionReader) error {
	text, _, err := textOf(file, r.Mapping.encoding())
	if err != nil {
		return err
	}
	b, records := bai2Reader{bankFile: newBankFile(r)}, bai2Records{lines: newLines(text, 0)}
	defer b.close()
	for previous := ""; ; {
		record, err := records.next()
		switch {
		case errors.Is(err, io.EOF) && previous != "99":
			return faultAt(max(records.lines.number, 1), "the file ends with no trailer (99), so it is cut short")
		case errors.Is(err, io.EOF) && b.statements == 0:
			return faultAt(1, "the file has no account (03)")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case records.ahead == nil && record.code != "99":
			previous = record.code // The last record may be a part of one.
			continue
		case !slices.Contains(bai2Follows[previous], record.code):
			return faultAt(record.row, "a record %s stands where one of %v is due, so some are missing", record.code,
				bai2Follows[previous])
		}
		if err := b.read(record); err != nil {
			return err
		}
		previous = record.code
	}
}

func (b *bai2Reader) read(record *bai2Record) error {
	switch record.code {
	case "01":
		b.file = bai2Control{}
	case "02":
		b.group, b.file.members = bai2Control{}, b.file.members+1
	case "03":
		b.account, b.group.members = bai2Control{}, b.group.members+1
	}
	for _, control := range []*bai2Control{&b.file, &b.group, &b.account} {
		control.records += int64(record.size)
	}
	switch record.code {
	case "01":
		record.skip(7)
		if version := record.field(); version != "" && integer(version) != 2 {
			record.blame("this is version %.20s of BAI, and only version 2 is read", version)
		}
	case "02":
		b.readGroup(record)
	case "03":
		b.readAccount(record)
	case "16":
		return b.readDetail(record)
	case "49":
		return b.endAccount(record)
	case "98":
		b.group.check(record, "accounts")
	case "99":
		b.file.check(record, "groups")
	}
	return record.fault
}

func (b *bai2Reader) readGroup(record *bai2Record) {
	record.skip(2)
	switch status := record.field(); status {
	case "", "1", "3": // A correction stands for its day as an update does.
	case "2":
		record.blame("the group is a deletion (status 2); ask the bank for the corrected statement")
	case "4":
		record.blame("the group is a test (status 4), and tells of no real money")
	default:
		record.blame("%.20q is not a group's status", status)
	}
	date := record.field()
	day, err := time.Parse("060102", date)
	if err != nil {
		record.blame("%.20q is not a date such as 260331", date)
	}
	record.skip(1)
	b.day, b.currency = dayOf(day).Start(b.Zone), cmp.Or(record.field(), "USD")
	b.interim = slices.Contains([]string{"1", "3"}, record.field())
}

func (b *bai2Reader) readAccount(record *bai2Record) {
	account, err := required(record.field())
	if err != nil {
		record.blame("the account %w", err)
	}
	currency, err := money.ParseCurrency(cmp.Or(record.field(), b.currency))
	if err != nil {
		record.blame("%w", err)
	}
	b.statement = Statement{Account: account, Currency: currency, Interim: b.interim, Checked: true}
	b.period = period{start: exactly(dayOf(b.day)), end: exactly(dayOf(b.day))}
	b.stated, b.listed = map[int64]int64{}, map[int64]int64{}
	for record.more() {
		code, coded := record.number("type code")
		if !coded {
			continue
		}
		amount, given := b.amount(record)
		record.skip(1) // Banks count items in ways of their own.
		if record.skipFunds(); given {
			b.stated[code] = amount
		}
	}
}

// amount reads an amount, and adds it to the control totals.
func (b *bai2Reader) amount(record *bai2Record) (amount int64, given bool) {
	amount, given = record.number("amount")
	if amount > money.MaxAmount || amount < -money.MaxAmount {
		record.blame("the amount %d is too large", amount)
	}
	b.file.total, b.group.total, b.account.total = b.file.total+amount, b.group.total+amount, b.account.total+amount
	return amount, given
}

func (b *bai2Reader) readDetail(record *bai2Record) error {
	code, _ := record.number("type code")
	amount, given := b.amount(record)
	record.skipFunds()
	side := bai2Side(code)
	switch {
	case code == bai2Note:
		return record.fault
	case side == 0:
		record.blame("the type code %03d is neither a credit nor a debit", code)
	case !given || amount < 0:
		record.blame("a detail needs an amount with no sign")
	}
	if record.fault != nil {
		return record.fault
	}
	b.listed[side] += amount
	entry := bankEntry{row: record.row, booked: b.day, bankRef: significantReference(record.field())}
	entry.references, entry.text = []string{significantReference(record.field())}, record.pieces
	if entry.amount = b.statement.Currency.Of(amount); side == bai2Debits {
		entry.amount = entry.amount.Neg()
	}
	if entry.details.Returned = slices.Contains(bai2Returns, code); entry.details.Returned {
		entry.details.Reason.Code = achReason.FindString(entry.words())
	}
	return b.add(entry)
}

// significantReference is empty for the zeros with which banks fill a field.
func significantReference(text string) string {
	if significant(text) == "" {
		return ""
	}
	return text
}

// bai2Side returns the summary that a detail counts towards, or zero.
func bai2Side(code int64) int64 {
	switch {
	case code >= 100 && code < 400, code >= 920 && code < 960:
		return bai2Credits
	case code >= 400 && code < 700, code >= 960 && code < 1000:
		return bai2Debits
	}
	return 0
}

func (b *bai2Reader) endAccount(record *bai2Record) error {
	if b.account.check(record, ""); record.fault != nil {
		return record.fault
	}
	s := &b.statement
	for _, code := range []int64{bai2Credits, bai2Debits} {
		stated, given := b.stated[code]
		// An interim summary may cover the day so far, where the details are only the new ones.
		if listed := b.listed[code]; given && !s.Interim && stated != listed {
			s.disagree(record.row, "03", "the summary %d is %s, but its details come to %s", code,
				s.Currency.Of(stated), s.Currency.Of(listed))
		}
	}
	balance := func(code int64) *money.Money {
		if stated, given := b.stated[code]; given {
			return new(s.Currency.Of(stated))
		}
		return nil
	}
	if s.Opening, s.Closing = balance(bai2Opening), balance(bai2Closing); s.Interim {
		s.Opening, s.Closing = nil, nil // They are those of the last close, or of a moment between two details.
	}
	if s.Opening != nil && s.Closing != nil {
		b.checkBalance(record.row, "03", *s.Closing)
	}
	b.deriveOpening()
	return b.endStatement(record.row, string(dayOf(b.day))+"|"+strconv.FormatInt(b.account.total, 10))
}

// check compares a trailer with the records above it. An account's trailer counts no members.
func (c bai2Control) check(record *bai2Record, members string) {
	compare := func(what string, due int64) {
		if stated, given := record.number(what); !given {
			record.blame("the %s is missing, so the file may be cut short", what)
		} else if stated != due {
			record.blame("the %s is %d, but the records come to %d", what, stated, due)
		}
	}
	if compare("control total", c.total); members != "" {
		compare("number of "+members, c.members)
	}
	compare("number of records", c.records)
}
