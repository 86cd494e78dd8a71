package risk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
)

func TestAPaymentsOwnerIsSeenByRulesAndByTheBlockList(t *testing.T) {
	d := openDesk(t)
	d.list("block", wire.RiskDimensionOwner, "mallory")
	d.save(wire.NewRiskRule{
		Decision: wire.DecisionDeny, Mode: wire.RuleModeLive, Expression: `owner == "eve" && payment_method == ""`,
	})
	for owner, fate := range map[string]string{"mallory": "risk_denied", "eve": "risk_denied", "ada": "paying"} {
		assert.Equal(t, fate, d.fate(d.AcceptPayment(wire.NewPayment{To: d.wallet, Amount: "10", Owner: owner})), owner)
	}
}

func TestCountsByOwnerFollowAPaymentsBuyerFromSellerToSeller(t *testing.T) {
	d := openDesk(t)
	d.save(wire.NewRiskRule{
		Decision: wire.DecisionDeny, Mode: wire.RuleModeLive, Expression: `count("payment", "owner", "1h") > 1`,
	})
	pay := func(buyer, seller string) string {
		to := d.Account(wire.NewAccount{Currency: "USD", Owner: seller})
		return d.fate(d.AcceptPayment(wire.NewPayment{To: to, Amount: "10", Owner: buyer}))
	}
	assert.Equal(t, "paying", pay("ada", "books"))
	assert.Equal(t, "paying", pay("bob", "books"))
	assert.Equal(t, "risk_denied", pay("ada", "games"))
}
