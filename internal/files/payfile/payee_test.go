package payfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
)

const iban = "DE89370400440532013000"

func TestAPayeeIsWrittenAsABankWantsIt(t *testing.T) {
	t.Parallel()
	for _, each := range []struct{ given, want wire.Pairs }{
		{
			wire.Pairs{"name": " A\r\nShop\t", "iban": "de89 3704 0044 0532 0130 00"},
			wire.Pairs{"name": "A Shop", "iban": iban},
		},
		{
			wire.Pairs{"name": "A Shop", "iban": iban, "bic": "bank deff 500"},
			wire.Pairs{"name": "A Shop", "iban": iban, "bic": "BANKDEFF500"},
		},
		{
			wire.Pairs{"name": "商店", "number": "0012 345", "bank_code": "20-00-00"},
			wire.Pairs{"name": "商店", "number": "0012345", "bank_code": "20-00-00"},
		},
	} {
		payee, err := payfile.CSV.ReadAccount("to", each.given)
		require.NoError(t, err)
		assert.Equal(t, each.want, payee.Pairs())
	}
}

func TestABadPayeeIsRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	number := string(id.NumberOf(id.NewOrder("out")))
	for _, each := range []struct {
		given wire.Pairs
		want  string
	}{
		{wire.Pairs{"iban": iban}, "to.name: "},
		{wire.Pairs{"name": strings.Repeat("x", 141), "iban": iban}, "to.name: "},
		{wire.Pairs{"name": " =SUM(A1)", "iban": iban}, "to.name: must not begin with ="},
		{wire.Pairs{"name": "Shop " + number, "iban": iban}, "to.name: must not contain an order's number"},
		{wire.Pairs{"name": "Shop", "number": number, "bank_code": "2000"}, "to.number: must not contain an order's"},
		{wire.Pairs{"name": "Shop", "iban": iban, "number": "12345"}, "to: takes name with iban"},
		{wire.Pairs{"name": "Shop", "iban": "DE89"}, "to.iban: is not an IBAN"},
		{wire.Pairs{"name": "Shop", "iban": iban, "bic": "BANKDEFF5"}, "to.bic: must be 8 or 11"},
		{wire.Pairs{"name": "Shop", "number": "12345"}, "to: needs an iban"},
		{wire.Pairs{"name": "Shop", "number": "-12345", "bank_code": "2000"}, "to: needs an iban"},
	} {
		_, err := payfile.CSV.ReadAccount("to", each.given)
		require.ErrorContains(t, err, each.want, each.given)
		assert.True(t, problem.Is(err, problem.InvalidRequest))
		for _, detail := range each.given {
			assert.NotContains(t, err.Error(), detail)
		}
	}
}

func TestEveryMistypedDigitOfAnIBANIsCaught(t *testing.T) {
	t.Parallel()
	for n := len("DE"); n < len(iban); n++ {
		for _, digit := range "0123456789" {
			typed := iban[:n] + string(digit) + iban[n+1:]
			_, err := payfile.CSV.ReadAccount("to", wire.Pairs{"name": "Shop", "iban": typed})
			assert.Equal(t, typed == iban, err == nil, typed)
		}
	}
}
