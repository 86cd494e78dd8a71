package e2e

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
)

// expectBadHeadline also expects that the API says the same, and that the list of orders has the same badges.
func (s *system) expectBadHeadline(v visitor, order wire.Order, words ...string) {
	s.t.Helper()
	var page webPage
	eventually(s.t, "the headline", func() (any, bool) {
		page = v.open(orderPage(order)).shows(http.StatusOK)
		return page.text("#headline"), hasAll(page.text("#headline.bad"), words)
	})
	assert.NotContains(s.t, page.text("main"), "The money has moved")
	assert.Equal(s.t, page.text("#headline"), ok[wire.Timeline](s.get(pathOf(order)+"/timeline")).Headline.Text)
	assert.Equal(s.t, page.text("h1 .badge"),
		v.open("/console/orders").text(`tr:has([href="`+orderPage(order)+`"]) .badge.bad`))
}

func TestTheConsoleTellsWhatBecameOfTheMoney(t *testing.T) {
	t.Parallel()
	s := start(t)
	v := s.signedIn(s.employ("admin"))
	disputed, short := s.pay(usd("10.00", s.wallet(), "dispute_open")), s.pay(usd("20.00", s.wallet(), "wrong_amount"))
	stuck, bounced := s.paid("30.00", s.wallet()), s.paid("40.00", s.wallet())
	playing := func(scenario string) wire.Pairs { return usd("1", "", scenario).ChannelOptions }
	s.refund(wire.NewRefund{Payment: stuck.ID, ChannelOptions: playing("needs_person")})
	s.refund(wire.NewRefund{Payment: bounced.ID, ChannelOptions: playing("return_after_success")})
	returned := s.payOut(s.withdrawal("50.00", s.walletWith("50.00"), "return_after_success"))
	unpaid := s.awaitBuyer(s.pay(usd("60.00", s.wallet(), "manual")))

	s.expectBadHeadline(v, short, "asked for 20.00 USD", "10.00 USD that went into suspense")
	s.expectBadHeadline(v, stuck, "refund of 30.00 USD is stuck")
	s.expectBadHeadline(v, disputed, "open dispute has taken 10.00 USD")
	s.expectBadHeadline(v, bounced, "refund of 40.00 USD came back")
	s.expectBadHeadline(v, returned, "50.00 USD came back")

	rows, err := csv.NewReader(strings.NewReader(string(v.open("/console/orders?status=failed&format=csv").body))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 2)
	assert.Empty(t, rows[1][slices.Index(rows[0], "paid_at")])
	assert.NotEmpty(t, rows[1][slices.Index(rows[0], "booked_at")])

	restore := s.sandbox.block(queries)
	eventually(t, "a retry that finds its channel down", func() (any, bool) {
		page := v.do(orderPage(unpaid), "retry").shows(http.StatusOK)
		assert.Empty(t, page.text("[role=status].good"))
		return page.text("[role=status]"), strings.Contains(page.text("[role=status].bad"), "did not answer")
	})
	restore()
	v.do(orderPage(unpaid), "cancel").shows(http.StatusOK)
	s.await(unpaid, "canceled")
	v.open("/console").shows(http.StatusOK, "against 1 failed and 1 canceled or expired")
	v.open("/console/switches").shows(http.StatusOK, "otherwise refused with 503")

	s.addRule("review", `description == ""`)
	held := s.awaitHold(s.pay(usd("70.00", s.wallet(), "succeed")))
	assert.Equal(t, "Pending", v.open(orderPage(held)).text(`dt:contains("Review") + dd`))
	for _, path := range []string{orderPage(held), "/console/reviews"} {
		dialogs := v.open(path).Find("main dialog")
		require.NotZero(t, dialogs.Length())
		for _, dialog := range dialogs.EachIter() {
			assert.Contains(t, dialog.Text(), "Payment of 70.00 USD, "+held.ID.String(), path)
		}
	}
}

func TestARefundThatFailsIsAdvancedInABrowser(t *testing.T) {
	t.Parallel()
	b, s := startBrowser(t), start(t)
	who := s.employ("operator")
	clerk, approver := b.signedIn(s.client, who), s.hire("approver")
	payment := s.paid("25.00", s.wallet())
	s.await(s.transfer(wire.NewTransfer{From: payment.To, To: s.wallet(), Amount: "25.00", Currency: "USD"}), "settled")
	s.openAccount(wire.NewAccount{Name: "Goodwill", Type: "expense", Currency: "USD"})
	refund := func(choose func()) {
		clerk.open(orderPage(payment))
		clerk.press("Refund")
		clerk.sees("Payment of 25.00 USD, " + payment.ID.String())
		choose()
		clerk.fill("Reason", "Never arrived")
		clerk.follow("Refund")
		proposal := approver.approve(listed[wire.Approval](s.get("/v1/approvals?status=pending"))[0])
		s.awaitApproval(proposal, "executed")
	}

	refund(func() {})
	s.awaitFailure(listed[wire.Order](s.get("/v1/refunds"))[0], "insufficient_funds")
	for _, path := range []string{clerk.path(), "/console/approvals"} {
		page := s.signedIn(who).open(path).shows(http.StatusOK)
		assert.Equal(t, "Refund failed", page.text("main .badge"), path)
	}
	clerk.open(orderPage(payment))
	clerk.sees("The refund of 25.00 USD failed")

	refund(func() {
		clerk.do(chromedp.Focus(chromedp.CSS("[name=shortfall_from]")), chromedp.KeyEvent("Advance it from Good"))
	})
	s.await(listed[wire.Order](s.get("/v1/refunds"))[0], "paid")
	clerk.open(clerk.path())
	clerk.sees("Executed", "Refund paid", "The money has moved: 25.00 USD.")
	clerk.open(orderPage(payment))
	clerk.sees("It has been refunded in full")
}
