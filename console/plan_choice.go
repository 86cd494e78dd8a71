package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

// planChoice is the options of a field that chooses a plan. Each is a plan's name, and then its ID.
type planChoice struct {
	Options []string
	Chosen  string
}

const beforeID = " · "

func (c *planChoice) add(name, plan, current string) {
	if c.Options = append(c.Options, name+beforeID+plan); plan == current {
		c.Chosen = name + beforeID + plan
	}
}

// withNone puts no plan first. The current plan is an option even if it is too old to have been listed.
func (c planChoice) withNone(current string) planChoice {
	c.Chosen = cmp.Or(c.Chosen, current, nothing)
	if c.Chosen == current {
		c.Options = append(c.Options, current)
	}
	c.Options = slices.Insert(c.Options, 0, nothing)
	return c
}

// planIn returns the ID in one of a [planChoice]'s options.
func planIn(option string) string {
	words := strings.Fields(option)
	if len(words) == 0 || option == nothing {
		return ""
	}
	return words[len(words)-1]
}

// FeePlanChoice offers the fee plans in a currency, or in any.
func (v *visit) FeePlanChoice(currency money.Currency, current id.FeePlan) (choice planChoice, err error) {
	found, err := v.console.Plans.ListFees(v.ctx, v.Actor, listing.Filter{Limit: listing.MaxLimit})
	for _, plan := range found.Data {
		if currency == "" || plan.Currency == currency {
			choice.add(plan.Name, plan.ID.String(), current.String())
		}
	}
	return choice.withNone(current.String()), err
}

// SettlementPlanChoice offers the settlement plans.
func (v *visit) SettlementPlanChoice(current id.SettlementPlan) (choice planChoice, err error) {
	found, err := v.console.Plans.ListSettlements(v.ctx, v.Actor, listing.Filter{Limit: listing.MaxLimit})
	for _, plan := range found.Data {
		choice.add(plan.Name, plan.ID.String(), current.String())
	}
	return choice.withNone(current.String()), err
}

func proposeAccountPlans(v *visit) (outcome, error) {
	return proposePatch(v, wire.ApprovalKindAccountPlans, wire.AccountPlans{
		Account: id.Account(v.subject()), FeePlan: new(id.FeePlan(planIn(v.text("fee_plan")))),
		SettlementPlan: new(id.SettlementPlan(planIn(v.text("settlement_plan")))),
	})
}
