package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

func TestStaffFollowMoneyToTheBankInTheConsole(t *testing.T) {
	t.Parallel()
	s := start(t, withChannels(withBank))
	bank, wallet := "bank-of-"+s.channel, s.wallet()
	clerk, approver := s.signedIn(s.employ("operator")), s.signedIn(s.employ("approver"))
	file := s.statementOf("0.60", s.paid("100.00", wallet).ID) +
		fmt.Sprintf("withdrawal,,w1,-99.40,0,USD,%sT12:00:00Z\n", s.day)
	s.awaitRun(s.startReconcilingFile(file), "completed")
	clerk.open(clerk.open("/console").Find(`#menu a:contains("In transit")`).AttrOr("href", "")).shows(http.StatusOK,
		"99.40 USD", "w1")

	payout := s.payOut(wire.NewPayout{
		Amount: "30", Currency: "USD", From: wallet, Channel: bank,
		Destination: wire.Pairs{"name": "Erika Beispiel", "iban": payeeIBAN},
	}, async...)
	s.awaitTimeline(payout, "pending")
	clerk.submit(clerk.improvise("/console/remittances", "remit")).shows(http.StatusForbidden, "role approver")
	remittance := approver.do("/console/remittances", "remit", "currency", "USD").shows(http.StatusOK,
		"Remittance of 30.00 USD").path()
	assert.NotContains(t, string(approver.open(remittance+"?format=csv").body), payeeIBAN, "no link hands it over")
	download := approver.open(remittance).shows(http.StatusOK, "Downloads0", payout.ID.String()).form("download")
	assert.Contains(t, string(approver.submit(download).body), payeeIBAN)
	clerk.open(remittance).shows(http.StatusOK, "Do not give it to the bank again")
	approver.submit(download).shows(http.StatusConflict, "handed over already", "Download the file again")
	assert.Contains(t, string(approver.do(remittance, "download").body), payeeIBAN)
	clerk.submit(clerk.improvise(remittance, "download")).shows(http.StatusForbidden)
	assert.Equal(t, remittance,
		clerk.open("/console/search?q="+listed[wire.Remittance](s.get("/v1/remittances"))[0].ID.String()).path())

	upload := clerk.open("/console/reconciliation").form("upload").with("channel", bank, "date", string(s.day))
	run := clerk.upload(upload,
		s.camt("69.40", [3]string{"99.40", "CRDT", "CARD CO"}, [3]string{"30", "DBIT", string(payout.OrderNo)})).
		shows(http.StatusOK).path()
	s.awaitRun(listed[wire.Reconciliation](s.get("/v1/reconciliations?channel=" + bank))[0], "proposed")
	proposal := clerk.open(run).shows(http.StatusOK, "has booked nothing", "99.40 USD", bank+" bank").
		Find(`a:contains("See the proposal")`).AttrOr("href", "")
	assert.Equal(t, sm.Paying, s.reload(payout).Status)
	approver.do(proposal, "approve").shows(http.StatusOK)
	s.await(payout, "settled")
	eventually(t, "the withdrawal to arrive", func() (any, bool) {
		text := clerk.open("/console/in-transit").text("main")
		return text, hasAll(text, []string{"Nothing is on its way"})
	})
	clerk.open(remittance).shows(http.StatusOK, "No copy is given out")
}
