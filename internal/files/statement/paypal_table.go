package statement

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
)

// The columns of the activity download and of the monthly statement.
const (
	paypalDate        = "Date"
	paypalTime        = "Time"
	paypalZone        = "TimeZone"
	paypalCurrency    = "Currency"
	paypalGross       = "Gross"
	paypalFee         = "Fee"
	paypalNet         = "Net"
	paypalID          = "Transaction ID"
	paypalRelatedID   = "Reference Txn ID"
	paypalCode        = "Transaction Event Code"
	paypalType        = "Type"
	paypalDescription = "Description" // the statement's name for the type
	paypalStatus      = "Status"
	paypalImpact      = "Balance Impact"
	paypalInvoice     = "Invoice Number"
	paypalInvoiceID   = "Invoice ID"
	paypalCustom      = "Custom Number"
	paypalSubject     = "Subject"
)

var (
	paypalRequired = []string{paypalDate, paypalTime, paypalCurrency, paypalGross, paypalFee, paypalID}
	paypalOptional = []string{
		paypalZone, paypalNet, paypalRelatedID, paypalCode, paypalType, paypalDescription, paypalStatus, paypalImpact,
		paypalInvoice, paypalInvoiceID, paypalCustom, paypalSubject,
	}

	// paypalCodes has the event code for each of the words that a file without codes uses.
	paypalCodes = map[string]string{
		"general payment": "T0000", "mass pay payment": "T0001", "mass payment": "T0001",
		"subscription payment": "T0002", "preapproved payment bill user payment": "T0003",
		"direct credit card payment": "T0005", "express checkout payment": "T0006", "website payment": "T0007",
		"mobile payment": "T0011", "donation payment": "T0013",
		"chargeback fee": "T0106", "payment fee": "T0107", "partner fee": "T0113", "dispute fee": "T0114",
		"general currency conversion": "T0200", "user initiated currency conversion": "T0201",
		"bank deposit to pp account": "T0300", "general withdrawal": "T0400",
		"general withdrawal - bank account": "T0400", "user initiated withdrawal": "T0403",
		"reversal of ach withdrawal transaction": "T1101", "reversal of ach deposit": "T1104",
		"reversal of general account hold": "T1105", "payment reversal": "T1106", "payment refund": "T1107",
		"fee reversal": "T1108", "fee refund": "T1109", "hold on balance for dispute investigation": "T1110",
		"cancellation of hold for dispute resolution": "T1111", "mass pay reversal": "T1114",
		"mass pay refund": "T1115", "chargeback": "T1201", "chargeback reversal": "T1202",
		"general authorization": "T1300", "reauthorization": "T1301", "void of authorization": "T1302",
		"account hold for open authorization": "T1501", "hold on available balance": "T1503",
		"general hold": "T2101", "general hold release": "T2102", "reserve hold": "T2103", "reserve release": "T2104",
		"payment review hold": "T2105", "payment review release": "T2106", "payment hold": "T2107",
		"payment release": "T2108",
	}

	// paypalOffsets has the zones, in hours east of Greenwich, whose short names mean only one thing.
	paypalOffsets = map[string]int{
		"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "GMT": 0, "UTC": 0, "BST": 1,
		"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "HKT": 8, "SGT": 8, "JST": 9, "AEST": 10, "AEDT": 11,
	}
)

func readPayPal(r *reading, file *io.SectionReader) error {
	head, err := io.ReadAll(decoded(io.NewSectionReader(file, 0, maxRowSize), unicode.UTF8))
	if err != nil {
		return err
	}
	if paypalSearchStart.Match(head) {
		return readPayPalSearch(r, file)
	}
	d := dialect{names: paypalRequired, encoding: unicode.UTF8, zone: time.UTC, day: r.Day}
	zones := map[string]*time.Location{"": r.Zone}
	return readPayPalRows(r, func(visit func(int, PayPalRow) error) (Statement, error) {
		sums := newTotals(paypalGross, paypalFee, paypalNet)
		err := readTable(io.NewSectionReader(file, 0, file.Size()), d, func(t *table) error {
			if err := t.findColumns(paypalRequired, paypalOptional); err != nil {
				return err
			}
			t.spellAs(r.Mapping)
			return sums.eachRow(t, paypalDate, paypalCurrency, func() error {
				if err := t.fit(); err != nil || strings.EqualFold(t.text(paypalImpact), "memo") {
					return err
				}
				if row := paypalRow(&t.row, sums, zones); t.fault == nil {
					return visit(t.number, row)
				}
				return nil
			})
		})
		return sums.statement, cmp.Or(err, sums.doubts.refusal())
	})
}

func paypalRow(r *row, sums *totals, zones map[string]*time.Location) PayPalRow {
	currency := cell(r, paypalCurrency, money.ParseCurrency)
	read := PayPalRow{ID: cell(r, paypalID, required), RelatedID: cell(r, paypalRelatedID, plain)}
	read.Amount, read.Fee = sums.amount(r, paypalGross, currency), currency.Of(0)
	if r.text(paypalFee) != "" {
		read.Fee = sums.amount(r, paypalFee, currency).Neg()
	}
	sums.checkNet(r, paypalNet, read.Amount, read.Fee)
	read.Time, read.Text = paypalMoment(r, zones), freeText(r.text(paypalSubject))
	read.Void = slices.Contains([]string{"denied", "failed"}, strings.ToLower(r.text(paypalStatus)))
	named := paypalType
	if !r.has(named) && r.has(paypalDescription) {
		named = paypalDescription
	}
	code := cell(r, paypalCode, plain)
	if code == "" {
		word := strings.ToLower(cell(r, named, required))
		code = cmp.Or(paypalCodes[word], word)
	}
	read.classify(code, r.text(paypalInvoice), r.text(paypalInvoiceID), r.text(paypalCustom))
	return read
}

// paypalMoment joins a row's date, time and zone.
func paypalMoment(r *row, zones map[string]*time.Location) time.Time {
	day := r.time(paypalDate)
	clock := cell(r, paypalTime, func(text string) (time.Time, error) {
		clock, err := time.Parse(time.TimeOnly, text)
		if err != nil {
			return clock, fmt.Errorf("%.40q is not a time of day such as 09:30:00", text)
		}
		return clock, nil
	})
	zone := cell(r, paypalZone, func(name string) (zone *time.Location, err error) {
		if zone = zones[name]; zone == nil {
			if zone, err = paypalLocation(name, zones[""]); err == nil {
				zones[clone(name)] = zone
			}
		}
		return zone, err
	})
	onClocks := time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, time.UTC)
	return calendar.OnClocks(onClocks, cmp.Or(zone, time.UTC)).UTC()
}

// paypalLocation takes a short name that has several meanings, such as CST, only if the channel's own zone uses it.
func paypalLocation(name string, own *time.Location) (*time.Location, error) {
	if hours, known := paypalOffsets[name]; known {
		return time.FixedZone(name, hours*int(time.Hour/time.Second)), nil
	}
	if offset, err := time.Parse("GMT-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds), nil
	}
	if zone, err := time.LoadLocation(name); err == nil && strings.Contains(name, "/") {
		return zone, nil
	}
	for _, month := range []time.Month{time.January, time.July} {
		if short, _ := time.Date(time.Now().Year(), month, 1, 0, 0, 0, 0, own).Zone(); short == name {
			return own, nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a time zone that is known, or the channel's own", name)
}
