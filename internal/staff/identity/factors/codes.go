// Package factors owns the two protocols of a second factor: one-time codes and passkeys. It stores nothing.
package factors

import (
	"crypto/subtle"
	"strings"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"
)

const (
	productName = "Payloom"
	// Every authenticator app makes codes of this length, this often.
	codeDigits = 6
	codePeriod = 30 * time.Second
)

// MaxWrongCodes is how many codes in a row can be wrong before the next has to wait.
const MaxWrongCodes = 5

const firstRest, longestRest = time.Minute, 24 * time.Hour

// AppKey is what an authenticator app makes its codes from, as the otpauth address that its QR code holds.
type AppKey string

// NewAppKey returns a random key, which an app lists under the name of the account.
func NewAppKey(account string) (AppKey, error) {
	key, err := totp.Generate(totp.GenerateOpts{Issuer: productName, AccountName: account})
	if err != nil {
		return "", err
	}
	return AppKey(key.URL()), nil
}

// Secret returns what somebody types into an app that cannot scan.
func (k AppKey) Secret() (string, error) {
	key, err := otp.NewKeyFromURL(string(k))
	if err != nil {
		return "", err
	}
	return key.Secret(), nil
}

// Code is the digits that an app shows.
type Code string

// ParseCode reads a code as it was typed, with or without the space that apps show in it.
func ParseCode(typed string) (code Code, ok bool) {
	digits := strings.Join(strings.Fields(typed), "")
	return Code(digits), len(digits) == codeDigits && strings.Trim(digits, "0123456789") == ""
}

// Match returns when the period of a code began, or the zero time for a wrong code. The periods before and after the
// present one count too, since clocks differ and typing takes time.
func (k AppKey) Match(code Code, now time.Time) (time.Time, error) {
	secret, err := k.Secret()
	if err != nil {
		return time.Time{}, err
	}
	var matched time.Time
	for _, shift := range []time.Duration{-codePeriod, 0, codePeriod} {
		period := now.Truncate(codePeriod).Add(shift)
		right, err := totp.GenerateCode(secret, period)
		if err != nil {
			return time.Time{}, err
		}
		if subtle.ConstantTimeCompare([]byte(right), []byte(code)) == 1 {
			matched = period
		}
	}
	return matched, nil
}

// RestAfter returns how long no code is checked after that many wrong ones in a row. It doubles each time, because a
// fixed number of tries an hour would let somebody who has the password guess a code within a year.
func RestAfter(wrongCodes int) time.Duration {
	if wrongCodes < MaxWrongCodes {
		return 0
	}
	const doublingsToLongest = 11
	return min(firstRest<<min(wrongCodes-MaxWrongCodes, doublingsToLongest), longestRest)
}
