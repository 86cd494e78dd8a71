package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

func TestATransferWithNoReferenceIsMatchedInOneClickAndRefunded(t *testing.T) {
	t.Parallel()
	s := start(t, withChannels(withBank))
	channel, day, dollars := "bank-of-"+s.channel, s.day, money.Currency("USD")
	payment := s.awaitBuyer(s.pay(wire.NewPayment{
		Amount: "50", Currency: "USD", To: s.wallet(), Channel: channel, Reference: "INV-1042",
	}))
	bank := banktest.Open(banktest.Party{Name: "Shop Ltd", Account: ourIBAN}, dollars.Of(0))
	bank.Credit(day, dollars.Of(5000), banktest.Party{Name: "Erika Beispiel", Account: payeeIBAN}, "<b>inv 1042</b>")
	kept := created[wire.ChannelStatement](s.post("/v1/statements?channel="+channel,
		string(bank.Statement(banktest.Camt053, day, day))))
	s.awaitRun(created[wire.Reconciliation](s.post("/v1/reconciliations",
		wire.NewReconciliation{Channel: channel, Statement: kept.ID})), "completed")

	broken := ok[wire.Break](s.get("/v1/breaks/" + s.breaks("kind=missing_in_platform")[0].ID.String()))
	require.Len(t, broken.Suggestions, 1)
	v := s.signedIn(s.employ(wire.RoleOperator))
	v.open("/console/breaks").shows(http.StatusOK, "From Erika Beispiel")
	path := "/console/breaks/" + broken.ID.String()
	click := webForm{path, url.Values{}}
	v.open(path).shows(http.StatusOK, "Erika Beispiel", "<b>inv 1042</b>").Find("#suggestions input").Each(
		func(_ int, input *goquery.Selection) {
			click.values.Set(input.AttrOr("name", ""), input.AttrOr("value", ""))
		})
	v.submit(click).shows(http.StatusOK, "Pending", "fits the line by: Amount, Reference")
	s.hire(wire.RoleApprover).approve(listed[wire.Approval](s.get("/v1/approvals?status=pending"))[0])
	s.await(payment, "settled")

	refund := s.refund(wire.NewRefund{Payment: payment.ID}, async...)
	s.awaitTimeline(refund, "pending")
	file := created[wire.Remittance](s.post("/v1/remittances", wire.NewRemittance{Channel: channel, Currency: "USD"}))
	assert.Contains(t, string(s.get("/v1/remittances/"+file.ID.String()+"/file").body),
		fmt.Sprintf("%s,Erika Beispiel,%s,,50.00,USD", refund.OrderNo, payeeIBAN))
}
