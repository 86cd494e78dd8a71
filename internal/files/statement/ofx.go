package statement

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
)

// maxQuietDays is how long before its first entry a download may begin. Banks repeat any start that was asked for, even
// if they no longer have the entries of those days.
const maxQuietDays = 31

var (
	// As in 20260331093000.000[-5:EST]. All that follows the date is optional.
	ofxTime = regexp.MustCompile(
		`^([0-9]{8})([0-9]{4}(?:[0-9]{2})?)?(?:[.:][0-9]+)? ?(?:\[([-+]?[0-9]{1,2}(?:\.[0-9]+)?)(?::[^\]]*)?\])?$`,
	)

	ofxStatements = []string{"STMTRS", "CCSTMTRS"}
	// ofxAggregates are those whose values are kept apart. Pending entries and available balances are never read.
	ofxAggregates = []string{
		"STMTTRN", "BANKACCTFROM", "CCACCTFROM", "LEDGERBAL", "STMTTRNP", "AVAILBAL", "BALLIST",
	}
	ofxValues = []string{
		"CURDEF", "DTSTART", "DTEND", "ACCTID", "BANKID", "BALAMT", "DTASOF", "DTPOSTED", "TRNAMT", "FITID", "NAME",
		"EXTDNAME", "MEMO", "CHECKNUM", "REFNUM", "CORRECTFITID", "CURRENCY", "CURSYM",
	}
)

// ofxFields has an aggregate's values by their tag.
type ofxFields map[string]string

type ofxReader struct {
	*bankFile
	// own has the statement's values, and is nil between statements. Its ledger balance is among them.
	own ofxFields
	// aggregate is the one that is open within it, from a row on, and inner has its values.
	aggregate string
	row       int
	inner     ofxFields
	// identity tells the statement from one of the same days with other entries.
	identity string
}

func readOFX(r *reading, file *io.SectionReader) error {
	tags, err := newOFXTags(file, r.Mapping.encoding())
	if err != nil {
		return err
	}
	o := ofxReader{bankFile: newBankFile(r)}
	defer o.close()
	for last := ""; ; {
		name, value, row, err := tags.next()
		switch {
		case errors.Is(err, io.EOF) && (last != "/OFX" || o.own != nil):
			return faultAt(row, "the file ends with no </OFX> after its statements, so it is cut short")
		case errors.Is(err, io.EOF) && o.statements == 0:
			return faultAt(1, "the file has no statement of a bank or card account, which is a STMTRS or a CCSTMTRS")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if err := o.take(row, name, value); err != nil {
			return err
		}
		last = name
	}
}

func (o *ofxReader) take(row int, tag, value string) error {
	name, ends := strings.CutPrefix(tag, "/")
	isStatement, isAggregate := slices.Contains(ofxStatements, name), slices.Contains(ofxAggregates, name)
	switch {
	case isStatement && !ends && o.own == nil:
		o.own, o.statement.Export = ofxFields{}, true
	case o.own == nil && name == "STMTTRN":
		return faultAt(row, "the entry is in no statement of a bank or card account")
	case o.own == nil:
	case isAggregate && ends && name == o.aggregate:
		return o.endAggregate()
	case (isAggregate || isStatement) && (o.aggregate != "" || ends == isAggregate):
		return faultAt(row, "<%s> is out of place, so a part of the file is missing", tag)
	case isAggregate:
		o.aggregate, o.row, o.inner = name, row, ofxFields{}
	case isStatement:
		return o.finish(row)
	case ends || !slices.Contains(ofxValues, name):
	case o.aggregate == "":
		o.own[name] = value
	case name == "TRNAMT" && o.inner[name] != "":
		return faultAt(row, "the entry has two amounts, so a part of the file is missing")
	default:
		o.inner[name] = cmp.Or(o.inner[name], value)
	}
	return nil
}

func (o *ofxReader) endAggregate() (err error) {
	aggregate := o.aggregate
	switch o.aggregate = ""; aggregate {
	case "STMTTRN":
		return o.readEntry(o.inner)
	case "LEDGERBAL":
		o.own["BALAMT"], o.own["DTASOF"] = o.inner["BALAMT"], o.inner["DTASOF"]
	case "BANKACCTFROM", "CCACCTFROM":
		o.statement.Account, err = required(o.inner["ACCTID"])
	}
	return faultIn(o.row, "ACCTID", err)
}

// faultIn gives a cause its place in the file.
func faultIn(row int, column string, cause error) error {
	if cause == nil {
		return nil
	}
	return &Error{Row: row, Column: column, Cause: cause}
}

// begin takes the statement's currency, and requires its account.
func (o *ofxReader) begin(row int) (err error) {
	if o.statement.Account == "" {
		return faultAt(row, "no account (ACCTID) comes before it")
	}
	o.statement.Currency, err = money.ParseCurrency(o.own["CURDEF"])
	return faultIn(row, "CURDEF", err)
}

func (o *ofxReader) readEntry(fields ofxFields) error {
	if err := o.begin(o.row); err != nil {
		return err
	}
	if fields["CORRECTFITID"] != "" {
		return faultAt(o.row, "the entry corrects an earlier one (CORRECTFITID); download its day again in full")
	}
	// In ORIGCURRENCY, the currency is one that the amount has been converted from.
	if _, unconverted := fields["CURRENCY"]; unconverted &&
		!strings.EqualFold(cmp.Or(fields["CURSYM"], o.own["CURDEF"]), o.own["CURDEF"]) {
		return faultAt(o.row, "the entry is in %.10s, but the account is in %s", fields["CURSYM"], o.statement.Currency)
	}
	amount, err := ofxAmount(fields["TRNAMT"], o.statement.Currency)
	if err != nil {
		return faultIn(o.row, "TRNAMT", err)
	}
	booked, err := o.moment(fields["DTPOSTED"])
	if err != nil {
		return faultIn(o.row, "DTPOSTED", err)
	}
	party := Party{
		Name: cmp.Or(fields["EXTDNAME"], fields["NAME"]), Account: fields["ACCTID"], BankCode: fields["BANKID"],
	}
	o.identity = cmp.Or(o.identity, fields["FITID"])
	return o.add(bankEntry{
		row: o.row, amount: amount, booked: booked, bankRef: fields["FITID"], details: BankDetails{Party: party},
		references: []string{fields["REFNUM"], significantReference(fields["CHECKNUM"])},
		text:       []string{party.Name, fields["MEMO"]},
	})
}

func (o *ofxReader) finish(row int) error {
	if err := o.begin(row); err != nil {
		return err
	}
	own, identity := o.own, o.identity
	o.own, o.identity = nil, ""
	if end, err := o.moment(own["DTEND"]); err == nil {
		// Banks that give a day with no time mean all of it.
		if o.period.end = endingAt(end); len(own["DTEND"]) == len("YYYYMMDD") {
			o.period.end = exactly(dayOf(end))
		}
	}
	start, err := o.moment(own["DTSTART"])
	if err == nil && dayOf(start).DaysUntil(cmp.Or(o.period.first, o.period.end.inner, dayOf(start))) <= maxQuietDays {
		o.period.start = startingAt(start)
	}
	// Many banks give the balance at the time of the download, which says nothing of an earlier period.
	asOf, undated := o.moment(own["DTASOF"])
	if day := dayOf(asOf); undated == nil && own["BALAMT"] != "" && day >= o.period.last &&
		day >= o.period.end.inner && day <= cmp.Or(o.period.end.outer, o.period.last, day) {
		balance, err := ofxAmount(own["BALAMT"], o.statement.Currency)
		if err != nil {
			return faultIn(row, "BALAMT", err)
		}
		o.statement.Closing, o.period.end = &balance, cmp.Or(o.period.end, exactly(day))
		o.deriveOpening()
	}
	return o.endStatement(row, identity+"|"+own["DTSTART"]+"|"+own["DTEND"])
}

// ofxAmount reads a signed amount, with a point or a comma.
func ofxAmount(text string, currency money.Currency) (money.Money, error) {
	digits, negative := strings.CutPrefix(text, "-")
	return mt940Amount(digits, currency, negative)
}

// moment reads a time. One with no offset is on the channel's clocks, since banks write their own.
func (o *ofxReader) moment(text string) (time.Time, error) {
	malformed := fmt.Errorf("%.40q is not a time such as 20260331093000", text)
	parts := ofxTime.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, malformed
	}
	wall, err := time.Parse("20060102150405", (parts[1] + parts[2] + "000000")[:14])
	if valid := err == nil && wall.Year() >= firstYear && wall.Year() <= lastYear; !valid {
		return time.Time{}, malformed
	}
	if significant(parts[2]) == "" || parts[3] == "" {
		return calendar.OnClocks(wall, o.Zone), nil
	}
	hours, _ := strconv.ParseFloat(parts[3], 64) // It is well formed.
	return onBooksOf(calendar.OnClocks(wall, time.FixedZone("", int(hours*60*60))), o.Zone), nil
}
