package risk_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

func TestRulesSeeThePayingWalletBehindCreditAndTheBlockListSeesEverySource(t *testing.T) {
	d := openDesk(t)
	credit := func() id.Account { return d.Account(wire.NewAccount{Currency: "USD", Withdrawable: new(false)}) }
	watched, watchedCredit, blocked := d.Funded("1"), credit(), d.Funded("1")
	d.list("block", wire.RiskDimensionAccount, blocked.String())
	d.rule(wire.DecisionDeny,
		fmt.Sprintf(`account.id in [%q, %q] && counterparty.id == %q`, watched, watchedCredit, d.wallet))
	fate := func(accounts ...id.Account) string {
		sale := wire.NewPayment{To: d.wallet, Amount: "10"}
		for _, account := range accounts {
			sale.Sources = append(sale.Sources, wire.NewSource{From: account})
		}
		return d.fate(d.AcceptPayment(sale))
	}
	assert.Equal(t, "risk_denied", fate(credit(), watched))
	assert.Equal(t, "risk_denied", fate(watchedCredit, credit()))
	assert.Equal(t, "paying", fate(watchedCredit, d.Funded("1")))
	assert.Equal(t, "risk_denied", fate(d.Funded("1"), blocked))
}
