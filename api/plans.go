package api

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

func (s *Server) planEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"createFeePlan":       create(s.Plans.CreateFee),
		"listFeePlans":        list(s.Plans.ListFees),
		"getFeePlan":          get(s.Plans.GetFee),
		"updateFeePlan":       act(s.Plans.UpdateFee),
		"listFeePlanVersions": listWithin(s.Plans.ListFeeVersions),

		"createSettlementPlan":       create(s.Plans.CreateSettlement),
		"listSettlementPlans":        list(s.Plans.ListSettlements),
		"getSettlementPlan":          get(s.Plans.GetSettlement),
		"updateSettlementPlan":       act(s.Plans.UpdateSettlement),
		"listSettlementPlanVersions": listWithin(s.Plans.ListSettlementVersions),

		"backtestPlans": create(s.backtestPlans),
	}
}

func (s *Server) backtestPlans(
	ctx context.Context, actor access.Actor, _ *idempotency.Request, request wire.NewPlanBacktest,
) (wire.PlanBacktest, error) {
	return s.Plans.Backtest(ctx, actor, request)
}
