package bank_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/bankfolder"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	euroAccount  = `currencies: [EUR, GBP], account: {name: Shop, iban: ` + ourIBAN + `, bic: COBADEFF}`
	sepaSettings = euroAccount + `, remittance_format: pain.001.001.09`
	achSettings  = `currencies: [USD], account: {name: Shop, number: 0012345, bank_code: 021000021}, ` +
		`remittance_format: nacha`
)

func bankWith(name, settings string) string {
	return fmt.Sprintf("- {name: %s, type: bank, tenant: default, time_zone: Europe/Berlin, settings: {%s}}\n", name,
		settings)
}

func TestSettingsThatAFileOrAFolderCannotFollowAreRefused(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		euroAccount + `, remittance_format: mt101`:                   "is not one of [csv pain.001.001.03",
		euroAccount + `, remittance_format: nacha, company_id: "1"`:  "account: takes name, number, bank_code",
		euroAccount + `, batch_booking: true`:                        "need a pain.001",
		sepaSettings + `, company_id: "1"`:                           "need remittance_format: nacha",
		sepaSettings + `, address: {town: Köln, country: Germany}`:   "address.country",
		sepaSettings + `, address: {country: DE}`:                    "address.town: is required",
		sepaSettings + `, cut_off: 3pm`:                              "cut_off \"3pm\" is not a time of day",
		sepaSettings + `, holidays: [24.12.2026]`:                    "holidays: ",
		sepaSettings + `, business_days: always`:                     "is not target2, federal_reserve or weekdays",
		achSettings:                                                  "company_id: must be",
		achSettings + `, company_id: "12345678901"`:                  "company_id: must be",
		achSettings + `, company_id: "1", immediate_origin: "1"`:     "immediate_origin: must be",
		sepaSettings + `, folder: {}`:                                "folder needs in, out or both",
		sepaSettings + `, folder: {in: bank/in}`:                     "folder.in must be an absolute path",
		sepaSettings + `, folder: {in: /bank, out: /bank/}`:          "folder.in is also the folder.out",
		sepaSettings + `, folder: {in: /bank, gather_at: ["10:00"]}`: "folder.gather_at needs folder.out",
		sepaSettings + `, folder: {out: /bank, gather_at: [noon]}`:   "is not a time of day",
		sepaSettings + `, folder: {in: /bank, quiet_for: 1ms}`:       "must be from 1s to 1h",
		strings.Replace(sepaSettings, "EUR, ", "", 1):                "currencies must have EUR",
	} {
		_, err := configure(bankWith("acme", settings))
		assert.ErrorContains(t, err, want, settings)
	}
	shared := sepaSettings + `, folder: {in: /bank}`
	_, err := configure(bankWith("acme", shared) + bankWith("other", shared))
	assert.ErrorContains(t, err, `folder.in is also that of "other"`)
}

func TestABanksSettingsReachItsFilesAndFolders(t *testing.T) {
	t.Parallel()
	registry, err := configure(bankWith("euro", sepaSettings+`, cut_off: 15:30, holidays: [2026-12-24], `+
		`folder: {in: /bank/in/, out: /bank/out, gather_at: ["14:00", 09:30]}`) +
		bankWith("dollar", achSettings+`, company_id: 0123456789, bank_name: First Bank`))
	require.NoError(t, err)

	euro, _ := registry.PayingBank("default", "euro")
	assert.Equal(t, calendar.Date("2026-12-28"), euro.ExecutionDate(time.Date(2026, 12, 23, 14, 30, 0, 0, time.UTC)))
	dollar, _ := registry.PayingBank("default", "dollar")
	assert.Equal(t, []string{"0123456789", "021000020000007"}, []string{dollar.ACH.CompanyID, dollar.Trace(7)})
	assert.False(t, dollar.Days.Has("2026-11-26"))
	_, found := registry.PayingBank("another", "euro")
	assert.False(t, found)

	require.Len(t, registry.Folders(), 1)
	assert.Equal(t, bankfolder.Terms{
		In: "/bank/in", Out: "/bank/out", Quiet: 5 * time.Second, Currencies: []money.Currency{"EUR"},
		GatherAt: []time.Duration{9*time.Hour + 30*time.Minute, 14 * time.Hour},
	}, registry.Folders()[0].Terms)

	_, err = registry.Route("default", channels.Order{
		Channel: "dollar", Kind: sm.Payout, Amount: money.Currency("USD").Of(1),
		Destination: wire.Pairs{"name": "Erika Beispiel", "iban": payeeIBAN},
	})
	assert.ErrorContains(t, err, "destination: takes name, number, bank_code")
}
