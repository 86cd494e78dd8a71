package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

func (s *system) awaitPayoutRun(run id.PayoutRun) (found wire.PayoutRun) {
	s.t.Helper()
	eventually(s.t, "the payout run to complete", func() (any, bool) {
		found = ok[wire.PayoutRun](s.get("/v1/payout-runs/" + run.String()))
		return found, found.Status == wire.PayoutRunStatusCompleted
	})
	return found
}

// onePayoutRun is of a plan that has no sellers.
func (s *system) onePayoutRun() wire.PayoutRun {
	plan := created[wire.SettlementPlan](s.post("/v1/settlement-plans", `{"name": "By hand"}`))
	return s.awaitPayoutRun(created[wire.PayoutRun](s.post("/v1/payout-runs",
		wire.NewPayoutRun{SettlementPlan: plan.ID, Metadata: wire.Pairs{"tag": "x", "other": "y"}})).ID)
}

func (s *system) addPayoutRunLists(objects map[string]fmt.Stringer, filters map[string][]filterCase) {
	run := s.onePayoutRun()
	objects["/v1/payout-runs"] = run.ID
	filters["/v1/payout-runs"] = []filterCase{
		{"status", "completed", "running"},
		{"settlement_plan", run.SettlementPlan.String(), id.New[id.SettlementPlan]().String()},
		{"metadata", "[tag]=x&metadata[other]=y", "[tag]=x&metadata[other]=x"},
	}
	filters["/v1/payouts"] = append(filters["/v1/payouts"],
		filterCase{"payout_run", "", run.ID.String()}, filterCase{"payee", "", id.New[id.Payee]().String()})
	// Its rows have no IDs, so TestAPayoutRunPaysASellerFromProvenCash has these cases.
	filters["/v1/payout-runs/{id}/sellers"] = []filterCase{{name: "account"}, {name: "skipped"}}
}

func TestAPayoutRunPaysASellerFromProvenCash(t *testing.T) {
	t.Parallel()
	s := start(t)
	plan := created[wire.SettlementPlan](s.post("/v1/settlement-plans", `{"name": "At once", "available": "on_paid"}`))
	seller := s.openAccount(wire.NewAccount{Currency: "USD", Name: "Ada's teas", SettlementPlan: plan.ID})
	payee := created[wire.Payee](s.post("/v1/payees",
		wire.NewPayee{Account: seller, Channel: s.channel, Destination: wire.Pairs{"account": payeeAccount}}))
	ok[wire.Account](s.do(http.MethodPatch, "/v1/accounts/"+seller.String(), fmt.Sprintf(`{"payee": %q}`, payee.ID)))
	s.paid("40.00", seller)
	s.paid("10.00", s.wallet())
	request := wire.NewPayoutRun{SettlementPlan: plan.ID}

	early := s.awaitPayoutRun(created[wire.PayoutRun](s.post("/v1/payout-runs", request, idempotencyKey, "k")).ID)
	sellers := "/v1/payout-runs/" + early.ID.String() + "/sellers"
	assert.Equal(t, []wire.SkipCount{{Reason: wire.SkipReasonNoCash, Sellers: 1}}, early.Skips)
	assert.Len(t, listed[wire.SellerOutcome](s.get(sellers+"?skipped=no_cash&account="+seller.String())), 1)
	assert.Empty(t, listed[wire.SellerOutcome](s.get(sellers+"?skipped=frozen")))
	assert.Empty(t, listed[wire.SellerOutcome](s.get(sellers+"?account="+s.wallet().String())))
	s.keep("payout_run",
		s.awaitStory(early.ID, "Free the shares that are due", "Make, screen and hold the sellers' payouts"))

	s.reconcile()
	assert.Equal(t, early.ID, created[wire.PayoutRun](s.post("/v1/payout-runs", request, idempotencyKey, "k")).ID)
	assert.Equal(t, 1,
		ok[wire.PayoutPreview](s.get("/v1/settlement-plans/"+plan.ID.String()+"/payout-preview")).Payouts)
	s.flip(`{"pause_payouts": true}`)
	clerk, preview := s.signedIn(s.employ("operator")), "/console/payout-preview/"+plan.ID.String()
	clerk.open(preview).shows(http.StatusOK, "Ada's teas", "40.00", "Would be paid")
	clerk.do(preview, "run", "reason", "Before the holidays")
	s.hire("approver").approve(listed[wire.Approval](s.get("/v1/approvals"))[0])
	run := s.awaitPayoutRun(listed[wire.PayoutRun](s.get("/v1/payout-runs"))[0].ID)
	payouts := listed[wire.Order](s.get("/v1/payouts?payee=" + payee.ID.String() + "&payout_run=" + run.ID.String()))
	require.Len(t, payouts, 1)
	assert.Equal(t, "40.00", s.account(seller).Held, "the pause keeps it")

	s.flip(`{"pause_payouts": false}`)
	s.await(payouts[0], "paid")
	s.expectBalance(seller, "0.00")
	clerk.open("/console/payout-runs").shows(http.StatusOK, "40.00")
	clerk.open("/console/payout-runs/"+early.ID.String()).shows(http.StatusOK, "No cash", "Ada's teas")
}
