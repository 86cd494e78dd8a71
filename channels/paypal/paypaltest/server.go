package paypaltest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
)

// Request is one that the API was sent.
type Request struct {
	// Route is the method and the path's pattern, as in "GET /v2/checkout/orders/{id}".
	Route  string
	URI    string
	Header http.Header
	Body   []byte
}

type call struct {
	*http.Request
	body []byte
}

func (c call) id() string { return c.PathValue("id") }

// decode refuses a field that the simulator does not know, so that a misspelled one is noticed.
func decode[T any](body []byte) (decoded T, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoded, decoder.Decode(&decoded) == nil
}

type answer struct {
	status int
	body   []byte
}

func reply[T any](status int, body T) answer {
	encoded, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return answer{status, encoded}
}

type (
	link struct {
		Href string `json:"href"`
		Rel  string `json:"rel"`
	}
	issue struct {
		Field string `json:"field,omitempty"`
		Issue string `json:"issue"`
		Links []link `json:"link,omitempty"`
	}
	failure struct {
		Name    string  `json:"name"`
		DebugID string  `json:"debug_id"`
		Details []issue `json:"details,omitempty"`
	}
)

func refuse(status int, name string, details ...issue) answer {
	return reply(status, failure{name, strings.ToLower(newID()), details})
}

func unprocessable(code string) answer {
	return refuse(http.StatusUnprocessableEntity, "UNPROCESSABLE_ENTITY", issue{Issue: code})
}

func notFound() answer {
	return refuse(http.StatusNotFound, "RESOURCE_NOT_FOUND", issue{Issue: "INVALID_RESOURCE_ID"})
}

// malformed also fails the test, as no request of the adapter's may be.
func (s *Simulator) malformed(c call) answer {
	assert.Failf(s.t, "a request breaks PayPal's rules", "%s %s\n%s", c.Method, c.RequestURI, c.body)
	return refuse(http.StatusBadRequest, "INVALID_REQUEST", issue{Issue: "INVALID_PARAMETER_VALUE"})
}

func (s *Simulator) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/oauth2/token", s.grantToken)
	mux.HandleFunc("GET "+certificatePath, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(signer().certificate) // Only a caller that has hung up can fail it.
	})
	for route, handle := range map[string]func(call) answer{
		"POST /v2/checkout/orders":                         s.createOrder,
		"GET /v2/checkout/orders/{id}":                     s.showOrder,
		"POST /v2/checkout/orders/{id}/authorize":          s.authorizeOrder,
		"POST /v2/checkout/orders/{id}/capture":            s.captureOrder,
		"GET /v2/payments/authorizations/{id}":             s.showTransaction,
		"POST /v2/payments/authorizations/{id}/capture":    s.captureAuthorization,
		"POST /v2/payments/authorizations/{id}/void":       s.voidAuthorization,
		"GET /v2/payments/captures/{id}":                   s.showTransaction,
		"POST /v2/payments/captures/{id}/refund":           s.refundCapture,
		"GET /v2/payments/refunds/{id}":                    s.showTransaction,
		"POST /v1/payments/payouts":                        s.createBatch,
		"GET /v1/payments/payouts/{id}":                    s.showBatch,
		"POST /v3/vault/setup-tokens":                      s.createSetupToken,
		"GET /v3/vault/setup-tokens/{id}":                  s.showSetupToken,
		"POST /v3/vault/payment-tokens":                    s.createPaymentToken,
		"GET /v3/vault/payment-tokens":                     s.listPaymentTokens,
		"GET /v3/vault/payment-tokens/{id}":                s.showPaymentToken,
		"DELETE /v3/vault/payment-tokens/{id}":             s.deletePaymentToken,
		"GET /v1/customer/disputes":                        s.listDisputes,
		"GET /v1/customer/disputes/{id}":                   s.showDispute,
		"POST /v1/customer/disputes/{id}/provide-evidence": s.provideEvidence,
		"POST /v1/customer/disputes/{id}/accept-claim":     s.acceptClaim,
		"GET /v1/reporting/transactions":                   s.searchTransactions,
		"GET /v1/notifications/webhooks/{id}":              s.showWebhook,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				return
			}
			var given answer
			s.change(func() { given = s.answer(call{r, body}, handle) })
			given.writeTo(w)
		})
	}
	return mux
}

func (a answer) writeTo(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // Only a caller that has hung up can fail it.
}

// answer gives a request whose ID it knows the answer of the first that succeeded.
func (s *Simulator) answer(c call, handle func(call) answer) answer {
	if c.Header.Get("Authorization") != "Bearer "+s.accessToken {
		return refuse(http.StatusUnauthorized, "AUTHENTICATION_FAILURE")
	}
	s.requests = append(s.requests, Request{c.Pattern, c.RequestURI, c.Header.Clone(), c.body})
	requestID := c.Header.Get("Paypal-Request-Id")
	if len(requestID) > 108 {
		return s.malformed(c)
	}
	key := c.URL.Path + " " + requestID
	if first, repeated := s.answers[key]; repeated {
		return first
	}
	given := handle(c)
	if requestID != "" && given.status/100 == 2 {
		s.answers[key] = given
	}
	return given
}

func (s *Simulator) grantToken(w http.ResponseWriter, r *http.Request) {
	client, secret, _ := r.BasicAuth()
	if client != s.ClientID || secret != s.ClientSecret || r.PostFormValue("grant_type") != "client_credentials" {
		reply(http.StatusUnauthorized, map[string]string{"error": "invalid_client"}).writeTo(w)
		return
	}
	granted := struct {
		Token     string `json:"access_token"`
		ExpiresIn int    `json:"expires_in"`
	}{ExpiresIn: 32_400}
	s.change(func() { granted.Token = s.accessToken })
	reply(http.StatusOK, granted).writeTo(w)
}

func (s *Simulator) showWebhook(c call) answer {
	if c.id() != s.WebhookID {
		return refuse(http.StatusNotFound, "INVALID_RESOURCE_ID")
	}
	return reply(http.StatusOK, map[string]string{"id": s.WebhookID, "url": s.callbackURL})
}

// sum is an amount of money.
type sum struct {
	Currency string `json:"currency_code"`
	Value    string `json:"value"`
}

var (
	wholeValue   = regexp.MustCompile(`^[0-9]{1,15}$`)
	decimalValue = regexp.MustCompile(`^[0-9]{1,15}\.[0-9]{2}$`)
)

func (m sum) isWhole() bool { return slices.Contains([]string{"HUF", "JPY", "TWD"}, m.Currency) }

func (m sum) isValid() bool {
	written := m.isWhole() && wholeValue.MatchString(m.Value) || !m.isWhole() && decimalValue.MatchString(m.Value)
	return len(m.Currency) == 3 && written && m.units() > 0
}

func (m sum) units() int64 {
	units, _ := strconv.ParseInt(strings.Replace(m.Value, ".", "", 1), 10, 64) // Zero is not valid.
	return units
}

// of returns that many of the currency's smallest units.
func (m sum) of(units int64) sum {
	digits := strconv.FormatInt(max(units, -units), 10)
	if !m.isWhole() {
		digits = strings.Repeat("0", max(0, 3-len(digits))) + digits
		digits = digits[:len(digits)-2] + "." + digits[len(digits)-2:]
	}
	if units < 0 {
		digits = "-" + digits
	}
	return sum{m.Currency, digits}
}
