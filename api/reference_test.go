package api_test

import (
	"bytes"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api"
	"github.com/payloom/payloom/api/apitest"
)

func TestTheServerDescribesItself(t *testing.T) {
	t.Parallel()
	s := start(t)
	spec, err := apitest.Specification()
	require.NoError(t, err)
	require.NoError(t, spec.Validate(t.Context()))
	assert.True(t, bytes.Equal(api.OpenAPI, s.anonymous().Get("/openapi.yaml").Body))

	page := s.anonymous().Get("/reference")
	require.Equal(t, http.StatusOK, page.Status)
	assert.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'")
	targets := map[string]bool{"openapi.yaml": true}
	for _, found := range regexp.MustCompile(` id="([^"]*)"`).FindAllSubmatch(page.Body, -1) {
		targets["#"+string(found[1])] = true
	}
	for _, found := range regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllSubmatch(page.Body, -1) {
		assert.True(t, targets[string(found[1])], "the link to %s leaves the page or leads nowhere", found[1])
	}
	for _, path := range spec.Paths.Map() {
		for _, operation := range path.Operations() {
			assert.True(t, targets["#"+operation.OperationID], "%s is missing", operation.OperationID)
		}
	}
	for _, words := range []string{
		`page of <a href="#schema-Order">`, "By default 604800, which is a week. From 1 to 31536000.",
		`<a href="#schema-Payment">Payment</a> or <a href="#schema-Refund">`, "<code>amount_captured</code>",
		`<a href="#schema-FailureCode">FailureCode</a> or null`, "<code>webhook-signature</code>",
		"<code>respond-async</code> skips the wait.",
	} {
		assert.True(t, bytes.Contains(page.Body, []byte(words)), "the page lacks %q", words)
	}
}

// Every test's replies go through conforms, so it must be able to fail.
func TestAReplyThatDepartsFromTheOpenAPIFileIsNoticed(t *testing.T) {
	t.Parallel()
	s := start(t)
	sound := s.Get("/v1/accounts/" + s.Wallet().String())
	for was, now := range map[string]string{
		`"held":"0.00"`: `"held":0`, `"status":"normal"`: `"status":"fine"`, `"version"`: `"revision"`,
	} {
		damaged := sound
		damaged.Body = bytes.Replace(sound.Body, []byte(was), []byte(now), 1)
		assert.Error(t, damaged.Conforms(), now)
	}
}
