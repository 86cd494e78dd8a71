package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/notify/notifytest"
)

func TestAdminsSeeAndSteer(t *testing.T) {
	t.Parallel()
	s := start(t, withIdleTransport(t), withChannels(withBank))
	boss := s.employ("admin")

	t.Run("a pause is on every page, with what it holds", func(t *testing.T) {
		s := s.in(t)
		admin, viewer := s.signedIn(boss), s.signedIn(s.employ("viewer"))
		sent, _ := s.oneRemittance()
		require.Equal(t, http.StatusOK, s.get("/v1/remittances/"+sent.ID.String()+"/file").status)
		_, inReadyFile := s.oneRemittance()
		assert.Empty(t, viewer.open("/console").text("#pause"))

		s.flip(`{"pause_payouts": true}`)
		unsent := s.await(s.payOut(s.withdrawal("1.00", s.walletWith("1.00"), "succeed"), async...), "paying")
		for _, path := range []string{"", "/accounts", "/profile", "/nowhere"} {
			assert.Equal(t, "Payouts and refunds are paused. 2 orders are held. An admin can lift the pause.",
				viewer.open("/console"+path).text("#pause"), path)
		}
		want := []string{unsent.ID.String(), inReadyFile.ID.String()}
		assert.Equal(t, want, viewer.export(viewer.open("/console").Find("#pause a").AttrOr("href", ""), "id"))
		assert.Equal(t, want, s.ids("/v1/orders?held_by_pause=true"))
		assert.Empty(t, s.signedIn(s.employIn("other", "viewer")).open("/console").text("#pause"))
		assert.Empty(t, admin.do("/console/switches", "flip").shows(http.StatusOK).text("#pause"))
	})

	t.Run("an endpoint's life", func(t *testing.T) {
		s := s.in(t)
		admin, clerk, url := s.signedIn(boss), s.signedIn(s.employ("approver")), notifytest.NewReceiver(t, 200).URL
		clerk.submit(clerk.improvise("/console/webhooks", "add", "url", url)).shows(http.StatusForbidden, "role admin")
		refused := admin.do("/console/webhooks", "add", "url", url, "events", "dispute.won\r\nrefund.lost").
			shows(http.StatusBadRequest, `"refund.lost"`)
		assert.Equal(t, "events", refused.Find("[aria-invalid]").AttrOr("name", ""))

		added := admin.do("/console/webhooks", "add", "url", url, "events", "dispute.won, dispute.lost")
		secret, path := added.text("#secret"), added.Find("main .button.primary").AttrOr("href", "")
		require.Regexp(t, "^whsec_", secret)
		assert.NotContains(t, string(admin.open(path).shows(http.StatusOK, "dispute.won, dispute.lost").body), secret)
		assert.Empty(t, clerk.open(path).shows(http.StatusOK, url).actions())

		stale := admin.open(path).form("edit")
		admin.do(path, "edit", "url", url+"/new", "events", "", "timeout", "30", "reason", "it has moved").
			shows(http.StatusOK, url+"/new", "Every event", "30 s each")
		admin.submit(stale).shows(http.StatusConflict, url+"/new")
		admin.do(path, "edit", "timeout", "61").shows(http.StatusBadRequest, "from 1 to 60")
		metadata := func() wire.Pairs {
			return ok[wire.WebhookEndpoint](s.get(strings.Replace(path, "/console", "/v1", 1))).Metadata
		}
		admin.do(path, "edit", "metadata", `{"team": 1}`).shows(http.StatusBadRequest, "object of texts")
		admin.do(path, "edit", "metadata", `{"crm:team": "<b>\nbilling "}`).shows(http.StatusOK, "crm:team")
		admin.do(path, "edit", "timeout", "20").shows(http.StatusOK, "20 s each")
		assert.Equal(t, wire.Pairs{"crm:team": "<b>\nbilling "}, metadata())
		admin.do(path, "edit", "metadata", "").shows(http.StatusOK)
		assert.Empty(t, metadata())
		admin.do(path, "pause").shows(http.StatusOK, "The endpoint is paused")
		admin.do(path, "resume").shows(http.StatusOK, "The endpoint is enabled")
		rotated := admin.do(path, "rotate", "overlap", "0").text("#secret")
		assert.True(t, strings.HasPrefix(rotated, "whsec_") && rotated != secret)
		assert.Equal(t, 1, pgtest.Value[int](t, s.DB, `SELECT count(*) FROM webhook_secrets`))
		assert.Empty(t, admin.do(path, "delete").shows(http.StatusOK, "Deleted").actions())

		log := "/console/audit?type=Webhook+endpoint&actor=" + strings.ToUpper(boss.Email[3:12])
		assert.Equal(t, 9, admin.open(log).shows(http.StatusOK, "it has moved").Find("tbody tr").Length())
		admin.open(log+"&from="+string(s.day.AddDays(2))).shows(http.StatusOK, "Nothing matches")
		admin.open("/console/audit?actor="+boss.ID.String()).shows(http.StatusOK, "webhook_endpoint.deleted")
	})

	t.Run("a transport and its notices", func(t *testing.T) {
		s := s.in(t)
		admin, clerk := s.signedIn(boss), s.signedIn(s.employ("approver"))
		path := admin.open("/console/webhooks").Find(`a.lead:contains("SMS")`).AttrOr("href", "")
		admin.do(path, "edit", "concurrency", "3").shows(http.StatusOK, "Up to 3 at once")
		admin.do(path, "pause").shows(http.StatusOK, "The transport is paused")
		notice := admin.open(path).Find(`a:contains("Order paid")`).AttrOr("href", "")
		admin.do(notice, "save", "body", "{{colour}}").shows(http.StatusBadRequest, "colour")
		admin.do(notice, "save", "body", "Paid: {{amount}}").shows(http.StatusOK, "Paid: {{amount}}")
		assert.Equal(t, []string{""}, pgtest.Value[[]string](t, s.DB,
			`SELECT array_agg(subject) FROM notice_templates WHERE body <> ''`), "the subject is still the built-in one")
		admin.do(notice, "save", "body", "").shows(http.StatusOK, "is complete")
		admin.do(notice, "disable").shows(http.StatusOK, "Disabled")
		clerk.open(path).shows(http.StatusForbidden)
		clerk.open(notice).shows(http.StatusForbidden)
	})

	t.Run("the events", func(t *testing.T) {
		s := s.in(t)
		wallet, v := s.wallet(), s.signedIn(boss)
		v.open("/console/events?type=account.created").shows(http.StatusOK, wallet.String())
		v.open("/console/events?type=account.lost").shows(http.StatusBadRequest, "account.created")
	})

	t.Run("in a browser, an endpoint is added and its failures are resent", func(t *testing.T) {
		s := s.in(t)
		p := startBrowser(t).signedIn(s.client, boss)
		merchant := notifytest.NewReceiver(t, http.StatusInternalServerError)
		p.open("/console/webhooks")
		p.press("Add an endpoint")
		p.fill("URL", merchant.URL)
		p.fill("Events", "account.closed")
		p.follow("Add an endpoint")
		p.sees("whsec_")
		p.follow("I have copied it")

		ours := listed[wire.WebhookEndpoint](s.get(endpointsPath + "?status=enabled"))[0]
		other := s.subscribe(wire.NewWebhookEndpoint{URL: merchant.URL + "/other", Events: []string{"account.closed"}})
		ok[wire.Account](s.post("/v1/accounts/"+s.wallet().String()+"/close", nil))
		eventually(t, "two deliveries that wait long for a retry", func() (any, bool) {
			put, err := s.DB.Exec(t.Context(), `UPDATE deliveries SET due_at = now() + interval '1 hour'
				WHERE last_error <> '' AND NOT claimed`)
			return err, put.RowsAffected() == 2
		})
		merchant.Answer(http.StatusOK)

		p.follow("All that have failed")
		p.sees("Retrying", merchant.URL)
		p.press("Resend failed deliveries")
		p.follow("Resend failed deliveries")
		p.sees("due again: 1.")
		s.awaitDelivery(ours, isDelivered)
		s.awaitDelivery(other, func(d wire.Delivery) bool { return !isDelivered(d) })
	})
}
