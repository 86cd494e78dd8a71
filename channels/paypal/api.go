package paypal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	maxAnswerSize = 8 << 20
	// A token is renewed this long before it lapses, so that none does in the middle of a call.
	tokenMargin = 5 * time.Minute
)

// An ID goes into a path, and may have come from a callback.
var objectID = regexp.MustCompile(`^[0-9A-Za-z_-]{1,255}$`)

// request is one call of PayPal's API.
type request struct {
	method, path string
	key          string // under which PayPal carries it out only once
	contentType  string
	body         []byte
}

func get[Answer any](ctx context.Context, c *channel, path string) (Answer, error) {
	return do[Answer](ctx, c, request{method: http.MethodGet, path: path})
}

// fetch reads one object of a collection.
func fetch[Answer any](ctx context.Context, c *channel, collection, id string) (answer Answer, err error) {
	if !objectID.MatchString(id) {
		return answer, fmt.Errorf("%.64q is not an ID of PayPal's", id)
	}
	return get[Answer](ctx, c, collection+"/"+id)
}

func post[Answer, Body any](ctx context.Context, c *channel, path, key string, body Body) (answer Answer, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return answer, err
	}
	return do[Answer](ctx, c, request{http.MethodPost, path, key, "application/json", encoded})
}

// nothing is a body with no fields, or an answer of which none is read.
type nothing struct{}

func do[Answer any](ctx context.Context, c *channel, r request) (answer Answer, err error) {
	token, err := c.token(ctx)
	if err != nil {
		return answer, err
	}
	sent, err := http.NewRequestWithContext(ctx, r.method, c.URL+r.path, bytes.NewReader(r.body))
	if err != nil {
		return answer, err
	}
	sent.Header.Set("Authorization", "Bearer "+token.Value)
	sent.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
	if r.key != "" {
		sent.Header.Set("PayPal-Request-Id", r.key)
		sent.Header.Set("Prefer", "return=representation")
	}
	answer, err = exchange[Answer](c.http, sent)
	if refusalIn(err).status == http.StatusUnauthorized {
		c.tokens.current.CompareAndSwap(token, nil)
	}
	return answer, err
}

func exchange[Answer any](client *http.Client, sent *http.Request) (answer Answer, err error) {
	response, err := client.Do(sent)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	switch {
	case err != nil:
		return answer, fmt.Errorf("PayPal's answer is cut short: %w", err)
	case response.StatusCode/100 != 2:
		refused := &apiError{status: response.StatusCode}
		if json.Unmarshal(body, refused) != nil {
			refused = &apiError{status: response.StatusCode}
		}
		return answer, refused
	case response.StatusCode == http.StatusNoContent:
		return answer, nil
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return answer, fmt.Errorf("PayPal's answer cannot be read: %w", err)
	}
	return answer, nil
}

type link struct{ Href, Rel string }

// apiError is an answer that is not a success. It keeps none of the values that PayPal quotes.
type apiError struct {
	status  int
	Name    string `json:"name"`
	DebugID string `json:"debug_id"`
	Details []struct {
		Field string `json:"field"`
		Issue string `json:"issue"`
		Links []link `json:"link"`
	} `json:"details"`
	Links []link `json:"links"`
}

func (e *apiError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("PayPal answered %d %.200s", e.status, strings.Join(e.codes(), ", ")))
	if e.DebugID != "" {
		text += fmt.Sprintf(" (debug ID %.40s)", e.DebugID)
	}
	return text
}

func (e *apiError) codes() []string {
	codes := []string{e.Name}
	for _, detail := range e.Details {
		codes = append(codes, detail.Issue)
	}
	return codes
}

// says reports whether PayPal has refused the request for one of these reasons. A 5xx says nothing.
func (e *apiError) says(codes ...string) bool {
	return e.status/100 == 4 && slices.ContainsFunc(e.codes(), func(code string) bool {
		return slices.Contains(codes, code)
	})
}

// refusalIn returns PayPal's answer, or an empty one if the error is none.
func refusalIn(err error) *apiError {
	refused, _ := errors.AsType[*apiError](err)
	return cmp.Or(refused, &apiError{})
}

func isNotFound(err error) bool { return refusalIn(err).says("RESOURCE_NOT_FOUND") }

type accessToken struct {
	Value     string `json:"access_token"`
	ExpiresIn int64  `json:"expires_in"`
	renewAt   time.Time
}

// tokens keeps the access token. PayPal limits how often one may be asked for, so only one call asks at a time.
type tokens struct {
	current atomic.Pointer[accessToken]
	turn    chan struct{}
}

func newTokens() *tokens { return &tokens{turn: make(chan struct{}, 1)} }

func (t *tokens) fresh() *accessToken {
	if token := t.current.Load(); token != nil && time.Now().Before(token.renewAt) {
		return token
	}
	return nil
}

func (c *channel) token(ctx context.Context) (*accessToken, error) {
	if token := c.tokens.fresh(); token != nil {
		return token, nil
	}
	select {
	case c.tokens.turn <- struct{}{}:
		defer func() { <-c.tokens.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if token := c.tokens.fresh(); token != nil {
		return token, nil
	}
	form := strings.NewReader(url.Values{"grant_type": {"client_credentials"}}.Encode())
	sent, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/v1/oauth2/token", form)
	if err != nil {
		return nil, err
	}
	sent.SetBasicAuth(c.ClientID, c.ClientSecret.Reveal())
	sent.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	token, err := exchange[accessToken](c.http, sent)
	if refused := refusalIn(err); refused.status != 0 {
		// Only the status is kept, lest a code be taken for the answer to the request that needed the token.
		err = &apiError{status: refused.status}
	}
	if err != nil {
		return nil, fmt.Errorf("no access token: %w", err)
	}
	if token.Value == "" {
		return nil, errors.New("no access token: PayPal's answer has none")
	}
	life := time.Duration(token.ExpiresIn) * time.Second
	token.renewAt = time.Now().Add(life - min(tokenMargin, life/2))
	c.tokens.current.Store(&token)
	return &token, nil
}
