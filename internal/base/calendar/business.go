package calendar

import (
	"slices"
	"time"

	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/ecb"
	"github.com/rickar/cal/v2/us"
)

// BusinessDays are the days on which a bank works. The zero value is Monday to Friday.
type BusinessDays struct {
	yearly []*cal.Holiday
	closed []Date
}

var (
	// Weekdays has no holidays.
	Weekdays = BusinessDays{}
	// TARGET2 are the days on which euro transfers settle.
	TARGET2 = BusinessDays{yearly: ecb.Holidays}
	// FederalReserve are the days on which ACH entries settle.
	FederalReserve = BusinessDays{yearly: federalReserveHolidays()}
)

// federalReserveHolidays differ from the government's: the Fed is open on the Friday before a Saturday's holiday.
func federalReserveHolidays() (holidays []*cal.Holiday) {
	for _, holiday := range []*cal.Holiday{
		us.NewYear, us.MlkDay, us.PresidentsDay, us.MemorialDay, us.Juneteenth, us.IndependenceDay, us.LaborDay,
		us.ColumbusDay, us.VeteransDay, us.ThanksgivingDay, us.ChristmasDay,
	} {
		holidays = append(holidays, holiday.Clone(&cal.Holiday{Observed: []cal.AltDay{{Day: time.Sunday, Offset: 1}}}))
	}
	return holidays
}

// Without returns the business days less some more holidays.
func (b BusinessDays) Without(holidays ...Date) BusinessDays {
	return BusinessDays{yearly: b.yearly, closed: slices.Concat(b.closed, holidays)}
}

// Has reports whether a day is a business day.
func (b BusinessDays) Has(day Date) bool {
	start := day.Start(time.UTC)
	if cal.IsWeekend(start) || slices.Contains(b.closed, day) {
		return false
	}
	_, observed, _ := (&cal.Calendar{Holidays: b.yearly}).IsHoliday(start)
	return !observed
}

// OnOrAfter returns the day itself if it is a business day, or else the next one.
func (b BusinessDays) OnOrAfter(day Date) Date { return b.Add(day.AddDays(-1), 1) }

// Before returns the last business day before a day.
func (b BusinessDays) Before(day Date) Date { return b.Add(day, -1) }

// Add returns the day that is so many business days later, or earlier. With none to add, it is the day itself.
func (b BusinessDays) Add(day Date, days int) Date {
	step := 1
	if days < 0 {
		step, days = -1, -days
	}
	for days > 0 {
		if day = day.AddDays(step); b.Has(day) {
			days--
		}
	}
	return day
}
