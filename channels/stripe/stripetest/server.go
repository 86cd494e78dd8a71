package stripetest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	keyLife     = 24 * time.Hour
	maxPageSize = 100
)

// fault is an error as the API reports it.
type fault struct {
	status  int
	Type    string `json:"type"`
	Code    string `json:"code,omitempty"`
	Param   string `json:"param,omitempty"`
	Message string `json:"message"`

	DeclineCode   string          `json:"decline_code,omitempty"`
	Charge        string          `json:"charge,omitempty"`
	PaymentIntent json.RawMessage `json:"payment_intent,omitempty"`
}

func invalid(code, param, format string, args ...any) *fault {
	return &fault{
		status: http.StatusBadRequest, Type: "invalid_request_error", Code: code, Param: param,
		Message: fmt.Sprintf(format, args...),
	}
}

// answer is a reply, as it is also kept under its request's idempotency key.
type answer struct {
	status  int
	body    json.RawMessage
	request string
	at      time.Time
}

type request struct {
	url.Values
	id string // from the path
}

type handler func(request) (json.RawMessage, *fault)

func (s *Simulator) routes() http.Handler {
	const metadata, paging = `metadata\[\w{1,40}\]`, `limit|starting_after|created\[(gte|lt)\]`
	const expand, saving = `expand\[\d*\]`, `customer|payment_method_types\[0\]`
	mux := http.NewServeMux()
	route := func(pattern string, handle handler, params ...string) {
		mux.Handle(pattern, s.serve(handle, regexp.MustCompile(`^(`+strings.Join(params, "|")+`)$`)))
	}
	route("POST /v1/checkout/sessions", s.createSession, metadata, saving,
		`mode|success_url|cancel_url|customer_email|client_reference_id`,
		`(adaptive_pricing|managed_payments)\[enabled\]`,
		`(payment|setup)_intent_data\[(description|metadata\]\[\w{1,40})\]`,
		`payment_intent_data\[(capture_method|setup_future_usage)\]`,
		`line_items\[0\]\[(quantity|price_data\]\[(currency|unit_amount|product_data\]\[name))\]`)
	route("POST /v1/checkout/sessions/{id}/expire", s.expireSession)
	route("POST /v1/payment_intents", s.createIntent, metadata, saving, expand,
		`capture_method|setup_future_usage|payment_method|confirm|off_session`,
		`amount|currency|description|automatic_payment_methods\[enabled\]`)
	route("POST /v1/payment_intents/{id}/cancel", s.cancelIntent, `cancellation_reason`)
	route("POST /v1/payment_intents/{id}/capture", s.captureIntent, expand, `amount_to_capture`)
	route("POST /v1/payment_intents/{id}/confirm", s.confirmIntent, `payment_method|return_url`,
		`payment_method_options\[card\]\[request_three_d_secure\]`)
	route("POST /v1/customers", s.createCustomer, metadata, `email`)
	route("POST /v1/setup_intents", s.createSetupIntent, metadata, saving, `usage`)
	route("POST /v1/setup_intents/{id}/cancel", s.cancelSetupIntent)
	route("GET /v1/payment_methods/{id}", s.retrieve(paymentMethod))
	route("POST /v1/payment_methods/{id}/detach", s.detachMethod)
	route("POST /v1/files", s.createFile, `purpose|file`)
	route("POST /v1/disputes/{id}", s.updateDispute, metadata, `submit|evidence\[\w+\]`)
	route("POST /v1/disputes/{id}/close", s.closeDispute)
	route("POST /v1/refunds", s.createRefund, metadata, `amount|payment_intent`)
	route("POST /v1/transfers", s.createTransfer, metadata, `amount|currency|description|destination|transfer_group`)
	for path, of := range map[string]kind{
		"checkout/sessions": session, "payment_intents": intent, "refunds": refund,
		"transfers": transfer, "disputes": dispute, "balance_transactions": balanceTransaction,
		"setup_intents": setupIntent,
	} {
		filter := map[kind]string{refund: "payment_intent", dispute: "payment_intent", transfer: "transfer_group"}[of]
		route("GET /v1/"+path, s.list(of), paging, expand, filter)
		route("GET /v1/"+path+"/{id}", s.retrieve(of), expand)
	}
	return mux
}

func (s *Simulator) serve(handle handler, known *regexp.Regexp) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var reply answer
		if refused := s.admit(r, known); refused != nil {
			reply = s.answerWith(nil, refused)
		} else {
			s.change(func() { reply = s.once(w.Header(), r, handle) })
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Request-Id", "req_"+rand.Text())
		w.WriteHeader(reply.status)
		_, _ = w.Write(reply.body) // The caller may have hung up.
	}
}

// admit makes the checks whose failure is not kept under a key.
func (s *Simulator) admit(r *http.Request, known *regexp.Regexp) *fault {
	if key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); key != s.SecretKey {
		return &fault{
			status: http.StatusUnauthorized, Type: "invalid_request_error", Message: "This key is not known: " + key,
		}
	}
	if err := readForm(r); err != nil {
		return invalid("", "", "The form cannot be read.")
	}
	for name, values := range r.Form {
		if !known.MatchString(name) {
			return invalid("parameter_unknown", name, "There is no parameter %s.", name)
		} else if strings.TrimSpace(values[0]) == "" {
			return invalid("parameter_invalid_empty", name, "%s cannot be blank.", name)
		}
	}
	return nil
}

// once carries out a request, unless its key has an answer already, which may be an error.
func (s *Simulator) once(header http.Header, r *http.Request, handle handler) answer {
	run := func() answer { return s.answerWith(handle(request{r.Form, r.PathValue("id")})) }
	key, asked := r.Header.Get("Idempotency-Key"), r.URL.Path+"?"+r.Form.Encode()
	if r.Method != http.MethodPost || key == "" {
		return run()
	}
	if stored, seen := s.answers[key]; seen && time.Since(stored.at) < keyLife {
		if stored.request != asked {
			return s.answerWith(nil, &fault{
				status: http.StatusBadRequest, Type: "idempotency_error",
				Message: "The key was first used with other parameters.",
			})
		}
		header.Set("Idempotent-Replayed", "true")
		return stored
	}
	var reply answer
	if s.crash != nil && s.crash.finish == nil {
		s.crash.finish = run
		reply = s.answerWith(nil,
			&fault{status: http.StatusInternalServerError, Type: "api_error", Message: "Something broke."})
	} else {
		reply = run()
	}
	reply.request, reply.at = asked, time.Now()
	s.answers[key] = reply
	return reply
}

type crash struct{ finish func() answer }

// Crash answers the next new POST with a 500, which its key then replays.
// The function that it returns carries that request out after all, as Stripe may.
func (s *Simulator) Crash() (finish func()) {
	crashed := &crash{}
	s.change(func() { s.crash = crashed })
	return func() { s.change(func() { crashed.finish() }) }
}

func (s *Simulator) answerWith(body json.RawMessage, refused *fault) answer {
	if refused != nil {
		return answer{status: refused.status, body: encode(s, map[string]*fault{"error": refused})}
	}
	return answer{status: http.StatusOK, body: body}
}

func (s *Simulator) named(of kind, id, param string) (*object, *fault) {
	if found := s.byID[id]; found != nil && found.Object == of {
		return found, nil
	}
	missing := invalid("resource_missing", param, "There is no %s %s.", of, id)
	if param == "id" {
		missing.status = http.StatusNotFound
	}
	return nil, missing
}

func (s *Simulator) retrieve(of kind) handler {
	return func(r request) (json.RawMessage, *fault) {
		found, missing := s.named(of, r.id, "id")
		if missing != nil {
			return nil, missing
		}
		return s.render(found, r.expansions()...), nil
	}
}

func (s *Simulator) list(of kind) handler {
	return func(r request) (json.RawMessage, *fault) {
		limit, after := cmp.Or(r.number("limit"), 10), r.Get("starting_after")
		if limit < 1 || limit > maxPageSize {
			return nil, invalid("parameter_invalid_integer", "limit", "The limit is from 1 to %d.", maxPageSize)
		}
		page := struct {
			Object  string            `json:"object"`
			Data    []json.RawMessage `json:"data"`
			HasMore bool              `json:"has_more"`
		}{Object: "list", Data: []json.RawMessage{}}
		passes := r.filter()
		for _, each := range slices.Backward(s.objects) {
			if each.ID == after {
				after = ""
			} else if after == "" && each.Object == of && passes(each) {
				if page.HasMore = int64(len(page.Data)) == limit; page.HasMore {
					break
				}
				page.Data = append(page.Data, s.render(each, r.expansions()...))
			}
		}
		return encode(s, page), nil
	}
}

func (r request) filter() func(*object) bool {
	from, until, payment, group := r.number("created[gte]"), r.number("created[lt]"), r.Get("payment_intent"),
		r.Get("transfer_group")
	return func(o *object) bool {
		return o.Created >= from && (!r.Has("created[lt]") || o.Created < until) &&
			(payment == "" || o.PaymentIntent == payment) && (group == "" || o.TransferGroup == group)
	}
}

// expansions are from an object, also if it is in a list.
func (r request) expansions() (paths []string) {
	for _, path := range r.hash("expand") {
		paths = append(paths, strings.TrimPrefix(path, "data."))
	}
	return paths
}

// number returns zero for a parameter that is left out or is no integer.
func (r request) number(name string) int64 {
	value, _ := strconv.ParseInt(r.Get(name), 10, 64)
	return value
}

func (r request) hash(name string) map[string]string {
	pairs := map[string]string{}
	for param := range r.Values {
		if key, inside := strings.CutPrefix(param, name+"["); inside {
			pairs[strings.TrimSuffix(key, "]")] = r.Get(param)
		}
	}
	return pairs
}
