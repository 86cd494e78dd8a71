package proposals

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/staff/approvals"
)

// bulkResolution has no Version, because its payload carries each break's own.
func bulkResolution(service *reconcile.Service) approvals.Subject {
	return approvals.Kind[wire.BulkBreakResolution]{
		Role: wire.RoleOperator,
		Draft: func(
			ctx context.Context, actor access.Actor, request wire.BulkBreakResolution,
		) (approvals.Draft, error) {
			plan, err := service.CheckBulkResolution(ctx, actor, request)
			return approvals.Draft{Summary: plan.Summary, Items: plan.Items}, err
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.BulkBreakResolution) (string, error) {
			return "", service.ResolveBulk(ctx, order.Actor, order.Once, request, order.Items, order.Reason)
		},
	}
}
