package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/payloom/payloom/internal/staff/identity/keys"
)

const idleConnections = 2000

var errShed = errors.New("the request was shed")

// sender offers orders, batches and health checks. It shares the cores with what it measures, so it decodes only the
// fields that its caller names, where the Go client would decode whole replies. It never repeats a POST.
type sender struct {
	url       string
	key       keys.Secret
	transport *http.Transport
	async     bool // The API is asked not to wait for an order.
}

func newSender(url string, key keys.Secret) sender {
	return sender{url: url, key: key, transport: &http.Transport{MaxIdleConnsPerHost: idleConnections}}
}

func (s sender) close() { s.transport.CloseIdleConnections() }

func post[Reply, Request any](ctx context.Context, s sender, path string, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	return send[Reply](ctx, s, http.MethodPost, path, body)
}

func send[Reply any](ctx context.Context, s sender, method, path string, body []byte) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	request.GetBody = nil // With it, net/http repeats a request whose answer was lost.
	request.Header.Set("Authorization", "Bearer "+string(s.key))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", randomKey())
	if s.async {
		request.Header.Set("Prefer", "respond-async")
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return reply, fmt.Errorf("%s %s: %w", method, path, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		detail, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		err := fmt.Errorf("%s %s got %s: %s", method, path, response.Status, detail)
		if response.StatusCode == http.StatusServiceUnavailable {
			return reply, errors.Join(errShed, err)
		}
		return reply, err
	}
	err = json.UnmarshalRead(response.Body, &reply)
	return reply, err
}
