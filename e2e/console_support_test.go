package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

func (s *system) expireSessions() {
	s.t.Helper()
	pgtest.Exec(s.t, s.DB, `DELETE FROM sessions`)
}

// signInAt signs in on the page to which a request has led.
func (v visitor) signInAt(page webPage, who operators.Created) webPage {
	v.t.Helper()
	return v.submit(webForm{
		page.Find("main form").AttrOr("action", ""), url.Values{"email": {who.Email}, "password": {who.Password}},
	})
}

func TestSupportFindsAndExplains(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)
	who := s.employ("operator")
	kept := func(s *system) int { return pgtest.Value[int](s.t, s.DB, `SELECT count(*) FROM form_drafts`) }

	t.Run("a freeze names its key, to a viewer too", func(t *testing.T) {
		s := s.in(t)
		wallet := s.wallet().String()
		frozen := ok[wire.Account](s.post("/v1/accounts/"+wallet+"/freeze", wire.Action{Reason: "<b>Stolen</b>"}))
		require.NotNil(t, frozen.Freeze)
		s.signedIn(s.employ("viewer")).open("/console/accounts/"+wallet).
			shows(http.StatusOK, "Frozen by the API key", frozen.Freeze.Actor, "Reason: “<b>Stolen</b>”")
	})

	t.Run("an error shows once, as near to its cause as can be", func(t *testing.T) {
		s := s.in(t)
		v, path := s.signedIn(who), "/console/accounts/"+s.wallet().String()
		freeze := v.open(path).form("freeze")
		for at, page := range map[string]webPage{
			"dialog[open] .field:has([name=overdraft_limit])": v.do(path, "overdraft", "overdraft_limit", "1,5", "reason", "x"),
			".filters .field:has([name=from])":                v.open(path + "?from=soon"),
			".field:has([name=repeated_password])":            v.do("/console/profile", "password", "new_password", "x"),
			"dialog[open]":                                    v.submit(freeze.with("version", "x")),
			"main":                                            v.open(path + "?cursor=x"),
		} {
			assert.Equal(t, 1, page.Find("[role=alert]").Length(), at)
			assert.Equal(t, 1, page.Find(at+" > [role=alert]").Length(), at)
		}
	})

	t.Run("an expired sign-in keeps a form for its author alone", func(t *testing.T) {
		s := s.in(t)
		const details = "iban: DE02120300000000202051"
		v := s.signedIn(who)
		form := v.open("/console/payees?status=active").form("add").
			with("account", s.wallet().String(), "payee_details", details, "reason", "New seller", "password", "hers")
		s.expireSessions()
		s.stranger().submit(form.with("csrf", "unknown")).shows(http.StatusOK, "Sign in")
		require.Zero(t, kept(s))

		signIn := v.submit(form).shows(http.StatusOK, "the form was not sent")
		assert.NotContains(t, string(s.stranger().signInAt(signIn, s.employ("operator")).body), details)
		back := v.signInAt(signIn, who).shows(http.StatusOK, "Your sign-in had expired, so nothing was done")
		assert.Equal(t, 1, back.Find("dialog[open]").Length())
		again := back.form("add")
		assert.Equal(t, form.address, again.address)
		for _, name := range []string{"account", "payee_details", "reason", "idempotency_key"} {
			assert.Equal(t, form.values.Get(name), again.values.Get(name), name)
		}
		assert.Empty(t, listed[wire.Approval](s.get("/v1/approvals")))
		assert.Zero(t, kept(s))

		secondTab := v.submit(form).shows(http.StatusForbidden, "another session of yours").form("add")
		assert.Equal(t, again.values, secondTab.values)
		assert.NotContains(t, string(s.signedIn(s.employ("operator")).submit(form).shows(http.StatusForbidden).body), details)

		password := v.open("/console/profile").form("password").with("current_password", who.Password)
		s.expireSessions()
		v.submit(password).shows(http.StatusOK, "Sign in")
		assert.Zero(t, kept(s))
	})

	t.Run("in a browser", func(t *testing.T) {
		s := s.in(t)
		account := created[wire.Account](s.post("/v1/accounts", wire.NewAccount{Currency: "USD", Name: "Carol Núñez"}))
		source := created[wire.Account](s.post("/v1/accounts", wire.NewAccount{Currency: "USD", Type: "asset"}))
		created[wire.Transaction](s.post("/v1/transactions", wire.NewTransaction{
			Description: "Welcome gift",
			Postings:    []wire.NewPosting{{From: source.ID, To: account.ID, Amount: "1250.00", Currency: "USD"}},
		}))
		p := startBrowser(t).signedIn(s.client, who)
		p.load(chromedp.Evaluate[chromedp.Void](`document.getElementById("search").focus()`),
			chromedp.KeyEvent("nunez\r"))
		p.sees("Carol Núñez")
		p.press("Freeze")
		p.fill("Reason", "Her phone was stolen")
		s.expireSessions()
		p.follow("Freeze")
		p.fill("Email", who.Email)
		p.fill("Password", who.Password)
		p.follow("Sign in")
		p.sees("Your sign-in had expired")
		p.photograph("kept-form")
		require.Equal(t, wire.AccountStatusNormal, s.account(account.ID).Status)
		p.follow("Freeze")
		p.sees("Frozen by "+who.Email, "Her phone was stolen")
		p.photograph("frozen-account")

		p.do(chromedp.EmulateViewport(phoneWidth, windowHeight))
		row := perform(p, chromedp.Evaluate[string](`[...document.querySelectorAll("tbody tr")].at(-1).innerText`))
		assert.Contains(t, row, "Welcome gift")
		assert.Equal(t, 1, strings.Count(row, "UTC"), row)
	})
}
