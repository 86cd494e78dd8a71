package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
)

func TestCreditExpiresAndAPrepaidWalletIsToppedUp(t *testing.T) {
	t.Parallel()
	s := start(t)
	promotions := s.openAccount(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeExpense})
	revenue := s.openAccount(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue})
	credit := s.openAccount(wire.NewAccount{
		Currency: "USD", Owner: "ann", Withdrawable: new(false),
		ExpiresAt: new(time.Now().Add(5 * time.Second)), ExpiresTo: promotions,
	})
	created[wire.Transaction](s.move(promotions, credit, "5.00"))
	s.awaitFailure(s.payOut(s.withdrawal("1.00", credit, "succeed")), "not_withdrawable")

	method := created[wire.PaymentMethod](s.post("/v1/payment-methods", wire.NewPaymentMethod{
		Owner: "ann", Channel: s.channel, ChannelOptions: wire.Pairs{"scenario": "succeed"},
	}))
	eventually(t, "an active method", func() (any, bool) {
		method = ok[wire.PaymentMethod](s.get("/v1/payment-methods/" + method.ID.String()))
		return method, method.Status == wire.PaymentMethodStatusActive
	})
	wallet := s.openAccount(wire.NewAccount{
		Currency: "USD", Owner: "ann", LowBalance: "10.00",
		TopUp: &wire.NewTopUp{PaymentMethod: method.ID, Amount: "20.00", DailyCap: "40.00"},
	})
	for _, balance := range []string{"20.00", "22.00"} {
		eventually(t, "a top-up", func() (any, bool) {
			found := s.account(wallet)
			return found, found.Balance == balance
		})
		created[wire.Transaction](s.move(wallet, revenue, "18.00"))
	}
	eventually(t, "the cap", func() (any, bool) {
		found := s.account(wallet)
		return found, found.TopUp.Skipped == wire.TopUpSkippedDailyCap
	})
	assert.Len(t, s.ids("/v1/events?type=account.low_balance"), 2)
	s.reconcileCleanly(2)

	clerk, page := s.signedIn(s.employ(wire.RoleOperator)), "/console/accounts/"+wallet.String()
	clerk.open(page).shows(http.StatusOK, "Low below", "Daily cap")
	clerk.do(page, "stop-top-ups").shows(http.StatusOK, "no longer topped up")
	assert.Nil(t, s.account(wallet).TopUp)
	clerk.open("/console/accounts/"+credit.String()).shows(http.StatusOK, "not transferred or paid out", "Expires to")

	eventually(t, "the expiry", func() (any, bool) {
		expired := s.ids("/v1/events?type=account.expired")
		return expired, len(expired) == 1
	})
	assert.Equal(t, []string{"0.00", "0.00"}, s.balances(credit, promotions))
}
