package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

func (r reply) expectFile(name string, contents ...string) {
	r.t.Helper()
	require.Equal(r.t, http.StatusOK, r.status, "%s", r.body)
	assert.Equal(r.t, `attachment; filename="`+name+`"`, r.header.Get("Content-Disposition"))
	for _, content := range contents {
		assert.Contains(r.t, string(r.body), content)
	}
}

func (p webPage) linkTo(text string) string {
	p.t.Helper()
	address, found := p.Find(`main a:contains("` + text + `")`).Attr("href")
	require.True(p.t, found, "a link with %q on %s", text, p.request.URL)
	return address
}

func TestFinanceKeepsTheChartOfAccountsAndExportsTheBooks(t *testing.T) {
	t.Parallel()
	s := start(t)
	clerk, approver, day := s.signedIn(s.employ("operator")), s.signedIn(s.employ("approver")), string(s.day)

	page := clerk.do("/console/accounts", "open", "currency", "USD", "name", `Anna "A/B" Shop`, "gl_code", "2000").
		shows(http.StatusOK, "The account is open").path()
	shop := id.Account(path.Base(page))
	payment := s.paid("100.00", shop)
	clerk.do(page, "close", "reason", "Left").shows(http.StatusConflict, "not empty")

	ok[wire.Account](s.do(http.MethodPatch, "/v1/accounts/"+shop.String(), `{"contact": {"push_token": "phone-1"}}`))
	outdated := clerk.open(page).form("edit")
	clerk.submit(outdated.with("email", "anna@shop.example")).shows(http.StatusOK, "anna@shop.example")
	clerk.submit(outdated.with("gl_code", "9", "idempotency_key", "another")).shows(http.StatusConflict)
	assert.Equal(t, wire.Contact{Email: "anna@shop.example", PushToken: "phone-1"}, s.account(shop).Contact)

	proposal := clerk.do("/console/accounts", "open", "currency", "USD", "type", "revenue", "name", "Fees",
		"reason", "New").
		shows(http.StatusOK, `Open an account of type revenue in USD, with the name "Fees"`).path()
	assert.Empty(t, s.ids("/v1/accounts?type=revenue"))
	approver.do(proposal, "approve").shows(http.StatusOK)
	fees := s.awaitApproval(wire.Approval{ID: id.Approval(path.Base(proposal))}, "executed").Result
	clerk.do("/console/accounts/"+fees, "close", "reason", "Unused").shows(http.StatusOK, "closed for good")

	trial := clerk.open("/console/trial-balance").shows(http.StatusOK, s.channel+" receivable", `Anna "A/B" Shop`)
	uncoded := trial.linkTo("Asset")
	assert.NotContains(t, clerk.open(uncoded).shows(http.StatusOK, "receivable", "100.00 USD").text("main"), "Anna")
	clerk.do(uncoded, "code", "gl_code", "1200").shows(http.StatusOK, "The GL code is saved", "Nothing matches")
	receivable := ok[wire.PeriodBalances](s.get("/v1/reports/balances?gl_code=1200&type=asset&has_gl_code=true")).Rows
	require.Len(t, receivable, 1)
	channels := "/console/accounts/" + receivable[0].Account.String()
	clerk.do(channels, "edit", "description", "Owed to us").shows(http.StatusOK, "Owed to us")
	clerk.do(channels, "edit", "name", "Mine").shows(http.StatusForbidden)

	first := ok[wire.PeriodBalances](s.get("/v1/reports/balances?limit=1"))
	second := ok[wire.PeriodBalances](s.get("/v1/reports/balances?limit=1&cursor=" + *first.NextCursor))
	assert.Equal(t, []string{"-100.00", "100.00"}, []string{first.Rows[0].Closing, second.Rows[0].Closing})
	assert.False(t, second.HasMore)

	clerk.open("/console/activity?group_by=channel").shows(http.StatusOK, s.channel, "100.00", "1 of 1")
	clerk.open("/console/journal?from=2020-01-01&format=csv").shows(http.StatusBadRequest, "at most 366 days")
	for _, file := range []struct{ page, route, name, content string }{
		{"journal?", "journal/export", "journal", "USD,1200,asset,100.00,"},
		{"journal?detail=entries&", "journal/export?detail=entries", "journal-entries", payment.ID.String()},
		{"balances?", "balances/export", "balances", shop.String()},
		{"trial-balance?", "trial-balance/export", "trial-balance", "USD,2000,wallet"},
		{"activity?currency=USD&", "activity/export?currency=USD", "activity-USD", "100.00"},
	} {
		name := file.name + "-default-" + day + ".csv"
		clerk.open("/console/"+file.page+"format=csv").expectFile(name, file.content)
		s.get("/v1/reports/"+file.route).expectFile(name, file.content)
	}
	statement := "statement-Anna-A-B-Shop-" + shop.String() + "-through-" + day + ".csv"
	clerk.open(page + "?format=csv").expectFile(statement)
	s.get("/v1/accounts/" + shop.String() + "/statement.csv").expectFile(statement)
	clerk.open("/console/orders?kind=payment&status=paid&format=csv&from=2026-01-01&to=2026-01-31").
		expectFile("payments-default-paid-2026-01-01-to-2026-01-31.csv")
	run := s.awaitRun(s.startReconcilingFile(s.statementOf("0.60", payment.ID)), "completed")
	s.get("/v1/statements/" + run.Statement.String() + "/original").
		expectFile(fmt.Sprintf("statement-%s-%s-%s.csv", s.channel, day, run.Statement))
}

func TestFinanceFinishesAMonth(t *testing.T) {
	t.Parallel()
	s := start(t, withChannels(withBank))
	last := (s.day[:8] + "01").AddDays(-1)
	month, bank, who := string(last[:7]), "bank-of-"+s.channel, s.employ("operator")
	clerk, approver := s.withOwnKey(who.Operator), s.hire("approver")
	report := func() wire.MonthEnd { return ok[wire.MonthEnd](s.get("/v1/reports/month-end?month=" + month)) }
	tasks := func() (left []string) {
		for _, task := range report().Tasks {
			left = append(left, fmt.Sprint(task.Kind, " ", task.Count))
		}
		return left
	}
	dayOf := func(channel string, date calendar.Date) wire.ChannelDay {
		for _, each := range report().Channels {
			if each.Channel == channel {
				return each.Days[calendar.Date(month+"-01").DaysUntil(date)]
			}
		}
		return wire.ChannelDay{}
	}
	run := func(by client, request wire.NewReconciliation, status wire.ReconciliationStatus) wire.Reconciliation {
		return s.awaitRun(created[wire.Reconciliation](by.post("/v1/reconciliations", request, async...)), status)
	}
	s.get("/v1/reports/month-end?month=March").expectInvalid("month", "March")
	assert.Equal(t, wire.MonthVerdictReady, report().Verdict, "a channel needs no statement before its first use")

	run(s.client, wire.NewReconciliation{Channel: s.channel, Date: string(last.AddDays(-1))}, "completed")
	assert.Equal(t, wire.ChannelDayStatusMissing, dayOf(s.channel, last).Status)
	file := banktest.Open(banktest.Party{Name: "Shop Ltd", Account: ourIBAN}, money.Currency("USD").Of(50_000)).
		Statement(banktest.MT940, last.AddDays(-2), last)
	kept := created[wire.ChannelStatement](clerk.post("/v1/statements?channel="+url.QueryEscape(bank), string(file)))
	assert.Equal(t, []string{"reconcile_days 1", "run_uploads 1"}, tasks())
	assert.Equal(t, wire.WaitingUploadStatusNotRun, report().Uploads[0].Status)

	proposed := run(clerk.client, wire.NewReconciliation{Channel: bank, Statement: kept.ID}, "proposed")
	assert.Equal(t, proposed.Approval, report().Uploads[0].Approval)
	assert.Equal(t, wire.ChannelDayStatusAwaitingApproval, dayOf(bank, last).Status)
	booked := approver.approve(wire.Approval{ID: proposed.Approval}).Result
	s.awaitRun(wire.Reconciliation{ID: id.Reconciliation(booked)}, "completed")
	stated := dayOf(bank, last)
	assert.Equal(t, []string{"reconciled", who.ID.String(), approver.ID.String()},
		[]string{string(stated.Status), stated.RunBy, stated.ApprovedBy.String()})
	assert.Equal(t, []string{"reconcile_days 1", "resolve_breaks 1", "confirm_bank 1"}, tasks())
	assert.Equal(t, "500.00", report().BankBalances[0].Difference)
	shown := s.signedIn(who).open("/console/month-end?month="+month).
		shows(http.StatusOK, "3 things are left to do", "Not confirmed", who.Email, "Approved by "+approver.Email)
	s.signedIn(who).open(shown.linkTo("Resolve")).shows(http.StatusOK, "Balance mismatch")
	stranger := s.newKey("other", wire.ScopeRead)
	assert.Empty(t, ok[wire.MonthEnd](stranger.get("/v1/reports/month-end?month="+month)).Tasks)

	approver.approve(clerk.propose("break_resolution",
		wire.BreakResolution{Break: s.breaks("status=open")[0].ID, Remedy: "accept"}))
	eventually(t, "the bank to confirm the balance", func() (any, bool) {
		left := tasks()
		return left, len(left) == 1
	})
	assert.Equal(t, "500.00", report().BankBalances[0].Books)

	t.Run("in a browser", func(t *testing.T) {
		p := startBrowser(t).signedIn(s.in(t).client, who)
		p.open("/console/month-end?month=" + month)
		p.sees("1 thing is left to do")
		p.follow("Reconcile")
		p.press("Reconcile a day")
		p.follow("Reconcile a day")
		p.sees(s.channel+", "+string(last), "Completed")
		p.open("/console/month-end?month=" + month)
		p.sees("ready to be closed")
		p.follow("Close the month")
		p.press("Close the books")
		p.follow("Close the books")
		p.sees("Close through "+string(last), "Completed")
		p.open("/console/month-end?month=" + month)
		p.sees("is finished")
		assert.Contains(t, perform(p, chromedp.Evaluate[string](`document.querySelector("#closes").innerText`)),
			who.Email)
		assert.Equal(t, "0.00", report().BankBalances[0].Difference, "once it is sealed")
	})
}
