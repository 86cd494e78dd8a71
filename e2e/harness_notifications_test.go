package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/notify/notifytest"
	"github.com/payloom/payloom/internal/notify/send"
)

const (
	endpointsPath = "/v1/webhook-endpoints"
	operatorEmail = "ops@shop.example"
)

// notifying lets webhooks go to loopback, and gives the tenant these transports.
func notifying(transports ...config.Transport) option {
	return func(s *setup) {
		s.Config.Notifications = config.Notifications{AllowNetworks: send.Loopback, Transports: transports}
	}
}

func emailTo(t *testing.T, mailbox *notifytest.Mailbox) config.Transport {
	return config.Transport{
		Tenant: pgtest.Tenant, Medium: "email", Operators: []string{operatorEmail},
		Settings: notifytest.Settings(t, mailbox.Settings),
	}
}

// withIdleTransport gives a system a transport that has nobody to tell.
func withIdleTransport(t *testing.T) option {
	settings := notifytest.Settings(t, map[string]string{"url": notifytest.NewReceiver(t, http.StatusOK).URL})
	return notifying(config.Transport{Tenant: pgtest.Tenant, Medium: "sms", Settings: settings})
}

func (c client) subscribe(request wire.NewWebhookEndpoint) wire.WebhookEndpoint {
	c.t.Helper()
	return created[wire.WebhookEndpoint](c.post(endpointsPath, request))
}

// awaitDelivery returns an endpoint's latest delivery, once it meets the condition.
func (c client) awaitDelivery(endpoint wire.WebhookEndpoint, holds func(wire.Delivery) bool) wire.Delivery {
	c.t.Helper()
	var found []wire.Delivery
	eventually(c.t, "a delivery", func() (any, bool) {
		found = listed[wire.Delivery](c.get("/v1/deliveries?destination=" + endpoint.ID.String()))
		return found, len(found) > 0 && holds(found[0])
	})
	return found[0]
}

func isDelivered(d wire.Delivery) bool { return d.Status == wire.DeliveryStatusDelivered }

// attempts returns a delivery's, oldest first.
func (c client) attempts(of wire.Delivery) []wire.DeliveryAttempt {
	c.t.Helper()
	all := listed[wire.DeliveryAttempt](c.get("/v1/delivery-attempts?delivery=" + of.ID.String()))
	slices.Reverse(all)
	return all
}

// oneWebhook makes an endpoint that gets one event and then no other.
func (c client) oneWebhook() (wire.WebhookEndpoint, wire.Delivery) {
	endpoint := c.subscribe(wire.NewWebhookEndpoint{
		URL: notifytest.NewReceiver(c.t, http.StatusOK).URL, Events: []string{"account.closed"},
		Metadata: wire.Pairs{"tag": "x"},
	})
	ok[wire.Account](c.post("/v1/accounts/"+c.wallet().String()+"/close", nil))
	return endpoint, c.awaitDelivery(endpoint, isDelivered)
}

var notificationCollections = []string{
	"webhook-endpoints", "transports", "notice-templates", "deliveries", "delivery-attempts",
}

// addNotificationLists adds to what [system.filterable] returns.
func (s *system) addNotificationLists(objects map[string]fmt.Stringer, filters map[string][]filterCase) {
	endpoint, delivery := s.oneWebhook()
	template := listed[wire.NoticeTemplate](s.get("/v1/notice-templates"))[0]
	add := func(list string, object fmt.Stringer, cases ...filterCase) {
		objects[list], filters[list] = object, cases
	}
	add(endpointsPath, endpoint.ID, filterCase{"status", "enabled", "paused"},
		filterCase{"metadata", "[tag]=x", "[tag]=y"})
	add("/v1/transports", template.Transport)
	add("/v1/notice-templates", template.ID, filterCase{"transport", template.Transport.String(), endpoint.ID.String()})
	add("/v1/delivery-attempts", s.attempts(delivery)[0].ID,
		filterCase{"delivery", delivery.ID.String(), id.New[id.Delivery]().String()})
	add("/v1/deliveries", delivery.ID, filterCase{"status", "delivered", "dead"},
		filterCase{"failed", "false", "true"},
		filterCase{"type", "account.closed", "account.created"},
		filterCase{"destination", endpoint.ID.String(), template.Transport.String()},
		filterCase{"event", delivery.Event.String(), id.New[id.Event]().String()})
}

func (s *system) notificationForms() []form {
	endpoint, _ := s.oneWebhook()
	path := endpointsPath + "/" + endpoint.ID.String()
	ok[wire.WebhookEndpoint](s.do(http.MethodPatch, path, `{"status": "paused"}`))
	ok[wire.Account](s.post("/v1/accounts/"+s.wallet().String()+"/close", nil))
	waiting := s.awaitDelivery(endpoint, func(d wire.Delivery) bool { return !isDelivered(d) })
	template := listed[wire.NoticeTemplate](s.get("/v1/notice-templates"))[0]

	reason, status := bad("reason", badTexts(1000)...), bad("status", `"deleted"`, `""`, `7`)
	policy := []flaw{bad("policy", `7`, `[]`)}
	for name, tooMuch := range map[string]string{
		"concurrency": `1025`, "timeout": `61`, "breaker_failures": `1001`, "breaker_cooldown": `3601`,
	} {
		policy = append(policy, flaw{
			"policy", "." + name, slicex.Map([]string{`0`, `-1`, `1.5`, `"1"`, tooMuch}, func(value string) string {
				return fields{name: value}.String()
			}),
		})
	}
	endpointFlaws := slices.Concat(policy, pairFlaws("metadata"), []flaw{
		bad("url", `""`, `"hooks"`, `7`, quoted(strings.Replace(endpoint.URL, "http", "ftp", 1)),
			quoted(endpoint.URL+"/"+strings.Repeat("x", 2000))),
		bad("description", badTexts(1000)...), bad("events", `"payment.paid"`, repeated(`"*"`, 101)),
		{"events", "[0]", []string{`[""]`, `["payment"]`, `["Payment.Paid"]`, `["payment.["]`, `["a.\u0000"]`, `[7]`}},
	})
	const post, patch = http.MethodPost, http.MethodPatch
	return []form{
		{post, endpointsPath, fields{"url": quoted(endpoint.URL)}, append(slices.Clone(endpointFlaws),
			bad("url", absent))},
		{patch, path, fields{}, append(slices.Clone(endpointFlaws), status, reason)},
		{post, path + "/rotate-secret", fields{}, []flaw{reason, bad("overlap", `-1`, `604801`, `1.5`, `"60"`)}},
		{patch, "/v1/transports/" + template.Transport.String(), fields{}, append(slices.Clone(policy),
			status, reason)},
		{patch, "/v1/notice-templates/" + template.ID.String(), fields{}, []flaw{
			reason, bad("enabled", `"no"`), bad("subject", badTexts(255)...), bad("body", badTexts(2000)...),
			bad("body", `"{{unknown}}"`, `"{{id"`),
		}},
		{post, "/v1/deliveries/" + waiting.ID.String() + "/resend", fields{}, []flaw{reason}},
		{post, "/v1/deliveries/resend", fields{}, []flaw{
			reason, bad("type", badTexts(100)...), bad("destination", `"whe_short"`, `7`),
			bad("since", `"yesterday"`, `7`), bad("before", `"2026-01-01"`), bad("failed", `"yes"`),
		}},
		{http.MethodDelete, path, fields{"reason": `"unused"`}, []flaw{reason}},
	}
}

// launchNotifier runs a worker, as a process of its own, that may send webhooks to loopback.
func (s *system) launchNotifier() *process {
	file := configuration(s.channel, s.sandbox.url) + "encryption_keys: [" + encryptionKey +
		"]\nnotifications: {allow_networks: [127.0.0.0/8]}\n"
	worker := environment{
		"DATABASE_URL": s.options.DatabaseURL, "TEMPORAL_ADDRESS": s.options.TemporalAddress,
		"TASK_QUEUE": s.options.TaskQueue, "PUBLIC_URL": s.url,
		"SANDBOX_SECRET": sandboxSecret, "CONFIG": writeConfig(s.t, file),
	}.launch(s.t, "worker")
	worker.stderr.awaitLine(s.t, "the worker is running")
	return worker
}
