package apitest

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/slicex"
)

// HTTP uses no proxy, whatever the environment says.
var HTTP = &http.Client{Timeout: Patience, Transport: &http.Transport{MaxIdleConnsPerHost: 100}}

// Client calls the API with one key, or with none.
type Client struct {
	T        *testing.T
	URL, Key string
}

// At returns a client of another server, with the same key.
func (c Client) At(url string) Client {
	c.URL = url
	return c
}

// Send sends a string as it is, and any other body as JSON. Headers are names and values in turn.
func (c Client) Send(method, path string, body any, headers ...string) Reply {
	c.T.Helper()
	var content []byte
	var err error
	if raw, isRaw := body.(string); isRaw {
		content = []byte(raw)
	} else if body != nil {
		content, err = json.Marshal(body)
		assert.NoError(c.T, err)
	}
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+path, bytes.NewReader(content))
	if !assert.NoError(c.T, err) {
		return Reply{T: c.T}
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := HTTP.Do(request)
	if !assert.NoError(c.T, err) {
		return Reply{T: c.T}
	}
	defer response.Body.Close()
	content, err = io.ReadAll(response.Body)
	assert.NoError(c.T, err)
	return Reply{T: c.T, Request: request, Status: response.StatusCode, Header: response.Header, Body: content}
}

// Do is Send, and checks that the reply is one that the OpenAPI file allows.
func (c Client) Do(method, path string, body any, headers ...string) Reply {
	c.T.Helper()
	r := c.Send(method, path, body, headers...)
	if r.Status != 0 {
		assert.NoError(c.T, r.Conforms(), "%s %s", method, path)
	}
	return r
}

// Get reads a path.
func (c Client) Get(path string) Reply {
	c.T.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post uses a new idempotency key, unless the headers give one.
func (c Client) Post(path string, body any, headers ...string) Reply {
	c.T.Helper()
	return c.Do(http.MethodPost, path, body, append([]string{"Idempotency-Key", rand.Text()}, headers...)...)
}

// IDs returns those of a list that fits on one page.
func (c Client) IDs(list string) []string {
	c.T.Helper()
	return slicex.Map(Listed[Object](c.Get(list)), func(o Object) string { return o.ID })
}
