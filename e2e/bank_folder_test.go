package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/config"
)

func withSEPAFolders(in, out string) func(*system, []config.Channel) []config.Channel {
	return func(s *system, channels []config.Channel) []config.Channel {
		settings, err := config.SettingsOf(struct {
			Account    wire.Pairs `yaml:"account"`
			Currencies []string   `yaml:"currencies"`
			Format     string     `yaml:"remittance_format"`
			Folder     wire.Pairs `yaml:"folder"`
		}{
			wire.Pairs{"name": "Shop Ltd", "iban": ourIBAN},
			[]string{"EUR"},
			"pain.001.001.09",
			wire.Pairs{"in": in, "out": out, "quiet_for": "1s"},
		})
		require.NoError(s.t, err)
		return append(channels, config.Channel{
			Name: "bank-of-" + s.channel, Type: "bank", Tenant: pgtest.Tenant, ReconcileAt: farFromNow(),
			Settings: settings,
		})
	}
}

func awaitFile(t *testing.T, path string) (content []byte) {
	t.Helper()
	eventually(t, path, func() (any, bool) {
		var err error
		content, err = os.ReadFile(path)
		return err, err == nil
	})
	return content
}

func TestABanksOwnFileTransferRunsTheDay(t *testing.T) {
	t.Parallel()
	in, out := t.TempDir(), t.TempDir()
	s := start(t, withChannels(withSEPAFolders(in, out)))
	channel, wallet := "bank-of-"+s.channel, s.openAccount(wire.NewAccount{Currency: "EUR"})
	created[wire.Transaction](s.post("/v1/transactions", wire.NewTransaction{Postings: []wire.NewPosting{{
		From: s.openAccount(wire.NewAccount{Currency: "EUR", Type: "asset"}), To: wallet,
		Amount: "100", Currency: "EUR",
	}}}))
	request := wire.NewPayout{
		Amount: "30", Currency: "EUR", From: wallet, Channel: channel,
		Destination: wire.Pairs{"name": "Jürgen Groß", "iban": "SA0380000000608010167519"},
	}
	s.post("/v1/payouts", request).expectInvalid("destination.iban", "an account outside SEPA")
	request.Destination["iban"] = payeeIBAN
	payout := s.payOut(request, async...)
	s.awaitTimeline(payout, "pending")

	file := created[wire.Remittance](s.post("/v1/remittances", wire.NewRemittance{Channel: channel, Currency: "EUR"}))
	sent := awaitFile(t, filepath.Join(out, file.ID.String()+".xml"))
	assert.Contains(t, string(sent), "<Nm>Jurgen Gross</Nm>")

	today := s.day
	bank := banktest.Open(banktest.Party{Name: "Shop Ltd", Account: ourIBAN}, money.Currency("EUR").Of(0))
	report, err := bank.Take(today, sent)
	require.NoError(t, err)
	statement := bank.Statement(banktest.Camt053, today, today)
	for name, content := range map[string][]byte{
		"report.xml": report, "statement.xml": statement, "cut.xml": statement[:len(statement)/2],
	} {
		require.NoError(t, os.WriteFile(filepath.Join(in, name), content, 0o600))
	}
	for _, path := range []string{"done/report.xml", "done/statement.xml", "refused/cut.xml.cause.txt"} {
		assert.NotEmpty(t, awaitFile(t, filepath.Join(in, path)))
	}
	s.await(payout, "settled")
	s.expectBalance(wallet, "70.00")
	assert.Equal(t, "system", ok[wire.Remittance](s.get("/v1/remittances/"+file.ID.String())).HandedOverBy)
}
