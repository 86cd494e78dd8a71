package ordertest

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/plans"
)

// WalletUnder opens a wallet with a settlement plan of its own.
func (b *Books) WalletUnder(terms wire.NewSettlementPlan) id.Account {
	b.T.Helper()
	terms.Name = "Terms"
	plan, err := (&plans.Service{DB: b.DB}).CreateSettlement(b.T.Context(), Actor, nil, terms)
	require.NoError(b.T, err)
	return b.Account(wire.NewAccount{Currency: "USD", SettlementPlan: plan.ID})
}

// ReleaseDue frees the pending and reserved money whose time has come.
func (b *Books) ReleaseDue() {
	b.T.Helper()
	require.NoError(b.T, b.Orders.ReleaseDue(b.T.Context(), Actor.Tenant))
}

// AssertParts checks what an account has pending, reserved and available.
func (b *Books) AssertParts(account id.Account, pending, reserved, available string) {
	b.T.Helper()
	found := b.Standing(account)
	assert.Equal(b.T, []string{pending, reserved, available}, []string{found.Pending, found.Reserved, found.Available},
		"pending, reserved and available")
}
