// Package console owns the pages for staff, rendered on the server. It holds no business rule and
// no SQL: a page calls the use cases that the API calls, as the operator who is signed in.
package console

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/gorilla/mux"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/limits"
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
	"github.com/payloom/payloom/internal/staff/approvals"
	"github.com/payloom/payloom/internal/staff/identity/drafts"
	"github.com/payloom/payloom/internal/staff/identity/invitations"
	"github.com/payloom/payloom/internal/staff/identity/keys"
	"github.com/payloom/payloom/internal/staff/identity/operators"
	"github.com/payloom/payloom/internal/staff/views"
	"github.com/payloom/payloom/internal/staff/views/monthend"
	"github.com/payloom/payloom/internal/staff/views/search"
	"github.com/payloom/payloom/internal/staff/views/timeline"
)

// Root is the path under which the console is served.
const Root = "/console"

const (
	requestTimeout = 25 * time.Second
	// These are low, so that staff cannot use up the API's database connections.
	visitsAtOnce, visitsWaiting = 16, 128
	transfersAtOnce             = 4
)

var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
	"Cross-Origin-Opener-Policy": "same-origin",
	"Referrer-Policy":            "same-origin",
	"X-Content-Type-Options":     "nosniff",
	"Cache-Control":              "no-store",
}

// Workflows sets to work on what a page has stored. Start returns at once, and Await waits briefly for the result.
type Workflows interface {
	AwaitOrder(context.Context, access.Actor, orders.Ticket) (wire.Order, error)
	StartApproval(context.Context, access.Actor, wire.Approval) error
	AwaitApproval(context.Context, access.Actor, wire.Approval) error
	StartReconciliation(context.Context, access.Actor, reconcile.Run) error
	StartClose(context.Context, access.Actor, dayclose.Run) error
}

// Console is what the pages call.
type Console struct {
	Budget      Budget
	Workflows   Workflows
	Orders      *orders.Service
	Approvals   *approvals.Service
	Reconcile   *reconcile.Service
	Closing     *dayclose.Service
	Ledger      *ledger.Service
	Sellers     *sellers.Service
	Timelines   *timeline.Reader
	Breaks      *breaks.Service
	Reports     *reports.Service
	Events      *events.Feed
	Notify      *notify.Service
	Risk        *risk.Service
	Switches    *switches.Board
	Keys        *keys.Service
	Operators   *operators.Service
	Invitations *invitations.Service
	Drafts      *drafts.Store
	Audit       *audit.Log
	Search      *search.Finder
	MonthEnds   *monthend.Reader
	Oversight   *views.Reader
	Remittances *remittance.Service
	PayoutRuns  *payoutruns.Service
	Imports     imports.Service
	Cashier     *cashier.Service
	Payees      *payees.Service
	Methods     *methods.Service
	Evidence    *evidence.Service
	Plans       *plans.Service
	TestClock   *testclock.Service // nil in production
	Channels    func(id.Tenant) []string
	IsBank      func(tenant id.Tenant, channel string) bool
	Config      config.Console
	Log         *zap.Logger

	sessions          *scs.SessionManager
	providers         []*provider
	visits, transfers *limits.Gate
}

// Serves reports whether a path is the console's.
func Serves(path string) bool { return path == Root || strings.HasPrefix(path, Root+"/") }

// Handler returns the console, or an error if its configuration is faulty.
func (c *Console) Handler() (_ http.Handler, err error) {
	if c.providers, err = newProviders(c.Config); err != nil {
		return nil, fmt.Errorf("console: %w", err)
	}
	if _, err := sharedTemplates.in(time.UTC); err != nil {
		return nil, err
	}
	c.sessions = c.newSessions()
	c.visits = limits.NewGate(visitsAtOnce, visitsWaiting)
	c.transfers = limits.NewGate(transfersAtOnce, transfersAtOnce)

	router := mux.NewRouter().StrictSlash(true)
	router.Path(Root+"/assets/{name}").Methods(http.MethodGet, http.MethodHead).HandlerFunc(serveAsset)
	router.Path(signInPath).Methods(http.MethodGet, http.MethodHead).Handler(c.serve("sign-in", c.showSignIn))
	router.Path(signInPath).Methods(http.MethodPost).Handler(c.serve("sign-in", c.signIn))
	router.Path(secondFactorPath).Methods(http.MethodGet, http.MethodHead, http.MethodPost).
		Handler(c.serve("second-factor", c.secondFactor))
	router.Path(invitations.Path).Methods(http.MethodGet, http.MethodHead).
		Handler(c.serve("invitation", c.showInvitation))
	router.Path(invitations.Path).Methods(http.MethodPost).Handler(c.serve("invitation", c.acceptInvitation))
	router.Path(oidcPath + "/start").Methods(http.MethodGet).Handler(c.serve("oidc/start", c.startOIDC))
	router.Path(oidcPath + "/callback").Methods(http.MethodGet).Handler(c.serve("oidc/callback", c.finishOIDC))
	for _, r := range c.routes() {
		router.Path(Root+r.path).Methods(http.MethodGet, http.MethodHead, http.MethodPost).
			Handler(c.serve(r.path, r.handle))
	}
	router.NotFoundHandler = c.serve("unknown", func(v *visit) error {
		if err := v.resume(); err != nil {
			return err
		}
		return problem.New(problem.NotFound, "there is no such page")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		router.ServeHTTP(w, r)
	}), nil
}

// serve is the one way in and out for every page.
func (c *Console) serve(name string, handle func(*visit) error) http.Handler {
	return c.sessions.LoadAndSave(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		started, v := time.Now(), c.newVisit(w, r)
		v.allowTime()
		defer func() { v.cancel() }()
		err := v.run(handle)
		cutShort := err != nil && v.status != 0
		if err != nil && !cutShort {
			v.fail(err)
		}
		v.log(name, time.Since(started), err)
		v.measure(name, time.Since(started), cutShort)
		if cutShort {
			panic(http.ErrAbortHandler) // Breaks the connection, so that half a file is not taken for all of it.
		}
	}))
}

var sameOrigin = http.NewCrossOriginProtection()

func (v *visit) run(handle func(*visit) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if sameOrigin.Check(v.r) != nil {
		return problem.New(problem.Forbidden, "the form came from another site, and nothing was done")
	}
	return handle(v)
}

// log names the route and never the URL or the form, which may hold anything.
func (v *visit) log(page string, took time.Duration, err error) {
	fields := []zap.Field{
		zap.Stringer("request_id", v.request), zap.String("page", page), zap.String("method", v.r.Method),
		zap.Int("status", v.status), zap.Duration("took", took),
		zap.Stringer("tenant", v.Actor.Tenant), zap.String("actor", string(v.Actor.Name)),
	}
	if err == nil {
		err = v.refusal
	}
	switch refusal := problem.From(err); {
	case refusal != nil:
		v.console.Log.Info("console", append(fields, zap.String("code", string(refusal.Code)))...)
	case err != nil && v.r.Context().Err() == nil:
		v.console.Log.Error("console", append(fields, zap.Error(err))...)
	default:
		v.console.Log.Info("console", fields...)
	}
}
