// Package client calls Payloom's API from Go. It has a method for each operation of the OpenAPI file.
//
// A call that gets no answer, a 429 or a 5xx is repeated under the same idempotency key, so that it takes effect once.
// Its error is a [*Problem] if Payloom refused it and nothing moved, and an [*UnknownOutcomeError] if it may have taken
// effect.
package client

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
)

//go:generate go tool -modfile=../tools/go.mod oapi-codegen -config codegen/types.yaml ../api/openapi.yaml
//go:generate go tool -modfile=../tools/go.mod oapi-codegen -config codegen/calls.yaml ../api/openapi.yaml

// Decimal is an amount in major units or a percentage, such as "12.50". It never passes through a float.
type Decimal = string

// The four kinds of order share one struct, which has the fields of them all.
type (
	// Payment is an [Order] whose Kind is [OrderKindPayment].
	Payment = Order
	// Refund is an [Order] whose Kind is [OrderKindRefund].
	Refund = Order
	// Transfer is an [Order] whose Kind is [OrderKindTransfer].
	Transfer = Order
	// Payout is an [Order] whose Kind is [OrderKindPayout].
	Payout = Order
)

// PayoutDay is a weekday such as "friday", or the number of a day such as "31".
type PayoutDay string

// UnmarshalJSON takes a number as well as a string.
func (d *PayoutDay) UnmarshalJSON(value []byte) error {
	*d = PayoutDay(strings.Trim(string(value), `"`))
	return nil
}

// Client calls one server with one API key. It is safe for concurrent use once its fields are set.
type Client struct {
	// Transport sends the requests. If it is nil, [http.DefaultTransport] does.
	Transport http.RoundTripper
	// Attempts is how often a call is tried at most.
	Attempts int
	// FirstPause is the longest wait before the second attempt, unless the server asks for more. It then doubles.
	FirstPause time.Duration
	// Timeout bounds each attempt, except at an upload or a download, which has 30 minutes.
	Timeout time.Duration

	url, apiKey string
}

var errServerURL = errors.New(
	"payloom: the URL must be the server's address, with its scheme, such as http://127.0.0.1:8080")

// New returns a client that tries each call up to 6 times, over about 6 s of pauses, with 30 s for each attempt.
func New(serverURL, apiKey string) (*Client, error) {
	parsed, err := url.Parse(serverURL)
	if err != nil {
		return nil, errServerURL
	}
	if parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") ||
		strings.ContainsAny(serverURL, "?#") {
		return nil, errServerURL
	}
	apiKey = strings.TrimSpace(apiKey) // A key that is read from a file ends in a line break.
	if !fitsHeader(apiKey) {
		return nil,
			errors.New("payloom: the API key is empty or has a control character; `payloom keys create` prints one")
	}
	return &Client{
		Attempts: 6, FirstPause: 250 * time.Millisecond, Timeout: 30 * time.Second,
		url: strings.TrimRight(serverURL, "/"), apiKey: apiKey,
	}, nil
}

// IdempotencyKey names a request for good. Derive it from your own record, as in "order-1042", or store it first:
// only then is the request safe to repeat after your program has restarted.
type IdempotencyKey string

// NewIdempotencyKey returns a random key.
func NewIdempotencyKey() IdempotencyKey { return IdempotencyKey(rand.Text()) }

// Option changes one call.
type Option func(*call)

// WithKey names a call that would otherwise get a random key. An empty key changes nothing.
func WithKey(key IdempotencyKey) Option { return func(c *call) { c.key = cmp.Or(key, c.key) } }

// Async has the server answer at once, where it would wait up to 3 s for the work to rest.
func Async() Option { return func(c *call) { c.async = true } }
