package e2e

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"
	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/console"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

const factorPage = "/console/second-factor"

// withSecondFactors puts back the policy that a server has by default.
func withSecondFactors(s *setup) { s.Config.Console.RequireSecondFactor = "" }

// addApp signs in for the first time, and returns the visitor with the next code of their new app.
func (c client) addApp(who operators.Created) (v visitor, nextCode string) {
	c.t.Helper()
	v = c.stranger()
	return v, v.takeOffer(v.signIn(who.Email, who.Password))
}

func (v visitor) takeOffer(offer webPage) (nextCode string) {
	v.t.Helper()
	offer.shows(http.StatusOK, "Add a second factor")
	codeIn := func(wait time.Duration) string {
		code, err := totp.GenerateCode(offer.text("#app-key"), time.Now().Add(wait))
		require.NoError(v.t, err)
		return code
	}
	v.submit(offer.form("add-app").with("code", "12345")).shows(http.StatusBadRequest, offer.text("#app-key"))
	v.submit(offer.form("add-app").with("code", codeIn(0))).shows(http.StatusOK, "Overview", "app is added")
	return codeIn(30 * time.Second)
}

func TestASecondFactorGuardsTheConsole(t *testing.T) {
	t.Parallel()
	s := start(t, withSecondFactors)

	t.Run("a password alone reaches no page and no form", func(t *testing.T) {
		s := s.in(t)
		ada, v := s.employ("admin"), s.stranger()
		s.signedIn(s.employ("operator"))
		_, code := s.addApp(ada)
		step := v.signIn(ada.Email, ada.Password).shows(http.StatusOK, "Confirm that it is you")
		for _, action := range console.Actions() {
			f := step.form("code").with("do", action.Name)
			f.address = strings.ReplaceAll(action.Path, "{id}", "any")
			assert.Equal(t, factorPage, v.submit(f).path(), action)
		}
		v.submit(step.form("code").with("csrf", "", "code", code)).shows(http.StatusForbidden, "nothing was done")
		v.submit(step.form("code").with("do", "add-app", "code", code)).shows(http.StatusForbidden, "first confirm")

		pages := &url.URL{Scheme: "http", Host: "127.0.0.1", Path: "/console"}
		halfway := s.stranger()
		halfway.http.Jar.SetCookies(pages, v.http.Jar.Cookies(pages))
		arrived := v.do("/console/holds?status=held", "code", "code", code).shows(http.StatusOK)
		assert.Equal(t, "/console/holds?status=held", arrived.request.URL.RequestURI())
		assert.Equal(t, "/console/sign-in", halfway.open("/console").path(), "the token is renewed")
		v.do("/console/profile", "password", "current_password", ada.Password, "new_password", chosenPassword,
			"repeated_password", chosenPassword).shows(http.StatusOK, "Your password is changed", "Authenticator app")

		halfway.signIn(ada.Email, chosenPassword)
		halfway.do("/console", "leave")
		assert.Equal(t, "/console/sign-in", halfway.open(factorPage).path())
	})

	t.Run("two colleagues reset a lost one", func(t *testing.T) {
		s := s.in(t)
		ada := s.employ("admin")
		lost, _ := s.addApp(ada)
		admin, _ := s.addApp(s.employ("admin"))
		enrolled := func() []wire.SecondFactor {
			return ok[wire.Operator](s.get("/v1/operators/" + ada.ID.String())).SecondFactors
		}
		require.Len(t, enrolled(), 1)
		reset := []string{"target", ada.ID.String(), "reason", "Lost her phone"}
		lost.submit(lost.improvise("/console/operators", "reset-factors", reset...)).shows(http.StatusForbidden,
			"takes two people")
		proposal := admin.do("/console/operators", "reset-factors", reset...).shows(http.StatusOK, ada.Email).path()
		lost.submit(lost.improvise(proposal, "approve")).shows(http.StatusForbidden, "takes two people")
		assert.Len(t, enrolled(), 1)

		s.hire("approver").approve(ok[wire.Approval](s.get(strings.Replace(proposal, "/console", "/v1", 1))))
		assert.Empty(t, enrolled())
		assert.Equal(t, "/console/sign-in", lost.open("/console").path())
		waiting := lost.signIn(ada.Email, ada.Password).shows(http.StatusOK, "Open your link")
		assert.Empty(t, waiting.text("#app-key"))
		link := s.handOver()
		lost.open(link).shows(http.StatusOK, "Add a new second factor")
		lost.submit(webForm{link, url.Values{"current_password": {"a guess"}}}).shows(http.StatusBadRequest, "wrong")
		lost.takeOffer(lost.submit(webForm{link, url.Values{"current_password": {ada.Password}}}))
		lost.open(link).shows(http.StatusNotFound)
		assert.Len(t, listed[wire.AuditRecord](s.get("/v1/audit?type=operator.second_factors_reset")), 1)
	})
}

func TestAPasskeySignsInInABrowser(t *testing.T) {
	t.Parallel()
	b := startBrowser(t)
	s := start(t, withoutWorker, withSecondFactors,
		withChannels(func(s *system, channels []config.Channel) []config.Channel {
			s.options.Config.Console.URL = strings.Replace(s.url, "127.0.0.1", "localhost", 1)
			return channels
		}))
	ada, p := s.employ("approver"), b.newTab(client{t: t, url: s.options.Config.Console.URL})
	p.plugInAuthenticator()
	signIn := func(step string) {
		p.open("/console")
		p.fill("Email", ada.Email)
		p.fill("Password", ada.Password)
		p.follow("Sign in")
		p.sees(step)
	}

	signIn("Add a second factor")
	p.fill("Name of the passkey", "Laptop")
	p.follow("Add a passkey")
	p.sees("Overview", "Your passkey is added")
	p.open(factorPage)
	p.press("Add a passkey")
	p.sees("Laptop", "This device already has one of your passkeys.")

	p.load(chromedp.Evaluate[chromedp.Void](`document.querySelector("#menu form").submit()`))
	signIn("Confirm that it is you")
	p.follow("Use a passkey")
	p.sees("Overview")
}

// plugInAuthenticator gives the tab a security key that somebody touches whenever it asks.
func (p tab) plugInAuthenticator() {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	_, err := chromedp.Call(ctx, webauthn.Enable, webauthn.EnableParams{})
	require.NoError(p.t, err)
	_, err = chromedp.Call(ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{
		Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportUsb,
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		},
	})
	require.NoError(p.t, err)
}
