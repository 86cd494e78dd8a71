package proposals

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/remittance"
	"github.com/payloom/payloom/internal/staff/approvals"
)

func remittanceVoid(service *remittance.Service) approvals.Subject {
	return approvals.Kind[wire.RemittanceVoid]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.RemittanceVoid) (approvals.Draft, error) {
			var in validate.Checker
			if in.ID("remittance", request.Remittance); in.Err() != nil {
				return approvals.Draft{}, in.Err()
			}
			file, err := service.CheckVoid(ctx, actor, request.Remittance)
			return summary("Void %s of %s %s, which %s never took, so that its payouts go into another file", file.ID,
				file.Total, file.Currency, file.Channel), problem.Blame(err, "remittance")
		},
		// Each download raises the version, since whoever took that copy may be giving it to the bank.
		Version: func(ctx context.Context, actor access.Actor, request wire.RemittanceVoid) (approvals.Version, error) {
			file, err := service.Get(ctx, actor, request.Remittance)
			return approvals.Exactly("remittance", file.Version), err
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.RemittanceVoid) (string, error) {
			_, err := service.Void(ctx, order.Actor, order.Once, request.Remittance, wire.Action{Reason: order.Reason})
			return request.Remittance.String(), err
		},
	}
}
