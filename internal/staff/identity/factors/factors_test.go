package factors_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/staff/identity/factors"
)

func TestACodeIsGoodForItsPeriodAndItsNeighbours(t *testing.T) {
	t.Parallel()
	// The key, the time and the code's last six digits are a test vector of RFC 6238.
	const key factors.AppKey = "otpauth://totp/x?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
	made := time.Unix(1111111109, 0)
	for late, good := range map[int]bool{-60: false, -30: true, 0: true, 30: true, 31: false} {
		period, err := key.Match("081804", made.Add(time.Duration(late)*time.Second))
		require.NoError(t, err)
		assert.Equal(t, good, period.Equal(time.Unix(1111111080, 0)), "%d s late", late)
		assert.Equal(t, good, !period.IsZero(), "%d s late", late)
	}
}

func TestACodeIsSixDigits(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]bool{
		"081804": true, "081 804": true, "081804\n": true, "": false, "08180": false, "0818045": false, "08x804": false, "٠٨١": false,
	} {
		_, ok := factors.ParseCode(typed)
		assert.Equal(t, want, ok, typed)
	}
}

func TestAYearAllowsFewGuesses(t *testing.T) {
	t.Parallel()
	var guesses int
	for spent := time.Duration(0); spent < 365*24*time.Hour && guesses < 1000; spent += factors.RestAfter(guesses) {
		guesses++
	}
	assert.Less(t, guesses, 400)
	assert.Zero(t, factors.RestAfter(factors.MaxWrongCodes-1))
	assert.Equal(t, time.Minute, factors.RestAfter(factors.MaxWrongCodes))
}

func TestPasskeysNeedAHostNameAndTLS(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]bool{
		"https://pay.example.com": true, "https://Pay.example.com:8443/": true, "http://localhost:8080": true,
		"http://pay.example.com": false, "http://127.0.0.1:8080": false, "https://192.0.2.1": false, "": false,
	} {
		assert.Equal(t, want, factors.NewSite(address) != nil, address)
	}
}
