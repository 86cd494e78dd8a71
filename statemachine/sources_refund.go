package statemachine

import (
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Unclaimed is what refunds and disputes have left of a payment.
type Unclaimed struct {
	// Division is what its payees still have.
	Division
	// Sources is what of that can go back to each of its sources. The rest can go back through its channel.
	Sources []Share
}

func (u Unclaimed) channelMinor() int64 { return max(0, u.Total()-Total(u.Sources)) }

// AtChannel returns the part that a dispute, or a refund made at the channel, can take from the payees.
// Were that to take more, the sources could not be refunded.
func (u Unclaimed) AtChannel(currency money.Currency) Division {
	if u.channelMinor() == u.Total() {
		return u.Division
	}
	return u.ProRata(currency.Of(u.channelMinor()))
}

// ToSources returns what each source gets of a refund, which must not be above the total. The sources and the channel
// share it in proportion to what each has still to get, so none gets more than it gave, and the last refund leaves
// nothing to rounding. A source that is closed gets only what the others cannot take.
func (u Unclaimed) ToSources(refund money.Money, isClosed func(id.Account) bool) (sources []Source) {
	const channel id.Account = ""
	var open, closed []Share
	for _, share := range u.Sources {
		if isClosed(share.Account) {
			closed = append(closed, share)
		} else {
			open = append(open, share)
		}
	}
	open = AddShare(open, channel, u.channelMinor())
	toOpen := min(refund.Minor, Total(open))
	var parts []Share
	if toOpen > 0 {
		parts = ProRata(refund.Currency.Of(toOpen), open)
	}
	if toOpen < refund.Minor {
		parts = slices.Concat(parts, ProRata(refund.Currency.Of(refund.Minor-toOpen), closed))
	}
	for _, share := range u.Sources {
		if minor := ShareOf(parts, share.Account); minor > 0 {
			sources = append(sources, Source{Account: share.Account, Minor: minor})
		}
	}
	return sources
}
