package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/ops/imports"
)

func (s *system) oneImport() id.Import {
	actor := access.CommandLine(pgtest.Tenant)
	report, err := imports.Run(s.t.Context(), s.DB, imports.Accounts{Actor: actor}, imports.Request{
		Actor: actor, FileName: "<old>.csv", File: strings.NewReader("reference,owner,currency\nmoved-in,ada,USD\n"),
	})
	require.NoError(s.t, err)
	return report.Import
}

func (s *system) addImportLists(objects map[string]fmt.Stringer, filters map[string][]filterCase) {
	objects["/v1/imports"] = s.oneImport()
	filters["/v1/imports"] = []filterCase{{"status", "completed", "unfinished"}}
}

// moveIn imports a wallet with its balance, with nothing but the variables that `payloom up` has written.
func (e environment) moveIn(t *testing.T) {
	t.Helper()
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "old.csv")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	e.run(t, "import", "accounts", file("reference,owner,currency,type\nold-1,ada,USD,\nold-cash,,USD,asset\n"))
	assert.Contains(t, e.run(t, "import", "balances", file("reference,amount,currency\nold-1,12.50,USD\n"),
		"--from", "old-cash", "--expect-total", "USD=12.50"), "Total: 12.50 USD (12.50 new)")
}

func TestTheConsoleShowsAnUnfinishedImportAndDatesAnAdjustment(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)
	v, imported := s.signedIn(s.employ("operator")), s.oneImport()
	assert.NotContains(t, v.open("/console").text("main"), "is unfinished")

	pgtest.Exec(t, s.DB, `UPDATE imports SET status = 'unfinished', finished_at = NULL`)
	v.open("/console").shows(http.StatusOK, "import of accounts from <old>.csv is unfinished")
	v.open("/console/imports/"+imported.String()).shows(http.StatusOK, "No day can be closed")
	_, err := imports.Service{DB: s.DB}.Abandon(t.Context(), access.CommandLine(pgtest.Tenant), imported, "a trial")
	require.NoError(t, err)
	v.open("/console/imports?status=abandoned").shows(http.StatusOK, "<old>.csv")

	from, to, day := s.walletWith("5.00").String(), s.wallet().String(), string(s.day.AddDays(-2))
	v.do("/console/accounts/"+to, "adjust", "from", from, "amount", "1.00", "reason", "late", "accounting_date", day)
	proposed := listed[wire.Approval](s.get("/v1/approvals"))
	require.Len(t, proposed, 1)
	assert.Contains(t, proposed[0].Summary, "with the accounting date "+day)
}
