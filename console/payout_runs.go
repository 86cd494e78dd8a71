package console

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

func (c *Console) payoutRuns(v *visit) (page, error) {
	found, err := browse(v, c.PayoutRuns.List, choiceFilter("status", "Status", "running", "completed", "failed"),
		textFilter("settlement_plan", "Plan"), fromFilter, toFilter)
	return page{template: "payout-runs", Title: "Payout runs", Data: found}, err
}

func (c *Console) payoutRun(v *visit) (page, error) {
	run, err := get(v, c.PayoutRuns.Get)
	if err != nil {
		return page{}, err
	}
	v.refreshSoon(run.Status == wire.PayoutRunStatusRunning)
	tally, err := c.Orders.TallyRun(v.ctx, v.Actor, run.ID)
	if err != nil {
		return page{}, err
	}
	since := payoutRunSequel(run, tally)
	sellers, err := browse(v,
		func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.SellerOutcome], error) {
			return c.PayoutRuns.ListSellers(ctx, actor, run.ID, filter)
		}, choiceFilter("skipped", "Skipped as", "frozen", "indebted", "no_payee", "payee_blocked", "payee_changed",
			"below_minimum", "refused", "paused", "no_cash"), textFilter("account", "Account"))
	return page{
		template: "payout-run", Title: "Payout run", Of: run.ID.String(),
		Badges: []badge{{label(string(run.Status)), since.Tone}},
		Data: struct {
			wire.PayoutRun
			Sellers list[wire.SellerOutcome]
			Sequel  *sequel
		}{run, sellers, since},
	}, err
}

// A page names each of its accounts, which costs a read for each.
const sellersPreviewed = 100

func (c *Console) payoutPreview(v *visit) (page, error) {
	preview, err := get(v, c.PayoutRuns.Preview)
	preview.Sellers = preview.Sellers[:min(len(preview.Sellers), sellersPreviewed)]
	return page{
		template: "payout-preview", Title: "What a run would pay now", Of: preview.SettlementPlan.String(),
		Data: preview,
	}, err
}

func proposePayoutRun(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindPayoutRun, wire.NewPayoutRun{SettlementPlan: id.SettlementPlan(v.subject())})
}

// PayoutPreview returns the address of a plan's preview.
func (*visit) PayoutPreview(plan id.SettlementPlan) string {
	return Root + "/payout-preview/" + plan.String()
}
