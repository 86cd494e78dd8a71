// Package send owns the last step of a notification: one attempt over HTTP or SMTP. It knows nothing of the database.
package send

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// A reply is read this far, so that its connection can be used again.
	maxReplySize = 16 << 10
	maxExcerpt   = 200 // characters
	// One wrong header must not use up all of a delivery's time.
	maxRetryAfter = 6 * time.Hour
)

// Result is how an attempt ended.
type Result struct {
	Code int   // the HTTP status or SMTP code, if there was an answer
	Err  error // nil if the message was delivered
	// Final means that the fault is this message's: no retry would help, and the other side is healthy.
	Final bool
	// RetryAfter is how long the other side has asked us to wait, if it has.
	RetryAfter time.Duration
}

// Busy reports whether the wait is for every message, and not for this one alone.
func (r Result) Busy() bool {
	return r.RetryAfter > 0 && (r.Code == http.StatusTooManyRequests || r.Code == http.StatusServiceUnavailable)
}

// Message is a notice to a person.
type Message struct{ ID, To, Subject, Body string }

// Sender makes one attempt at a message, within the context's deadline.
type Sender interface {
	Send(ctx context.Context, message Message) Result
}

// newClient follows no redirect, which would carry the message where nobody has agreed to send it.
func newClient(transport *http.Transport) *http.Client {
	transport.ForceAttemptHTTP2 = true
	// A busy destination keeps a connection for each attempt that it may have in flight.
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = 2048, 1024, time.Minute
	transport.TLSHandshakeTimeout, transport.MaxResponseHeaderBytes = time.Minute, maxReplySize
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
}

// quoter returns as much of a refusal as those who read attempts may see.
type quoter func(code int, reply string) string

func post(
	ctx context.Context, client *http.Client, target string, header http.Header, body io.Reader, quote quoter,
) Result {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, body)
	if err != nil {
		return Result{Err: plainly(ctx, err)}
	}
	request.Header = header
	request.Header.Set("User-Agent", "Payloom")
	response, err := client.Do(request)
	if err != nil {
		return Result{Err: plainly(ctx, err)}
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxReplySize)) // The status alone decides.
	code := response.StatusCode
	if code/100 == 2 {
		return Result{Code: code}
	}
	refusal := Result{Code: code, Err: fmt.Errorf("the answer was %d", code), RetryAfter: retryAfter(response.Header)}
	if excerpt := strings.TrimSpace(quote(code, string(reply))); excerpt != "" {
		refusal.Err = fmt.Errorf("%w: %.*s", refusal.Err, maxExcerpt, excerpt)
	}
	return refusal
}

// retryAfter reads the header in either form, as seconds or as a date. What is neither asks for no wait.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if date, err := http.ParseTime(text); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter)
	}
	seconds, _ := strconv.ParseUint(text, 10, 32) // It gives 0 for no number, and its largest for one too large.
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}

// plainly hides from those who read attempts the URL, which may hold a key, and our network's addresses.
func plainly(ctx context.Context, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errors.New("there was no answer in time")
	case ctx.Err() != nil:
		return errors.New("the worker stopped before the answer came")
	}
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("the name %s could not be resolved", failure.Name)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Err
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

var errNoWebURL = errors.New("must be an http or https URL, such as https://example.com/hooks")

func parseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil {
		return nil, errNoWebURL
	}
	if (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return nil, errNoWebURL
	}
	if port := parsed.Port(); port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		if inRange := err == nil && number > 0; !inRange {
			return nil, errors.New("must have a port from 1 to 65535")
		}
	}
	return parsed, nil
}
