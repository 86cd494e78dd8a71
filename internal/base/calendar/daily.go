package calendar

import "time"

// DailyAround returns when a zone's clocks last reached a time of day, by now, and when they next will.
// Only the hour and the minute of timeOfDay count.
func DailyAround(now, timeOfDay time.Time, zone *time.Location) (last, next time.Time) {
	sinceMidnight := time.Duration(timeOfDay.Hour())*time.Hour + time.Duration(timeOfDay.Minute())*time.Minute
	on := func(day Date) time.Time { return OnClocks(day.Start(time.UTC).Add(sinceMidnight), zone) }
	today := DateOf(now, zone)
	if on(today).After(now) {
		return on(today.AddDays(-1)), on(today)
	}
	return on(today), on(today.AddDays(1))
}
