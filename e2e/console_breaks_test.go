package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
)

// overcharge reconciles three payments whose fees are each 0.35 above the contract.
func (s *system) overcharge() {
	till := s.wallet()
	s.awaitRun(s.startReconcilingFile(s.statementOf("0.95", s.paid("100.00", till).ID, s.paid("100.00", till).ID,
		s.paid("100.00", till).ID)), "completed")
}

func TestBreaksOfOneCauseAreResolvedInOneProposal(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.overcharge()
	clerk, approver := s.signedIn(s.employ("operator")), s.signedIn(s.employ("approver"))
	open := s.breaks("status=open&date=" + string(s.day))
	require.Len(t, open, 3)
	clerk.open("/console/breaks?date="+string(s.day.AddDays(-1))).shows(http.StatusOK, "Nothing matches")
	assert.NotContains(t, s.signedIn(s.employ("viewer")).open("/console/breaks").text("main"), "Resolve all")

	first := clerk.do("/console/resolve-breaks?ticked=yes&break="+open[0].ID.String(), "resolve", "target", "dismiss",
		"reason", "Agreed").shows(http.StatusOK, "Dismiss 1 break ").path()
	all := clerk.open("/console/breaks?kind=fee_mismatch").Find(`a:contains("Resolve all")`).AttrOr("href", "")
	rest := clerk.open(all).shows(http.StatusOK, "Breaks 2", "0.70 USD", "a proposal waits").form("resolve").
		with("target", "write_off", "reason", "The old price list")
	clerk.submit(rest.with("seen", "nonsense")).shows(http.StatusBadRequest)
	proposal := clerk.submit(rest).shows(http.StatusOK, "Write off 2 breaks", open[1].ID.String(), open[2].ID.String(),
		"0.35 USD (debit write_off, credit fees)").path()
	clerk.open("/console/breaks/"+open[1].ID.String()).shows(http.StatusOK, "A proposal waits")
	assert.Len(t, s.breaks("status=open"), 3)

	for _, path := range []string{proposal, first} {
		approver.do(path, "approve").shows(http.StatusOK)
	}
	eventually(t, "the breaks to be resolved", func() (any, bool) {
		left := s.breaks("status=open")
		return left, len(left) == 0
	})
	assert.Equal(t, "0.70", s.channelBooks("USD")["write_off"])
	clerk.submit(rest.with("idempotency_key", "another")).shows(http.StatusConflict, "has changed since")
}

func TestBreaksAreTickedAndWrittenOffInABrowser(t *testing.T) {
	t.Parallel()
	b, s := startBrowser(t), start(t)
	s.overcharge()
	clerk, approver := b.signedIn(s.client, s.employ("operator")), s.signedIn(s.employ("approver"))
	clerk.open("/console/breaks")
	clerk.do(chromedp.Evaluate[chromedp.Void](
		`[...document.querySelectorAll("[name=break]")].slice(1).forEach((box) => box.click())`))
	clerk.follow("Resolve the ticked ones")
	clerk.sees("0.70 USD")
	clerk.press("Write off")
	clerk.fill("Reason", "The old price list")
	clerk.follow("Write off")
	clerk.sees("Write off 2 breaks", "What it does to each")
	approver.do(clerk.path(), "approve").shows(http.StatusOK)
	eventually(t, "two breaks to be resolved", func() (any, bool) {
		left := s.breaks("status=open")
		return left, len(left) == 1
	})
}

func TestAnOrderCheckIsKeptPagedAndExported(t *testing.T) {
	t.Parallel()
	s := start(t, withoutWorker)
	var file strings.Builder
	file.WriteString("reference,amount,currency\ntwice,1,USD\ntwice,1,USD\n")
	for n := range 1001 {
		fmt.Fprintf(&file, "A-%d,5,USD\n", n)
	}
	send := func(content string) reply {
		return s.post("/v1/order-checks?file_name=march.csv", content, idempotencyKey, "march")
	}
	check := ok[wire.OrderCheck](send(file.String()))
	assert.Equal(t, []int{1002, 1002, 1000}, []int{check.Total, check.Kept, len(check.Findings)})
	assert.Equal(t, check, ok[wire.OrderCheck](send(file.String())))
	send(ownOrders).refused(http.StatusUnprocessableEntity, "idempotency_key_reused")
	assert.Equal(t, []string{check.ID.String()}, s.ids("/v1/order-checks"))
	assert.Empty(t, s.ids("/v1/order-checks?before=2020-01-01T00:00:00Z"))

	path := "/v1/order-checks/" + check.ID.String()
	page := ok[wire.Page[wire.OrderFinding]](s.get(path + "/findings?limit=1000&kind=order_without_money"))
	assert.Equal(t, check.Findings[1:], page.Data[:999])
	last := ok[wire.Page[wire.OrderFinding]](s.get(path + "/findings?cursor=" + *page.NextCursor))
	require.Len(t, last.Data, 1)
	assert.Equal(t, "A-1000", last.Data[0].Reference)
	assert.Equal(t, s.post("/v1/order-checks/export", file.String()).body, s.get(path+"/export").body)
	s.newKey("other", access.AllScopes...).get(path+"/findings").refused(http.StatusNotFound, "not_found")

	viewer := s.signedIn(s.employ("viewer"))
	shown := viewer.open("/console/order-check").shows(http.StatusOK, "march.csv").Find("#checks .lead").
		AttrOr("href", "")
	viewer.open(viewer.open(shown).Find("[rel=next]").AttrOr("href", "")).shows(http.StatusOK, "A-24", "A-48")
	assert.Len(t, viewer.export(shown, "reference"), 1002)
	assert.Equal(t, []string{"twice"}, viewer.export(shown+"?kind=duplicate_order", "reference"))
}
