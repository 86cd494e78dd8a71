package statemachine

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Source is one account's part in paying a payment, or in getting a refund.
type Source struct {
	Account id.Account `json:"account"`
	// AtMost limits what is drawn, unless it is zero.
	AtMost int64   `json:"at_most,omitempty"`
	Minor  int64   `json:"minor"`
	Hold   id.Hold `json:"hold,omitempty"`
}

// ChannelAmount returns what the sources leave of the order for its channel.
func (s State) ChannelAmount() money.Money {
	amount := s.Amount
	for _, source := range s.Sources {
		amount.Minor -= source.Minor
	}
	return amount
}
