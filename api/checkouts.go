package api

import (
	"context"
	"net/http"

	"github.com/gorilla/mux"

	"github.com/payloom/payloom/api/checkoutpage"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/checkouts"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/starter"
)

// pollCheckout is asked for every second by each open page, and so is not logged unless it fails.
const pollCheckout = "pollCheckoutPage"

func (s *Server) checkoutEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"createCheckout": create(s.Cashier.Create),
		"listCheckouts":  list(s.Cashier.List),
		"getCheckout":    get(s.Cashier.Get),
		"expireCheckout": act(s.Cashier.Expire),
	}
}

// routeCheckoutPage adds the buyers' page. It is no part of the OpenAPI file, but is admitted, logged and counted
// like any operation, by a name that says nothing of its link.
func (s *Server) routeCheckoutPage(router *mux.Router) {
	page := &checkoutpage.Page{
		Cashier: s.Cashier,
		Start: func(ctx context.Context, actor access.Actor, ticket orders.Ticket) error {
			_, err := s.Starter.Start(ctx, actor, ticket, starter.WhenAtRest)
			return err
		},
		Allow: func(ctx context.Context, key string, rate wire.Rate) bool { return s.Limiter.Allow(ctx, key, rate) },
	}
	const link = checkouts.Root + "{secret}"
	for _, each := range []struct {
		name, method, path string
		answer             func(context.Context, http.ResponseWriter, checkoutpage.Request) checkoutpage.Reply
	}{
		{"showCheckoutPage", http.MethodGet, link, page.Show},
		{"chooseOnCheckoutPage", http.MethodPost, link, page.Choose},
		{pollCheckout, http.MethodGet, link + "/stamp", page.Poll},
		{"showCheckoutAttempt", http.MethodGet, link + "/{attempt}", page.Show},
	} {
		op := &operation{id: each.name, method: each.method, path: each.path, anyQuery: true, class: buyerClass}
		router.Path(op.path).Methods(op.method).Handler(s.serve(op, func(c *call) error {
			path := mux.Vars(c.r)
			reply := each.answer(c.ctx, c.w,
				checkoutpage.Request{Request: c.r, Secret: checkouts.Secret(path["secret"]), Attempt: path["attempt"]})
			c.status, c.fault = reply.Status, reply.Fault
			return nil
		}))
	}
}
