package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

func TestAFileThatTheBankNeverTookIsVoided(t *testing.T) {
	t.Parallel()
	s := start(t, withChannels(withBank))
	clerk, approver := s.signedIn(s.employ("operator")), s.signedIn(s.employ("approver"))
	first, payout := s.oneRemittance()
	gather := func() (api, console string) {
		made := created[wire.Remittance](s.post("/v1/remittances",
			wire.NewRemittance{Channel: first.Channel, Currency: "USD"}))
		return "/v1/remittances/" + made.ID.String(), "/console/remittances/" + made.ID.String()
	}
	approver.do("/console/remittances/"+first.ID.String(), "void").shows(http.StatusOK, "must not go to the bank")

	path, page := gather()
	taken, again := s.get(path+"/file"), s.get(path+"/file")
	handedOver := ok[wire.Remittance](s.get(path))
	assert.Equal(t, taken.body, again.body)
	assert.Equal(t, []string{"2", handedOver.HandedOverBy, handedOver.HandedOverAt.UTC().Format(time.RFC3339)}, []string{
		again.header.Get("Payloom-Downloads"), again.header.Get("Payloom-Handed-Over-By"),
		again.header.Get("Payloom-Handed-Over-At"),
	})
	approver.open(page).shows(http.StatusOK, "took this file on", "Download the file again", payout.ID.String())
	assert.Equal(t, http.StatusConflict, s.post(path+"/void", `{}`).status, "no statement shows that it is unpaid")
	pgtest.Exec(t, s.DB, `INSERT INTO bank_days (tenant, channel, currency, date)
		SELECT tenant, channel, currency, current_date + n FROM remittances, generate_series(-2, 7) n WHERE id = $1`,
		handedOver.ID)
	proposal := clerk.do(page, "withdraw", "reason", "the upload failed").shows(http.StatusOK, "never took").path()
	approver.do(proposal, "approve").shows(http.StatusOK)
	eventually(t, "the file to be voided", func() (any, bool) {
		status := ok[wire.Remittance](s.get(path)).Status
		return status, status == wire.RemittanceStatusVoided
	})
	pgtest.Exec(t, s.DB, `DELETE FROM bank_days`) // They stood in for statements of days that are still to come.
	s.awaitTimeline(payout, "its file was handed over by "+handedOver.HandedOverBy)

	path, _ = gather()
	assert.Equal(t, payout.ID, listed[wire.Order](s.get(path + "/orders?status=paying"))[0].ID)
	assert.Empty(t, s.ids(path+"/orders?status=settled"))
	assert.Equal(t, wire.RemittanceStatusVoided, ok[wire.Remittance](s.post(path+"/void", `{}`)).Status)
	assert.Len(t, listed[wire.Event](s.get("/v1/events?type=remittance.voided")), 3)
}
