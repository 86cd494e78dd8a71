package console

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/plans"
)

// nothing is the option of a form that chooses no plan, or no schedule.
const nothing = "none"

// feePlan is a fee plan as pages and forms show it.
type feePlan struct{ wire.FeePlan }

func (p feePlan) Price() string                    { return plans.DescribePrice(p.FeePlan) }
func (p feePlan) Terms() string                    { return plans.DescribeFee(p.FeePlan) }
func (p feePlan) PriceOf(rate wire.FeeRate) string { return plans.DescribeRate(rate, p.Currency) }

// RateLines is the plan's rates as [visit.rates] reads them.
func (p feePlan) RateLines() (string, error) {
	var lines [][]string
	for _, r := range p.Rates {
		lines = append(lines,
			[]string{r.Channel, r.Method, string(r.Percent), string(r.Fixed), string(r.Minimum), string(r.Maximum)})
	}
	var text strings.Builder
	err := csv.NewWriter(&text).WriteAll(lines)
	return text.String(), err
}

// settlementPlan is a settlement plan as pages and forms show it.
type settlementPlan struct{ wire.SettlementPlan }

func (p settlementPlan) Terms() string                 { return plans.DescribeSettlement(p.SettlementPlan) }
func (p settlementPlan) Kept() wire.Reserve            { return wire.OrZero(p.Reserve) }
func (p settlementPlan) Schedule() wire.PayoutSchedule { return wire.OrZero(p.Payout) }

// planList is a page of plans, and an empty one for the form that adds one.
type planList[Plan any] struct {
	List  list[Plan]
	Blank Plan
}

type planStory[Plan any] struct {
	Plan      Plan
	Versions  list[Plan]
	Proposals []wire.Approval
}

// planForm is what the fields of a plan's form are drawn from.
type planForm struct {
	Form *form
	Plan any
}

// For joins a form to the plan that it starts from.
func (f *form) For(plan any) planForm { return planForm{f, plan} }

// shownAs turns the objects of a list into what its page shows.
func shownAs[T, Shown any](read source[T], show func(T) Shown) source[Shown] {
	return func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[Shown], error) {
		found, err := read(ctx, actor, filter)
		shown := wire.Page[Shown]{HasMore: found.HasMore, NextCursor: found.NextCursor}
		for _, each := range found.Data {
			shown.Data = append(shown.Data, show(each))
		}
		return shown, err
	}
}

func showFee(plan wire.FeePlan) feePlan                      { return feePlan{plan} }
func showSettlement(plan wire.SettlementPlan) settlementPlan { return settlementPlan{plan} }

func (c *Console) feePlans(v *visit) (page, error) {
	found, err := browse(v, shownAs(c.Plans.ListFees, showFee))
	return page{template: "fee-plans", Title: "Fee plans", Data: planList[feePlan]{List: found}}, err
}

func (c *Console) settlementPlans(v *visit) (page, error) {
	found, err := browse(v, shownAs(c.Plans.ListSettlements, showSettlement))
	return page{
		template: "settlement-plans", Title: "Settlement plans", Data: planList[settlementPlan]{List: found},
	}, err
}

func (c *Console) feePlan(v *visit) (page, error) {
	plan, err := get(v, c.Plans.GetFee)
	if err != nil {
		return page{}, err
	}
	story, err := tellPlan(v, plan.ID, plan, c.Plans.ListFeeVersions, showFee)
	return page{template: "fee-plan", Title: plan.Name, Of: plan.ID.String(), Data: story}, err
}

func (c *Console) settlementPlan(v *visit) (page, error) {
	plan, err := get(v, c.Plans.GetSettlement)
	if err != nil {
		return page{}, err
	}
	story, err := tellPlan(v, plan.ID, plan, c.Plans.ListSettlementVersions, showSettlement)
	return page{template: "settlement-plan", Title: plan.Name, Of: plan.ID.String(), Data: story}, err
}

func tellPlan[K id.Kind, Plan, Shown any](v *visit, planID id.ID[K], plan Plan,
	versions func(context.Context, access.Actor, id.ID[K], listing.Filter) (wire.Page[Plan], error),
	show func(Plan) Shown,
) (story planStory[Shown], err error) {
	story.Plan = show(plan)
	story.Versions, err = browse(v, shownAs(
		func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[Plan], error) {
			return versions(ctx, actor, planID, filter)
		}, show))
	if err != nil {
		return story, err
	}
	story.Proposals, err = v.console.pendingFor(v, planID.String())
	return story, err
}

// figure returns a posted figure, which is zero if its field is empty.
func (v *visit) figure(name string) wire.Decimal { return wire.Decimal(cmp.Or(v.text(name), "0")) }

// rates reads a line for each rate: its channel, method, percent, fixed amount, minimum and maximum.
func (v *visit) rates() ([]wire.FeeRate, error) {
	reader := csv.NewReader(strings.NewReader(v.text("rates")))
	reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, true
	lines, err := reader.ReadAll()
	if err != nil {
		return nil, problem.Invalid("rates", "%v", err)
	}
	rates := []wire.FeeRate{}
	for n, line := range lines {
		var cells [6]string
		if len(line) > len(cells) {
			return nil, problem.Invalid("rates", "rate %d has more than %d values", n+1, len(cells))
		}
		for column, cell := range line {
			cells[column] = strings.TrimSpace(cell)
		}
		rates = append(rates, wire.FeeRate{
			Channel: cells[0], Method: cells[1], Percent: wire.Decimal(cells[2]), Fixed: wire.Decimal(cells[3]),
			Minimum: wire.Decimal(cells[4]), Maximum: wire.Decimal(cells[5]),
		})
	}
	return rates, nil
}

func proposeFeePlan(v *visit) (outcome, error) {
	rates, err := v.rates()
	if err != nil {
		return outcome{}, err
	}
	plan := wire.NewFeePlan{
		Name: v.text("name"), Description: v.text("description"), Currency: v.text("currency"),
		To: id.Account(v.text("to")), Percent: v.figure("percent"), Fixed: v.figure("fixed"),
		Minimum: v.figure("minimum"), Maximum: v.figure("maximum"), Rates: rates,
		ChannelFee: wire.ChannelFeeBearer(v.text("channel_fee")), OnRefund: wire.FeeOnRefund(v.text("on_refund")),
	}
	if v.subject() == "" {
		return propose(v, wire.ApprovalKindFeePlan, plan)
	}
	return proposePatch(v, wire.ApprovalKindFeePlanChange, wire.FeePlanChange{
		FeePlan: id.FeePlan(v.subject()),
		Patch: wire.FeePlanPatch{
			Name: &plan.Name, Description: &plan.Description, To: plan.To, Percent: plan.Percent, Fixed: plan.Fixed,
			Minimum: plan.Minimum, Maximum: plan.Maximum, Rates: &rates,
			ChannelFee: plan.ChannelFee, OnRefund: plan.OnRefund,
		},
	})
}

func proposeSettlementPlan(v *visit) (outcome, error) {
	delay, delayErr := v.whole("delay_days")
	days, daysErr := v.whole("days")
	if err := cmp.Or(delayErr, daysErr); err != nil {
		return outcome{}, err
	}
	plan := wire.NewSettlementPlan{
		Name: v.text("name"), Description: v.text("description"), Available: wire.Availability(v.text("available")),
		DelayDays: int(wire.OrZero(delay)), Payout: &wire.PayoutSchedule{},
		Reserve: &wire.Reserve{Percent: v.figure("percent"), Days: int(wire.OrZero(days))},
	}
	if every := v.text("every"); every != nothing {
		plan.Payout = &wire.PayoutSchedule{
			Every: wire.PayoutInterval(every), On: wire.PayoutDay(v.text("on")), At: v.text("at"),
			Minimum: wire.Decimal(v.text("minimum")),
		}
	}
	if v.subject() == "" {
		return propose(v, wire.ApprovalKindSettlementPlan, plan)
	}
	return proposePatch(v, wire.ApprovalKindSettlementPlanChange, wire.SettlementPlanChange{
		SettlementPlan: id.SettlementPlan(v.subject()),
		Patch: wire.SettlementPlanPatch{
			Name: &plan.Name, Description: &plan.Description, Available: plan.Available, DelayDays: &plan.DelayDays,
			Reserve: plan.Reserve, Payout: plan.Payout,
		},
	})
}

// proposePatch keeps the empty values that clear a field, which the newer JSON package would leave out.
func proposePatch[Payload any](v *visit, kind wire.ApprovalKind, payload Payload) (outcome, error) {
	encoded, err := json.Marshal(payload)
	if err != nil {
		return outcome{}, err
	}
	return propose(v, kind, jsontext.Value(encoded))
}
