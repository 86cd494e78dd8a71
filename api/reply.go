package api

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const largestKeptBuffer = 16 << 10

var replyBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// reply answers with the operation's result, unless there is an error to answer with.
func reply[T any](c *call, result T, err error) error {
	if err != nil {
		return err
	}
	return send(c, c.op.success, "application/json", &result)
}

func send[T any](c *call, status int, contentType string, value *T) error {
	body := replyBuffers.Get().(*bytes.Buffer)
	body.Reset()
	if err := json.MarshalWrite(body, value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true)); err != nil {
		return err
	}
	body.WriteByte('\n')
	c.write(status, contentType, body.Bytes())
	if body.Cap() <= largestKeptBuffer {
		replyBuffers.Put(body)
	}
	return nil
}

func (c *call) write(status int, contentType string, body []byte) {
	c.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	c.begin(status, contentType)
	_, _ = c.w.Write(body) // A caller that has gone repeats its request.
}

func (c *call) begin(status int, contentType string) {
	header := c.w.Header()
	header.Set("Content-Type", contentType)
	header.Set("X-Content-Type-Options", "nosniff")
	if c.once != nil && c.once.Replayed {
		header.Set("Idempotent-Replayed", "true")
	}
	c.status = status
	c.w.WriteHeader(status)
}

func (c *call) fail(err error) {
	answer := c.problemFor(err)
	switch answer.Status {
	case http.StatusUnauthorized:
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		c.w.Header().Set("Retry-After", "1")
	}
	_ = send(c, answer.Status, "application/problem+json", &answer) // A problem is all text, which always encodes.
}

// problemFor hides the text of any error that was not written for callers.
func (c *call) problemFor(err error) wire.Problem {
	found := problem.From(err)
	switch {
	case found != nil:
	case postgres.IsUnavailable(err) || errors.Is(err, context.Canceled):
		found = problem.New(problem.Unavailable,
			"the database did not answer in time: repeat the request with the same key")
	default:
		found = problem.New(problem.Internal, "something went wrong on our side: repeat the request with the same key")
	}
	status := found.Code.Status()
	return wire.Problem{
		Title: http.StatusText(status), Status: status, Code: string(found.Code), Detail: found.Error(),
		Field: found.Field, RequestID: c.request,
	}
}
