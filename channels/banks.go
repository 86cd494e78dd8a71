package channels

import (
	"fmt"
	"maps"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/config"
)

// Bank is a channel that is our own bank account. It is never called, so its statement confirms its orders.
type Bank interface {
	// Lines says what the statement's credits and debits are for.
	Lines() *statement.Bank
	// TransitDays is how long another channel's withdrawal may take to arrive.
	TransitDays() int
	// HeldCurrencies are those that the account holds.
	HeldCurrencies() []money.Currency
	// Paying says how the bank is told to pay. The zone is not the adapter's to know, and is left out.
	Paying() payfile.Bank
}

func (c *Configured) senders() []string {
	if c.Layout.Bank == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(c.Layout.Bank.Senders))
}

// linkBanks tells each channel where its withdrawals go.
func (r *Registry) linkBanks() {
	for _, bank := range r.all {
		for _, name := range bank.senders() {
			if sender, err := r.Find(name); err == nil && sender.Tenant == bank.Tenant {
				sender.Banks = append(sender.Banks, bank.Name)
			}
		}
	}
}

// CheckSenders makes sure that a bank expects withdrawals only from its tenant's other channels.
func (c *Configured) CheckSenders(all []config.Channel) error {
	for _, name := range c.senders() {
		if name == c.Name || !slices.ContainsFunc(all, func(other config.Channel) bool {
			return other.Name == name && other.Tenant == c.Tenant
		}) {
			return fmt.Errorf("withdrawals_from: %q is not another channel of the tenant %q", name, c.Tenant)
		}
	}
	return nil
}

// IsBank reports whether a tenant has a bank channel of that name.
func (r *Registry) IsBank(tenant id.Tenant, name string) bool {
	channel, err := r.Find(name)
	return err == nil && channel.Tenant == tenant && channel.Layout.Bank != nil
}

// PayingBank returns how a tenant's bank channel is told to pay, if it has one of that name.
func (r *Registry) PayingBank(tenant id.Tenant, name string) (payfile.Bank, bool) {
	channel, err := r.Find(name)
	if err != nil {
		return payfile.Bank{}, false
	}
	bank, isBank := channel.Channel.(Bank)
	if !isBank || channel.Tenant != tenant {
		return payfile.Bank{}, false
	}
	paying := bank.Paying()
	paying.Zone = channel.Zone
	return paying, true
}
