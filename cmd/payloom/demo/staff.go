package demo

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/client"
)

// These parts need scopes that the demo's key may lack, and are left out if the API refuses them.

// refused reports whether the last call was turned down with that status, and lets the story go on if so.
func (s *story) refused(status int, part string) bool {
	refusal, ok := errors.AsType[*client.Problem](s.err)
	if !ok || refusal.Status != status {
		return false
	}
	s.err = nil
	s.chapter(fmt.Sprintf("%s are left out: %s.", part, refusal.Detail))
	return true
}

// The rules match only what the demo marks as its own.
var rules = []client.NewRiskRule{
	{
		Name: "Demo: large first orders", Decision: client.DecisionReview,
		Expression: `context.?demo_buyer.orValue("") == "new" && amount_minor >= 200000`,
	},
	{
		Name: "Demo: many accounts on a device", Decision: client.DecisionDeny, Mode: client.RuleModeShadow,
		Expression: `"demo_buyer" in context && distinct("account", "device", "30d") > 3`,
	},
}

func (m market) leaveForReview() {
	if m.err != nil {
		return
	}
	existing := get(m.story, m.api.ListRiskRulesPage, client.ListRiskRulesParams{Limit: 1000})
	if m.refused(http.StatusForbidden, "Risk rules") {
		return
	}
	m.chapter("A risk rule holds a large order for review, and the block list denies another.")
	for _, rule := range rules {
		if !slices.ContainsFunc(existing.Data, func(saved client.RiskRule) bool { return saved.Name == rule.Name }) {
			post(m.story, m.api.CreateRiskRule, rule)
		}
	}
	post(m.story, m.api.ReportRiskEvent, client.NewRiskEvent{
		Type: "login", Context: client.Pairs{"user": "new-buyer", "ip": "192.0.2.17"},
	})
	order := func(amount client.Decimal, description, device string) client.Order {
		return create(m.story, m.api.CreatePayment, client.NewPayment{
			Amount: amount, Currency: currency, To: m.shops["USD"], Channel: channel, Description: description,
			ExpiresIn: new(int64(24 * 60 * 60)),
			Context:   client.Pairs{"demo_buyer": "new", "device": device + "-" + m.run},
		})
	}
	large := await(m.story, m.api.GetPayment, order("2650.00", "Bedroom set", "laptop").ID, func(now client.Order) bool {
		return now.Review != nil || now.Status != client.OrderStatusCreated
	})
	m.say("%s  %s", large.ID, large.Status)
	post(m.story, m.api.AddRiskListEntry, client.NewRiskListEntry{
		List: "block", By: client.RiskDimensionDevice, Value: "stolen-phone-" + m.run, Reason: "Reported stolen",
	})
	m.follow(order("540.00", "Gift cards", "stolen-phone"), client.OrderStatusFailed)
}

func (m market) leaveForApproval(payment client.Order) {
	if m.err != nil {
		return
	}
	if m.operator == nil {
		return
	}
	m.chapter("An operator proposes a refund, which waits for a second person.")
	var payload []byte
	payload, m.err = json.Marshal(client.NewRefund{Payment: payment.ID, Amount: "25.00"})
	proposal := post(m.story, m.operator.Propose,
		client.NewApproval{Kind: client.ApprovalKindRefund, Payload: payload, Reason: "Goodwill for a late delivery"})
	m.say("%s  %s", proposal.ID, proposal.Status)
}

// listenForWebhooks plays a merchant's server that trips over failed payments.
// Its endpoint is paused in the end, and left with one rare event, so that little piles up for it.
func (m market) listenForWebhooks() (stop func()) {
	var listener net.Listener
	if m.err == nil {
		listener, m.err = new(net.ListenConfig).Listen(m.ctx, "tcp", "127.0.0.1:0")
	}
	if m.err != nil {
		return func() {}
	}
	server := &http.Server{
		ReadTimeout: 5 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var event client.Event
			if json.UnmarshalRead(r.Body, &event) != nil || event.Type == "payment.failed" {
				w.WriteHeader(http.StatusInternalServerError)
			}
		}),
	}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	endpoint := post(m.story, m.api.CreateWebhookEndpoint, client.NewWebhookEndpoint{
		URL: "http://" + listener.Addr().String() + "/webhooks", Description: "The demo's shop",
		Events: []string{
			"payment.paid", "payment.failed", "payment.settled", "refund.paid", "payout.paid",
			"payout.returned", "dispute.*",
		},
	})
	_ = m.refused(http.StatusForbidden, "Webhooks") || m.refused(http.StatusBadRequest, "Webhooks")
	return func() {
		defer server.Close()
		if endpoint.ID == "" {
			return
		}
		_, err := m.api.UpdateWebhookEndpoint(m.ctx, endpoint.ID, client.WebhookEndpointPatch{
			Status: new(client.DestinationStatusPaused), Events: &[]string{"dispute.lost"},
			Reason: "The demo has ended",
		})
		m.err = errors.Join(m.err, err)
	}
}
