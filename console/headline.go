package console

import (
	"cmp"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/staff/views/search"
	sm "github.com/payloom/payloom/statemachine"
)

// badge is a word or two in a tone that the word alone does not decide.
type badge struct {
	Text string
	Tone sm.Tone
}

var shades = map[sm.Tone]string{sm.Good: "good", sm.Neutral: "plain", sm.Waiting: "wait", sm.Bad: "bad"}

// shade returns the class that colours a tone.
func shade(tone sm.Tone) string { return shades[cmp.Or(tone, sm.Good)] }

// badgesOf shows an order's status in its headline's tone, so that no list contradicts the order's page.
func badgesOf(headline sm.Headline) []badge {
	badges := []badge{{label(string(headline.Status)), headline.Tone}}
	if headline.Flag != "" {
		badges = append(badges, badge{headline.Flag, headline.Tone})
	}
	return badges
}

// orderBadges has the badges of a list's orders.
type orderBadges map[id.Order]sm.Headline

// Of returns those of one order, or none if the ID is not an order's.
func (b orderBadges) Of(order string) []badge {
	if headline, found := b[id.Order(order)]; found {
		return badgesOf(headline)
	}
	return nil
}

func (v *visit) badgesFor(orders ...id.Order) (orderBadges, error) {
	return v.console.Orders.Headlines(v.ctx, v.Actor, orders...)
}

// OrderBadges reads the badges of a list's orders together.
func (v *visit) OrderBadges(orders []wire.Order) (orderBadges, error) {
	return v.badgesFor(slicex.Map(orders, func(o wire.Order) id.Order { return o.ID })...)
}

// HitBadges does the same for the orders among a search's hits.
func (v *visit) HitBadges(hits []search.Hit) (orderBadges, error) {
	return v.badgesFor(slicex.Map(hits, func(hit search.Hit) id.Order { return id.Order(hit.ID) })...)
}

// PayoutBadges does the same for the payouts of a run's sellers.
func (v *visit) PayoutBadges(sellers []wire.SellerOutcome) (orderBadges, error) {
	return v.badgesFor(slicex.Map(sellers, func(seller wire.SellerOutcome) id.Order { return seller.Payout })...)
}

// MatchBadges does the same for the orders that a rule's backtest has matched.
func (v *visit) MatchBadges(matches []wire.BacktestMatch) (orderBadges, error) {
	return v.badgesFor(slicex.Map(matches, func(match wire.BacktestMatch) id.Order { return match.Order })...)
}

// FindingBadges does the same for the payments that an order check's findings name.
func (v *visit) FindingBadges(findings []wire.OrderFinding) (orderBadges, error) {
	var named []id.Order
	for _, finding := range findings {
		for _, object := range finding.Objects {
			named = append(named, id.Order(object))
		}
	}
	return v.badgesFor(named...)
}

// BadgesOf reads the badges of one order.
func (v *visit) BadgesOf(order id.Order) ([]badge, error) {
	badges, err := v.badgesFor(order)
	return badges.Of(order.String()), err
}

// nameOrder tells an order from every other, for a dialog or a notice.
func nameOrder(o wire.Order) string { return titleOf(o) + ", " + o.ID.String() }

func titleOf(o wire.Order) string {
	return label(string(o.Kind)) + " of " + amount(o.Amount, o.Currency)
}

// about has a row's dialog name its order.
func about(o wire.Order, f *form) *form {
	if f != nil {
		f.About = nameOrder(o)
	}
	return f
}
