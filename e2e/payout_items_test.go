package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
)

func TestAPayoutsItemsLeadToTheirStatementLines(t *testing.T) {
	t.Parallel()
	s := start(t)
	seller := s.wallet()
	payment := s.paid("100.00", seller)
	s.await(s.refund(wire.NewRefund{Payment: payment.ID, Amount: "10.00", ChannelOptions: scenario("succeed")}), "paid")
	s.awaitDispute(s.pay(usd("5.00", seller, "dispute_won")), "won")
	payout := s.await(s.payOut(s.withdrawal("90.00", seller, "succeed")), "paid")
	path := "/v1/payouts/" + payout.ID.String() + "/items"
	assert.Nil(t, listed[wire.PayoutItem](s.get(path))[0].Proof)

	run := s.reconcile()
	items := listed[wire.PayoutItem](s.get(path))
	require.Equal(t, []string{
		"payment 100.00", "refund -10.00", "payment 5.00", "dispute -5.00", "dispute_won 5.00", "carried_forward -5.00",
	}, slicex.Map(items, func(i wire.PayoutItem) string { return string(i.Type) + " " + i.Net }))
	for _, item := range items[:5] {
		require.NotNil(t, item.Proof, item.Type)
		assert.Equal(t, run.Statement, item.Proof.Statement)
	}
	assert.Contains(t, string(s.get(path+"/export").body), ",refund,-10.00,0.00,-10.00,USD,")

	path = "/v1/accounts/" + seller.String() + "/seller-statement"
	statement := ok[wire.SellerStatement](s.get(path))
	assert.Equal(t, []string{"5.00", "5.00"}, []string{statement.Total.Net, statement.Closing.Balance})
	assert.Equal(t, http.StatusOK, s.get(path+"/export?format=xlsx").status)

	s.await(s.pay(wire.NewPayment{
		Amount: "7.00", Currency: "USD", To: seller, Escrow: new(true), ChannelOptions: scenario("succeed"),
	}), "paid")
	plan := created[wire.SettlementPlan](s.post("/v1/settlement-plans",
		`{"name": "Daily", "payout": {"every": "day"}}`))
	ok[wire.Account](s.do(http.MethodPatch, "/v1/accounts/"+seller.String(),
		`{"settlement_plan": "`+plan.ID.String()+`"}`))
	v := s.signedIn(s.employ("viewer"))
	v.open("/console/accounts/"+seller.String()).shows(http.StatusOK, "Coming releases", "7.00 USD", "90.00 USD",
		"Next payout", "No payee")
	itemsPage := "/console/payout-items/" + payout.ID.String()
	v.open(itemsPage).shows(http.StatusOK, "Carried forward", s.channel+", "+string(s.day))
	assert.Len(t, v.export(itemsPage, "net"), len(items))
	v.open("/console/seller-statements/"+seller.String()).shows(http.StatusOK, "Totals", "12.00")
}
