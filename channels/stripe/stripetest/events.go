package stripetest

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/channeltest"
)

const (
	// An endpoint keeps the version that it was made with, which is seldom its SDK's.
	endpointVersion = "2024-06-20"

	maxAttempts = 12
)

type event struct {
	ID         string `json:"id"`
	Object     string `json:"object"`
	Type       string `json:"type"`
	APIVersion string `json:"api_version"`
	Account    string `json:"account,omitempty"`
	Created    int64  `json:"created"`
	Livemode   bool   `json:"livemode"`
	Data       struct {
		Object   json.RawMessage   `json:"object"`
		Previous map[string]string `json:"previous_attributes,omitempty"`
	} `json:"data"`
}

func (s *Simulator) emit(name string, about *object, previousStatus string) {
	e := event{
		ID: "evt_" + rand.Text(), Object: "event", Type: name, APIVersion: endpointVersion, Created: time.Now().Unix(),
	}
	e.Data.Object = s.render(about)
	if previousStatus != "" {
		e.Data.Previous = map[string]string{"status": previousStatus}
	}
	s.outbox = append(s.outbox, encode(s, e))
}

// deliver sends the events of one change in turn. Those of different changes may overtake each other.
func (s *Simulator) deliver(events [][]byte) {
	for _, body := range events {
		channeltest.Redeliver(s.t.Context(), maxAttempts, func() bool { return s.post(body) })
	}
}

func (s *Simulator) post(body []byte) (acknowledged bool) {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.callbackURL, bytes.NewReader(body))
	if err != nil {
		return false
	}
	request.Header, request.Close = Sign(body, time.Now(), s.WebhookSecret).Header, true
	response, err := http.DefaultTransport.RoundTrip(request) // A redirect is a failure.
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode/100 == 2
}

// Sign returns an event as Stripe delivers it, with one signature for each secret.
func Sign(body []byte, at time.Time, secrets ...string) channeltest.Delivery {
	signatures := fmt.Sprintf("t=%d", at.Unix())
	for _, secret := range secrets {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(fmt.Appendf(nil, "%d.%s", at.Unix(), body))
		signatures += fmt.Sprintf(",v1=%x", mac.Sum(nil))
	}
	return channeltest.Delivery{
		Header: http.Header{"Content-Type": {"application/json"}, "Stripe-Signature": {signatures}}, Body: body,
	}
}

// Backdate implements [channeltest.Backdater].
func (s *Simulator) Backdate(callback channeltest.Delivery, age time.Duration) channeltest.Delivery {
	return Sign(callback.Body, time.Now().Add(-age), s.WebhookSecret)
}

// Misaddress implements [channeltest.Provider]. The event becomes a connected account's.
func (s *Simulator) Misaddress(callback channeltest.Delivery) channeltest.Delivery {
	var e event
	require.NoError(s.t, json.Unmarshal(callback.Body, &e))
	e.Account = ConnectedAccount
	return Sign(encode(s, e), time.Now(), s.WebhookSecret)
}
