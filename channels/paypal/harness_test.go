package paypal_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/channels/paypal"
	"github.com/payloom/payloom/channels/paypal/paypaltest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const usd = money.Currency("USD")

func TestContract(t *testing.T) {
	t.Parallel()
	channeltest.Run(t, func(t *testing.T, callbackURL string) channeltest.Subject {
		simulator := paypaltest.Start(t, callbackURL)
		channel := connect(t, simulator.SettingsYAML(), callbackURL)
		// It has a token from now on, so that the answer which a clause loses is never that to the request for one.
		require.NoError(t, channel.Probe(t.Context()))
		other := strings.NewReplacer(simulator.ClientSecret, "other", simulator.WebhookID, "OTHER")
		return channeltest.Subject{
			Channel: channel, Provider: simulator, Currency: usd, ImportsByLine: true, NoLookup: true, NoCancel: true,
			Impostor: connect(t, other.Replace(simulator.SettingsYAML()), callbackURL),
		}
	})
}

type adapter interface {
	channels.Channel
	channels.Capturer
	channels.MethodSaver
	channels.DisputeResponder
}

func configure(t *testing.T, text, callbackURL string) (channels.Channel, error) {
	return paypal.New(channeltest.ParseSettings(t, text), callbackURL)
}

func connect(t *testing.T, text, callbackURL string) adapter {
	channel, err := configure(t, text, callbackURL)
	require.NoError(t, err)
	return channel.(adapter)
}

// account is the adapter with a simulator that sends no events.
type account struct {
	adapter
	t      *testing.T
	paypal *paypaltest.Simulator
}

func open(t *testing.T) account {
	t.Parallel()
	simulator := paypaltest.Start(t, "")
	return account{connect(t, simulator.SettingsYAML(), ""), t, simulator}
}

func (a account) order(kind sm.Kind, amount money.Money, plan channeltest.Plan) channels.Order {
	prefix := map[sm.Kind]string{sm.Payment: "pay", sm.Refund: "ref", sm.Payout: "out"}[kind]
	return a.paypal.Arrange(channels.Order{
		Kind: kind, OrderNo: id.NumberOf(id.NewOrder(prefix)), Amount: amount, CreatedAt: time.Now(),
	}, plan)
}

// expect makes a call, and keeps what the platform would of the answer.
func (a account) expect(state provider.State, call provider.Call, order *channels.Order) channels.Outcome {
	a.t.Helper()
	outcome, err := call(a.t.Context(), *order)
	require.NoError(a.t, err)
	require.Equal(a.t, state, outcome.State, outcome.Reason)
	_, err = provider.Check(outcome)
	require.NoError(a.t, err)
	order.ChannelRef, order.Booked = outcome.ChannelRef, state == provider.Succeeded
	if state == provider.Authorized {
		order.Authorized, order.Capture = true, outcome.Amount
	}
	return outcome
}

func (a account) paid(amount money.Money) channels.Order {
	a.t.Helper()
	payment := a.order(sm.Payment, amount, channeltest.Succeed)
	a.expect(provider.Authorized, a.Send, &payment)
	a.expect(provider.Succeeded, a.Capture, &payment)
	return payment
}

// loseAnswer has the first request to a path that ends so go unanswered, whether or not it has arrived.
func (a account) loseAnswer(pathEnd string, arrives bool, call func(context.Context) error) {
	a.t.Helper()
	a.paypal.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
		if !strings.HasSuffix(r.URL.Path, pathEnd) {
			provider.ServeHTTP(w, r)
			return
		}
		if arrives {
			provider.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	defer a.paypal.Intercept(nil)
	require.Error(a.t, call(a.t.Context()))
}

func (a account) sending(order channels.Order) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := a.Send(ctx, order)
		return err
	}
}

// lines returns the type, the amount and the fee of each line of the statement.
func (a account) lines() (all []string) {
	a.t.Helper()
	lines, err := channeltest.Download(a.t.Context(), a, a.paypal.Day())
	require.NoError(a.t, err)
	for _, line := range lines {
		all = append(all, string(line.Type)+" "+line.Amount.Decimal()+" "+line.Fee.Decimal())
	}
	return all
}
