package payfile

import (
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
)

// MaxName is the longest name that an account may have. A file shows as much of it as its field has room for.
const MaxName = 140

var (
	ibanShape   = regexp.MustCompile(`^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$`)
	bicShape    = regexp.MustCompile(`^[A-Z0-9]{4}[A-Z]{2}[A-Z0-9]{2}([A-Z0-9]{3})?$`)
	numberShape = regexp.MustCompile(`^[A-Z0-9][A-Z0-9./-]{0,33}$`)
)

// Payee is a bank account and its holder.
type Payee struct {
	Name, Account, BankCode string
	isIBAN                  bool
	// Only NACHA tells these apart.
	isSavings, isCompany bool
}

// ReadAccount reads an account that a file of this format can name. Its problems quote no detail.
func (f Format) ReadAccount(field string, details wire.Pairs) (Payee, error) {
	var in validate.Checker
	p := payeeOf(details)
	switch f {
	case Pain03, Pain09:
		f.checkSEPAAccount(&in, field, details)
	case NACHA:
		checkACHAccount(&in, field, details)
	default:
		checkCSVAccount(&in, field, details)
	}
	// A bank's line quotes the payee, and one with two numbers confirms neither.
	pairs := p.Pairs()
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if statement.NamesAnOrder(pairs[key]) || statement.NamesAnOrder(f.spell(pairs[key])) {
			in.Fail(field+"."+key, "must not contain an order's number")
		}
	}
	p.checkShape(&in, field)
	return p, in.Err()
}

func hasOnly(details wire.Pairs, keys ...string) bool {
	for key := range details {
		if !slices.Contains(keys, key) {
			return false
		}
	}
	return true
}

func (p Payee) checkShape(in *validate.Checker, field string) {
	switch {
	case p.isIBAN && !isIBAN(p.Account):
		in.Fail(field+".iban", "is not an IBAN, or has a typing error")
	case p.isIBAN && p.BankCode != "" && !bicShape.MatchString(p.BankCode):
		in.Fail(field+".bic", "must be 8 or 11 letters and digits, such as BANKDEFF")
	case !p.isIBAN && (!numberShape.MatchString(p.Account) || !numberShape.MatchString(p.BankCode)):
		in.Fail(field, "needs an iban, or a number and a bank_code of up to 34 letters and digits each")
	}
}

// payeeOf returns the details as a bank wants them.
func payeeOf(details wire.Pairs) (p Payee) {
	_, p.isIBAN = details["iban"]
	account, bankCode := p.keys()
	compact := func(key string) string { return strings.ToUpper(strings.Join(strings.Fields(details[key]), "")) }
	p.Name, p.Account, p.BankCode = oneLine(details["name"]), compact(account), compact(bankCode)
	p.isSavings, p.isCompany = details[accountTypeKey] == savings, details[holderTypeKey] == company
	return p
}

// keys names the details that have the account and its bank.
func (p Payee) keys() (account, bankCode string) {
	if p.isIBAN {
		return "iban", "bic"
	}
	return "number", "bank_code"
}

// Pairs returns the details under the keys that they were read from.
func (p Payee) Pairs() wire.Pairs {
	account, bankCode := p.keys()
	pairs := wire.Pairs{"name": p.Name, account: p.Account}
	if p.BankCode != "" {
		pairs[bankCode] = p.BankCode
	}
	return pairs
}

// isIBAN checks the shape and the check digits of ISO 13616.
func isIBAN(text string) bool {
	const head, modulus = 4, 97
	if !ibanShape.MatchString(text) {
		return false
	}
	var digits strings.Builder
	for _, letter := range text[head:] + text[:head] {
		value, _ := strconv.ParseInt(string(letter), 36, 64) // The shape allows no other letters.
		digits.WriteString(strconv.FormatInt(value, 10))
	}
	number, _ := new(big.Int).SetString(digits.String(), 10)
	return number.Mod(number, big.NewInt(modulus)).Int64() == 1
}
