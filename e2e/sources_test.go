package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

func TestPayingWithCreditAWalletAndACard(t *testing.T) {
	t.Parallel()
	s := start(t)
	shop, wallet := s.wallet(), s.walletWith("17.00")
	credit := s.openAccount(wire.NewAccount{Currency: "USD", Withdrawable: new(false)})
	created[wire.Transaction](s.move(s.walletWith("5.00"), credit, "5.00"))
	sale := func(amount wire.Decimal, play string) wire.NewPayment {
		request := usd(amount, shop, play)
		request.Sources = []wire.NewSource{{From: credit}, {From: wallet, Amount: "15.00"}}
		return request
	}
	foreign := sale("50.00", "succeed")
	foreign.Sources[1].From = s.openAccount(wire.NewAccount{Currency: "EUR"})
	s.post("/v1/payments", foreign).refused(http.StatusUnprocessableEntity, "currency_mismatch")
	s.awaitFailure(s.pay(sale("50.00", "decline")), "channel_declined")

	payment := s.awaitBuyer(s.pay(sale("50.00", "manual")))
	assert.Equal(t, []wire.Source{{From: credit, Amount: "5.00"}, {From: wallet, Amount: "15.00"}}, payment.Sources)
	assert.Len(t, s.ids("/v1/holds?status=held&order="+payment.ID.String()), 2)
	s.signedIn(s.employ(wire.RoleOperator)).open(orderPage(payment)).
		shows(http.StatusOK, "Drawn from", "on hold", "Through "+s.channel, "30.00")
	s.sandbox.decide(payment, "pay")
	s.await(payment, "paid")
	s.await(s.pay(sale("2.00", "succeed")), "settled")

	for _, amount := range []wire.Decimal{"15.00", "25.00", "10.00"} {
		s.await(s.refund(wire.NewRefund{Payment: payment.ID, Amount: amount}), "paid")
	}
	assert.Equal(t, []string{"5.00", "15.00", "2.00"}, s.balances(credit, wallet, shop))

	shipment := sale("50.00", "succeed")
	shipment.Capture = wire.CaptureModeManual
	authorized := s.pay(shipment)
	eventually(t, "an authorization", func() (any, bool) { return nil, s.reload(authorized).AuthorizedAt != nil })
	ok[wire.Order](s.post(pathOf(authorized)+"/capture", wire.PaymentCapture{Amount: "8.00"}))
	eventually(t, "the card's void", func() (any, bool) {
		theirs := s.sandbox.view(authorized)
		return theirs, theirs.Status == "closed"
	})
	assert.Equal(t, []string{"0.00", "12.00", "10.00"}, s.balances(credit, wallet, shop))
	s.reconcileCleanly(4)
}

func TestABankCarriesOnlyWhatTheSourcesLeave(t *testing.T) {
	t.Parallel()
	s := start(t, withChannels(withBank))
	channel, dollars, wallet := "bank-of-"+s.channel, money.Currency("USD"), s.walletWith("20.00")
	payment := s.awaitBuyer(s.pay(wire.NewPayment{
		Amount: "50", Currency: "USD", To: s.wallet(), Channel: channel, Sources: []wire.NewSource{{From: wallet}},
	}))
	bank := banktest.Open(banktest.Party{Name: "Shop Ltd", Account: ourIBAN}, dollars.Of(0))
	bank.Credit(s.day, dollars.Of(30_00), banktest.Party{Name: "Erika Beispiel", Account: payeeIBAN},
		string(payment.OrderNo))
	kept := created[wire.ChannelStatement](s.post("/v1/statements?channel="+channel,
		string(bank.Statement(banktest.Camt053, s.day, s.day))))
	s.awaitRun(created[wire.Reconciliation](s.post("/v1/reconciliations",
		wire.NewReconciliation{Channel: channel, Statement: kept.ID})), "completed")
	s.await(payment, "settled")

	refund := s.refund(wire.NewRefund{Payment: payment.ID}, async...)
	s.awaitTimeline(refund, "pending")
	file := created[wire.Remittance](s.post("/v1/remittances", wire.NewRemittance{Channel: channel, Currency: "USD"}))
	assert.Contains(t, string(s.get("/v1/remittances/"+file.ID.String()+"/file").body),
		fmt.Sprintf("%s,Erika Beispiel,%s,,30.00,USD", refund.OrderNo, payeeIBAN))
}
