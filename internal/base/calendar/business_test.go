package calendar_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/calendar"
)

// holidaysOf returns the weekdays of a year that are no business days.
func holidaysOf(days calendar.BusinessDays, year calendar.Date) (closed []calendar.Date) {
	for day := year + "-01-01"; day <= year+"-12-31"; day = day.AddDays(1) {
		if weekday := day.Start(time.UTC).Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			continue
		}
		if !days.Has(day) {
			closed = append(closed, day[len("2026-"):])
		}
	}
	return closed
}

func TestEachCalendarHasItsOwnHolidays(t *testing.T) {
	t.Parallel()
	assert.Empty(t, holidaysOf(calendar.Weekdays, "2025"))
	assert.Equal(t, []calendar.Date{"01-01", "04-18", "04-21", "05-01", "12-25", "12-26"},
		holidaysOf(calendar.TARGET2, "2025"))
	// Independence Day is a Sunday, and moves. Juneteenth, Christmas and the next New Year are Saturdays, and do not.
	assert.Equal(t, []calendar.Date{"01-01", "01-18", "02-15", "05-31", "07-05", "09-06", "10-11", "11-11", "11-25"},
		holidaysOf(calendar.FederalReserve, "2027"))
	assert.Equal(t, []calendar.Date{"01-01", "04-03", "04-06", "05-01", "12-24", "12-25"},
		holidaysOf(calendar.TARGET2.Without("2026-12-24"), "2026"))
}

func TestBusinessDaysAreCountedOverWeekendsAndHolidays(t *testing.T) {
	t.Parallel()
	const thursday, goodFriday, tuesday calendar.Date = "2026-04-02", "2026-04-03", "2026-04-07"
	days := calendar.TARGET2
	assert.Equal(t, tuesday, days.Add(thursday, 1))
	assert.Equal(t, thursday, days.Add(tuesday, -1))
	assert.Equal(t, goodFriday, days.Add(goodFriday, 0))
	assert.Equal(t, calendar.Date("2026-04-13"), days.Add(goodFriday, 5))
	assert.Equal(t, tuesday, days.OnOrAfter(goodFriday))
	assert.Equal(t, thursday, days.OnOrAfter(thursday))
}
