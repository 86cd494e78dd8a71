package banklines_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/banklines"
)

func euros(cents int64) money.Money { return money.Currency("EUR").Of(cents) }

// Their numbers are of one millisecond, so they begin alike.
var open = []banklines.Candidate{
	{Order: "pay_01kmx3v7q8e9rt2bc4d5f6g7h8", Amount: euros(5000), Reference: "INV-1042", About: "Erika Beispiel"},
	{Order: "pay_01kmx3v7q8e9sw0x1z3n8p2q4r", Amount: euros(5000), Reference: "INV-1043", About: "For Jörg Müller"},
	{Order: "pay_01kmx3v7q8e9v5m6k7j9a0c1e3", Amount: euros(7000), Reference: "77", About: "Acme GmbH"},
}

func TestPaymentsAreRankedByWhatTheyShareWithALine(t *testing.T) {
	t.Parallel()
	for name, each := range map[string]struct {
		cents      int64
		name, text string
		want       []string
	}{
		"the amount alone":     {5000, "", "thanks", []string{"INV-1042 amount", "INV-1043 amount"}},
		"nothing":              {1, "Other GmbH", "77 thanks", nil},
		"a name as banks do":   {5000, "MUELLER, JORG", "", []string{"INV-1043 amount name", "INV-1042 amount"}},
		"a name alone":         {1, "ACME", "", []string{"77 name"}},
		"half a name":          {1, "Erika Muster", "", nil},
		"a longer reference":   {1, "", "INV-10425", nil},
		"a reference, respelt": {7000, "", "inv 10 43", []string{"INV-1043 reference", "77 amount"}},
		"swapped digits":       {5000, "", "INV-0143", []string{"INV-1043 amount similar_reference", "INV-1042 amount"}},
		"a mistyped number": {
			7000, "", "PAYO1KMX3V7O8E9 RT2CB4D5F6G7HB", []string{"INV-1042 similar_number", "77 amount"},
		},
		"a number's start": {1, "", "pay01kmx3v7q8e9sw0", []string{"INV-1043 similar_number"}},
		"a number's end":   {1, "", "order K7J9A0C1E3", []string{"77 similar_number"}},
	} {
		var got []string
		line := banklines.Details{Name: each.name, Text: each.text}
		for _, fit := range banklines.Suggest(euros(each.cents), line, open) {
			told := fit.Reference
			for _, reason := range fit.Reasons {
				told += " " + string(reason)
			}
			got = append(got, told)
		}
		assert.Equal(t, each.want, got, name)
	}
}

func TestSuggestionsAreFewAndOfTheLinesCurrency(t *testing.T) {
	t.Parallel()
	assert.Len(t, banklines.Suggest(euros(5000), banklines.Details{}, slices.Repeat(open, 10)), 5)
	assert.Empty(t, banklines.Suggest(money.Currency("USD").Of(5000), banklines.Details{Text: "INV-1042"}, open))
}

func TestAPayerBecomesADestination(t *testing.T) {
	t.Parallel()
	const iban = "GB82WEST12345698765432"
	assert.Nil(t, banklines.Details{Name: "Erika"}.Destination())
	assert.Equal(t, wire.Pairs{"name": strings.Repeat("é", 140), "iban": iban},
		banklines.Details{Name: "= " + strings.Repeat("é", 150), Account: iban, BankCode: "37040044"}.Destination())
	assert.Equal(t, wire.Pairs{"name": "Erika B", "number": "0012345", "bank_code": "021000021"},
		banklines.Details{Name: "Erika\n B", Account: "0012345", BankCode: "021000021"}.Destination())
}
