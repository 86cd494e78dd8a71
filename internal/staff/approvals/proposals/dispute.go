package proposals

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/evidence"
	"github.com/payloom/payloom/internal/staff/approvals"
)

// DisputeAcceptance pins no version, which a reminder or a fee would raise. All that bears on it is checked under the
// dispute's lock.
func DisputeAcceptance(service *evidence.Service) approvals.Subject {
	return approvals.Kind[wire.DisputeAcceptance]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.DisputeAcceptance) (approvals.Draft, error) {
			var in validate.Checker
			if in.ID("dispute", request.Dispute); in.Err() != nil {
				return approvals.Draft{}, in.Err()
			}
			d, err := service.CheckAccept(ctx, actor, request.Dispute)
			return summary("Accept %s, and give up its %s %s for good", d.ID, d.Amount, d.Currency),
				problem.Blame(err, "dispute")
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.DisputeAcceptance) (string, error) {
			_, err := service.Accept(ctx, order.Actor, order.Once, request.Dispute, wire.Action{Reason: order.Reason})
			return request.Dispute.String(), err
		},
	}
}
