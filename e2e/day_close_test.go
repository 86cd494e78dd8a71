package e2e

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/seals"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/config"
)

const (
	stepShut   = "Shut the days, and wait for postings in flight"
	stepVerify = "Verify the books"
	stepSeal   = "Report on each day, and seal it"
	stepReopen = "Record the failure, and reopen unsealed days"
)

func init() {
	openapi3filter.RegisterBodyDecoder(tabular.XLSX.ContentType(), openapi3filter.FileBodyDecoder)
	openapi3filter.RegisterBodyDecoder(seals.ContentType, openapi3filter.FileBodyDecoder)
}

// reportParameters are those of routes that are no lists. TestADayIsClosedAndExported and the tests of reports have
// their cases.
var reportParameters = []string{
	"date", "from", "to", "format", "detail", "group_by", "business_line", "channel", "currency", "month", "type",
	"gl_code", "has_gl_code", "limit", "cursor",
}

func isReport(path string) bool {
	return strings.HasPrefix(path, "/v1/reports/") || strings.HasSuffix(path, "/export")
}

func (c client) startClosing(date calendar.Date) wire.DayClose {
	c.t.Helper()
	return created[wire.DayClose](c.post("/v1/closes",
		wire.NewDayClose{Date: string(date), Metadata: wire.Pairs{"tag": "x", "other": "y"}}, async...))
}

func (c client) awaitClose(run wire.DayClose, status wire.DayCloseStatus) wire.DayClose {
	c.t.Helper()
	eventually(c.t, "the close to end", func() (any, bool) {
		run = ok[wire.DayClose](c.get("/v1/closes/" + run.ID.String()))
		return run, run.Status != wire.DayCloseStatusRunning
	})
	require.Equal(c.t, status, run.Status, "%+v", run)
	return run
}

func (c client) closeThrough(date calendar.Date) wire.DayClose {
	c.t.Helper()
	return c.awaitClose(c.startClosing(date), wire.DayCloseStatusCompleted)
}

func TestADayIsClosedAndExported(t *testing.T) {
	t.Parallel()
	s := start(t, withStatementOf(time.Now().Add(-72*time.Hour)))
	shop, day := s.openAccount(wire.NewAccount{Currency: "USD", GLCode: "=2000"}), string(s.day)
	s.paid("100.00", shop)
	s.reconcileCleanly(1)

	run := s.closeThrough(s.day.AddDays(1))
	assert.Equal(t, []string{day, "2", "2"},
		[]string{run.FirstDate, strconv.Itoa(run.Days), strconv.Itoa(run.DaysClosed)})
	s.keep("day_close", s.awaitStory(run.ID, stepShut, stepVerify, stepSeal))
	s.post("/v1/closes", wire.NewDayClose{Date: day}).refused(http.StatusConflict, "invalid_state")

	// A line that comes late is dated the first open day.
	s.paid("50.00", shop)
	s.reconcileCleanly(2)
	dates := slicex.Map(listed[wire.Transaction](s.get("/v1/transactions?type=settlement")),
		func(t wire.Transaction) string { return t.AccountingDate })
	assert.Equal(t, []string{string(s.day.AddDays(2)), day}, dates)

	days := listed[wire.ClosedDay](s.get("/v1/days"))
	require.Len(t, days, 2)
	assert.Equal(t, []string{run.Hash, days[1].Hash}, []string{days[0].Hash, days[0].PreviousHash})
	closed := ok[wire.ClosedDay](s.get("/v1/days/" + day))
	assert.Equal(t, ok[wire.DayReport](s.get("/v1/reports/day?date="+day)), *closed.Report)
	for _, unknown := range []string{string(s.day.AddDays(2)), "soon"} {
		s.get("/v1/days/"+unknown).refused(http.StatusNotFound, "not_found")
	}

	file := s.get("/v1/days/" + day + "/export?format=xlsx")
	assert.Equal(t, `attachment; filename="close-default-`+day+`.xlsx"`, file.header.Get("Content-Disposition"))
	book, err := excelize.OpenReader(bytes.NewReader(file.body))
	require.NoError(t, err)
	defer book.Close()
	assert.Equal(t, []string{"Seal", "Trial balance", "Roll-forward", "Coverage", "Debtors", "Open breaks"},
		book.GetSheetList())
	rows, err := book.GetRows("Roll-forward")
	require.NoError(t, err)
	assert.Contains(t, rows, []string{s.channel, "USD", "balance", "asset", "settlement", "100.00", "0.60"})

	key, err := seals.ParsePublicKey(s.get("/v1/seal-key").body)
	require.NoError(t, err)
	whole := s.get("/v1/days/" + day + "/export?format=jsonl")
	checked, err := seals.Check(bytes.NewReader(whole.body), key)
	require.NoError(t, err)
	assert.Empty(t, checked.Faults)
	assert.Equal(t, []string{closed.Hash, closed.SignedBy}, []string{checked.Seal.Hash, checked.SignedBy.String()})
	clerk := s.signedIn(s.employ("viewer"))
	clerk.open("/console/days").shows(http.StatusOK, "BEGIN PUBLIC KEY", closed.SignedBy)
	clerk.open("/console/days/"+day).shows(http.StatusOK, "Export for an auditor", closed.SignedBy)
	assert.Equal(t, whole.body, clerk.open("/console/days/"+day+"?format=jsonl").shows(http.StatusOK).body)

	period := "?from=" + day
	assert.Contains(t, string(s.get("/v1/days/"+day+"/export").body), closed.Hash)
	assert.Contains(t, string(s.get("/v1/reports/trial-balance/export"+period).body),
		"USD,'=2000,wallet,0.00,0.00,150.00,-150.00\n")
	assert.Regexp(t, "wallet,"+shop.String()+",.*,0.00,0.00,150.00,-150.00,0.00\n",
		string(s.get("/v1/reports/balances/export"+period).body))
	assert.Contains(t, string(s.get("/v1/reports/journal/export"+period+"&to="+day).body),
		day+",settlement,USD,,expense,0.60,\n")
	assert.Equal(t, 2,
		strings.Count(string(s.get("/v1/reports/journal/export"+period+"&detail=entries").body), shop.String()))
	assert.Contains(t, string(s.get("/v1/reports/activity/export"+period+"&group_by=channel").body),
		s.channel+",USD,0.90,2,2,0,0,0,0,150.00,1.0000,")
	for filter, rows := range map[string]int{
		"currency=usd": 1, "currency=EUR": 0, "channel=" + s.channel: 1, "channel=balance": 0, "business_line=none": 0,
	} {
		assert.Len(t, ok[wire.Activity](s.get("/v1/reports/activity"+period+"&group_by=currency&"+filter)).Rows, rows,
			filter)
	}
}

func TestACloseFailsOnUnsoundBooks(t *testing.T) {
	t.Parallel()
	s := start(t)
	wallet := s.wallet()
	pgtest.Exec(t, s.DB, `UPDATE accounts SET balance = 1`)
	run := s.awaitClose(s.startClosing(s.day.AddDays(-1)), wire.DayCloseStatusFailed)
	require.Len(t, run.Violations, 1)
	assert.Contains(t, run.Violations[0], wallet.String())
	assert.Empty(t, listed[wire.ClosedDay](s.get("/v1/days")))
	s.keep("day_close_unsound", s.awaitStory(run.ID, stepShut, stepVerify))
	pgtest.Exec(t, s.DB, `UPDATE accounts SET balance = 0`)
}

func TestACloseOutlivesItsWorkflowUnlessItIsCanceled(t *testing.T) {
	t.Parallel()
	s := start(t)
	bank, wallet := s.openAccount(wire.NewAccount{Currency: "USD", Type: "asset"}), s.wallet()
	date := s.day.AddDays(-1)
	inFlight := pgtest.Begin(t, s.DB)
	_, err := ledger.PostOne(t.Context(), inFlight,
		dayclosetest.Change(date, bank, wallet, money.Currency("USD").Of(1)))
	require.NoError(t, err)

	canceled := s.startClosing(date)
	s.awaitStep(canceled.ID, stepShut)
	require.NoError(t, s.Temporal.CancelWorkflow(t.Context(), canceled.ID.String(), ""))
	assert.Equal(t, "it was canceled in Temporal", s.awaitClose(canceled, wire.DayCloseStatusFailed).FailureDetail)
	s.keep("day_close_canceled", s.awaitStory(canceled.ID, stepShut, stepReopen))

	run := s.startClosing(date)
	s.awaitStep(run.ID, stepShut)
	require.NoError(t, s.Temporal.TerminateWorkflow(t.Context(), run.ID.String(), "", "a test"))
	require.NoError(t, inFlight.Commit(t.Context()))
	pgtest.Exec(t, s.DB, `UPDATE closes SET due_at = now() WHERE id = $1`, run.ID)
	s.awaitClose(run, wire.DayCloseStatusCompleted)
	assert.EqualValues(t, 1, ok[wire.ClosedDay](s.get("/v1/days/"+string(date))).Transactions)
}

func TestDaysCloseByThemselves(t *testing.T) {
	t.Parallel()
	s := start(t, func(s *setup) { s.Config.DayClose = []config.DayClose{{Tenant: pgtest.Tenant, At: "00:00"}} })
	eventually(t, "yesterday to be closed", func() (any, bool) {
		r := s.get("/v1/days/" + string(s.day.AddDays(-1)))
		return r.status, r.status == http.StatusOK
	})

	for says, wrong := range map[string][]config.DayClose{
		"not a time of day": {{Tenant: pgtest.Tenant, At: "noon"}},
		"no tenant":         {{Tenant: "nobody", At: "06:00"}},
		"twice":             {{Tenant: pgtest.Tenant, At: "06:00"}, {Tenant: pgtest.Tenant, At: "07:00"}},
	} {
		options := s.options
		options.Config.DayClose = wrong
		_, err := app.Open(t.Context(), options)
		assert.ErrorContains(t, err, says)
	}
}
