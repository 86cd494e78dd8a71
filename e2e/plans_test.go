package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

func (s *system) revenueAccount() id.Account {
	return s.openAccount(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue})
}

func (s *system) onePlanOfEach(metadata wire.Pairs) (wire.FeePlan, wire.SettlementPlan) {
	fee := wire.NewFeePlan{Name: "Standard", Currency: "USD", To: s.revenueAccount(), Percent: "10", Metadata: metadata}
	return created[wire.FeePlan](s.post("/v1/fee-plans", fee)), created[wire.SettlementPlan](
		s.post("/v1/settlement-plans", wire.NewSettlementPlan{Name: "Prompt", Metadata: metadata}))
}

// addPlanLists adds to what [system.filterable] returns.
func (s *system) addPlanLists(objects map[string]fmt.Stringer, filters map[string][]filterCase) {
	fee, settlement := s.onePlanOfEach(wire.Pairs{"tag": "x"})
	tagged := []filterCase{{"metadata", "[tag]=x", "[tag]=y"}}
	objects["/v1/fee-plans"], filters["/v1/fee-plans"] = fee.ID, tagged
	objects["/v1/settlement-plans"], filters["/v1/settlement-plans"] = settlement.ID, tagged
	ok[wire.Account](s.do(http.MethodPatch, "/v1/accounts/"+objects["/v1/accounts"].String(),
		wire.AccountPatch{FeePlan: &fee.ID, SettlementPlan: &settlement.ID}))
	filters["/v1/accounts"] = append(filters["/v1/accounts"],
		filterCase{"fee_plan", fee.ID.String(), id.New[id.FeePlan]().String()},
		filterCase{"settlement_plan", settlement.ID.String(), id.New[id.SettlementPlan]().String()})
}

func TestTwoPeopleMakeAndChangePlansInTheConsole(t *testing.T) {
	t.Parallel()
	s := start(t)
	clerk, approver := s.signedIn(s.employ("operator")), s.signedIn(s.employ("approver"))
	propose := func(path, action, summary string, fields ...string) {
		t.Helper()
		proposal := clerk.do(path, action, append(fields, "reason", "a ticket")...).shows(http.StatusOK, summary)
		approver.do(proposal.path(), "approve").shows(http.StatusOK)
		s.awaitApproval(listed[wire.Approval](s.get("/v1/approvals"))[0], "executed")
	}
	revenue, seller := s.revenueAccount(), s.wallet()

	propose("/console/fee-plans", "add", "10% + 0.30 USD; 1% through balance", "name", "Standard", "currency", "USD",
		"to", revenue.String(), "percent", "10", "fixed", "0.30", "rates", "balance, , 1", "description", "Old")
	propose("/console/settlement-plans", "add", "every Friday at 06:00", "name", "Weekly", "available", "on_paid",
		"percent", "20", "days", "30", "every", "week", "on", "friday")
	fee := listed[wire.FeePlan](s.get("/v1/fee-plans"))[0].ID.String()
	settlement := listed[wire.SettlementPlan](s.get("/v1/settlement-plans"))[0].ID.String()
	account := "/console/accounts/" + seller.String()
	propose(account, "plans", "20% in reserve for 30 days", "fee_plan", "Standard · "+fee,
		"settlement_plan", "Weekly · "+settlement)
	s.paid("100.00", seller)
	s.expectBalance(revenue, "10.30")

	clerk.do("/console/fee-plans/"+fee, "change", "percent", "101", "reason", "r").shows(http.StatusBadRequest, "101")
	propose("/console/fee-plans/"+fee, "change", "5% + 0.30 USD; paid", "percent", "5", "rates", "", "description", "")
	changed := ok[wire.FeePlan](s.get("/v1/fee-plans/" + fee))
	assert.Empty(t, changed.Rates)
	assert.Empty(t, changed.Description)
	propose("/console/settlement-plans/"+settlement, "change", "on request", "every", "none")
	assert.Nil(t, ok[wire.SettlementPlan](s.get("/v1/settlement-plans/"+settlement)).Payout)

	clerk.open("/console/fee-plans").shows(http.StatusOK, "5% + 0.30 USD")
	clerk.open("/console/fee-plans/"+fee).shows(http.StatusOK, "Version 1", "Version 2")
	clerk.open("/console/settlement-plans").shows(http.StatusOK, "20% in reserve")
	assert.Equal(t, 1, clerk.open("/console/accounts?fee_plan="+fee).Find("tbody tr").Length())
	clerk.open("/console/plan-backtest").shows(http.StatusOK, "Try other terms")
	clerk.open("/console/plan-backtest?fee_plan="+fee).shows(http.StatusOK, "10.30", "5.30", "17.94", "18.94")
	clerk.open("/console/plan-backtest?reserve=10").shows(http.StatusBadRequest, "from 1 to 730")
	tested := ok[wire.PlanBacktest](s.post("/v1/plan-backtests", `{"fee": {"percent": "2"}}`))
	assert.Equal(t, []string{"10.30", "2.00"}, []string{tested.Actual.Earned, tested.Tested.Earned})

	propose(account, "plans", "no fee plan", "fee_plan", "none")
	assert.Empty(t, s.account(seller).FeePlan)
	assert.Equal(t, settlement, s.account(seller).SettlementPlan.String())
}
