package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

func TestTheOpeningBalanceIsProposedAndTheBankThenConfirmsItsDays(t *testing.T) {
	t.Parallel()
	s := start(t, withChannels(withBank))
	channel, first, last := "bank-of-"+s.channel, s.day.AddDays(-3), s.day.AddDays(-1)
	bank := banktest.Open(banktest.Party{Name: "Shop Ltd", Account: ourIBAN}, money.Currency("USD").Of(50_000))
	path := filepath.Join(t.TempDir(), "statement.sta")
	require.NoError(t, os.WriteFile(path, bank.Statement(banktest.MT940, first, last), 0o600))

	command := environment{"URL": s.url, "API_KEY": s.key}.launch(t, "reconcile", "--channel", channel, path)
	assert.Equal(t, 1, command.exitCode())
	assert.Contains(t, command.stdout.String(), string(first)+" to "+string(last)+": 0 lines, 0 matched, 1 open breaks")
	opening := listed[wire.Break](s.get("/v1/breaks?kind=balance_mismatch"))[0]

	clerk, approver := s.signedIn(s.employ("operator")), s.signedIn(s.employ("approver"))
	calendar := "/console/reconciliation?month=" + string(last[:7])
	clerk.open(calendar).shows(http.StatusOK, "Stated")
	clerk.do("/console/breaks/"+opening.ID.String(), "resolve", "target", "accept", "reason", "Opening balance").
		shows(http.StatusOK, "as the opening balance")
	proposal := "/console/approvals/" + listed[wire.Approval](s.get("/v1/approvals"))[0].ID.String()
	approver.do(proposal, "approve").shows(http.StatusOK, "500.00 USD (debit bank, credit suspense)")

	eventually(t, "the bank to confirm the balance", func() (any, bool) {
		coverage := ok[wire.DayReport](s.get("/v1/reports/day")).Coverage
		return coverage, len(coverage) == 1 && coverage[0].BankConfirmedThrough == string(last)
	})
	clerk.open(calendar).shows(http.StatusOK, "Confirmed")
	// Such a day counts as stated when the balances on both sides of it agree.
	bridged := first.AddDays(-1)
	pgtest.Exec(t, s.DB, `INSERT INTO bank_days (tenant, channel, currency, date) VALUES ($1, $2, 'USD', $3)`,
		pgtest.Tenant, channel, bridged)
	assert.Equal(t, "– No statement", clerk.open("/console/reconciliation?month="+string(bridged[:7])).
		text(`.card:contains("`+channel+`") li:has([datetime="`+string(bridged)+`"]) .badge.plain`))
	pgtest.Exec(t, s.DB, `DELETE FROM bank_days WHERE date = $1`, bridged)
	clerk.open("/console/days/"+string(s.day)).shows(http.StatusOK, "Bank confirmed through", string(last))
	clerk.open("/console/runs").shows(http.StatusOK, string(first)+" to "+string(last))
	clerk.open("/console/statements").shows(http.StatusOK, string(first)+" to "+string(last))
}
