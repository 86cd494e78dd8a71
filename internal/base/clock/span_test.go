package clock_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/clock"
)

func TestParseSpan(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"3d": 3 * clock.Day, "90m": 90 * time.Minute, "1d6h30s": 30*time.Hour + 30*time.Second,
	} {
		got, err := clock.ParseSpan(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "3", "0d", "-1d", "1.5d", "6h1d", "1w", "3d\n", "99999999999999999999d"} {
		_, err := clock.ParseSpan(text)
		assert.ErrorContains(t, err, "such as 3d", text)
	}
}

func TestDescribe(t *testing.T) {
	for span, want := range map[time.Duration]string{
		time.Millisecond:               "less than a second",
		61 * time.Second:               "1 minute and 1 second",
		clock.Day - 5*time.Second:      "1 day",
		3*clock.Day - time.Minute:      "3 days",
		3*clock.Day + 125*time.Minute:  "3 days and 2 hours",
		2*time.Hour + 1799*time.Second: "2 hours and 30 minutes",
	} {
		assert.Equal(t, want, clock.Describe(span))
	}
}
