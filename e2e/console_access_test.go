package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/staff/identity/operators"
	sm "github.com/payloom/payloom/statemachine"
)

func TestSigningInToTheConsole(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)

	t.Run("wrong passwords are throttled, whether or not the address is known", func(t *testing.T) {
		s := s.in(t)
		who, v := s.employ("viewer"), s.stranger()
		for _, email := range []string{who.Email, "nobody@shop.example"} {
			for range operators.MaxAttempts {
				v.signIn(email, "a wrong password").shows(http.StatusUnauthorized,
					"The address or the password is wrong.")
			}
			v.signIn(email, who.Password).shows(http.StatusTooManyRequests, "try again in")
		}
		s.signedIn(s.employ("viewer"))
		assert.NotContains(t, s.log.String(), who.Password)
	})

	t.Run("it leads only to the console's own pages", func(t *testing.T) {
		s := s.in(t)
		who := s.employ("viewer")
		for next, want := range map[string]string{
			"/console/holds?status=held": "/console/holds?status=held", s.sandbox.url: "/console",
			"/console/../v1/keys": "/console",
		} {
			page := s.stranger().submit(webForm{
				"/console/sign-in?next=" + url.QueryEscape(next),
				url.Values{"email": {who.Email}, "password": {who.Password}},
			})
			assert.Equal(t, s.url+want, page.request.URL.String())
		}
	})

	t.Run("a session ends with a sign-out, a new password or a disabling", func(t *testing.T) {
		s := s.in(t)
		who, pages := s.employ("viewer"), &url.URL{Scheme: "http", Host: "127.0.0.1", Path: "/console"}
		left, here, elsewhere := s.signedIn(who), s.signedIn(who), s.signedIn(who)
		cookies := left.http.Jar.Cookies(pages)
		require.Len(t, cookies, 1)
		left.do("/console", "sign-out")
		left.http.Jar.SetCookies(pages, cookies)
		left.open("/console").shows(http.StatusOK, "Sign in")

		const chosen = "a password of my own choosing"
		here.do("/console/profile", "password", "current_password", who.Password, "new_password", chosen,
			"repeated_password", chosen).
			shows(http.StatusOK, "Your password is changed")
		elsewhere.open("/console").shows(http.StatusOK, "Sign in")
		elsewhere.signIn(who.Email, chosen).shows(http.StatusOK, "Overview")

		ok[wire.Operator](s.do(http.MethodPatch, "/v1/operators/"+who.ID.String(),
			wire.OperatorPatch{Disabled: new(true)}))
		here.open("/console").shows(http.StatusOK, "Sign in")
	})
}

func TestTheConsoleKeepsOtherSitesOut(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)
	who, wallet := s.employ("operator"), s.wallet()
	v, path := s.signedIn(who), "/console/accounts/"+wallet.String()
	freeze := v.open(path).form("freeze")

	v.submit(freeze.with("csrf", "")).shows(http.StatusForbidden, "nothing was done")
	v.submit(s.signedIn(who).open(path).form("freeze")).shows(http.StatusForbidden, "another session")
	v.submit(freeze, "Sec-Fetch-Site", "cross-site").shows(http.StatusForbidden, "another site")
	v.submit(freeze, "Origin", s.sandbox.url).shows(http.StatusForbidden, "another site")
	v.open(path + "?" + freeze.values.Encode())
	s.stranger().submit(freeze).shows(http.StatusOK, "Sign in")
	signIn := webForm{"/console/sign-in", url.Values{"email": {who.Email}, "password": {who.Password}}}
	s.stranger().submit(signIn, "Sec-Fetch-Site", "cross-site").shows(http.StatusForbidden, "another site")
	assert.Equal(t, wire.AccountStatusNormal, s.account(wallet).Status)
	v.submit(freeze, "Sec-Fetch-Site", "same-origin").shows(http.StatusOK, "The account is frozen")

	for _, page := range []webPage{
		v.open(path), v.open("/console/nowhere").shows(http.StatusNotFound), s.stranger().open("/console"),
	} {
		policy := page.header.Get("Content-Security-Policy")
		assert.True(t, hasAll(policy, []string{
			"default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "form-action 'self'",
		}), policy)
		assert.NotContains(t, policy, "unsafe")
		assert.Contains(t, page.header.Values("Cache-Control"), "no-store")
	}
	assert.Equal(t, http.StatusUnauthorized, v.open("/v1/accounts").status, "a session is no API key")
}

func TestTheSessionCookieIsSecureBehindTLS(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker, func(s *setup) { s.Config.Console.URL = "https://pay.shop.example" })
	who, v := s.employ("viewer"), s.stranger()
	v.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	paths := map[string]string{}
	for _, line := range v.signIn(who.Email, who.Password).shows(http.StatusSeeOther).header.Values("Set-Cookie") {
		cookie, err := http.ParseSetCookie(line)
		require.NoError(t, err)
		assert.True(t, cookie.Secure)
		assert.True(t, cookie.HttpOnly)
		assert.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
		paths[cookie.Name] = cookie.Path
	}
	assert.Equal(t, map[string]string{"payloom_session": "/console", "payloom_browser": "/console/sign-in"}, paths)
}

func TestTheConsoleEnforcesRolesAndTenants(t *testing.T) {
	t.Parallel()
	s := start(t, notifying())
	c, payment := s.oneOfEachControl(), s.paid("100.00", s.wallet())
	_, delivery := s.oneWebhook()
	run := s.awaitRun(s.startReconcilingFile(s.statementOf("0.95", payment.ID)), "completed")
	found := s.breaks("status=open")[0]
	page := func(section string, object fmt.Stringer) string {
		return "/console/" + section + "/" + object.String()
	}
	forms := []struct {
		role    wire.Role
		path    string
		actions string
	}{
		{"operator", orderPage(payment), "retry cancel refund fail"},
		{"operator", orderPage(c.reviewed), "approve reject"},
		{"operator", "/console/reviews", "approve reject"},
		{"operator", page("accounts", payment.To), "freeze unfreeze adjust overdraft plans stop-top-ups"},
		{"operator", page("approvals", c.proposal.ID), "withdraw"},
		{"approver", page("approvals", c.proposal.ID), "approve reject"},
		{"operator", "/console/reconciliation", "upload download"},
		{"operator", page("breaks", found.ID), "resolve assign note"},
		{"operator", page("statements", run.Statement), "run"},
		{"operator", "/console/fee-plans", "add"},
		{"operator", "/console/settlement-plans", "add"},
		{"operator", "/console/days", "close"},
		{"operator", "/console/webhooks", "resend-dead"},
		{"operator", page("deliveries", delivery.ID), "resend"},
		{"admin", page("rules", c.rule.ID), "save"},
		{"admin", "/console/webhooks", "add"},
		{"admin", page("webhook-endpoints", delivery.Destination), "edit pause resume rotate delete"},
		{"admin", "/console/rules/new", "save"},
		{"admin", "/console/lists", "add remove"},
		{"admin", "/console/switches", "flip limits"},
		{"admin", "/console/keys", "issue revoke"},
		{"admin", "/console/operators", "add role disable invite reset-factors"},
	}

	for rank, role := range access.Roles[:len(access.Roles)-1] {
		t.Run("a role is neither offered nor obeyed above itself: "+string(role), func(t *testing.T) {
			v := s.in(t).signedIn(s.in(t).employ(role))
			for _, path := range []string{"/rules", "/lists", "/switches", "/keys", "/operators", "/audit"} {
				v.open("/console"+path).shows(http.StatusForbidden, "role admin")
			}
			v.open("/console/search?q="+c.rule.ID.String()).shows(http.StatusOK, "Nothing goes by")
			for _, f := range forms {
				if slices.Index(access.Roles, f.role) <= rank {
					continue
				}
				for action := range strings.FieldsSeq(f.actions) {
					assert.NotContains(t, v.open(f.path).actions(), action)
					v.submit(v.improvise(f.path, action)).shows(http.StatusForbidden, "role "+string(f.role))
				}
			}
		})
	}

	t.Run("nobody decides a proposal alone", func(t *testing.T) {
		v := s.in(t).signedIn(s.in(t).employ("admin"))
		own := v.do(orderPage(payment), "refund", "amount", "1.00", "reason", "a ticket").shows(http.StatusOK,
			"Pending").path()
		v.submit(v.improvise(own, "approve")).shows(http.StatusForbidden, "Pending")
		clerk := s.in(t).signedIn(s.in(t).employ("operator"))
		clerk.submit(clerk.improvise(own, "withdraw")).shows(http.StatusForbidden, "Pending")
	})

	t.Run("another tenant's admin finds nothing, and changes nothing", func(t *testing.T) {
		s := s.in(t)
		ours, theirs := s.signedIn(s.employ("admin")), s.signedIn(s.employIn("other", "admin"))
		posted := listed[wire.Transaction](s.get("/v1/transactions?order=" + payment.ID.String()))[0]
		for _, path := range []string{
			orderPage(payment), page("accounts", payment.To), page("accounts", payment.To) + "?format=csv",
			page("transactions", posted.ID),
			page("approvals", c.proposal.ID), page("runs", run.ID), page("statements", run.Statement),
			page("statements", run.Statement) + "?file=0",
			page("breaks", found.ID), page("deliveries", delivery.ID), page("events", delivery.Event),
			page("rules", c.rule.ID), page("webhook-endpoints", delivery.Destination),
		} {
			ours.open(path).shows(http.StatusOK)
			theirs.open(path).shows(http.StatusNotFound)
		}
		for path, secret := range map[string]string{
			"/orders": payment.ID.String(), "/orders?format=csv": payment.ID.String(),
			"/orders?account=" + payment.To.String(): payment.ID.String(),
			"/accounts":                              payment.To.String(), "/reviews": c.reviewed.ID.String(),
			"/approvals": c.proposal.ID.String(),
			"/breaks":    found.ID.String(),
			"/runs":      run.ID.String(), "/webhooks": delivery.ID.String(), "/operators": c.clerk.Email,
			"/audit": c.proposal.ID.String(), "": s.channel,
			"/search?q=" + payment.ChannelRef:      payment.ID.String(),
			"/search?q=" + string(payment.OrderNo): payment.ID.String(),
		} {
			assert.Contains(t, string(ours.open("/console"+path).body), secret, path)
			assert.NotContains(t, string(theirs.open("/console"+path).shows(http.StatusOK).body), secret, path)
		}
		for _, f := range []webForm{
			theirs.improvise(page("accounts", payment.To), "freeze"),
			theirs.improvise(page("approvals", c.proposal.ID), "approve"),
			theirs.improvise(page("breaks", found.ID), "note", "text", "ours now"),
			theirs.improvise("/console/reviews", "approve", "target", c.reviewed.ID.String()),
			theirs.improvise("/console/operators", "disable", "target", c.clerk.ID.String()),
		} {
			theirs.submit(f).shows(http.StatusNotFound)
		}
		assert.Equal(t, wire.AccountStatusNormal, s.account(payment.To).Status)
		assert.Equal(t, sm.ReviewPending, orZero(s.reload(c.reviewed).Review))
		s.awaitApproval(c.proposal, "pending")
	})
}
