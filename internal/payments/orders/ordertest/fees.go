package ordertest

import (
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/plans"
)

// PlanChannels has two channels. [Channel] takes cards, and the spare one only codes, which are its default.
type PlanChannels struct{}

// Names implements [plans.Channels].
func (PlanChannels) Names(id.Tenant) []string { return []string{Channel, "spare"} }

// TakesMethod implements [plans.Channels].
func (PlanChannels) TakesMethod(channel string, _ money.Currency, method string) bool {
	return method == map[string]string{Channel: "card", "spare": "qr"}[channel]
}

// DefaultMethod implements [plans.Channels].
func (PlanChannels) DefaultMethod(channel string) string {
	return map[string]string{"spare": "qr"}[channel]
}

// PricedSeller is a wallet of dollars with a fee plan, and the account that gets the fees.
type PricedSeller struct {
	Wallet, Revenue id.Account
	Plan            id.FeePlan
}

// PricedSeller opens a wallet under a new plan with those terms. The fees go to a new account, unless they name one.
func (b *Books) PricedSeller(terms wire.NewFeePlan) PricedSeller {
	b.T.Helper()
	if terms.Name, terms.Currency = "Commission", "USD"; terms.To == "" {
		terms.To = b.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue})
	}
	plan, err := b.feePlans().CreateFee(b.T.Context(), Actor, nil, terms)
	require.NoError(b.T, err)
	return PricedSeller{b.Account(wire.NewAccount{Currency: "USD", FeePlan: plan.ID}), terms.To, plan.ID}
}

// ChangeFeePlan makes a plan's next version.
func (b *Books) ChangeFeePlan(plan id.FeePlan, patch wire.FeePlanPatch) {
	b.T.Helper()
	_, err := b.feePlans().UpdateFee(b.T.Context(), Actor, nil, plan, patch)
	require.NoError(b.T, err)
}

func (b *Books) feePlans() *plans.Service {
	return &plans.Service{DB: b.DB, Channels: PlanChannels{}}
}

// BalancesOf returns the accounts' balances, in that order.
func (b *Books) BalancesOf(accounts ...id.Account) (balances []string) {
	b.T.Helper()
	for _, account := range accounts {
		balances = append(balances, b.Balance(account))
	}
	return balances
}
