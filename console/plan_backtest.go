package console

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
)

type planBacktestStory struct {
	Fee, Settlement, Payments []field
	Result                    *wire.PlanBacktest
	Unsummed                  bool
}

// planBacktest takes its terms from the page's address, so that a result can be passed on to a colleague.
func (c *Console) planBacktest(v *visit) (page, error) {
	var story planBacktestStory
	if len(v.query) > 0 {
		result, err := c.runPlanBacktest(v)
		switch {
		case err == nil:
			story.Result = &result
		case errors.Is(err, errUnsummed):
			story.Unsummed = true
		case problem.From(err) == nil:
			return page{}, err
		default:
			v.refusal = err
		}
	}
	fees, feeErr := v.FeePlanChoice("", id.FeePlan(planIn(v.Param("fee_plan"))))
	settlements, settlementErr := v.SettlementPlanChoice(id.SettlementPlan(planIn(v.Param("settlement_plan"))))
	stored := func(name string, choice planChoice) field {
		input := required(choiceFilter(name, "A stored plan", choice.Options...))
		input.Value = choice.Chosen
		return input
	}
	story.Fee = v.filled(stored("fee_plan", fees), textFilter("percent", "Or a percent"), textFilter("fixed", "Fixed"),
		textFilter("minimum", "Minimum"), textFilter("maximum", "Maximum"))
	story.Settlement = v.filled(stored("settlement_plan", settlements),
		textFilter("delay_days", "Or business days of delay"), textFilter("reserve", "Reserve, in percent"),
		textFilter("days", "Days in reserve"),
		required(choiceFilter("available", "Counted from", "on_settled", "on_paid")))
	story.Payments = v.filled(fromFilter, toFilter, textFilter("currency", "Currency"),
		textFilter("account", "One seller's account"))
	return page{template: "plan-backtest", Title: "Backtest plans", Data: story}, cmp.Or(feeErr, settlementErr)
}

// filled gives fields the values that the page's address has for them.
func (v *visit) filled(fields ...field) []field {
	for n, f := range fields {
		fields[n].ID, fields[n].Value = "backtest-"+f.Name, cmp.Or(f.Value, v.Param(f.Name))
	}
	return fields
}

func (c *Console) runPlanBacktest(v *visit) (wire.PlanBacktest, error) {
	given := func(name string) string { return strings.TrimSpace(v.Param(name)) }
	figure := func(name string) wire.Decimal { return wire.Decimal(given(name)) }
	request := wire.NewPlanBacktest{
		FeePlan:        id.FeePlan(planIn(given("fee_plan"))),
		SettlementPlan: id.SettlementPlan(planIn(given("settlement_plan"))),
		From:           given("from"), To: given("to"), Currency: given("currency"), Account: id.Account(given("account")),
	}
	if cmp.Or(given("percent"), given("fixed"), given("minimum"), given("maximum")) != "" {
		request.Fee = &wire.FeeTerms{
			Percent: figure("percent"), Fixed: figure("fixed"), Minimum: figure("minimum"), Maximum: figure("maximum"),
		}
	}
	if cmp.Or(given("delay_days"), given("reserve"), given("days")) != "" {
		delay, delayErr := strconv.Atoi(cmp.Or(given("delay_days"), "0"))
		days, daysErr := strconv.Atoi(cmp.Or(given("days"), "0"))
		if cmp.Or(delayErr, daysErr) != nil {
			return wire.PlanBacktest{}, problem.New(problem.InvalidRequest, "days must be whole numbers")
		}
		request.Settlement = &wire.SettlementTerms{
			Available: wire.Availability(given("available")), DelayDays: delay,
			Reserve: &wire.Reserve{Percent: figure("reserve"), Days: days},
		}
	}
	if err := v.affordBacktest(request); err != nil {
		return wire.PlanBacktest{}, err
	}
	return c.Plans.Backtest(v.ctx, v.Actor, request)
}
