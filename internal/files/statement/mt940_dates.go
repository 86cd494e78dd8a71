package statement

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
)

// maxValueDays is how far a value date is taken to lie from the day of booking.
const maxValueDays = 45

var mt940Closing = regexp.MustCompile(`^\s*[CD] ?([0-9]{6})`)

// closingDays reads ahead in an MT940 file for the days of its closing balances, which follow the entries.
type closingDays struct {
	lines *textLines
	day   calendar.Date
}

// after returns the day of the first closing balance below a row. It is empty if there is none, and the reader that
// follows then finds the fault.
func (c *closingDays) after(row int) calendar.Date {
	for c.lines.number <= row {
		if c.day = c.next(); c.day == "" {
			break
		}
	}
	return c.day
}

func (c *closingDays) next() calendar.Date {
	for {
		line, err := c.lines.next()
		if err != nil {
			return ""
		}
		if value, closes := strings.CutPrefix(trimControls(line), ":62F:"); closes {
			if parts := mt940Closing.FindStringSubmatch(value); parts != nil {
				return mt940Day(parts[1])
			}
			return ""
		}
	}
}

// bookingDay returns the day of an entry that has only a value date. If that lies outside its statement, the entry was
// back-valued or valued ahead, and belongs to the statement's last day.
func bookingDay(value, opened, closed calendar.Date) calendar.Date {
	if opened == "" || closed < opened || (opened <= value && value <= closed) ||
		max(value.DaysUntil(opened), closed.DaysUntil(value)) > maxValueDays {
		return value
	}
	return closed
}

// mt940Day is empty for what is no day, as some banks date a first opening balance 000000.
func mt940Day(text string) calendar.Date {
	moment, err := mt940Date(text, "", time.UTC)
	if err != nil {
		return ""
	}
	return dayOf(moment)
}

// mt940Date returns the entry date, in the year that puts it nearest the value date, or else the value date.
func mt940Date(value, entry string, zone *time.Location) (time.Time, error) {
	year, valueMonth := 2000+integer(value[:2]), integer(value[2:4])
	monthAndDay := cmp.Or(entry, value[2:])
	month, day := integer(monthAndDay[:2]), integer(monthAndDay[2:])
	if min(valueMonth, month, day) < 1 || max(valueMonth, month) > 12 || day > 31 {
		return time.Time{}, fmt.Errorf("%q is not a date such as 260331, or 2603310401 with its entry date",
			value+entry)
	}
	if year >= 2080 {
		year -= 100
	}
	if month-valueMonth > 6 {
		year--
	} else if valueMonth-month > 6 {
		year++
	}
	// Banks that count 30 days to a month write 30 February.
	day = min(day, daysIn(year, time.Month(month)))
	return calendar.OnClocks(time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC), zone), nil
}
