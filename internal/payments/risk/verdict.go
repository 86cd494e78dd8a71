package risk

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	defaultReviewWait    = 24 * time.Hour
	defaultChallengeWait = 15 * time.Minute
)

func (d *decision) try(p *policy, r activeRule) (bool, error) {
	if r.broken != nil {
		return false, r.broken
	}
	p.lookUp(r.expression, d.seen)
	return r.matches(d.seen)
}

// lookUp keeps an earlier answer, so that a list which changes meanwhile cannot change what history is needed.
func (p *policy) lookUp(e *expression, seen *facts) {
	for _, l := range e.lookups {
		if seen.Listed == nil {
			seen.Listed = map[string]bool{}
		}
		if _, known := seen.Listed[l.name]; !known {
			seen.Listed[l.name] = p.lists.has(l.list, l.by, seen.valueOf(l.by))
		}
	}
}

// checkBlockList looks for the context, for a payment's buyer, and for every account that is named and its owner.
func (d *decision) checkBlockList(p *policy, accounts ...*ledger.Profile) {
	if !p.blocks {
		return
	}
	check := func(by wire.RiskDimension, value string) {
		if value != "" && p.lists.has(blockList, by, value) {
			d.hits = append(d.hits, hit{
				RiskHit: wire.RiskHit{
					Name: fmt.Sprintf("block list: %s %s", by, value), Decision: wire.DecisionDeny,
					Mode: wire.RuleModeLive,
				},
			})
		}
	}
	for _, account := range accounts {
		check(wire.RiskDimensionAccount, account.ID.String())
		check(wire.RiskDimensionOwner, account.Owner)
	}
	if !slices.ContainsFunc(accounts, func(account *ledger.Profile) bool { return account.Owner == d.seen.Owner }) {
		check(wire.RiskDimensionOwner, d.seen.Owner)
	}
	for _, by := range contextDimensions {
		check(by, d.seen.valueOf(by))
	}
}

// verdict picks the gravest live hit: a denial, then a challenge, then a review. An allow rule spares the
// order the last two, but not the review that a rule's error calls for.
func (d *decision) verdict(passed func(sm.RiskHold) bool) orders.Decision {
	first := func(of wire.Decision) *hit {
		return d.firstLive(func(h hit) bool { return h.Decision == of && h.Error == "" })
	}
	allowed, erring := first(wire.DecisionAllow), d.firstLive(func(h hit) bool { return h.Error != "" })
	if h := first(wire.DecisionDeny); h != nil {
		return h.decide(wire.DecisionDeny, 0)
	}
	if h := first(wire.DecisionChallenge); h != nil && allowed == nil && !passed(sm.ChallengeHold) {
		return h.decide(wire.DecisionChallenge, defaultChallengeWait)
	}
	if h := first(wire.DecisionReview); !passed(sm.ReviewHold) && (erring != nil || (h != nil && allowed == nil)) {
		return cmp.Or(erring, h).decide(wire.DecisionReview, defaultReviewWait)
	}
	if allowed != nil {
		return allowed.decide(wire.DecisionAllow, 0)
	}
	return orders.Decision{Verdict: wire.DecisionAllow}
}
