package payfile_test

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
)

const ourRouting, theirRouting = "121042882", "231380104"

// destination returns a sound account for the format, with some details changed. They are given as keys and values.
func destination(format payfile.Format, changes ...string) wire.Pairs {
	details := wire.Pairs{"name": "Erika Beispiel", "iban": "NL91ABNA0417164300"}
	if format == payfile.NACHA {
		details = wire.Pairs{"name": "Erika Beispiel", "number": "0012345", "bank_code": theirRouting}
	}
	for n := 0; n < len(changes); n += 2 {
		details[changes[n]] = changes[n+1]
	}
	return details
}

func bankOf(t *testing.T, format payfile.Format) payfile.Bank {
	t.Helper()
	ours, days := wire.Pairs{"name": "Läden & Söhne GmbH", "iban": iban}, calendar.TARGET2
	if format == payfile.NACHA {
		ours = wire.Pairs{"name": ours["name"], "number": "987654", "bank_code": ourRouting}
		days = calendar.FederalReserve
	}
	account, err := format.ReadAccount("account", ours)
	require.NoError(t, err)
	return payfile.Bank{
		Format: format, Account: account, Zone: time.UTC, Days: days,
		ACH: payfile.ACHTerms{CompanyID: "1234567890", BankName: "First Bank"},
	}
}

// fileTo has a transfer to each destination: of 10.01, 20.02 and so on.
func fileTo(format payfile.Format, destinations ...wire.Pairs) payfile.File {
	file := payfile.File{
		ID: id.New[id.Remittance](), CreatedAt: time.Date(2026, time.March, 30, 9, 15, 0, 0, time.FixedZone("", 7200)),
		ExecuteOn: "2026-03-31",
	}
	for n, details := range destinations {
		file.Transfers = append(file.Transfers, payfile.Transfer{
			Order: id.NewOrder("out"), Amount: format.Currency().Of(1001 * int64(n+1)), Destination: details,
			Description: "März <earnings> & \"tips\"", Sequence: 41 + int64(n),
		})
	}
	return file
}

func write(t require.TestingT, bank payfile.Bank, file payfile.File) []byte {
	var first, second bytes.Buffer
	require.NoError(t, bank.Write(&first, file))
	require.NoError(t, bank.Write(&second, file))
	require.Equal(t, first.String(), second.String(), "the same file must have the same bytes")
	return first.Bytes()
}

func TestEachSchemeRefusesWhatItCannotCarry(t *testing.T) {
	t.Parallel()
	sepa, ach := payfile.Pain09, payfile.NACHA
	wide := strings.Map(func(r rune) rune { return r + 'ａ' - 'a' }, string(id.NumberOf(id.NewOrder("out"))))
	for _, each := range []struct {
		format  payfile.Format
		details wire.Pairs
		want    string
	}{
		{sepa, destination(ach), "to: takes name, iban and perhaps bic"},
		{sepa, destination(sepa, "account_type", "savings"), "to: takes name, iban and perhaps bic"},
		{sepa, destination(sepa, "name", " "), "to.name: is required"},
		{sepa, destination(sepa, "name", strings.Repeat("ä", 141)), "to.name: must be at most 140"},
		{sepa, destination(sepa, "name", "🌻🌻"), "to.name: has nothing that can be written"},
		{sepa, destination(sepa, "name", wide), "to.name: must not contain an order's number"},
		{sepa, destination(sepa, "iban", "NL91ABNA0417164301"), "to.iban: is not an IBAN"},
		{sepa, destination(sepa, "iban", "SA0380000000608010167519"), "to.iban: is of a country outside SEPA"},
		{sepa, destination(sepa, "iban", "DE5137040044053201300"), "to.iban: must have 22 characters"},
		{sepa, destination(sepa, "bic", "ABNANL2"), "to.bic: must be 8 or 11"},
		{payfile.Pain03, destination(sepa, "bic", "1BNANL2A"), "to.bic: is not a BIC that pain.001.001.03"},
		{ach, destination(sepa), "to: takes name, number, bank_code"},
		{ach, destination(ach, "number", strings.Repeat("7", 18)), "to.number: must be an account number of up to 17"},
		{ach, destination(ach, "number", "0000"), "to.number: must be"},
		{ach, destination(ach, "bank_code", "231380105"), "to.bank_code: is not a routing number"},
		{ach, destination(ach, "bank_code", "000000000"), "to.bank_code: is not a routing number"},
		{ach, destination(ach, "account_type", "loan"), "to.account_type: must be checking or savings"},
		{ach, destination(ach, "holder_type", "firm"), "to.holder_type: must be individual or company"},
	} {
		err := bankOf(t, each.format).CheckTransfer("to", each.details, each.format.Currency().Of(1))
		if !assert.ErrorContains(t, err, each.want, each.details) {
			continue
		}
		assert.True(t, problem.Is(err, problem.InvalidRequest))
		for _, key := range []string{"iban", "number", "bank_code", "bic"} {
			if detail := each.details[key]; detail != "" {
				assert.NotContains(t, err.Error(), detail)
			}
		}
	}
}

func TestEachSchemeHasItsCurrencyAndItsLargestAmount(t *testing.T) {
	t.Parallel()
	for format, most := range map[payfile.Format]money.Money{
		payfile.Pain03: money.Currency("EUR").Of(999_999_999_99),
		payfile.Pain09: money.Currency("EUR").Of(999_999_999_99),
		payfile.NACHA:  money.Currency("USD").Of(99_999_999_99),
	} {
		check := func(amount money.Money) error {
			return bankOf(t, format).CheckTransfer("to", destination(format), amount)
		}
		assert.NoError(t, check(most))
		assert.ErrorContains(t, check(most.Currency.Of(most.Minor+1)), "amount: must be at most "+most.String())
		assert.ErrorContains(t, check(money.Currency("GBP").Of(1)), "currency: must be "+string(most.Currency))
	}
}

func TestNoFileIsWrittenWithATransferThatWouldBeCut(t *testing.T) {
	t.Parallel()
	file := fileTo(payfile.NACHA, destination(payfile.NACHA, "number", strings.Repeat("7", 18)))
	assert.ErrorContains(t, bankOf(t, payfile.NACHA).Write(io.Discard, file),
		string(file.Transfers[0].Order)+": destination.number")
}

func TestAFileIsDatedTheFirstDayOnWhichTheBankCanPayIt(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for _, each := range []struct {
		format payfile.Format
		cutOff time.Duration
		now    string
		want   calendar.Date
	}{
		{payfile.Pain09, 0, "2026-04-02T21:59:59Z", "2026-04-02"},
		{payfile.Pain09, 0, "2026-04-02T22:00:00Z", "2026-04-07"}, // Good Friday has begun in Berlin.
		{payfile.Pain09, 15 * time.Hour, "2026-04-01T12:59:59Z", "2026-04-01"},
		{payfile.Pain09, 15 * time.Hour, "2026-04-01T13:00:00Z", "2026-04-02"},
		{payfile.NACHA, 0, "2026-07-02T10:00:00Z", "2026-07-03"}, // The Fed is open before a Saturday's holiday.
		{payfile.NACHA, 0, "2026-09-04T10:00:00Z", "2026-09-08"},
		{payfile.NACHA, 15 * time.Hour, "2026-09-04T14:00:00Z", "2026-09-09"},
	} {
		bank := bankOf(t, each.format)
		bank.Zone, bank.CutOff = berlin, each.cutOff
		now, err := time.Parse(time.RFC3339, each.now)
		require.NoError(t, err)
		assert.Equal(t, each.want, bank.ExecutionDate(now), each.now)
	}
}

func TestACSVFileKeepsEveryLetter(t *testing.T) {
	t.Parallel()
	file := fileTo(payfile.Pain09, destination(payfile.CSV, "name", "商店, Müller"))
	number := string(id.NumberOf(file.Transfers[0].Order))
	rows := strings.Fields(strings.ReplaceAll(string(write(t, payfile.Bank{Format: payfile.CSV}, file)), " ", "_"))
	assert.Equal(t, []string{
		"reference,name,account,bank_code,amount,currency,text",
		number + `,"商店,_Müller",NL91ABNA0417164300,,10.01,EUR,"` + number + `_März_<earnings>_&_""tips"""`,
	}, rows)
}
