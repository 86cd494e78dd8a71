package bank

import "github.com/payloom/payloom/internal/payments/provider"

// Offers implements [channels.Offerer]. Check leaves it out once a checkout has less than a day left.
func (channel) Offers() []provider.Offer {
	return []provider.Offer{{Method: method, Brand: provider.BankTransfer}}
}
