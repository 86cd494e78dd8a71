package banklines

import (
	"regexp"
	"strings"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
)

var ibanStart = regexp.MustCompile(`^[A-Z]{2}[0-9]{2}[A-Z0-9]{11}`)

// Destination returns the party as the payee of a transfer, or nothing if the bank has not named its account.
func (d Details) Destination() wire.Pairs {
	if d.Account == "" {
		return nil
	}
	// A CSV file refuses a name that a spreadsheet would take for a formula.
	name := cut(strings.TrimLeft(strings.Join(strings.Fields(d.Name), " "), "=+-@ "), payfile.MaxName)
	if ibanStart.MatchString(d.Account) {
		// An IBAN names its bank, and the code beside it is often a national one or a correspondent's.
		return wire.Pairs{"name": name, "iban": d.Account}
	}
	return wire.Pairs{"name": name, "number": d.Account, "bank_code": d.BankCode}
}

func cut(text string, length int) string {
	letters := []rune(text)
	return string(letters[:min(len(letters), length)])
}
