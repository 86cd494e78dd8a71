package api

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/starter"
)

func (s *Server) disputeEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"listDisputes":   list(s.Orders.ListDisputes),
		"getDispute":     get(s.Orders.GetDispute),
		"getEvidence":    get(s.Evidence.Get),
		"submitEvidence": respond(s.Evidence.Submit),
		"acceptDispute":  respond(s.Evidence.Accept),
	}
}

// respond is [act] for a response to a dispute, which it gives a moment to reach the channel.
func respond[Request wire.NewEvidence | wire.Action](
	use func(context.Context, access.Actor, *idempotency.Request, id.Dispute, Request) (wire.Dispute, error),
) endpoint {
	return func(c *call) error {
		return act(func(
			ctx context.Context, actor access.Actor, once *idempotency.Request, dispute id.Dispute, request Request,
		) (wire.Dispute, error) {
			stored, err := use(ctx, actor, once, dispute, request)
			if err == nil && c.answer() == starter.WhenAtRest {
				stored = c.server.Evidence.Await(ctx, actor, stored)
			}
			return stored, err
		})(c)
	}
}
