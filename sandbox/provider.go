// Package sandbox is a payment provider in miniature, for trying and testing the platform with no real money.
//
// It behaves as an outside party does. It has its own HTTP API and stored state, signs and retries its
// callbacks, shows the buyer a pay page and publishes a daily statement. A scenario named on each order makes
// it misbehave in one of the ways that real providers do.
//
// A change is on disk, together with the statement lines, callbacks and delayed actions that follow from it,
// before anybody is told of it. So the process may be killed at any moment and opened again.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
)

const defaultDelay = 2 * time.Second

// Config holds the settings of a [Provider]. Dir and Secret are required.
type Config struct {
	// Dir is the folder for the provider's state. It is created if need be, and serves one Provider at a time.
	Dir string
	// Secret is the merchant's bearer token and the key that signs callbacks.
	Secret string
	// PublicURL is where buyers reach the provider. Each pay_url starts with it.
	PublicURL string
	// Forward returns where an order's callback_url or return_url is now, if the merchant has moved. Nil leaves them.
	Forward func(address string) string
	// Logger receives failed callbacks and internal errors. Nil discards them.
	Logger *zap.Logger
	// Delay is how long a scenario waits before its next move. Zero means two seconds.
	Delay time.Duration
	// Clock is a merchant's test clock, which expiry, deadlines and delays then follow. With one, a dispute that has no
	// evidence by its deadline is lost. Nil means real time, which signatures always follow.
	Clock func() time.Time
	// Now dates the statement lines, and says which days have begun. Nil means the same time as everything else.
	Now func() time.Time
}

// Provider is a running sandbox. It is an [http.Handler], and safe for concurrent use.
type Provider struct {
	cfg       Config
	store     *store
	callbacks *queue[callback]
	actions   *queue[action]
	client    *http.Client
	router    http.Handler

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open loads the state in cfg.Dir and resumes the callbacks and delayed actions that are still owed.
// The caller must call [Provider.Close].
func Open(cfg Config) (*Provider, error) {
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	state, err := openStore(cfg.Dir, cfg.clock())
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}

	ctx, stop := context.WithCancel(context.Background())
	p := &Provider{cfg: cfg, store: state, client: newCallbackClient(), stop: stop}
	p.router = p.routes()
	// Two queues, so that a merchant who is slow to answer callbacks cannot hold up the money.
	p.callbacks = newQueue(state, callbacksBucket, cfg.Logger, p.deliver)
	p.actions = newQueue(state, actionsBucket, cfg.Logger, p.perform)
	p.background.Go(func() { p.callbacks.run(ctx) })
	p.background.Go(func() { p.actions.run(ctx) })
	return p, nil
}

// ServeHTTP serves the merchant's API, the open endpoints and the pay page.
func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	limit := int64(maxBodyBytes)
	if strings.HasSuffix(r.URL.Path, responsePath) {
		limit = maxResponseBodyBytes
	}
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	p.router.ServeHTTP(w, r)
}

// Close stops the background work, waits for it and releases the folder. What is still owed resumes at the next
// [Open]. Requests that arrive later get a 503. Close may be called more than once.
func (p *Provider) Close() error {
	p.stop()
	p.background.Wait()
	p.client.CloseIdleConnections()
	return p.store.close()
}

func (c Config) withDefaults() (Config, error) {
	switch {
	case c.Dir == "":
		return Config{}, errors.New("a folder for its state is required")
	case c.Secret == "":
		return Config{}, errors.New("a secret is required")
	case c.Delay < 0:
		return Config{}, errors.New("the delay must not be negative")
	}
	if c.Forward == nil {
		c.Forward = func(address string) string { return address }
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	c.Delay = cmp.Or(c.Delay, defaultDelay)
	c.Logger = cmp.Or(c.Logger, zap.NewNop())
	if c.Now == nil {
		c.Now = c.clock()
	}
	return c, nil
}

func (c Config) clock() func() time.Time {
	if c.Clock == nil {
		return time.Now
	}
	return c.Clock
}
