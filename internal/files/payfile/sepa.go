package payfile

import (
	"regexp"

	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
)

const (
	maxSEPAAmount = 999_999_999_99
	maxSEPAName   = 70
)

// sepaCountries has the length of an IBAN in each country that SEPA reaches. A territory uses its country's code.
var sepaCountries = map[string]int{
	"AD": 24, "AL": 28, "AT": 20, "BE": 16, "BG": 22, "CH": 21, "CY": 28, "CZ": 24, "DE": 22, "DK": 18, "EE": 20,
	"ES": 24, "FI": 18, "FR": 27, "GB": 22, "GI": 23, "GR": 27, "HR": 21, "HU": 28, "IE": 22, "IS": 26, "IT": 27,
	"LI": 21, "LT": 20, "LU": 20, "LV": 21, "MC": 27, "MD": 24, "ME": 22, "MK": 19, "MT": 31, "NL": 18, "NO": 15,
	"PL": 28, "PT": 25, "RO": 24, "RS": 22, "SE": 24, "SI": 19, "SK": 24, "SM": 27, "VA": 22,
}

var (
	// The schema of version 03 is from before a BIC could have digits in its first four places.
	bicShape03   = regexp.MustCompile(`^[A-Z]{6}[A-Z2-9][A-NP-Z0-9]([A-Z0-9]{3})?$`)
	countryShape = regexp.MustCompile(`^[A-Z]{2}$`)
)

// SEPATerms are what a bank may want of a pain.001 beyond the scheme's rules.
type SEPATerms struct {
	// BatchBooking asks for one debit for a file, or for one for each transfer. Nil leaves it to the bank.
	BatchBooking *bool `yaml:"batch_booking"`
	// Address is our own, which a transfer that leaves the European Economic Area must carry.
	Address *Address `yaml:"address"`
}

// Address is a structured postal address.
type Address struct {
	Street   string `yaml:"street"   xml:"StrtNm,omitempty"`
	Building string `yaml:"building" xml:"BldgNb,omitempty"`
	Postcode string `yaml:"postcode" xml:"PstCd,omitempty"`
	Town     string `yaml:"town"     xml:"TwnNm"`
	Country  string `yaml:"country"  xml:"Ctry"`
}

// Check names the setting that a file could not carry.
func (t SEPATerms) Check() error {
	if t.Address == nil {
		return nil
	}
	var in validate.Checker
	address := t.Address.spelled()
	in.Text("address.street", address.Street, 70)
	in.Text("address.building", address.Building, 16)
	in.Text("address.postcode", address.Postcode, 16)
	in.Required("address.town", address.Town, 35)
	if !countryShape.MatchString(address.Country) {
		in.Fail("address.country", "must be two capital letters, such as DE")
	}
	return in.Err()
}

func (a *Address) spelled() *Address {
	if a == nil {
		return nil
	}
	spell := Pain09.spell
	return &Address{
		Street: spell(a.Street), Building: spell(a.Building), Postcode: spell(a.Postcode), Town: spell(a.Town),
		Country: a.Country,
	}
}

func (f Format) checkSEPAAccount(in *validate.Checker, field string, details wire.Pairs) {
	p := payeeOf(details)
	if !p.isIBAN || !hasOnly(details, "name", "iban", "bic") {
		in.Fail(field, "takes name, iban and perhaps bic, as the bank pays by SEPA")
	}
	f.checkName(in, field+".name", p.Name, maxSEPAName)
	if !isIBAN(p.Account) {
		in.Fail(field+".iban", "is not an IBAN, or has a typing error")
		return
	}
	switch length, reached := sepaCountries[p.Account[:2]]; {
	case !reached:
		in.Fail(field+".iban", "is of a country outside SEPA")
	case len(p.Account) != length:
		in.Fail(field+".iban", "must have %d characters in its country", length)
	case f == Pain03 && bicShape.MatchString(p.BankCode) && !bicShape03.MatchString(p.BankCode):
		in.Fail(field+".bic", "is not a BIC that %s can carry: correct it, or leave it out", f)
	}
}
