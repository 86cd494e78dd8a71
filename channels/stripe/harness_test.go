package stripe_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/channels/stripe"
	"github.com/payloom/payloom/channels/stripe/stripetest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	checkout = "checkout"
	intent   = "payment_intent"

	usd money.Currency = "USD"
)

func forEachMethod(t *testing.T, test func(t *testing.T, method string)) {
	for _, method := range []string{checkout, intent} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			test(t, method)
		})
	}
}

func parse(t *testing.T, format string, args ...any) config.Settings {
	return channeltest.ParseSettings(t, fmt.Sprintf(format, args...))
}

func connect(t *testing.T, settings config.Settings) channels.Channel {
	channel, err := stripe.New(settings, "")
	require.NoError(t, err)
	return channel
}

// shop is an adapter, its simulator, and the endpoint that the simulator's events reach.
type shop struct {
	channels.Channel
	t      *testing.T
	stripe *stripetest.Simulator

	mu         sync.Mutex
	deliveries []channeltest.Delivery
}

func openShop(t *testing.T) *shop {
	s := &shop{t: t}
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.deliveries = append(s.deliveries, channeltest.Delivery{Header: r.Header, Body: body})
		}
	}))
	t.Cleanup(endpoint.Close)
	s.stripe = stripetest.Start(t, endpoint.URL)
	s.Channel = connect(t, s.stripe.Settings())
	return s
}

func newOrder(kind sm.Kind, amount money.Money) channels.Order {
	prefix := map[sm.Kind]string{sm.Payment: "pay", sm.Refund: "ref", sm.Payout: "out"}[kind]
	return channels.Order{Kind: kind, OrderNo: id.NumberOf(id.NewOrder(prefix)), Amount: amount, CreatedAt: time.Now()}
}

func newPayment(method string, amount money.Money) channels.Order {
	payment := newOrder(sm.Payment, amount)
	payment.Method = method
	return payment
}

func newRefund(payment channels.Order, minor int64) channels.Order {
	refund := newOrder(sm.Refund, payment.Amount.Currency.Of(minor))
	refund.Payment = &payment
	return refund
}

func newPayout(amount money.Money) channels.Order {
	payout := newOrder(sm.Payout, amount)
	payout.Destination = map[string]string{"account": stripetest.ConnectedAccount}
	return payout
}

// expect makes a call that must end in the state.
func (s *shop) expect(state provider.State, call provider.Call, order channels.Order) channels.Outcome {
	s.t.Helper()
	outcome, err := call(s.t.Context(), order)
	require.NoError(s.t, err)
	require.Equal(s.t, state, outcome.State, outcome.Reason)
	return outcome
}

// sent returns an order as the platform has it after a send that ends in the state.
func (s *shop) sent(state provider.State, order channels.Order) channels.Order {
	s.t.Helper()
	require.NoError(s.t, s.Check(order))
	order.ChannelRef = s.expect(state, s.Send, order).ChannelRef
	return order
}

func (s *shop) paid(method string, amount money.Money) channels.Order {
	s.t.Helper()
	payment := s.sent(provider.Pending, newPayment(method, amount))
	require.True(s.t, s.stripe.Pay(payment))
	payment.ChannelRef = s.expect(provider.Succeeded, s.Query, payment).ChannelRef
	return payment
}

// event waits for the first event of a type.
func (s *shop) event(name string) (found channeltest.Delivery) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		n := slices.IndexFunc(s.deliveries, func(each channeltest.Delivery) bool {
			return strings.Contains(string(each.Body), `"type":"`+name+`"`)
		})
		if n >= 0 {
			found = s.deliveries[n]
		}
		return n >= 0
	}, time.Minute, 5*time.Millisecond, name)
	return found
}

// irrelevant stands for the state of an event that is about no order.
const irrelevant provider.State = "irrelevant"

func (s *shop) read(event channeltest.Delivery) channels.Callback {
	s.t.Helper()
	callback, err := s.ReadCallback(s.t.Context(), event.Header, event.Body)
	if errors.Is(err, channels.ErrIrrelevant) {
		return channels.Callback{Outcome: channels.Outcome{State: irrelevant}}
	}
	require.NoError(s.t, err)
	return callback
}

func (s *shop) heard(name string) channels.Outcome {
	s.t.Helper()
	return s.read(s.event(name)).Outcome
}

// posts records the form of each POST from now on.
func (s *shop) posts() func() []url.Values {
	var forms []url.Values
	s.stripe.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
		if r.Method == http.MethodPost && assert.NoError(s.t, r.ParseForm()) {
			s.mu.Lock()
			forms = append(forms, r.PostForm)
			s.mu.Unlock()
		}
		provider.ServeHTTP(w, r)
	})
	return func() []url.Values {
		s.mu.Lock()
		defer s.mu.Unlock()
		return slices.Clone(forms)
	}
}

// answer replies in Stripe's stead to the requests whose method and path begin so.
func (s *shop) answer(request string, status int, format string, args ...any) {
	s.stripe.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
		if !strings.HasPrefix(r.Method+" "+r.URL.Path, request) {
			provider.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, format, args...)
	})
}

func (s *shop) download() ([]statement.Line, error) {
	return channeltest.Download(s.t.Context(), s, s.stripe.Day())
}

// lines returns the day's statement, oldest first.
func (s *shop) lines() []statement.Line {
	s.t.Helper()
	lines, err := s.download()
	require.NoError(s.t, err)
	slices.Reverse(lines)
	return lines
}

func (s *shop) movements() (minors []int64) {
	s.t.Helper()
	for _, line := range s.lines() {
		minors = append(minors, line.Amount.Minor)
	}
	return minors
}
