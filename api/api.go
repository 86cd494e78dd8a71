// Package api owns the REST API: routing, authentication, reading requests and writing replies.
// It holds no business rule. Routes, scopes and parameters come from openapi.yaml.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/mux"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/limits"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/telemetry"
	"github.com/payloom/payloom/internal/notify"
	"github.com/payloom/payloom/internal/ops/imports"
	"github.com/payloom/payloom/internal/ops/testclock"
	"github.com/payloom/payloom/internal/payments/cashier"
	"github.com/payloom/payloom/internal/payments/evidence"
	"github.com/payloom/payloom/internal/payments/methods"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/payments/payoutruns"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/payments/remittance"
	"github.com/payloom/payloom/internal/payments/risk"
	"github.com/payloom/payloom/internal/payments/sellers"
	"github.com/payloom/payloom/internal/payments/switches"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
	"github.com/payloom/payloom/internal/staff/views/monthend"
	"github.com/payloom/payloom/internal/staff/views/timeline"
	"github.com/payloom/payloom/starter"
)

const (
	requestTimeout     = 20 * time.Second
	shedLinesPerSecond = 10
)

// Server is what the API's endpoints call.
type Server struct {
	Keys      *keys.Service
	Ledger    *ledger.Service
	Orders    *orders.Service
	Timelines *timeline.Reader
	Closing   *dayclose.Service
	Reports   *reports.Service
	MonthEnds *monthend.Reader
	Sellers   *sellers.Service
	Reconcile *reconcile.Service
	Breaks    *breaks.Service
	Events    *events.Feed
	Channels  *channels.Registry
	Switches  *switches.Board
	Risk      *risk.Service
	Operators *operators.Service
	Audit     *audit.Log
	Notify    *notify.Service
	Starter   *starter.Starter
	Log       *zap.Logger
	Tracer    trace.Tracer // nil turns tracing off

	Remittances *remittance.Service
	PayoutRuns  *payoutruns.Service
	Imports     imports.Service
	Plans       *plans.Service
	Payees      *payees.Service
	Cashier     *cashier.Service
	Methods     *methods.Service
	Evidence    *evidence.Service
	TestClock   *testclock.Service // nil in production

	// Reserved is a pool that other requests cannot use up, and Callbacks works on it.
	Reserved  *postgres.DB
	Callbacks *starter.Starter
	// Stopping turns readiness off, while requests are still served.
	Stopping atomic.Bool

	Limits    wire.Limits
	Limiter   *limits.Limiter
	Capacity  Capacity
	shedLines *rate.Limiter
	gates     map[class]*limits.Gate
}

// Handler returns the API, or an error if the endpoints and the OpenAPI file disagree.
func (s *Server) Handler() (http.Handler, error) {
	operations, err := loadOperations()
	if err != nil {
		return nil, err
	}
	s.gates, s.shedLines = newGates(s.Capacity), rate.NewLimiter(shedLinesPerSecond, shedLinesPerSecond)
	// Paths are matched as they come: a redirect to a cleaned path would turn a POST into a GET.
	router := mux.NewRouter().SkipClean(true)
	fixed := map[route]http.Handler{}
	endpoints := s.endpoints()
	for _, op := range operations {
		handle, found := endpoints[op.id]
		if !found {
			return nil, fmt.Errorf("operation %s has no endpoint", op.id)
		}
		delete(endpoints, op.id)
		handler := s.serve(op, handle)
		if !strings.Contains(op.path, "{") {
			fixed[route{op.method, op.path}] = handler
		}
		// The path comes first, or mux forgets a wrong method as soon as any later route has that method.
		router.Path(op.path).Methods(op.method).Handler(handler)
	}
	if len(endpoints) > 0 {
		return nil, fmt.Errorf("endpoints %v are not in the OpenAPI file", slices.Sorted(maps.Keys(endpoints)))
	}
	s.routeCheckoutPage(router)
	router.NotFoundHandler = s.refuse(problem.New(problem.NotFound, "there is no such route: /reference lists them"))
	router.MethodNotAllowedHandler = s.refuse(
		problem.New(problem.MethodNotAllowed, "the route does not take this method"))
	// The busiest routes have no variables, and are spared the router's patterns and its copy of the request.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handler, found := fixed[route{r.Method, r.URL.Path}]; found {
			handler.ServeHTTP(w, r)
		} else {
			router.ServeHTTP(w, r)
		}
	}), nil
}

type route struct{ method, path string }

func (s *Server) refuse(refusal *problem.Problem) http.Handler {
	return s.serve(&operation{id: "unknown", anyQuery: true}, func(*call) error { return refusal })
}

// serve is the one way in and out for every request.
func (s *Server) serve(op *operation, handle endpoint) http.HandlerFunc {
	observe := s.observer(op)
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{server: s, ctx: r.Context(), started: time.Now(), w: w, r: r, op: op, request: id.New[id.Request]()}
		w.Header().Set("Request-Id", c.request.String())
		observe.begin(c)
		err := s.run(c, handle)
		cutShort := err != nil && c.status != 0
		if err != nil && !cutShort {
			c.fail(err)
		}
		observe.end(c, cmp.Or(err, c.fault))
		s.log(c, cmp.Or(err, c.fault))
		if cutShort {
			panic(http.ErrAbortHandler) // Breaks the connection, so that half a stream is not taken for all of it.
		}
	}
}

func (s *Server) run(c *call, handle endpoint) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	defer c.pass.Leave()
	if err := s.admit(c); err != nil {
		return err
	}
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithDeadline(c.ctx, c.started.Add(requestTimeout))
	defer cancel()
	if c.op.scope != "" {
		if err := s.authenticate(c); err != nil {
			return err
		}
	}
	if err := c.checkURL(); err != nil {
		return err
	}
	return handle(c)
}

// log names the route and never the URL, the headers or the body, which may hold anything.
func (s *Server) log(c *call, err error) {
	level := zap.InfoLevel
	switch {
	case c.status == http.StatusInternalServerError || c.fault != nil:
		level = zap.ErrorLevel
	case c.status < http.StatusBadRequest && (c.op.class == probeClass || c.op.id == pollCheckout):
		level = zap.DebugLevel
	case errors.Is(err, errShed) && !s.shedLines.Allow(): // A flood must not fill the disk too. The metrics count all.
		level = zap.DebugLevel
	}
	entry := s.Log.Check(level, "request")
	if entry == nil {
		return
	}
	fields := append(make([]zap.Field, 0, 8),
		zap.String("request_id", string(c.request)), zap.String("operation", c.op.id), zap.Int("status", c.status),
		zap.Duration("took", time.Since(c.started)))
	if c.actor.Name != "" {
		fields = append(fields, zap.String("tenant", string(c.actor.Tenant)), zap.String("actor", string(c.actor.Name)))
	}
	if c.span != nil {
		fields = append(fields, telemetry.TraceID(c.ctx))
	}
	if c.order != "" {
		fields = append(fields, zap.String("order_id", string(c.order)))
	}
	if refusal := problem.From(err); refusal != nil && c.op.scope != "" {
		fields = append(fields, zap.String("code", string(refusal.Code)))
	} else if err != nil {
		fields = append(fields, zap.Error(err))
	}
	entry.Write(fields...)
}
