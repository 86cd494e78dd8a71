package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
)

func TestAFeePlanFromTheSaleToItsStatementLine(t *testing.T) {
	t.Parallel()
	s := start(t)
	revenue := s.openAccount(wire.NewAccount{Currency: "USD", Type: "revenue"})
	plan := created[wire.FeePlan](s.post("/v1/fee-plans", wire.NewFeePlan{
		Name: "Standard", Currency: "USD", To: revenue, Percent: "10", ChannelFee: wire.ChannelFeeBearerPayee,
	}))
	seller := s.openAccount(wire.NewAccount{Currency: "USD", FeePlan: plan.ID})

	payment := s.paid("100.00", seller)
	assert.Contains(t, string(s.get(pathOf(payment)).body), `"platform_fee":"10.00"`)
	refund := s.await(s.refund(wire.NewRefund{Payment: payment.ID, Amount: "40.00"}), "paid")
	s.reconcileCleanly(2)
	assert.Equal(t, []string{"53.40", "6.60"}, s.balances(seller, revenue))

	staff := s.signedIn(s.employ(wire.RoleViewer))
	staff.open(orderPage(payment)).shows(http.StatusOK, "Fee taken from", "version 1 of", "Channel's fee passed to")
	staff.open(orderPage(refund)).shows(http.StatusOK, "Fee given back for", "4.00")
}
