package console

import (
	"strings"

	"github.com/payloom/payloom/internal/payments/orders"
)

// pause is what every page says while a switch stops something.
type pause struct {
	Payouts  bool
	Channels []string
	Held     orders.HeldCount
}

// pause returns nil, at no cost, if nothing is paused.
func (v *visit) pause() (*pause, error) {
	positions := v.console.Switches.Recent(v.Actor.Tenant)
	if !positions.PausePayouts && len(positions.PausedChannels) == 0 {
		return nil, nil
	}
	held, err := v.console.Orders.CountHeld(v.ctx, v.Actor, positions)
	return &pause{positions.PausePayouts, positions.PausedChannels, held}, err
}

// What says what is paused.
func (p pause) What() string {
	var sentences []string
	if p.Payouts {
		sentences = append(sentences, "Payouts and refunds are paused.")
	}
	if len(p.Channels) == 1 {
		sentences = append(sentences, "The channel "+p.Channels[0]+" is paused.")
	} else if len(p.Channels) > 1 {
		sentences = append(sentences, "These channels are paused: "+strings.Join(p.Channels, ", ")+".")
	}
	return strings.Join(sentences, " ")
}

// Holds says how many orders wait for it to end.
func (p pause) Holds() string {
	held := count(p.Held.Orders) + " orders are held"
	switch {
	case p.Held.Orders == 0 && p.Held.AtLeast:
		return "Older orders may be held"
	case p.Held.Orders == 0:
		return "No order is held"
	case p.Held.Orders == 1:
		held = "1 order is held"
	}
	if p.Held.AtLeast {
		return "At least " + held
	}
	return held
}
