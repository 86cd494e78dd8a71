// Package paypaltest is a stateful stand-in for PayPal's API and webhooks, on loopback.
// It is written from the protocol, and shares no code with the adapter.
package paypaltest

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/config"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	// MerchantID is that of the simulated account.
	MerchantID = "MERCHANT23456"
	// Payee is an address that can be paid out to.
	Payee = "seller@example.com"
)

// Simulator is one PayPal account with one app. Its fee is 0.6% of a capture.
type Simulator struct {
	channeltest.Front

	// What a channel's settings need.
	URL, ClientID, ClientSecret, WebhookID string

	t           *testing.T
	callbackURL string
	day         calendar.Date
	deliveries  sync.WaitGroup

	mu          sync.Mutex
	plans       channeltest.Plans
	accessToken string
	answers     map[string]answer // by path and request ID
	requests    []Request
	outbox      [][]byte
	orders      []*order
	batches     []*batch
	setups      []*setupToken
	tokens      map[string]*paymentToken
	disputes    []*dispute
	rows        []row
	rowLimit    int
}

var _ interface {
	channeltest.Simulator
	channeltest.Returner
	channeltest.Arbiter
	channeltest.Lapser
	channeltest.Vault
	channeltest.Authenticator
} = (*Simulator)(nil)

// Start runs a simulator until the test ends. It sends its events to the URL, if there is one.
func Start(t *testing.T, callbackURL string) *Simulator {
	s := &Simulator{
		ClientID: rand.Text(), ClientSecret: rand.Text(), WebhookID: newID(), accessToken: rand.Text(),
		t: t, callbackURL: callbackURL, day: calendar.DateOf(time.Now(), time.UTC),
		answers: map[string]answer{}, tokens: map[string]*paymentToken{}, rowLimit: 10_000,
	}
	server := s.Serve(s.routes())
	s.URL = server.URL
	t.Cleanup(func() {
		server.Close()
		s.deliveries.Wait()
	})
	return s
}

func newID() string { return rand.Text()[:17] }

// change runs under the lock, and then sends the events that it caused.
func (s *Simulator) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	if events := s.outbox; len(events) > 0 && s.callbackURL != "" {
		s.deliveries.Go(func() { s.deliver(events) })
	}
	s.outbox = nil
}

// SettingsYAML returns the settings on one line, to follow "settings:" in a configuration file.
func (s *Simulator) SettingsYAML() string {
	return fmt.Sprintf(`{url: %q, client_id: %q, client_secret: %q, merchant_id: %q, webhook_id: %q, `+
		`return_url: "https://shop.example/thanks"}`, s.URL, s.ClientID, s.ClientSecret, MerchantID, s.WebhookID)
}

// Settings implements [channeltest.Simulator].
func (s *Simulator) Settings() config.Settings {
	return channeltest.ParseSettings(s.t, s.SettingsYAML())
}

// Arrange implements [channeltest.Provider]. With no order number, the plan is for the next new order
// of that kind, or of any kind if it has none either. A payout that is to wait is unclaimed.
func (s *Simulator) Arrange(order channels.Order, plan channeltest.Plan) channels.Order {
	s.change(func() { s.plans.Set(order, plan) })
	if order.Kind == sm.Payout && order.Destination == nil {
		order.Destination = wire.Pairs{"email": Payee}
	}
	return order
}

// Day implements [channeltest.Provider]. It is the day in UTC on which the simulator started.
func (s *Simulator) Day() calendar.Date { return s.day }

// UnreadyDay implements [channeltest.Provider].
func (s *Simulator) UnreadyDay() calendar.Date { return s.day.AddDays(1) }

// ForgetKeys has every request ID lapse.
func (s *Simulator) ForgetKeys() { s.change(func() { clear(s.answers) }) }

// RevokeToken ends the access token before its time.
func (s *Simulator) RevokeToken() { s.change(func() { s.accessToken = rand.Text() }) }

// Requests returns every request to the API so far, but for those that ask for a token or a certificate.
func (s *Simulator) Requests() (all []Request) {
	s.change(func() { all = slices.Clone(s.requests) })
	return all
}

func find[T any](all []*T, wanted func(*T) bool) *T {
	if n := slices.IndexFunc(all, wanted); n >= 0 {
		return all[n]
	}
	return nil
}
