package sandbox_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/channels/sandbox"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
	pretend "github.com/payloom/payloom/sandbox"
	sm "github.com/payloom/payloom/statemachine"
)

const secret = "shared with the provider"

// Lines are dated at noon, so that no test straddles two statements.
var noon = time.Date(2024, time.March, 14, 12, 0, 0, 0, time.UTC)

func TestContract(t *testing.T) {
	t.Parallel()
	channeltest.Run(t, func(t *testing.T, callbackURL string) channeltest.Subject {
		p := startProvider(t)
		return channeltest.Subject{
			Channel: connect(t, p.url, secret, callbackURL), Impostor: connect(t, p.url, "another", callbackURL),
			Provider: p, Currency: "USD",
		}
	})
}

func newChannel(t *testing.T, given map[string]string, callbackURL string) (channels.Channel, error) {
	settings, err := config.SettingsOf(given)
	require.NoError(t, err)
	return sandbox.New(settings, callbackURL)
}

func connect(t *testing.T, url, secret, callbackURL string) channels.Channel {
	channel, err := newChannel(t, map[string]string{"url": url, "secret": secret}, callbackURL)
	require.NoError(t, err)
	return channel
}

// simulator steers the real sandbox.
type simulator struct {
	channeltest.Front

	t       *testing.T
	url     string
	sandbox *pretend.Provider
}

var (
	_ channeltest.Backdater     = (*simulator)(nil)
	_ channeltest.Returner      = (*simulator)(nil)
	_ channeltest.Arbiter       = (*simulator)(nil)
	_ channeltest.Authenticator = (*simulator)(nil)
)

func startProvider(t *testing.T) *simulator {
	started, err := pretend.Open(pretend.Config{
		Dir: t.TempDir(), Secret: secret, Delay: time.Millisecond, Now: func() time.Time { return noon },
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, started.Close()) })
	p := &simulator{t: t, sandbox: started}
	server := p.Serve(started)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (*simulator) Arrange(order channels.Order, plan channeltest.Plan) channels.Order {
	scenarios := map[channeltest.Plan]string{
		channeltest.Wait: "manual", channeltest.Succeed: "succeed", channeltest.Refuse: "decline",
		channeltest.TakeHalf: "wrong_amount", channeltest.RefuseForGood: "hard_decline",
		channeltest.Authenticate: "authentication_required",
	}
	order.Options = wire.Pairs{"scenario": scenarios[plan]}
	if order.Kind == sm.Payout {
		order.Destination = wire.Pairs{"account": "12345678"}
	}
	return order
}

// act makes one of the open calls, and reports whether it was accepted.
func (p *simulator) act(order channels.Order, call string) bool {
	reply := httptest.NewRecorder()
	p.sandbox.ServeHTTP(reply,
		httptest.NewRequestWithContext(p.t.Context(), http.MethodPost, "/orders/"+string(order.OrderNo)+"/"+call, nil))
	return reply.Code == http.StatusOK
}

func (p *simulator) Pay(order channels.Order) bool { return p.act(order, "pay") }

func (p *simulator) Return(payout channels.Order) { require.True(p.t, p.act(payout, "return")) }

func (p *simulator) Dispute(payment channels.Order) { require.True(p.t, p.act(payment, "dispute")) }

func (p *simulator) Decide(payment channels.Order, verdict wire.DisputeStatus) {
	require.True(p.t, p.act(payment, "dispute/"+string(verdict)))
}

func (p *simulator) Lapse(payment channels.Order) { require.True(p.t, p.act(payment, "lapse")) }

func (p *simulator) Authenticate(payment channels.Order) { require.True(p.t, p.Pay(payment)) }

func (*simulator) ArrangeSetup(setup provider.MethodSetup) provider.MethodSetup { return setup }

func (p *simulator) Agree(setup provider.MethodSetup) bool {
	return p.Pay(channels.Order{OrderNo: id.OrderNo(setup.ID)})
}

func (p *simulator) Submitted(payment channels.Order) (submitted []string) {
	reply := httptest.NewRecorder()
	p.sandbox.ServeHTTP(reply, httptest.NewRequestWithContext(p.t.Context(), http.MethodGet,
		"/orders/"+string(payment.OrderNo)+"/dispute/evidence", nil))
	var evidence []struct {
		Text    string `json:"text"`
		Content []byte `json:"content"`
	}
	require.NoError(p.t, json.Unmarshal(reply.Body.Bytes(), &evidence))
	for _, item := range evidence {
		submitted = append(submitted, item.Text+string(item.Content))
	}
	return submitted
}

func (*simulator) Day() calendar.Date { return calendar.DateOf(noon, time.UTC) }

func (p *simulator) UnreadyDay() calendar.Date { return p.Day().AddDays(1) }

func (p *simulator) Misaddress(callback channeltest.Delivery) channeltest.Delivery {
	body := bytes.Replace(callback.Body, []byte(`"merchant":"payloom"`), []byte(`"merchant":"another"`), 1)
	require.NotEqual(p.t, callback.Body, body)
	return signed(body, time.Now())
}

func (*simulator) Backdate(callback channeltest.Delivery, age time.Duration) channeltest.Delivery {
	return signed(callback.Body, time.Now().Add(-age))
}

func signed(body []byte, at time.Time) channeltest.Delivery {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(timestamp + "." + string(body)))
	header := http.Header{"Sandbox-Timestamp": {timestamp}, "Sandbox-Signature": {hex.EncodeToString(mac.Sum(nil))}}
	return channeltest.Delivery{Header: header, Body: body}
}
