package apitest

import (
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
)

// Reply is an answer that has been read whole. Its status is 0 if there was none.
type Reply struct {
	T       *testing.T
	Request *http.Request
	Status  int
	Header  http.Header
	Body    []byte
}

// Conforms returns an error if the OpenAPI file does not allow the reply.
func (r Reply) Conforms() error { return CheckReply(r.Request, r.Status, r.Header, r.Body) }

// Decode requires the status, and returns the body.
func Decode[T any](r Reply, status int) (value T) {
	r.T.Helper()
	require.Equal(r.T, status, r.Status, "%s", r.Body)
	require.NoError(r.T, json.Unmarshal(r.Body, &value), "%s", r.Body)
	return value
}

// OK decodes a 200.
func OK[T any](r Reply) T {
	r.T.Helper()
	return Decode[T](r, http.StatusOK)
}

// Created decodes a 201.
func Created[T any](r Reply) T {
	r.T.Helper()
	return Decode[T](r, http.StatusCreated)
}

// Listed returns a list that fits on one page.
func Listed[T any](r Reply) []T {
	r.T.Helper()
	page := OK[wire.Page[T]](r)
	require.False(r.T, page.HasMore)
	return page.Data
}

// Refused requires a well-formed problem with this status and code.
func (r Reply) Refused(status int, code string) wire.Problem {
	r.T.Helper()
	problem := Decode[wire.Problem](r, status)
	assert.Equal(r.T, "application/problem+json", r.Header.Get("Content-Type"))
	assert.Equal(r.T, code, problem.Code, problem.Detail)
	assert.Equal(r.T, status, problem.Status)
	assert.NotEmpty(r.T, problem.Detail)
	assert.True(r.T, problem.RequestID.Valid(), "request_id %q", problem.RequestID)
	assert.Equal(r.T, problem.RequestID.String(), r.Header.Get("Request-Id"))
	return problem
}

// ExpectInvalid does not stop the test, so that one run shows every value that gets through.
func (r Reply) ExpectInvalid(field, given string) {
	r.T.Helper()
	if assert.Equal(r.T, http.StatusBadRequest, r.Status, "%s: %.80q got %.300s", field, given, r.Body) {
		assert.Equal(r.T, field, r.Refused(http.StatusBadRequest, "invalid_request").Field, "%.80q got %.300s",
			given, r.Body)
	}
}

// Tally counts replies by status.
func Tally(replies []Reply) map[int]int {
	counts := map[int]int{}
	for _, r := range replies {
		counts[r.Status]++
	}
	return counts
}

// Object is anything that has an ID.
type Object struct {
	ID string `json:"id"`
}

// SubjectOf returns the ID of what an event is about.
func SubjectOf(t *testing.T, e wire.Event) string {
	t.Helper()
	var subject Object
	require.NoError(t, json.Unmarshal(e.Data, &subject))
	return subject.ID
}
