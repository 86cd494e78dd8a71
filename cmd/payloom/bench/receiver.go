package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/notify"
)

// hang is a delay that outlasts any attempt.
const hang = time.Hour

// receiver is a merchant's server on loopback, and its endpoint, which has the default policy.
type receiver struct {
	endpoint id.Destination
	delay    time.Duration
	verifier *standardwebhooks.Webhook
	server   http.Server

	mu     sync.Mutex
	events map[string]bool
	fault  error
}

// startReceiver answers each webhook after a delay, if its signature is right.
func startReceiver(ctx context.Context, service *notify.Service, delay time.Duration) (*receiver, error) {
	listener, err := devstack.Listen(0)
	if err != nil {
		return nil, err
	}
	endpoint, err := service.CreateEndpoint(ctx, access.CommandLine(up.Tenant), nil,
		wire.NewWebhookEndpoint{URL: "http://" + listener.Addr().String()})
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	r := &receiver{endpoint: endpoint.ID, delay: delay, events: map[string]bool{}}
	if r.verifier, err = standardwebhooks.NewWebhook(endpoint.Secret); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	r.server.Handler = r
	go func() { _ = r.server.Serve(listener) }() // If it fails, the events never arrive.
	return r, nil
}

func (r *receiver) stop() { _ = r.server.Close() }

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	select {
	case <-time.After(r.delay):
	case <-request.Context().Done():
		return
	}
	err = r.verifier.Verify(body, request.Header)
	event := request.Header.Get(standardwebhooks.HeaderWebhookID)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil:
		r.fault = fmt.Errorf("the signature of %s: %w", event, err)
	case r.events[event]:
		r.fault = fmt.Errorf("%s arrived twice, although nothing failed", event)
	}
	r.events[event] = true
	w.WriteHeader(http.StatusNoContent)
}

// await waits until that many events have arrived in all, for as long as they keep coming.
func (r *receiver) await(ctx context.Context, count int) error {
	for last, lastAt := 0, time.Now(); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		r.mu.Lock()
		arrived, fault := len(r.events), r.fault
		r.mu.Unlock()
		switch {
		case fault != nil:
			return fault
		case arrived >= count:
			return nil
		case arrived > last:
			last, lastAt = arrived, time.Now()
		case time.Since(lastAt) > answerPatience:
			return fmt.Errorf("only %d of %d events arrived", arrived, count)
		}
	}
	return ctx.Err()
}
