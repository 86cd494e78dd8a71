package api

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/starter"
)

// controlEndpoints returns the operations on risk, proposals and operators.
func (s *Server) controlEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"createRiskRule":       create(s.Risk.CreateRule),
		"listRiskRules":        list(s.Risk.ListRules),
		"getRiskRule":          get(s.Risk.GetRule),
		"updateRiskRule":       act(s.Risk.UpdateRule),
		"listRiskRuleVersions": listWithin(s.Risk.ListVersions),
		"backtestRiskRule":     create(s.backtest),
		"addRiskListEntry":     create(s.Risk.AddEntry),
		"listRiskListEntries":  list(s.Risk.ListEntries),
		"getRiskListEntry":     get(s.Risk.GetEntry),
		"removeRiskListEntry":  act(s.Risk.RemoveEntry),
		"reportRiskEvent":      create(s.Risk.Report),
		"listRiskEvents":       list(s.Risk.ListEvents),
		"getRiskEvent":         get(s.Risk.GetEvent),
		"listRiskDecisions":    list(s.Risk.ListDecisions),
		"getRiskDecision":      get(s.Risk.GetDecision),

		"propose":       create(s.propose),
		"listApprovals": list(s.Starter.Approvals.List),
		"getApproval":   get(s.Starter.Approvals.Get),
		"approve":       s.decide(s.Starter.Approvals.Approve),
		"reject":        s.decide(s.Starter.Approvals.Reject),

		"revealDestination": withID(s.revealDestination),

		"createOperator": create(s.Operators.Invite),
		"inviteOperator": act(s.Operators.InviteAgain),
		"listOperators":  list(s.Operators.List),
		"getOperator":    get(s.Operators.Get),
		"updateOperator": act(s.Operators.Update),
		"createKey":      create(s.Keys.Issue),
	}
}

func (s *Server) backtest(
	ctx context.Context, actor access.Actor, _ *idempotency.Request, request wire.NewBacktest,
) (wire.Backtest, error) {
	return s.Risk.Backtest(ctx, actor, request)
}

func (s *Server) propose(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewApproval,
) (wire.Approval, error) {
	proposal, err := s.Starter.Approvals.Propose(ctx, actor, once, request)
	if err != nil {
		return proposal, err
	}
	return s.Starter.WakeApproval(ctx, actor, proposal, starter.AtOnce)
}

func (s *Server) revealDestination(c *call, approval id.Approval) error {
	action, err := readRequest[wire.Action](c)
	if err != nil {
		return err
	}
	revealed, err := s.Starter.Approvals.Reveal(c.ctx, c.actor, approval, action)
	c.w.Header().Set("Cache-Control", "no-store")
	return reply(c, revealed, err)
}

// decide stores a decision on a proposal, and then wakes its workflow.
func (s *Server) decide(
	use func(context.Context, access.Actor, *idempotency.Request, id.Approval, wire.Action) (wire.Approval, error),
) endpoint {
	return func(c *call) error {
		return act(func(
			ctx context.Context, actor access.Actor, once *idempotency.Request, approval id.Approval,
			action wire.Action,
		) (wire.Approval, error) {
			decided, err := use(ctx, actor, once, approval, action)
			if err != nil {
				return decided, err
			}
			return s.Starter.WakeApproval(ctx, actor, decided, c.answer())
		})(c)
	}
}
