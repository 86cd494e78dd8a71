package proposals

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/staff/approvals"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

// secondFactorReset pins no version: if a thief adds a factor while it waits, that must go too.
func secondFactorReset(staff *operators.Service) approvals.Subject {
	recoveryOf := func(order approvals.Order, reset wire.SecondFactorReset) operators.Recovery {
		return operators.Recovery{
			Operator: reset.Operator, Deciders: []access.Name{order.Actor.Name, access.Name(order.Approver)},
			ProposedAt: order.ProposedAt,
		}
	}
	return approvals.Kind[wire.SecondFactorReset]{
		Role: wire.RoleAdmin,
		Draft: func(ctx context.Context, actor access.Actor, reset wire.SecondFactorReset) (approvals.Draft, error) {
			var in validate.Checker
			if in.ID("operator", reset.Operator); in.Err() != nil {
				return approvals.Draft{}, in.Err()
			}
			lockedOut, err := staff.Get(ctx, actor, reset.Operator)
			if err != nil {
				return approvals.Draft{}, problem.Blame(err, "operator")
			}
			draft := summary("Remove the second factors and own API keys of %s (%s), and send them a link to add a "+
				"new factor",
				lockedOut.Email, lockedOut.Role)
			return draft, staff.CheckRecovery(ctx, actor, operators.Recovery{
				Operator: reset.Operator, Deciders: []access.Name{actor.Name}, ProposedAt: postgres.Now(),
			})
		},
		CheckApprover: func(
			ctx context.Context, q postgres.Querier, order approvals.Order, reset wire.SecondFactorReset,
		) error {
			return recoveryOf(order, reset).CheckDeciders(ctx, q)
		},
		Apply: func(ctx context.Context, order approvals.Order, reset wire.SecondFactorReset) (string, error) {
			return reset.Operator.String(), staff.Recover(ctx, order.Actor, order.Once, recoveryOf(order, reset))
		},
	}
}
