package proposals

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/staff/approvals"
)

// OfPlans returns the proposals that make or change a plan, or put an account on one.
func OfPlans(books *ledger.Service, service *plans.Service) approvals.Subjects {
	return approvals.Subjects{
		wire.ApprovalKindFeePlan:              newFeePlan(service),
		wire.ApprovalKindFeePlanChange:        feePlanChange(service),
		wire.ApprovalKindSettlementPlan:       newSettlementPlan(service),
		wire.ApprovalKindSettlementPlanChange: settlementPlanChange(service),
		wire.ApprovalKindAccountPlans:         accountPlans(service, books),
	}
}

func newFeePlan(service *plans.Service) approvals.Subject {
	return approvals.Kind[wire.NewFeePlan]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.NewFeePlan) (approvals.Draft, error) {
			plan, err := service.CheckNewFee(ctx, actor, request)
			return summary("Add the fee plan %q: %s", plan.Name, plans.DescribeFee(plan)), err
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.NewFeePlan) (string, error) {
			plan, err := service.CreateFee(ctx, order.Actor, order.Once, request)
			return plan.ID.String(), err
		},
	}
}

func feePlanChange(service *plans.Service) approvals.Subject {
	return approvals.Kind[wire.FeePlanChange]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, change wire.FeePlanChange) (approvals.Draft, error) {
			if err := checkChange("fee_plan", change.FeePlan, change.Patch.Version); err != nil {
				return approvals.Draft{}, err
			}
			before, after, err := service.CheckFeePatch(ctx, actor, change.FeePlan, change.Patch)
			return summary("Change %s to %q: %s. It is %q: %s", before.ID, after.Name, plans.DescribeFee(after),
				before.Name, plans.DescribeFee(before)), inPatch(err)
		},
		Version: func(ctx context.Context, actor access.Actor, change wire.FeePlanChange) (approvals.Version, error) {
			plan, err := service.GetFee(ctx, actor, change.FeePlan)
			return approvals.Exactly("fee plan", plan.Version), err
		},
		Apply: func(ctx context.Context, order approvals.Order, change wire.FeePlanChange) (string, error) {
			change.Patch.Version = order.Version
			_, err := service.UpdateFee(ctx, order.Actor, order.Once, change.FeePlan, change.Patch)
			return change.FeePlan.String(), err
		},
	}
}

func newSettlementPlan(service *plans.Service) approvals.Subject {
	return approvals.Kind[wire.NewSettlementPlan]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, request wire.NewSettlementPlan) (approvals.Draft, error) {
			plan, err := service.CheckNewSettlement(ctx, actor, request)
			return summary("Add the settlement plan %q: %s", plan.Name, plans.DescribeSettlement(plan)), err
		},
		Apply: func(ctx context.Context, order approvals.Order, request wire.NewSettlementPlan) (string, error) {
			plan, err := service.CreateSettlement(ctx, order.Actor, order.Once, request)
			return plan.ID.String(), err
		},
	}
}

func settlementPlanChange(service *plans.Service) approvals.Subject {
	type payload = wire.SettlementPlanChange
	return approvals.Kind[payload]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, change payload) (approvals.Draft, error) {
			if err := checkChange("settlement_plan", change.SettlementPlan, change.Patch.Version); err != nil {
				return approvals.Draft{}, err
			}
			before, after, err := service.CheckSettlementPatch(ctx, actor, change.SettlementPlan, change.Patch)
			return summary("Change %s to %q: %s. It is %q: %s", before.ID, after.Name, plans.DescribeSettlement(after),
				before.Name, plans.DescribeSettlement(before)), inPatch(err)
		},
		Version: func(ctx context.Context, actor access.Actor, change payload) (approvals.Version, error) {
			plan, err := service.GetSettlement(ctx, actor, change.SettlementPlan)
			return approvals.Exactly("settlement plan", plan.Version), err
		},
		Apply: func(ctx context.Context, order approvals.Order, change payload) (string, error) {
			change.Patch.Version = order.Version
			_, err := service.UpdateSettlement(ctx, order.Actor, order.Once, change.SettlementPlan, change.Patch)
			return change.SettlementPlan.String(), err
		},
	}
}

func checkChange(field string, plan validate.Identifier, version *int) error {
	var in validate.Checker
	if in.ID(field, plan); version != nil {
		in.Fail("patch.version", "must be left out: give it as the proposal's subject_version")
	}
	return in.Err()
}

func inPatch(err error) error {
	if found := problem.From(err); found != nil && found.Field != "" {
		return found.At("patch." + found.Field)
	}
	return err
}

func accountPlans(service *plans.Service, books *ledger.Service) approvals.Subject {
	return approvals.Kind[wire.AccountPlans]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, change wire.AccountPlans) (approvals.Draft, error) {
			var in validate.Checker
			if in.ID("account", change.Account); change.FeePlan == nil && change.SettlementPlan == nil {
				in.Fail("fee_plan", "is required, unless settlement_plan is given")
			}
			if in.Err() != nil {
				return approvals.Draft{}, in.Err()
			}
			if err := books.CheckPlans(ctx, actor, change); err != nil {
				return approvals.Draft{}, err
			}
			chosen, err := describeChoice(ctx, service, actor, change)
			return summary("Put %s on %s", change.Account, chosen), err
		},
		Version: func(ctx context.Context, actor access.Actor, change wire.AccountPlans) (approvals.Version, error) {
			account, err := books.GetAccount(ctx, actor, change.Account)
			return approvals.Exactly("account", account.Version), err
		},
		Apply: func(ctx context.Context, order approvals.Order, change wire.AccountPlans) (string, error) {
			_, err := books.UpdateAccount(ctx, order.Actor, order.Once, change.Account, wire.AccountPatch{
				FeePlan: change.FeePlan, SettlementPlan: change.SettlementPlan, Version: order.Version,
			})
			return change.Account.String(), err
		},
	}
}

// describeChoice gives each plan's terms, since its name is anybody's to choose.
func describeChoice(
	ctx context.Context, service *plans.Service, actor access.Actor, change wire.AccountPlans,
) (string, error) {
	var chosen []string
	var feeErr, settlementErr error
	if named := wire.OrZero(change.FeePlan); named != "" {
		var plan wire.FeePlan
		plan, feeErr = service.GetFee(ctx, actor, named)
		chosen = append(chosen, fmt.Sprintf("the fee plan %s (%s)", named, plans.DescribeFee(plan)))
	} else if change.FeePlan != nil {
		chosen = append(chosen, "no fee plan")
	}
	if named := wire.OrZero(change.SettlementPlan); named != "" {
		var plan wire.SettlementPlan
		plan, settlementErr = service.GetSettlement(ctx, actor, named)
		chosen = append(chosen, fmt.Sprintf("the settlement plan %s (%s)", named, plans.DescribeSettlement(plan)))
	} else if change.SettlementPlan != nil {
		chosen = append(chosen, "no settlement plan")
	}
	return strings.Join(chosen, ", and on "), cmp.Or(feeErr, settlementErr)
}
