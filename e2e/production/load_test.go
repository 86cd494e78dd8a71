package production_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// clientTimeout is short, so that clients give up on commits that wait for the standby, and repeat them.
const clientTimeout = 2 * time.Second

// caller uses the API as the manual says to: it repeats a request, with the same key, until the answer is definite.
type caller struct {
	t           *testing.T
	url, apiKey string
	timeouts    atomic.Int64
}

// request is a GET unless it has a key.
type request struct{ path, key, body string }

// object has the fields that the tests read of any object.
type object struct {
	ID      string `json:"id"`
	OrderNo string `json:"order_no"`
	Status  string `json:"status"`
	Balance string `json:"balance"`
}

func (c *caller) attempt(r request) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), clientTimeout)
	defer cancel()
	call, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+r.path, strings.NewReader(r.body))
	if err != nil {
		return 0, nil, err
	}
	call.Header.Set("Authorization", "Bearer "+c.apiKey)
	if r.key != "" {
		call.Method = http.MethodPost
		call.Header.Set("Content-Type", "application/json")
		call.Header.Set("Idempotency-Key", r.key)
		call.Header.Set("Prefer", "respond-async")
	}
	response, err := direct.Do(call)
	if err != nil {
		if ctx.Err() != nil {
			c.timeouts.Add(1)
		}
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

func (c *caller) insist(r request) (made object, err error) {
	for deadline := time.Now().Add(patience); ; <-time.After(poll) {
		status, body, err := c.attempt(r)
		switch {
		case err == nil && status < http.StatusMultipleChoices:
			err = json.Unmarshal(body, &made)
			return made, err
		// The gateway's 502 and the API's 503 are outages. A 500 would be a fault.
		case err == nil && status <= http.StatusInternalServerError,
			c.t.Context().Err() != nil, time.Now().After(deadline):
			return made, errors.Join(fmt.Errorf("%s %s: %d %s", r.path, r.key, status, body), err)
		}
	}
}

func (c *caller) must(r request) object {
	c.t.Helper()
	made, err := c.insist(r)
	require.NoError(c.t, err)
	return made
}

func (c *caller) awaitPaid(payment object) {
	await(c.t, payment.ID+" is paid", func() bool {
		return c.must(request{path: "/v1/payments/" + payment.ID}).Status == "paid"
	})
}

func payment(to object, scenario string) string {
	return fmt.Sprintf(`{"to": %q, "amount": "3.00", "currency": "USD", "channel_options": {"scenario": %q}}`,
		to.ID, scenario)
}

// load is clients that each ask for one thing after another, and keep what was acknowledged.
type load struct {
	*caller
	over    chan struct{}
	clients sync.WaitGroup

	mu           sync.Mutex
	acknowledged map[request]object
}

// startLoad has two clients for each path post its body.
func (c *caller) startLoad(bodies map[string]string) *load {
	l := &load{caller: c, over: make(chan struct{}), acknowledged: map[request]object{}}
	for path, body := range bodies {
		for client := range 2 {
			l.clients.Go(func() { l.work(path, body, client) })
		}
	}
	c.t.Cleanup(l.clients.Wait) // The test's context has ended by then, and with it their requests.
	return l
}

func (l *load) work(path, body string, client int) {
	for n := 0; ; n++ {
		select {
		case <-l.over:
			return
		case <-time.After(poll):
		}
		r := request{path, fmt.Sprintf("%s-%d-%d", path, client, n), body}
		made, err := l.insist(r)
		if l.t.Context().Err() != nil || !assert.NoError(l.t, err) {
			return
		}
		l.mu.Lock()
		l.acknowledged[r] = made
		l.mu.Unlock()
	}
}

func (l *load) count(path string) (count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for r := range l.acknowledged {
		if r.path == path {
			count++
		}
	}
	return count
}

// awaitMore waits until each path has acknowledged that many more requests.
func (l *load) awaitMore(more int, paths ...string) {
	before := map[string]int{}
	for _, path := range paths {
		before[path] = l.count(path)
	}
	for _, path := range paths {
		await(l.t, path+" takes requests", func() bool {
			require.False(l.t, l.t.Failed())
			return l.count(path) >= before[path]+more
		})
	}
}

// stop lets each client finish its request.
func (l *load) stop() {
	close(l.over)
	l.clients.Wait()
}
