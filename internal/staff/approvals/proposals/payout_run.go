package proposals

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/payoutruns"
	"github.com/payloom/payloom/internal/staff/approvals"
)

// PayoutRun is the proposal to pay a plan's sellers now. The sweeper starts the run that it stores.
func PayoutRun(runs *payoutruns.Service) approvals.Subject {
	return approvals.Kind[wire.NewPayoutRun]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.NewPayoutRun) (approvals.Draft, error) {
			return summary("Pay the sellers of %s what they have available when this is approved",
				request.SettlementPlan), runs.Check(ctx, actor, request)
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.NewPayoutRun) (string, error) {
			run, err := runs.Accept(ctx, order.Actor, order.Once, request)
			return run.ID.String(), err
		},
	}
}
