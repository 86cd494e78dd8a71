package calendar_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
)

func TestDailyAround(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	halfPastTwo := time.Date(0, 1, 1, 2, 30, 0, 0, time.UTC)
	for now, want := range map[string][2]string{
		"2026-01-10T01:29:59Z": {"2026-01-09T01:30:00Z", "2026-01-10T01:30:00Z"},
		"2026-01-10T01:30:00Z": {"2026-01-10T01:30:00Z", "2026-01-11T01:30:00Z"},
		"2026-03-28T12:00:00Z": {"2026-03-28T01:30:00Z", "2026-03-29T01:00:00Z"}, // The clocks jump over it.
	} {
		moment, err := time.Parse(time.RFC3339, now)
		require.NoError(t, err)
		last, next := calendar.DailyAround(moment, halfPastTwo, berlin)
		assert.Equal(t, want, [2]string{last.UTC().Format(time.RFC3339), next.UTC().Format(time.RFC3339)}, now)
	}
}
