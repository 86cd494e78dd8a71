package stripe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payloom/payloom/channels"
)

// A page of 100 expanded balance transactions is well under 1 MiB.
const maxReplySize = 16 << 20

// backend is the SDK's own, less its errors: those quote whole replies, with client secrets and payees in them.
type backend struct{ sdk.Backend }

func newBackend(address string) backend {
	client := channels.NewHTTPClient()
	client.Transport = transport{client.Transport}
	return backend{sdk.GetBackendWithConfig(sdk.APIBackend, &sdk.BackendConfig{
		URL: &address, HTTPClient: client, MaxNetworkRetries: new(int64(0)), EnableTelemetry: new(false),
		LeveledLogger: &sdk.LeveledLogger{Level: sdk.LevelNull},
	})}
}

func (b backend) Call(method, path, key string, params sdk.ParamsContainer, into sdk.LastResponseSetter) error {
	return explain(params.GetParams().Context, b.Backend.Call(method, path, key, params, into))
}

func (b backend) CallRaw(method, path, key string, body []byte, params *sdk.Params, into sdk.LastResponseSetter) error {
	return explain(params.Context, b.Backend.CallRaw(method, path, key, body, params, into))
}

func (b backend) CallMultipart(
	method, path, key, boundary string, body *bytes.Buffer, params *sdk.Params, into sdk.LastResponseSetter,
) error {
	return explain(params.Context, b.Backend.CallMultipart(method, path, key, boundary, body, params, into))
}

// explain returns an error that is safe to store and show.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if answer, ok := errors.AsType[*sdk.Error](err); ok {
		refused := refusalOf(answer)
		channels.Note(ctx, "Stripe's code: %s", refused.name())
		return refused
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fmt.Errorf("the answer is larger than %d bytes", maxReplySize)
	}
	if _, network := errors.AsType[net.Error](err); network || errors.Is(err, context.Canceled) ||
		errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return errors.New("the answer is not in Stripe's format")
}

// transport bounds replies, which the SDK reads whole, and notes the ID by which Stripe's logs know each request.
type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if requestID := response.Header.Get("Request-Id"); requestID != "" {
		channels.Note(request.Context(), "Stripe's request ID: %.64q", requestID)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReplySize)
	return response, nil
}

// replayed reports whether an answer is the stored one of an earlier request under the same key.
func replayed(response *sdk.APIResponse) bool {
	return response != nil && response.Header.Get("Idempotent-Replayed") == "true"
}
