package plans_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/plans"
)

func TestAScheduleComesAtItsTimesInTheTenantsZone(t *testing.T) {
	daily := func(hour, minute int) plans.Schedule {
		return plans.Schedule{Every: wire.PayoutIntervalDay, Hour: hour, Minute: minute}
	}
	monthly := func(day int) plans.Schedule {
		return plans.Schedule{Every: wire.PayoutIntervalMonth, MonthDay: day, Hour: 6}
	}
	for name, each := range map[string]struct {
		schedule plans.Schedule
		zone     string
		times    []string // the first is where the search begins
	}{
		"later on the same day": {
			daily(6, 0), "UTC", []string{"2025-01-01T05:59Z", "2025-01-01T06:00Z", "2025-01-02T06:00Z"},
		},
		"a weekday that begins before UTC's": {
			plans.Schedule{Every: wire.PayoutIntervalWeek, Weekday: time.Friday, Hour: 6},
			"Asia/Tokyo",
			[]string{"2025-01-01T00:00Z", "2025-01-02T21:00Z", "2025-01-09T21:00Z"},
		},
		"the 31st": {monthly(31), "UTC", []string{
			"2025-01-01T00:00Z", "2025-01-31T06:00Z", "2025-02-28T06:00Z", "2025-03-31T06:00Z", "2025-04-30T06:00Z",
		}},
		"the 30th in a leap year": {
			monthly(30), "UTC", []string{"2024-01-31T00:00Z", "2024-02-29T06:00Z", "2024-03-30T06:00Z"},
		},
		"a time that the clocks skip": {
			daily(2, 30), "Europe/Berlin", []string{"2025-03-29T01:30Z", "2025-03-30T01:00Z", "2025-03-31T00:30Z"},
		},
		"a time that they show twice": {
			daily(1, 30), "America/New_York", []string{"2025-11-01T05:30Z", "2025-11-02T05:30Z", "2025-11-03T06:30Z"},
		},
		"a day with no midnight": {
			daily(0, 0), "America/Santiago", []string{"2024-09-07T04:00Z", "2024-09-08T04:00Z", "2024-09-09T03:00Z"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			const layout = "2006-01-02T15:04Z07:00"
			zone, err := time.LoadLocation(each.zone)
			require.NoError(t, err)
			at, err := time.Parse(layout, each.times[0])
			require.NoError(t, err)
			for _, want := range each.times[1:] {
				at = each.schedule.Next(at, zone)
				assert.Equal(t, want, at.Format(layout))
			}
		})
	}
}
