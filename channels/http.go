package channels

import (
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"time"
)

// NewHTTPClient returns the client through which an adapter makes every request, so that each is on
// its order's timeline. It follows no redirect, which would carry credentials elsewhere, and leaves
// deadlines to each call's context.
func NewHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Every call that a channel may have in flight keeps its connection, or each burst would pay for handshakes.
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = maxConcurrency, maxConcurrency
	return &http.Client{
		Transport:     tracedTransport{transport},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type tracedTransport struct{ next http.RoundTripper }

// RoundTrip notes no query, header or body, which is where secrets and payees are.
func (t tracedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	trace := traceOf(ctx)
	if trace == nil {
		return t.next.RoundTrip(request)
	}
	trace.dialed.Store(true)
	watch := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { trace.connected.Store(true) }}
	started := time.Now()
	response, err := t.next.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, watch)))
	answer := "no answer"
	if err == nil {
		answer = fmt.Sprint(response.StatusCode)
	}
	Note(ctx, "%s %s: %s after %d ms", request.Method, request.URL.EscapedPath(), answer,
		time.Since(started).Milliseconds())
	return response, err
}

// IsWebURL reports whether the text is an http or https URL with a host.
func IsWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// BaseURL checks a setting that holds a provider's address, and returns it with no slash at its end.
func BaseURL(setting, address string) (string, error) {
	if !IsWebURL(address) {
		// Unquoted, as it may hold a password.
		return "", fmt.Errorf("settings.%s is not an http or https URL", setting)
	}
	if strings.ContainsAny(address, "?#") {
		return "", fmt.Errorf("settings.%s must have no query and no fragment, as paths are added to it", setting)
	}
	return strings.TrimSuffix(address, "/"), nil
}
