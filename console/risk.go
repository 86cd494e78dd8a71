package console

import (
	"context"
	"strconv"
	"strings"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

func (c *Console) rules(v *visit) (page, error) {
	found, err := browse(v, c.Risk.ListRules)
	return page{template: "rules", Title: "Risk rules", Data: found}, err
}

type ruleStory struct {
	wire.RiskRule
	Seconds  string
	Versions list[wire.RiskRule]
}

// A rule starts in the shadow, where a mistake in it stops no payment.
func newRule(*visit) (page, error) {
	return page{
		template: "rule", Title: "New rule",
		Data: ruleStory{RiskRule: wire.RiskRule{Decision: wire.DecisionReview, Mode: wire.RuleModeShadow}},
	}, nil
}

func (c *Console) rule(v *visit) (page, error) {
	rule, err := get(v, c.Risk.GetRule)
	if err != nil {
		return page{}, err
	}
	versions, err := browse(v,
		func(ctx context.Context, actor access.Actor, filter listing.Filter) (wire.Page[wire.RiskRule], error) {
			return c.Risk.ListVersions(ctx, actor, rule.ID, filter)
		})
	s := ruleStory{RiskRule: rule, Versions: versions}
	if rule.Wait != nil {
		s.Seconds = strconv.FormatInt(*rule.Wait, 10)
	}
	return page{template: "rule", Title: rule.Name, Status: string(rule.Mode), Of: rule.ID.String(), Data: s}, err
}

// whole returns a posted whole number, or nil if its field is empty.
func (v *visit) whole(name string) (*int64, error) {
	if v.text(name) == "" {
		return nil, nil
	}
	number, err := strconv.ParseInt(v.text(name), 10, 32)
	if err != nil {
		return nil, problem.Invalid(name, "must be a whole number")
	}
	return &number, nil
}

// saveRule has a second button, which only tries the expression on past orders.
func (c *Console) saveRule(v *visit) (outcome, error) {
	expression := strings.ReplaceAll(v.text("expression"), "\r\n", "\n")
	if v.posted.Has("backtest") {
		result, err := c.Risk.Backtest(v.ctx, v.Actor, wire.NewBacktest{Expression: expression})
		if err == nil {
			v.Backtest = &result
		}
		return outcome{stay: true}, err
	}
	wait, err := v.whole("wait")
	if err != nil {
		return outcome{}, err
	}
	rule := wire.NewRiskRule{
		Name: v.text("name"), Expression: expression, Description: v.text("description"), Wait: wait,
		Decision: wire.Decision(v.text("decision")), Mode: wire.RuleMode(v.text("mode")),
	}
	var saved wire.RiskRule
	if v.subject() == "" {
		saved, err = c.Risk.CreateRule(v.ctx, v.Actor, v.once, rule)
	} else {
		saved, err = act(v, c.Risk.UpdateRule, wire.RiskRulePatch{
			Name: &rule.Name, Expression: &expression, Description: &rule.Description, Reason: v.text("reason"),
			Wait: wire.Clearable{Given: true, Value: wire.OrZero(wait)}, Decision: rule.Decision, Mode: rule.Mode,
			Version: v.seen,
		})
	}
	return outcome{notice: "The rule is saved.", next: href(saved.ID.String())}, err
}

func (c *Console) lists(v *visit) (page, error) {
	found, err := browse(v, c.Risk.ListEntries, textFilter("list", "List"), textFilter("value", "Value"))
	return page{template: "lists", Title: "Block and allow lists", Data: found}, err
}

func (c *Console) addListEntry(v *visit) (outcome, error) {
	_, err := c.Risk.AddEntry(v.ctx, v.Actor, v.once,
		wire.NewRiskListEntry{
			List: v.text("list"), By: wire.RiskDimension(v.text("by")), Value: v.text("value"),
			Reason: v.text("reason"),
		})
	return outcome{notice: "It is on the list."}, err
}

func (c *Console) removeListEntry(v *visit) (outcome, error) {
	_, err := act(v, c.Risk.RemoveEntry, v.reason())
	return outcome{notice: "It is off the list."}, err
}
