package statemachine

import (
	"fmt"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// A payment may draw on accounts before its channel. They are held from the step that makes it paying, and are booked
// with the channel's part in one transaction. The channel knows only of its own part.

// Source is one account's part in paying a payment, or in getting a refund.
type Source struct {
	Account id.Account `json:"account"`
	// AtMost limits what is drawn, unless it is zero.
	AtMost int64   `json:"at_most,omitempty"`
	Minor  int64   `json:"minor"`
	Hold   id.Hold `json:"hold,omitempty"`
}

// The failure codes of a payment whose sources leave a rest that nobody can pay.
const (
	SourcesFallShort     FailureCode = "insufficient_funds"
	ChannelAmountRefused FailureCode = "channel_amount_refused"
)

type (
	// CountSources locks a payment's sources, and sees what they can give. [SourcesCounted] follows.
	CountSources struct {
		effect
		Cause string
		// sent is set if a restore has forgotten what was drawn. It is the channel's word for its part, or zero.
		sent *money.Money
	}
	// SourcesCounted answers [CountSources].
	SourcesCounted struct {
		Asked     CountSources
		Available map[id.Account]int64
		// Refusals has the reason of each of the payment's channels that cannot take what those funds leave.
		Refusals map[string]string
	}
)

// ChannelAmount returns what the sources leave of the order for its channel.
func (s State) ChannelAmount() money.Money {
	amount := s.Amount
	for _, source := range s.Sources {
		amount.Minor -= source.Minor
	}
	return amount
}

// SourceShares returns the parts of the order's sources, without those that have none.
func (s State) SourceShares() (shares []Share) {
	for _, source := range s.Sources {
		shares = AddShare(shares, source.Account, source.Minor)
	}
	return shares
}

// Drawn returns the payment's sources once each, in its turn, has given what it can towards an amount.
func (s State) Drawn(minor int64, available map[id.Account]int64) []Source {
	drawn := slices.Clone(s.Sources)
	for n, source := range drawn {
		part := min(minor, max(0, available[source.Account]))
		if source.AtMost > 0 {
			part = min(part, source.AtMost)
		}
		drawn[n].Minor, minor = part, minor-part
	}
	return drawn
}

func (s State) drawsOnSources() bool { return s.Kind == Payment && len(s.Sources) > 0 }

// holdsFunds reports whether the order has money on hold that it must either move or free.
func (s State) holdsFunds() bool { return s.Status == Paying && (s.Outgoing() || s.drawsOnSources()) }

func (in SourcesCounted) applyTo(d *decision) error {
	if in.Asked.sent != nil {
		return d.drawAgain(in)
	}
	drawn := State{Amount: d.Amount, Sources: d.Drawn(d.Amount.Minor, in.Available)}
	switch rest := drawn.ChannelAmount(); {
	case rest.Minor == 0:
		d.Route = nil
	case d.Route == nil:
		return d.fail(refusal, SourcesFallShort,
			fmt.Sprintf("its sources are %s short, and it has no channel to take that", rest))
	case !d.keepChannelsBut(in.Refusals):
		return d.fail(refusal, ChannelAmountRefused, fmt.Sprintf("its sources leave %s, which %s cannot take: %s",
			rest, d.Route.Channel, in.Refusals[d.Route.Channel]))
	}
	d.Sources = drawn.Sources
	d.followWith(ReserveFunds{Cause: in.Asked.Cause})
	return nil
}

// keepChannelsBut takes those channels off the route, and reports whether any is left. If none is, it changes nothing.
func (d *decision) keepChannelsBut(refusals map[string]string) bool {
	left := slices.DeleteFunc(append([]string{d.Route.Channel}, d.Route.Fallbacks...), func(channel string) bool {
		_, refuses := refusals[channel]
		return refuses
	})
	if len(left) > 0 {
		d.Route.Channel, d.Route.Fallbacks = left[0], left[1:]
	}
	return len(left) > 0
}

// drawAgain serves a restored payment that its channel has already. The sources must give what they gave then.
// If they cannot it fails, and whatever the channel takes goes back.
func (d *decision) drawAgain(in SourcesCounted) error {
	sent := *in.Asked.sent
	known := sent.Currency == d.Amount.Currency && 0 < sent.Minor && sent.Minor <= d.Amount.Minor
	owed := d.Amount.Minor
	if known {
		owed -= sent.Minor
	}
	drawn := State{Amount: d.Amount, Sources: d.Drawn(owed, in.Available)}
	switch rest := drawn.ChannelAmount(); {
	case known && rest != sent:
		return d.fail(refusal, SourcesFallShort, fmt.Sprintf(
			"%s was asked for %s before the database was restored, and the sources now leave %s",
			d.Route.Channel, sent, rest))
	case rest.Minor == 0:
		return d.fail(refusal, ChannelAmountRefused,
			d.Route.Channel+" was asked for a part of it before the database was restored, and does not say how much")
	}
	d.Sources = drawn.Sources
	d.followWith(ReserveFunds{Cause: in.Asked.Cause})
	return nil
}

// forgetSources is for a payment whose sources were freed, and which is accepted for what its channel took.
func (d *decision) forgetSources() {
	for n := range d.Sources {
		d.Sources[n].Minor = 0
	}
}
