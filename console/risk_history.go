package console

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

func (c *Console) decisions(v *visit) (page, error) {
	found, err := browse(v, byOrder(v,
		func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.RiskDecision], error) {
			var in validate.Checker
			if filter.Rule = id.RiskRule(v.trimmedParam("rule")); filter.Rule != "" {
				in.ID("rule", filter.Rule)
			}
			if in.Err() != nil {
				return wire.Page[wire.RiskDecision]{}, in.Err()
			}
			return c.Risk.ListDecisions(ctx, actor, filter)
		}), textFilter("order", "Order"), textFilter("rule", "Rule"), fromFilter, toFilter)
	return page{template: "decisions", Title: "Risk decisions", Data: found}, err
}

func (c *Console) riskEvents(v *visit) (page, error) {
	found, err := browse(v, c.Risk.ListEvents, textFilter("type", "Type"), textFilter("account", "Account"),
		fromFilter, toFilter)
	return page{template: "risk-events", Title: "Risk events", Data: found}, err
}

func (c *Console) reportRiskEvent(v *visit) (outcome, error) {
	event := wire.NewRiskEvent{Type: v.text("type"), Account: id.Account(v.text("account")), Context: wire.Pairs{}}
	for _, name := range []string{"user", "device", "ip"} {
		if v.text(name) != "" {
			event.Context[name] = v.text(name)
		}
	}
	_, err := c.Risk.Report(v.ctx, v.Actor, v.once, event)
	return outcome{notice: "It is reported. A rule that counts such events now counts this one."}, err
}
