package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
)

func TestErrorsBecomeProblemsThatShowOnlyWhatWasWrittenForCallers(t *testing.T) {
	t.Parallel()
	const private = "password=hunter2"
	failing := func(err error) endpoint { return func(*call) error { return fmt.Errorf("%s: %w", private, err) } }
	for name, c := range map[string]struct {
		handle       endpoint
		status       int
		code, header string
	}{
		"a refusal":  {failing(problem.Invalid("amount", "is required")), 400, "invalid_request", ""},
		"a stranger": {failing(problem.New(problem.Unauthorized, "no key")), 401, "unauthorized", "WWW-Authenticate"},
		"a limit":    {failing(problem.New(problem.RateLimited, "slow down")), 429, "rate_limited", "Retry-After"},
		"a timeout":  {failing(context.DeadlineExceeded), 503, "unavailable", "Retry-After"},
		"a hang-up":  {failing(context.Canceled), 503, "unavailable", "Retry-After"},
		"a fault":    {failing(errors.New("no such column")), 500, string(problem.Internal), ""},
		"a panic":    {func(*call) error { panic(private) }, 500, string(problem.Internal), ""},
	} {
		recorded := serveOnce(t, c.handle)

		var answer wire.Problem
		require.NoError(t, json.Unmarshal(recorded.Body.Bytes(), &answer), name)
		assert.Equal(t, c.status, recorded.Code, name)
		assert.Equal(t, c.code, answer.Code, name)
		assert.NotContains(t, recorded.Body.String(), private, name)
		if c.header != "" {
			assert.NotEmpty(t, recorded.Header().Get(c.header), name)
		}
	}
}

func TestAReplyThatFailsHalfwayBreaksItsConnection(t *testing.T) {
	t.Parallel()
	assert.PanicsWithValue(t, http.ErrAbortHandler, func() {
		serveOnce(t, func(c *call) error {
			c.begin(http.StatusOK, "text/csv")
			return errors.New("the database went away")
		})
	})
}

func serveOnce(t *testing.T, handle endpoint) *httptest.ResponseRecorder {
	server, recorded := &Server{Log: zap.NewNop(), gates: newGates(DefaultCapacity)}, httptest.NewRecorder()
	server.serve(&operation{id: "unknown"}, handle)(recorded,
		httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	return recorded
}
