package console

import (
	"cmp"
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"net/url"
	"time"

	"github.com/gorilla/mux"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// visit is one request on its way through the console. Templates use what it exports.
type visit struct {
	operators.Staffer // empty for a stranger

	console *Console
	ctx     context.Context
	cancel  context.CancelFunc
	w       http.ResponseWriter
	r       *http.Request
	route   route
	request id.Request
	query   url.Values
	status  int // once the reply has begun
	names   map[string]string

	placement *placement // of its problem, while a page is made
	about     string     // what the page is about, once it is being rendered

	// Of a form that was posted.
	posted  url.Values
	file    *multipart.Part
	parts   *multipart.Reader // what follows the file
	once    *idempotency.Request
	seen    *int // the version of what it edits, as its page showed it
	refusal error

	// What a form that stores nothing has found.
	Revealed wire.Pairs // a payee's whole destination
	Backtest *wire.Backtest
}

func (c *Console) newVisit(w http.ResponseWriter, r *http.Request) *visit {
	v := &visit{
		console: c, ctx: r.Context(), cancel: func() {}, w: w, r: r, request: id.New[id.Request](),
		query: r.URL.Query(), names: map[string]string{}, placement: &placement{},
	}
	v.Zone = time.UTC
	w.Header().Set("Request-Id", v.request.String())
	return v
}

// allowTime gives what follows the time that a page may take.
func (v *visit) allowTime() {
	v.cancel()
	v.ctx, v.cancel = context.WithTimeout(v.r.Context(), requestTimeout)
}

// asID returns text as an ID. One that is malformed names nothing, like one that is unknown.
func asID[I id.ID[K], K id.Kind](text string) (I, error) {
	if !id.ID[K](text).Valid() {
		return "", problem.New(problem.NotFound, "%s", id.ID[K](text).Fault())
	}
	return I(text), nil
}

// subject is what a request is about: the object in its path, or else the row whose form was posted.
func (v *visit) subject() string { return cmp.Or(mux.Vars(v.r)["id"], v.posted.Get(targetField)) }

// get reads the visit's subject.
func get[K id.Kind, Result any](
	v *visit, use func(context.Context, access.Actor, id.ID[K]) (Result, error),
) (result Result, err error) {
	object, err := asID[id.ID[K]](v.subject())
	if err != nil {
		return result, err
	}
	return use(v.ctx, v.Actor, object)
}

// act changes the visit's subject, once.
func act[K id.Kind, Request, Result any](
	v *visit, use func(context.Context, access.Actor, *idempotency.Request, id.ID[K], Request) (Result, error),
	request Request,
) (Result, error) {
	return get(v, func(ctx context.Context, actor access.Actor, object id.ID[K]) (Result, error) {
		return use(ctx, actor, v.once, object, request)
	})
}

// Today is the date in the tenant's time zone.
func (v *visit) Today() calendar.Date { return calendar.DateOf(clock.Now(), v.Zone) }

// Channels names the tenant's channels.
func (v *visit) Channels() []string { return v.console.Channels(v.Actor.Tenant) }

// Param returns a parameter of the page's address.
func (v *visit) Param(name string) string { return v.query.Get(name) }

// Here is the page's own address.
func (v *visit) Here() string { return v.r.URL.RequestURI() }

// With returns the page's address with one parameter set, or taken away if the value is empty.
func (v *visit) With(name, value string) string {
	query := v.r.URL.Query()
	query.Del("cursor")
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return (&url.URL{Path: v.r.URL.Path, RawQuery: query.Encode()}).String()
}

func (v *visit) redirect(to string) {
	v.status = http.StatusSeeOther
	http.Redirect(v.w, v.r, to, v.status)
}

// refreshSoon has the browser load the page again, for as long as what it shows is under way.
func (v *visit) refreshSoon(underWay bool) {
	if underWay && v.r.Method == http.MethodGet && !v.isUnsent() {
		v.w.Header().Set("Refresh", "2")
	}
}

// explain returns what may be shown of an error.
func (v *visit) explain(err error) *problem.Problem {
	switch known := problem.From(err); {
	case err == nil:
		return nil
	case errors.Is(err, idempotency.ErrReused):
		return problem.New(problem.IdempotencyKeyReused,
			"this form has been sent before, with other values: see what it did before you send it again")
	case known != nil:
		return known
	case postgres.IsUnavailable(err) || errors.Is(err, context.DeadlineExceeded):
		return problem.New(problem.Unavailable,
			"the database did not answer in time. Trying again is safe: a form acts only once")
	}
	return problem.New(problem.Internal, "something went wrong on our side. The log has it under %s", v.request)
}

var errorTitles = map[int]string{
	http.StatusNotFound: "Nothing is here", http.StatusForbidden: "You may not do this",
	http.StatusServiceUnavailable: "Payloom is not answering", http.StatusInternalServerError: "That did not work",
}

func (v *visit) fail(err error) {
	if errors.Is(err, errStranger) {
		v.redirect(signInPath + "?" + url.Values{"next": {v.keepDraft()}}.Encode())
		return
	}
	if errors.Is(err, operators.ErrSecondStep) {
		v.redirect(secondFactorPath + "?" + url.Values{"next": {v.keepDraft()}}.Encode())
		return
	}
	v.refusal = err
	v.w.Header().Del("Refresh")
	refusal := v.explain(err)
	if v.render(page{
		template: "error", Title: cmp.Or(errorTitles[refusal.Code.Status()], "That cannot be done"),
	}) != nil && v.status == 0 {
		v.status = refusal.Code.Status()
		http.Error(v.w, refusal.Error(), v.status)
	}
}
