package plans

import (
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
)

// Next returns the schedule's first time after a moment, in UTC. A day has one such time at most: one that the zone's
// clocks skip comes at their jump, and one that they show twice counts once.
func (s Schedule) Next(after time.Time, zone *time.Location) time.Time {
	timeOfDay := time.Duration(s.Hour)*time.Hour + time.Duration(s.Minute)*time.Minute
	// Every schedule has a day in any 31, which ends the loop.
	for day := calendar.DateOf(after, zone).Start(time.UTC); ; day = day.AddDate(0, 0, 1) {
		if at := calendar.OnClocks(day.Add(timeOfDay), zone); s.paysOn(day) && at.After(after) {
			return at.UTC()
		}
	}
}

func (s Schedule) paysOn(day time.Time) bool {
	switch s.Every {
	case wire.PayoutIntervalWeek:
		return day.Weekday() == s.Weekday
	case wire.PayoutIntervalMonth:
		lastOfMonth := day.AddDate(0, 0, 1).Day() == 1
		return day.Day() == max(1, s.MonthDay) || lastOfMonth && day.Day() < s.MonthDay
	default:
		return true
	}
}
