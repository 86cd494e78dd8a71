package api

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

func (s *Server) payoutRunEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"createPayoutRun":      s.createPayoutRun,
		"listPayoutRuns":       list(s.PayoutRuns.List),
		"getPayoutRun":         get(s.PayoutRuns.Get),
		"listPayoutRunSellers": listWithin(s.PayoutRuns.ListSellers),
		"previewPayoutRun":     get(s.PayoutRuns.Preview),
	}
}

func (s *Server) createPayoutRun(c *call) error {
	return create(func(
		ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewPayoutRun,
	) (wire.PayoutRun, error) {
		run, err := s.PayoutRuns.Accept(ctx, actor, once, request)
		if err != nil {
			return wire.PayoutRun{}, err
		}
		return s.Starter.StartPayoutRun(ctx, actor, run, c.answer())
	})(c)
}
