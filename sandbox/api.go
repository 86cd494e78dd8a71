package sandbox

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/gorilla/mux"
	"go.uber.org/zap"
)

const (
	maxBodyBytes = 64 << 10
	// responsePath ends the one call that carries files, and so may have a larger body.
	responsePath = "/dispute/response"
)

func (p *Provider) routes() http.Handler {
	r := mux.NewRouter()
	r.NotFoundHandler = p.refuseAll(errNoSuchPath)
	r.MethodNotAllowedHandler = p.refuseAll(errMethodNotAllowed)

	r.Handle("/orders", p.merchantOnly(p.serveCreate)).Methods(http.MethodPost)
	r.Handle("/merchant/orders/{order_no}", p.merchantOnly(p.serveOrder(p.query))).Methods(http.MethodGet)
	r.Handle("/merchant/orders/{order_no}/close", p.merchantOnly(p.serveOrder(p.closePayment))).Methods(http.MethodPost)
	r.Handle("/merchant/orders/{order_no}/capture", p.merchantOnly(p.serveCapture)).Methods(http.MethodPost)
	r.Handle("/merchant/orders/{order_no}"+responsePath, p.merchantOnly(p.serveResponse)).Methods(http.MethodPost)
	r.Handle("/merchant/methods/query", p.merchantOnly(p.serveMethod(p.query))).Methods(http.MethodPost)
	r.Handle("/merchant/methods/remove", p.merchantOnly(p.serveMethod(p.removeMethod))).Methods(http.MethodPost)
	r.Handle("/merchant/past/payments", p.merchantOnly(p.servePastPayment)).Methods(http.MethodPost)
	r.Handle("/merchant/past/methods", p.merchantOnly(p.servePastMethod)).Methods(http.MethodPost)

	r.Handle("/orders/{order_no}", p.serveOrder(p.store.readOrder)).Methods(http.MethodGet)
	r.Handle("/orders/{order_no}/pay", p.serveOrder(p.pay)).Methods(http.MethodPost)
	r.Handle("/orders/{order_no}/decline", p.serveOrder(p.decline)).Methods(http.MethodPost)
	r.Handle("/orders/{order_no}/return", p.serveOrder(p.giveBack)).Methods(http.MethodPost)
	r.Handle("/orders/{order_no}/capture", serveWithBody(p, p.captureByHand)).Methods(http.MethodPost)
	r.Handle("/orders/{order_no}/lapse", p.serveOrder(p.lapse)).Methods(http.MethodPost)
	r.Handle("/orders/{order_no}/revoke", p.serveOrder(p.revoke)).Methods(http.MethodPost)
	r.Handle("/orders/{order_no}/dispute", serveWithBody(p, p.dispute)).Methods(http.MethodPost)
	r.HandleFunc("/orders/{order_no}/dispute/evidence", p.serveEvidence).Methods(http.MethodGet)
	r.Handle("/orders/{order_no}/dispute/won", p.serveOrder(p.ruling(disputeWon))).Methods(http.MethodPost)
	r.Handle("/orders/{order_no}/dispute/lost", p.serveOrder(p.ruling(disputeLost))).Methods(http.MethodPost)
	r.HandleFunc("/statements/{date}.csv", p.serveStatement).Methods(http.MethodGet)

	r.HandleFunc("/pay/{order_no}", p.servePayPage).Methods(http.MethodGet)
	r.HandleFunc("/pay/{order_no}", p.servePayForm).Methods(http.MethodPost)
	return r
}

func (p *Provider) merchantOnly(next http.HandlerFunc) http.HandlerFunc {
	want := []byte("Bearer " + p.cfg.Secret)
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), want) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			p.refuse(w, errUnauthorized)
			return
		}
		next(w, r)
	}
}

func (p *Provider) serveCreate(w http.ResponseWriter, r *http.Request) {
	o, err := readNewOrder(r.Body)
	if err != nil {
		p.refuse(w, err)
		return
	}
	created, err := p.create(o)
	if err != nil {
		p.refuse(w, err)
		return
	}
	if created.callBefore != nil {
		if err := p.deliver(r.Context(), *created.callBefore); err != nil {
			p.cfg.Logger.Warn("early callback left to the queue", zap.Error(err))
		}
	}
	if created.dropReply {
		dropConnection()
	}
	writeJSON(w, http.StatusOK, created.reply)
}

func readNewOrder(body io.Reader) (*order, error) {
	request, err := readBody[createRequest](body)
	if err != nil {
		return nil, err
	}
	return request.newOrder()
}

type requestBody interface {
	createRequest | disputeRequest | captureRequest | methodRequest | responseRequest |
		pastPaymentRequest | pastMethodRequest
}

// readOptionalBody reads a body that may be left out, and whose amount then is the whole.
func readOptionalBody[T requestBody](r *http.Request) (request T, err error) {
	if r.URL.RawQuery != "" {
		// To ignore it would turn a part into the whole.
		return request, invalidRequest(`this call takes no query; send an amount in the body, as {"amount": "10.00"}`)
	}
	if request, err = readBody[T](r.Body); errors.Is(err, errEmptyBody) {
		return request, nil
	}
	return request, err
}

func readBody[T requestBody](body io.Reader) (T, error) {
	var request T
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); errors.Is(err, io.EOF) {
		return request, errEmptyBody
	} else if err != nil {
		return request, unreadableBody(err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return request, invalidRequest("the body must be one JSON object and nothing more")
	}
	return request, nil
}

func unreadableBody(cause error) error {
	if tooLarge := new(http.MaxBytesError); errors.As(cause, &tooLarge) {
		return bodyTooLarge(tooLarge.Limit)
	}
	return invalidRequest(fmt.Sprintf("cannot read the body: %.200s", cause))
}

// serveOrder serves an operation on the order that the path names, and answers with the order.
func (p *Provider) serveOrder(operation func(orderNo) (*order, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		o, err := operation(orderNoOf(r))
		if err != nil {
			p.refuse(w, err)
			return
		}
		writeJSON(w, http.StatusOK, p.viewOf(o))
	}
}

// serveWithBody is serveOrder for an operation that takes an optional body.
func serveWithBody[T requestBody](p *Provider, operation func(orderNo, T) (*order, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := readOptionalBody[T](r)
		if err != nil {
			p.refuse(w, err)
			return
		}
		p.serveOrder(func(no orderNo) (*order, error) { return operation(no, request) })(w, r)
	}
}

func orderNoOf(r *http.Request) orderNo {
	return orderNo(mux.Vars(r)["order_no"])
}

func (p *Provider) refuseAll(err error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { p.refuse(w, err) }
}

func (p *Provider) refuse(w http.ResponseWriter, err error) {
	refusal := p.refusalFor(err)
	writeJSON(w, refusal.httpStatus, refusal)
}

// refusalFor logs an error that is not a refusal, and keeps its text from the caller.
func (p *Provider) refusalFor(err error) *refusalError {
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		return refusal
	}
	p.cfg.Logger.Error("request failed", zap.Error(err))
	return errInternal
}

func writeJSON[T orderView | []evidenceItem | *refusalError](w http.ResponseWriter, httpStatus int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(httpStatus)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		dropConnection() // Half a reply must not pass for a whole one.
	}
}

// dropConnection makes the server hang up without finishing the reply. It does not return.
func dropConnection() {
	panic(http.ErrAbortHandler)
}
