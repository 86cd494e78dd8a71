package console

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPastBalanceIsTakenAtTheEndOfAMinute(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	now := time.Date(2026, time.June, 1, 10, 0, 30, 0, time.UTC)

	at, err := endOfMinute("2026-03-31T23:59", berlin, now)
	require.NoError(t, err)
	assert.Equal(t, "2026-03-31T21:59:59.999999Z", at.UTC().Format(time.RFC3339Nano))

	for _, present := range []string{"", "2026-06-01T12:00"} {
		at, err := endOfMinute(present, berlin, now)
		require.NoError(t, err)
		assert.Zero(t, at, present)
	}
	for text, why := range map[string]string{
		"2026-06-01T12:01": "future", "2026-03-29T02:30": "skipped", "yesterday": "such as",
		"0000-01-01T00:00": "such as",
	} {
		_, err := endOfMinute(text, berlin, now)
		assert.ErrorContains(t, err, why, text)
	}
}
