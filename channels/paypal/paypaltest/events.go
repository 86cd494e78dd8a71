package paypaltest

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"hash/crc32"
	"net/http"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/channels/channeltest"
)

const (
	certificatePath = "/v1/notifications/certs/CERT-1"
	maxAttempts     = 12
)

type identity struct {
	key         *rsa.PrivateKey
	certificate []byte
}

// signer is the same for all simulators, as PayPal's is for all merchants.
var signer = sync.OnceValue(func() identity {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "messageverificationcerts.sandbox.paypal.com"},
		NotBefore: now().Add(-time.Hour), NotAfter: now().AddDate(1, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		panic(err)
	}
	return identity{key, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})}
})

// resource has what names an event's object. PayPal sends all of the object.
type resource struct {
	ID        string `json:"id,omitempty"`
	CustomID  string `json:"custom_id,omitempty"`
	DisputeID string `json:"dispute_id,omitempty"`
	BatchID   string `json:"payout_batch_id,omitempty"`
}

func (s *Simulator) emit(name string, about resource) {
	s.outbox = append(s.outbox, reply(http.StatusOK, struct {
		ID       string   `json:"id"`
		Type     string   `json:"event_type"`
		Resource resource `json:"resource"`
	}{"WH-" + newID(), name, about}).body)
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
	request.Header, request.Close = s.Sign(body).Header, true
	response, err := http.DefaultTransport.RoundTrip(request) // A redirect is a failure.
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode/100 == 2
}

// Sign returns an event as PayPal delivers it to the app's webhook.
func (s *Simulator) Sign(body []byte) channeltest.Delivery { return s.signFor(s.WebhookID, body) }

func (s *Simulator) signFor(webhookID string, body []byte) channeltest.Delivery {
	transmission, sentAt := newID(), now().Format(time.RFC3339)
	digest := sha256.Sum256(fmt.Appendf(nil, "%s|%s|%s|%d", transmission, sentAt, webhookID, crc32.ChecksumIEEE(body)))
	signature, err := rsa.SignPKCS1v15(nil, signer().key, crypto.SHA256, digest[:])
	assert.NoError(s.t, err)
	return channeltest.Delivery{Body: body, Header: http.Header{
		"Content-Type":             {"application/json"},
		"Paypal-Auth-Algo":         {"SHA256withRSA"},
		"Paypal-Cert-Url":          {s.URL + certificatePath},
		"Paypal-Transmission-Id":   {transmission},
		"Paypal-Transmission-Time": {sentAt},
		"Paypal-Transmission-Sig":  {base64.StdEncoding.EncodeToString(signature)},
	}}
}

// Misaddress implements [channeltest.Provider]. The event is signed for another app's webhook.
func (s *Simulator) Misaddress(callback channeltest.Delivery) channeltest.Delivery {
	return s.signFor(newID(), callback.Body)
}
