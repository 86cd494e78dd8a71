// Package stripetest is a stateful stand-in for Stripe's API and webhooks, on loopback.
// It is written from the protocol, and shares no code with the adapter or Stripe's SDK.
package stripetest

import (
	"crypto/rand"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/config"
	sm "github.com/payloom/payloom/statemachine"
)

// ConnectedAccount is the one account that can be paid out to.
const ConnectedAccount = "acct_1Seller"

// Simulator is one Stripe account in test mode. It is a [channeltest.Simulator] with every ability.
type Simulator struct {
	channeltest.Front

	// What a channel's settings need.
	URL, SecretKey, WebhookSecret string

	t           *testing.T
	callbackURL string
	day         calendar.Date
	deliveries  sync.WaitGroup

	mu         sync.Mutex
	plans      channeltest.Plans
	objects    []*object // oldest first
	byID       map[string]*object
	answers    map[string]answer // by idempotency key
	outbox     [][]byte
	conversion *conversion
	crash      *crash
	managed    bool
	decline    *chargeOutcome // of the next charge of a saved card
}

var _ interface {
	channeltest.Simulator
	channeltest.Returner
	channeltest.Arbiter
	channeltest.Lapser
	channeltest.Vault
	channeltest.Authenticator
	channeltest.Backdater
} = (*Simulator)(nil)

// Start runs a simulator until the test ends. It sends its events to the URL.
func Start(t *testing.T, callbackURL string) *Simulator {
	s := &Simulator{
		SecretKey: "sk_test_" + rand.Text(), WebhookSecret: "whsec_" + rand.Text(),
		t: t, callbackURL: callbackURL, day: calendar.DateOf(time.Now(), time.UTC),
		byID: map[string]*object{}, answers: map[string]answer{},
	}
	server := s.Serve(s.routes())
	s.URL = server.URL
	t.Cleanup(func() {
		server.Close()
		s.deliveries.Wait()
	})
	return s
}

// change runs under the lock, and then sends the events that it caused.
func (s *Simulator) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	if events := s.outbox; len(events) > 0 {
		s.outbox = nil
		s.deliveries.Go(func() { s.deliver(events) })
	}
}

// SettingsYAML returns the settings on one line, to follow "settings:" in a configuration file.
func (s *Simulator) SettingsYAML() string {
	return fmt.Sprintf(`{url: %q, secret_key: %q, webhook_secrets: [%q], success_url: "https://shop.example/thanks"}`,
		s.URL, s.SecretKey, s.WebhookSecret)
}

// Settings implements [channeltest.Simulator].
func (s *Simulator) Settings() config.Settings {
	return channeltest.ParseSettings(s.t, s.SettingsYAML())
}

// Arrange implements [channeltest.Provider]. With no order number, the plan is for the next new order
// of that kind, or of any kind if it has none either.
// A refund that is to wait stays pending, but a transfer never waits.
func (s *Simulator) Arrange(order channels.Order, plan channeltest.Plan) channels.Order {
	s.change(func() { s.plans.Set(order, plan) })
	if order.Kind == sm.Payout && order.Destination == nil {
		order.Destination = wire.Pairs{"account": ConnectedAccount}
	}
	return order
}

func (s *Simulator) planFor(kind sm.Kind, metadata map[string]string) channeltest.Plan {
	if kind == sm.Payment {
		return s.plans.For(kind, numberIn(metadata), channeltest.Wait)
	}
	return s.plans.For(kind, numberIn(metadata), channeltest.Succeed)
}

// numberIn finds an order's number under whichever key of the metadata.
func numberIn(metadata map[string]string) string {
	for _, value := range metadata {
		if id.OrderNo(value).Order() != "" {
			return value
		}
	}
	return ""
}

// Day implements [channeltest.Provider]. It is the day in UTC on which the simulator started.
func (s *Simulator) Day() calendar.Date { return s.day }

// UnreadyDay implements [channeltest.Provider]. Tomorrow might begin during the test.
func (s *Simulator) UnreadyDay() calendar.Date { return s.day.AddDays(2) }

// Age makes everything but the balance transactions that much older. Idempotency keys lapse at 24 hours.
func (s *Simulator) Age(by time.Duration) {
	s.change(func() {
		for _, each := range s.objects {
			if each.Object != balanceTransaction {
				each.Created -= int64(by / time.Second)
			}
		}
		for key, stored := range s.answers {
			stored.at = stored.at.Add(-by)
			s.answers[key] = stored
		}
	})
}

// Crowd adds that many sessions, PaymentIntents, refunds and transfers of some other software on the same account.
func (s *Simulator) Crowd(count int) {
	s.change(func() {
		for range count {
			for _, of := range []kind{session, intent, refund, transfer} {
				s.add(&object{Object: of})
			}
		}
	})
}
