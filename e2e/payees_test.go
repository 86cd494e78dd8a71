package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

func (s *system) newPayee(account id.Account) wire.NewPayee {
	return wire.NewPayee{
		Account: account, Channel: s.channel, Destination: wire.Pairs{"account": payeeAccount},
		Metadata: wire.Pairs{"tag": "x", "other": "y"},
	}
}

func (s *system) addPayee(account id.Account) wire.Payee {
	return created[wire.Payee](s.post("/v1/payees", s.newPayee(account)))
}

func TestTwoPeopleRedirectASellersMoneyAndTheOldFileStaysHome(t *testing.T) {
	t.Parallel()
	s := start(t, withChannels(withBank))
	const nextIBAN = "GB29NWBK60161331926819"
	bank, seller := "bank-of-"+s.channel, s.walletWith("30.00")
	maker, checker := s.signedIn(s.employ("operator")), s.hire("approver")
	approve := func(proposed webPage) {
		t.Helper()
		assert.NotContains(t, string(proposed.shows(http.StatusOK).body), nextIBAN)
		checker.approve(listed[wire.Approval](s.get("/v1/approvals?status=pending"))[0])
	}

	request := wire.NewPayee{Account: seller, Channel: bank, Destination: wire.Pairs{"name": "Ada", "iban": "DE00"}}
	assert.Equal(t, "destination.iban", s.post("/v1/payees", request).refused(400, "invalid_request").Field)
	approve(maker.do("/console/payees", "add", "account", seller.String(), "channel", bank,
		"payee_details", "name: Ada\niban: "+payeeIBAN, "reason", "Onboarding"))
	payee := listed[wire.Payee](s.get("/v1/payees?account=" + seller.String()))[0]
	page, path := "/console/payees/"+payee.ID.String(), "/v1/payees/"+payee.ID.String()
	approve(maker.do(page, "choose", "reason", "Onboarding"))
	assert.Equal(t, payee.ID, s.account(seller).Payee)

	payOut := func() wire.Order {
		payout := s.payOut(wire.NewPayout{From: seller, Amount: "30", Currency: "USD", Payee: payee.ID}, async...)
		s.awaitTimeline(payout, "pending")
		return payout
	}
	gather := func() reply { return s.post("/v1/remittances", wire.NewRemittance{Channel: bank, Currency: "USD"}) }
	download := func(file reply) reply {
		return s.get("/v1/remittances/" + created[wire.Remittance](file).ID.String() + "/file")
	}
	stopped, ready := payOut(), gather()

	checker.do(http.MethodPatch, path, `{"description": "Mine"}`).refused(http.StatusForbidden, "forbidden")
	proposed := maker.do(page, "change", "payee_details", "name: Ada\niban: "+nextIBAN, "reason", "She has moved")
	for _, table := range []string{"approvals", "events", "audit_log", "idempotency_keys"} {
		assert.Zero(t, pgtest.Value[int](t, s.DB, `SELECT count(*) FROM `+table+` t WHERE strpos(t::text, $1) > 0`,
			nextIBAN), table)
	}
	approve(proposed.shows(http.StatusOK, "iban ****6819"))
	assert.Zero(t, pgtest.Value[int](t, s.DB, `SELECT count(sealed_payload) FROM approvals`))
	maker.open(page).shows(http.StatusOK, "payout runs leave it out until", "30.00 USD")
	assert.Equal(t, page, maker.open("/console/search?q="+payee.ID.String()).path())

	download(ready).refused(http.StatusConflict, "invalid_state")
	gather().refused(http.StatusConflict, "invalid_state")
	assert.Equal(t, new("payee_changed"), s.await(stopped, "failed").FailureCode)
	payOut()
	require.Contains(t, string(download(gather()).body), nextIBAN)

	t.Run("a key is tied to its destination, which its fingerprint lacks", func(t *testing.T) {
		const change = `{"kind": "payee_change", "reason": "r", "payload": {"payee": %q, "destination": %s}}`
		sandboxPayee := s.in(t).addPayee(seller).ID
		for _, c := range []struct {
			key          string
			method, path string
			body         func(destination string) string
		}{
			{s.key, http.MethodPatch, "/v1/payees/" + sandboxPayee.String(), func(destination string) string {
				return `{"destination": ` + destination + `}`
			}},
			{checker.key, http.MethodPost, "/v1/approvals", func(destination string) string {
				return fmt.Sprintf(change, sandboxPayee, destination)
			}},
		} {
			send := func(destination string) reply {
				caller := client{t: t, url: s.url, key: c.key}
				return caller.do(c.method, c.path, c.body(destination), idempotencyKey, c.method)
			}
			first := send(`{"account": "11110000"}`)
			require.Less(t, first.status, 300, string(first.body))
			assert.Equal(t, first.body, send(`{"account":"11110000"}`).body)
			assert.Contains(t, string(send(`{"account": "22220000"}`).body), "idempotency_key_reused")
		}
	})
}
