package stripe_test

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
)

// stripe-mock checks requests against Stripe's own API description, but remembers nothing. So the
// simulator leads the adapter down each of its paths, and stripe-mock judges a copy of every request.
func TestStripeMockAcceptsEveryRequest(t *testing.T) {
	t.Parallel()
	mock, s := startStripeMock(t), openShop(t)
	objectID, seen := regexp.MustCompile(`/[a-z_]+_[A-Z0-9]+`), map[string]bool{}
	s.stripe.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		status, answer := mock.ask(r.Method, r.URL.RequestURI(), r.Header, body)
		assert.Equal(t, http.StatusOK, status, "%s %s %s: %s", r.Method, r.URL, body, answer)
		s.mu.Lock()
		seen[r.Method+" "+objectID.ReplaceAllString(r.URL.Path, "/ID")] = true
		if r.URL.Query().Has("starting_after") {
			seen["a later page"] = true
		}
		s.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		provider.ServeHTTP(w, r)
	})

	require.NoError(t, s.Probe(t.Context()))
	withOptions := newPayment(checkout, usd.Of(10_00))
	withOptions.Description = "Tea & 茶"
	withOptions.Options = wire.Pairs{
		"success_url": "https://shop.example/a", "cancel_url": "https://shop.example/b",
		"customer_email": "buyer@shop.example",
	}
	for _, payment := range []channels.Order{withOptions, newPayment(intent, usd.Of(10_00))} {
		s.expect(provider.Absent, s.Query, payment)
		s.expect(provider.Pending, s.Send, payment)
		s.expect(provider.Closed, s.Close, payment)
	}
	payment := s.paid(checkout, usd.Of(10_00))
	for _, order := range []channels.Order{newRefund(payment, 3_00), newPayout(usd.Of(2_00))} {
		s.expect(provider.Succeeded, s.Send, order)
		s.expect(provider.Succeeded, s.Query, order)
	}
	s.stripe.Dispute(payment)
	assert.Len(t, s.expect(provider.Succeeded, s.Query, payment).Disputes, 1)
	assert.Len(t, s.heard("charge.dispute.funds_withdrawn").Disputes, 1)
	for range 100 {
		s.stripe.Adjust("fee", -1, "usd")
	}
	assert.Len(t, s.lines(), 104)
	useEveryAbility(s)

	assert.ElementsMatch(t, []string{
		"POST /v1/checkout/sessions", "GET /v1/checkout/sessions", "GET /v1/checkout/sessions/ID",
		"POST /v1/checkout/sessions/ID/expire",
		"POST /v1/payment_intents", "GET /v1/payment_intents", "GET /v1/payment_intents/ID",
		"POST /v1/payment_intents/ID/cancel",
		"POST /v1/refunds", "GET /v1/refunds", "GET /v1/refunds/ID", "POST /v1/transfers", "GET /v1/transfers",
		"GET /v1/transfers/ID",
		"GET /v1/disputes", "GET /v1/balance_transactions", "a later page",
		"POST /v1/payment_intents/ID/capture", "POST /v1/payment_intents/ID/confirm", "POST /v1/customers",
		"POST /v1/setup_intents", "GET /v1/setup_intents", "GET /v1/setup_intents/ID",
		"POST /v1/setup_intents/ID/cancel", "GET /v1/payment_methods/ID", "POST /v1/payment_methods/ID/detach",
		"GET /v1/disputes/ID", "POST /v1/disputes/ID", "POST /v1/disputes/ID/close", "POST /v1/files",
	}, slices.Collect(maps.Keys(seen)))

	t.Run("it refuses a wrong request", func(t *testing.T) {
		header := http.Header{
			"Authorization": {"Bearer sk_test_1"}, "Content-Type": {"application/x-www-form-urlencoded"},
		}
		status, answer := mock.ask(http.MethodPost, "/v1/refunds", header, []byte("amuont=1"))
		assert.Equal(t, http.StatusBadRequest, status, answer)
	})

	t.Run("the adapter reads its answers", func(t *testing.T) {
		direct := &shop{
			t: t, Channel: connect(t,
				parse(t, `{url: %q, secret_key: sk_test_1, webhook_secrets: [whsec_1]}`, mock.url)),
		}
		require.NoError(t, direct.Probe(t.Context()))
		for _, payment := range []channels.Order{withOptions, newPayment(intent, usd.Of(10_00))} {
			direct.expect(provider.Pending, direct.Query, direct.sent(provider.Pending, payment))
		}
		for _, order := range []channels.Order{newRefund(payment, 3_00), newPayout(usd.Of(2_00))} {
			assert.Equal(t, order.Amount, direct.expect(provider.Succeeded, direct.Send, order).Amount)
		}
	})
}

// useEveryAbility captures, saves cards and charges them, and responds to disputes.
func useEveryAbility(s *shop) {
	for _, method := range []string{checkout, intent} {
		payment := newPayment(method, usd.Of(10_00))
		payment.ManualCapture, payment.SaveMethod, payment.ReturnURL = true, true, "https://shop.example/back"
		if method == checkout {
			payment.Options = wire.Pairs{"customer_email": "buyer@shop.example"}
		}
		require.True(s.t, s.stripe.Pay(s.sent(provider.Pending, payment)))
		assert.NotNil(s.t, s.expect(provider.Succeeded, s.capturing(usd.Of(4_00)), payment).Saved)
	}
	for _, method := range []string{checkout, setupIntent} {
		abandoned, setup := newSetup(method), s.saved(method)
		s.begin(abandoned)
		s.expectMethod(provider.Succeeded, setup)
		s.sent(provider.Succeeded, s.newCharge(setup, channeltest.Succeed))
		s.sent(provider.Failed, s.newCharge(setup, channeltest.Refuse))
		s.sent(provider.Pending, s.newCharge(setup, channeltest.Authenticate))
		require.NoError(s.t, s.saver().RemoveMethod(s.t.Context(), abandoned))
		require.NoError(s.t, s.saver().RemoveMethod(s.t.Context(), setup))
	}
	var everything []provider.Evidence
	for _, kind := range s.Channel.(channels.DisputeResponder).EvidenceRules().Kinds {
		evidence := provider.Evidence{Text: strings.Repeat("a", kind.MaxText)}
		if kind.IsFile {
			evidence = receipt(pdf)
		}
		evidence.Kind = kind.Name
		everything = append(everything, evidence)
	}
	require.NoError(s.t, s.respond(s.newResponse(everything...)))
	require.NoError(s.t, s.respond(s.newResponse()))
}

type stripeMock struct {
	t   *testing.T
	url string
}

// startStripeMock runs the version that tools/go.mod pins. Unless it is given both addresses, it listens on every
// interface.
func startStripeMock(t *testing.T) stripeMock {
	var complaints bytes.Buffer
	build := exec.CommandContext(t.Context(), "go", "tool", "-modfile=tools/go.mod", "-n", "stripe-mock")
	build.Dir, build.Stderr = "../..", &complaints
	program, err := build.Output()
	require.NoError(t, err, "build stripe-mock: %s", &complaints)

	server := exec.CommandContext(t.Context(), strings.TrimSpace(string(program)), "-http-addr", "127.0.0.1:0",
		"-https-addr", "127.0.0.1:0")
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The test's context has killed it.

	address := make(chan string, 1)
	go func() {
		defer close(address)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if bound, found := strings.CutPrefix(lines.Text(), "Listening for HTTP at address: "); found {
				address <- bound
				break
			}
		}
		_, _ = io.Copy(io.Discard, output) // It logs each request, and would stall on a full pipe.
	}()
	var bound string
	select {
	case bound = <-address:
	case <-time.After(2 * time.Minute):
	}
	require.Regexp(t, `^127\.0\.0\.1:\d+$`, bound, "stripe-mock's address")
	return stripeMock{t, "http://" + bound}
}

func (m stripeMock) ask(method, target string, header http.Header, body []byte) (status int, answer string) {
	request, err := http.NewRequestWithContext(m.t.Context(), method, m.url+target, bytes.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header = header.Clone()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}
