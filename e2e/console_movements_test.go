package e2e

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

func proposalOn(page webPage) wire.Approval {
	return wire.Approval{ID: id.Approval(path.Base(page.path()))}
}

func TestTwoPeopleFinishWhatAnApplicationBegan(t *testing.T) {
	t.Parallel()
	s := start(t)
	operator, second := s.employ("operator"), s.hire("approver")
	run := func(name string, test func(s *system, clerk visitor, approve func(webPage, ...string))) {
		t.Run(name, func(t *testing.T) {
			s := s.in(t)
			test(s, s.signedIn(operator), func(page webPage, summary ...string) {
				proposal := proposalOn(page.shows(http.StatusOK, summary...))
				approver := client{t: t, url: s.url, key: second.key}
				ok[wire.Approval](approver.post(approvalPath(proposal)+"/approve", nil))
				s.awaitApproval(proposal, "executed")
			})
		})
	}

	run("a transaction is reversed, once", func(s *system, clerk visitor, approve func(webPage, ...string)) {
		from, to := s.walletWith("50.00"), s.walletWith("50.00")
		page := "/console/transactions/" + created[wire.Transaction](s.move(from, to, "7.00")).ID.String()
		first, rival := clerk.do(page, "reverse", "reason", "r"), clerk.do(page, "reverse", "reason", "r")
		clerk.open(page).shows(http.StatusOK, "A proposal waits")
		s.expectBalance(from, "43.00")
		approve(first, "move 7.00 USD from "+to.String())

		second.post(approvalPath(proposalOn(rival))+"/approve", nil)
		assert.Contains(s.t, s.awaitApproval(proposalOn(rival), "failed").FailureDetail, "reversed already")
		assert.Equal(s.t, []string{"50.00", "50.00"}, s.balances(from, to))
		assert.NotContains(s.t, clerk.open(page).actions(), "reverse")
		listing := clerk.open("/console/transactions?type=direct&account="+from.String()).
			shows(http.StatusOK, "Reversed")
		assert.Equal(s.t, 2, listing.Find("tbody tr").Length(), "its funding, and the one that was reversed")
		clerk.open("/console/past-balance/"+from.String()).shows(http.StatusOK, "50.00 USD")
		clerk.open("/console/past-balance/"+from.String()+"?at=2020-01-01T00:00").
			shows(http.StatusOK, "Balance0.00 USD")
	})

	run("a hold is captured in part, or released", func(s *system, clerk visitor, approve func(webPage, ...string)) {
		guest, hotel := s.walletWith("50.00"), s.wallet()
		place := func() string { return "/console/holds/" + path.Base(s.place(hold(guest, hotel, "20.00"))) }
		captured, released := place(), place()
		clerk.do(captured, "capture", "amount", "20.01", "reason", "r").shows(http.StatusUnprocessableEntity, "only")
		clerk.do(captured, "capture", "amount", "", "reason", "r").shows(http.StatusBadRequest, "required")
		approve(clerk.do(captured, "capture", "amount", "12.00", "reason", "r"), "12.00 USD", "rest of its 20.00 USD")
		approve(clerk.do(released, "release", "reason", "r"), "free 20.00 USD")
		assert.Equal(s.t, "38.00", s.account(guest).Available)
		s.expectBalance(hotel, "12.00")
		assert.Empty(s.t, clerk.open(released).actions())
	})

	run("an authorization is captured", func(s *system, clerk visitor, approve func(webPage, ...string)) {
		shop := s.wallet()
		payment := s.authorize(shop, "succeed")
		clerk.do(orderPage(payment), "capture", "amount", "9999.00", "reason", "r").
			shows(http.StatusUnprocessableEntity)
		approve(clerk.do(orderPage(payment), "capture", "amount", "4.00", "reason", "r"), "Capture 4.00 USD", "rest")
		assert.Equal(s.t, "4.00", s.await(payment, "paid").AmountCaptured)
		s.expectBalance(shop, "4.00")
		assert.NotContains(s.t, clerk.open(orderPage(payment)).actions(), "capture")
	})

	run("one share is released from escrow", func(s *system, clerk visitor, approve func(webPage, ...string)) {
		shipped, waiting := s.wallet(), s.wallet()
		sale := usd("10.00", waiting, "succeed")
		sale.Escrow, sale.Splits = new(true), []wire.NewSplit{{To: shipped, Amount: "6.00"}}
		payment := s.await(s.pay(sale), "paid")
		form := clerk.open(orderPage(payment)).form("release").with("to", shipped.String(), "reason", "r")
		approve(clerk.submit(form), "now 6.00 USD")
		assert.Equal(s.t, "6.00", s.account(shipped).Available)
		assert.Equal(s.t, "0.00", s.account(waiting).Available)
		clerk.submit(form.with("idempotency_key", "again")).shows(http.StatusConflict, "released from escrow already")

		part := listed[wire.Hold](s.get("/v1/holds?status=held&account=" + waiting.String()))[0]
		page := "/console/holds/" + part.ID.String()
		assert.Empty(s.t, clerk.open(page).actions())
		clerk.submit(clerk.improvise(page, "release", "reason", "r")).shows(http.StatusConflict, "only that order")
	})

	run("a top-up is set", func(s *system, clerk visitor, approve func(webPage, ...string)) {
		wallet, method := s.openAccount(wire.NewAccount{Currency: "USD", Owner: "ada"}), s.saveMethod()
		page := "/console/accounts/" + wallet.String()
		clerk.do(page, "low-balance", "low_balance", "5").shows(http.StatusOK, "low below 5.00 USD")
		clerk.do(page, "top-up", "amount", "20", "daily_cap", "10", "reason", "r").
			shows(http.StatusBadRequest, "at least")
		approve(clerk.do(page, "top-up", "amount", "20", "daily_cap", "40", "reason", "r"),
			"less than 5.00 USD: charge 20.00 USD to "+method.ID.String())
		eventually(s.t, "a top-up", func() (any, bool) {
			found := s.account(wallet)
			return found, found.Balance == "20.00"
		})
		clerk.do(page, "low-balance", "low_balance", "30").shows(http.StatusForbidden, "second person")
	})

	run("a method and an event are recorded", func(s *system, clerk visitor, _ func(webPage, ...string)) {
		saved := clerk.do("/console/payment-methods", "save", "owner", "bo", "channel", s.channel).shows(http.StatusOK)
		assert.True(s.t, strings.HasPrefix(saved.text("#buyer-link"), "http"), saved.text("main"))
		clerk.do("/console/risk-events", "report", "type", "complaint", "user", "bo-77").
			shows(http.StatusOK, "complaint", "bo-77")
		clerk.open("/console/decisions?rule=x").shows(http.StatusBadRequest)
		clerk.open("/console/transactions?order=x").shows(http.StatusBadRequest)
	})
}

func TestOnlyAnApproverSeesTheDestinationThatTheyApprove(t *testing.T) {
	t.Parallel()
	s := start(t)
	const redirected = "9988776655443322"
	proposer, approver, payee := s.hire("approver"), s.hire("approver"), s.addPayee(s.wallet())
	reveal := func(who client, proposal wire.Approval) reply { return who.post(approvalPath(proposal)+"/reveal", nil) }
	change := proposer.propose("payee_change",
		wire.PayeeChange{Payee: payee.ID, Destination: wire.Pairs{"account": redirected}})
	choice := proposer.propose("payee_choice", wire.PayeeChoice{Account: payee.Account, Payee: payee.ID})

	for _, who := range []client{proposer.client, s.hire("operator").client, s.client} {
		reveal(who, change).refused(http.StatusForbidden, "forbidden")
	}
	reveal(approver.client, proposer.propose("payee_removal", wire.PayeeAction{Payee: payee.ID})).
		refused(http.StatusConflict, "invalid_state")
	assert.Empty(t, s.ids("/v1/audit?type=approval.revealed"))
	assert.Equal(t, payeeAccount, ok[wire.RevealedDestination](reveal(approver.client, choice)).Destination["account"])

	checker := s.employ("approver")
	v, page := s.signedIn(checker), "/console/approvals/"+change.ID.String()
	v.do(page, "reveal").shows(http.StatusOK, redirected)
	assert.NotContains(t, string(v.open(page).body), redirected)
	looks := listed[wire.AuditRecord](s.get("/v1/audit?type=approval.revealed&object=" + change.ID.String()))
	require.Len(t, looks, 1)
	assert.Equal(t, checker.ID.String(), looks[0].Actor)
	assert.NotContains(t, string(s.get("/v1/audit").body)+s.log.String(), redirected)

	approver.approve(change)
	reveal(approver.client, change).refused(http.StatusConflict, "invalid_state")
	assert.NotContains(t, string(reveal(approver.client, choice).body), redirected, "the payee has changed since")
}

func TestInABrowserEscrowIsReleasedAndADestinationIsChecked(t *testing.T) {
	t.Parallel()
	b := startBrowser(t)
	s := start(t)
	clerk, approver := b.signedIn(s.client, s.employ("operator")), b.signedIn(s.client, s.employ("approver"))
	approve := func() {
		approver.press("Approve")
		approver.follow("Approve")
	}
	sale := usd("10.00", s.wallet(), "succeed")
	sale.Escrow = new(true)
	clerk.open(orderPage(s.await(s.pay(sale), "paid")))
	clerk.press("Release escrow")
	clerk.fill("Reason", "The buyer has the parcel")
	clerk.follow("Release escrow")
	approver.open(clerk.path())
	approver.sees("Release from escrow", "10.00 USD")
	approve()
	eventually(t, "the release", func() (any, bool) {
		seller := s.account(sale.To)
		return seller, seller.Available == "10.00"
	})

	proposal := s.hire("operator").propose("payee", s.newPayee(sale.To))
	approver.open("/console/approvals/" + proposal.ID.String())
	approver.press("Show the destination")
	approver.follow("Show the destination")
	approver.sees(payeeAccount)
	approve()
	s.awaitApproval(proposal, "executed")
}
