package statement

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/width"

	"github.com/payloom/payloom/internal/base/calendar"
)

// A time outside these years is a number that was taken for one.
const firstYear, lastYear = 1970, 2199

// dateOrder is the order of day, month and year.
type dateOrder string

const (
	yearFirst  dateOrder = "YMD"
	dayFirst   dateOrder = "DMY"
	monthFirst dateOrder = "MDY"
)

var (
	partedDate = regexp.MustCompile(
		`^([0-9]{1,4}|[A-Z]{3,9})([-/. 年]+)([0-9]{1,2}|[A-Z]{3,9})[-/., 月]+([0-9]{1,4})日?(?:[T, ]+(.+))?$`,
	)
	packedDate = regexp.MustCompile(`^([0-9]{8}|[0-9]{6})(?:[T ]?([0-9]{2})([0-9]{2})([0-9]{2})(Z?)|[T ](.+))?$`)
	clockTime  = regexp.MustCompile(`^([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]{1,9}))?)? ?([AP]M)?` +
		` ?(Z|UTC|GMT)?(?:([-+])([0-9]{2})(?::?([0-9]{2}))?)?$`)
	serialDate = regexp.MustCompile(`^[0-9]{5}(\.[0-9]+)?$`)
	unixTime   = regexp.MustCompile(`^1[0-9]{9}([0-9]{3})?$`)
)

// dates reads a file's times as people write them.
type dates struct {
	zone *time.Location
	// order is the configured one, and seen the one that the file has used beyond doubt.
	order, seen dateOrder
	// serials is whether a number counts days, as in a workbook.
	serials, from1904 bool

	// A date that leaves its order open is settled by a survey of its column, or else by the statement's day.
	survey  func(column int) dateSurvey
	column  int
	day     calendar.Date
	settled dateOrder
}

func (d *dates) parse(text string) (time.Time, error) {
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		moment, err = time.Parse(time.DateTime, text)
		moment = calendar.OnClocks(moment, d.zone)
	}
	if err != nil {
		moment, err = d.parseSpelled(spelled(text))
	}
	if err == nil && (moment.Year() < firstYear || moment.Year() > lastYear) {
		err = fmt.Errorf("%.40q is not a time such as 2026-03-31 09:30:00", text)
	}
	return moment.UTC(), err
}

func spelled(text string) string { return strings.ToUpper(typography.Replace(width.Fold.String(text))) }

// parseSpelled returns the zero time for what is no time at all.
func (d *dates) parseSpelled(text string) (time.Time, error) {
	if unixTime.MatchString(text) {
		milliseconds, err := strconv.ParseInt((text + "000")[:13], 10, 64)
		return time.UnixMilli(milliseconds), err
	}
	if d.serials && serialDate.MatchString(text) {
		days, _ := strconv.ParseFloat(text, 64) // It is well formed.
		wall, err := excelize.ExcelDateToTime(days, d.from1904)
		return calendar.OnClocks(wall.Truncate(time.Second), d.zone), err
	}
	if parts := packedDate.FindStringSubmatch(text); len(parts) > 0 && (len(parts[1]) == 8 || d.order != "") {
		date, clock := parts[1], parts[6]
		if parts[2] != "" {
			clock = strings.Join(parts[2:5], ":") + parts[5]
		}
		if order := cmp.Or(d.order, yearFirst); order != yearFirst {
			return d.assemble(order, [3]string{date[:2], date[2:4], date[4:]}, clock), nil
		}
		month := len(date) - len("MMDD")
		return d.assemble(yearFirst, [3]string{date[:month], date[month : month+2], date[month+2:]}, clock), nil
	}
	parts := partedDate.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, nil
	}
	fields := [3]string{parts[1], parts[3], parts[4]}
	order, err := d.orderOf(fields, parts[2])
	if errors.Is(err, errYearUnclear) || errors.Is(err, errOrderUnclear) {
		if order = d.settle(fields, parts[2]); order != "" {
			err = nil
		}
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("%.40q %w; set date_layout", text, err)
	}
	return d.assemble(order, fields, parts[5]), nil
}

func (d *dates) orderOf(fields [3]string, separator string) (dateOrder, error) {
	first, second := integer(fields[0]), integer(fields[1])
	var shown dateOrder
	switch {
	case !allDigits(fields[0]):
		return monthFirst, nil
	case len(fields[0]) == len("YYYY"):
		return yearFirst, nil
	case !allDigits(fields[1]) && d.order != yearFirst:
		return dayFirst, nil
	case d.order != "":
		return d.order, nil
	case len(fields[2]) != len("YYYY"):
		return "", errYearUnclear
	case first > 12:
		shown = dayFirst
	case second > 12:
		shown = monthFirst
	case d.seen != "":
		return d.seen, nil
	case first == second:
		return dayFirst, nil
	case separator == ".": // Nobody who writes points puts the month first.
		shown = dayFirst
	default:
		return "", errOrderUnclear
	}
	if d.seen = cmp.Or(d.seen, shown); d.seen != shown {
		return "", errOrderChanged
	}
	return shown, nil
}

var (
	errYearUnclear  = errors.New("is ambiguous, as its year is not written in full")
	errOrderUnclear = errors.New("is ambiguous, as either the day or the month may come first")
	errOrderChanged = errors.New("has day and month in another order than the rows above")
)

// assemble returns the zero time if there is no such day or time of day.
func (d *dates) assemble(order dateOrder, fields [3]string, clock string) time.Time {
	field := func(letter string) string { return fields[strings.Index(string(order), letter)] }
	year, month, day := integer(field("Y")), monthOf(field("M")), integer(field("D"))
	if len(field("Y")) == len("YY") {
		year += 2000
	} else if len(field("Y")) != len("YYYY") {
		return time.Time{}
	}
	parts := clockTime.FindStringSubmatch(cmp.Or(clock, "0:00"))
	if parts == nil || month < time.January || month > time.December || day < 1 || day > daysIn(year, month) {
		return time.Time{}
	}
	hour, minute, second, half := integer(parts[1]), integer(parts[2]), integer(parts[3]), parts[5]
	if hour > 23 || (half != "" && hour > 12) || max(minute, second, integer(parts[9])) > 59 || integer(parts[8]) > 14 {
		return time.Time{}
	}
	if half != "" {
		hour %= 12
	}
	if half == "PM" {
		hour += 12
	}
	zone := d.zone
	if parts[6] != "" || parts[7] != "" {
		zone = time.FixedZone("", integer(parts[7]+"60")*(integer(parts[8])*60+integer(parts[9])))
	}
	nanosecond := integer((parts[4] + "000000000")[:9])
	return calendar.OnClocks(time.Date(year, month, day, hour, minute, second, nanosecond, time.UTC), zone)
}

func monthOf(text string) time.Month {
	for month := time.January; month <= time.December && !allDigits(text); month++ {
		if strings.HasPrefix(strings.ToUpper(month.String()), text) {
			return month
		}
	}
	return time.Month(integer(text))
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// integer is zero for text that is no number.
func integer(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
