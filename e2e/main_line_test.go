package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflow/v1"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

func TestAPaymentGoesFromCreatedToSettled(t *testing.T) {
	t.Parallel()
	s := start(t)
	const personal = "Flowers for Ada Lovelace"
	shop := s.wallet()

	payment := s.awaitBuyer(s.pay(wire.NewPayment{
		Amount: "100", Currency: "usd", To: shop, Reference: "order-1001", Description: personal,
	}))
	assert.Equal(t, sm.Paying, payment.Status)
	assert.Equal(t, "100.00", payment.Amount)
	assert.Contains(t, string(exchange(t, http.MethodGet, payment.NextAction.URL, nil).body), "100.00")
	s.expectBalance(shop, "0.00")

	s.awaitStep(payment.ID, stepBuyer)
	s.sandbox.decide(payment, "pay")
	payment = s.await(payment, "paid")
	assert.Nil(t, payment.NextAction)
	assert.Nil(t, payment.Fee)
	assert.Equal(t, roles{"receivable": "100.00"}, s.channelBooks("USD"))

	run := s.reconcileCleanly(1)
	payment = s.reload(payment)
	assert.Equal(t, sm.Settled, payment.Status)
	assert.Equal(t, "0.60", orZero(payment.Fee))
	assert.NotNil(t, payment.SettledAt)
	s.expectBalance(shop, "100.00")
	assert.Equal(t, roles{"balance": "99.40", "fees": "0.60"}, s.channelBooks("USD"))

	t.Run("its entry shows the balance before and after", func(t *testing.T) {
		entries := s.in(t).entries(shop)
		require.Len(t, entries, 1)
		entry := entries[0]
		assert.Equal(t, []string{"credit", "100.00", "0.00", "100.00", "order-1001", payment.ID.String()},
			[]string{
				string(entry.Direction), entry.Amount, entry.BalanceBefore, entry.BalanceAfter, orZero(entry.Reference),
				orZero(entry.Order).String(),
			})
	})
	t.Run("its timeline tells everything in order", func(t *testing.T) {
		told := slicex.Map(s.in(t).timeline(payment), func(item wire.TimelineItem) string {
			return strings.TrimSpace(string(item.Type) + " " + string(item.Status))
		})
		assert.Equal(t, []string{
			"status created", "status paying", "exchange", "callback", "status paid", "transaction", "statement_line",
			"status settled",
		}, told)
	})
	t.Run("each change is an event", func(t *testing.T) {
		assert.Equal(t, []string{
			"payment.created", "payment.paying", "payment.updated", "payment.paid", "payment.settled",
		}, s.in(t).awaitEvents(payment))
	})
	t.Run("its workflow reads as its story", func(t *testing.T) {
		s := s.in(t)
		past := s.awaitStory(payment.ID, stepScreen, stepSend, stepBuyer, stepApply)
		assert.Equal(t, "payment of 100.00 USD through "+s.channel,
			s.text(past.GetEvents()[0].GetUserMetadata().GetSummary()))
		assert.NotContains(t, past.String(), personal)
		assert.NotContains(t, past.String(), sandboxSecret)
		runs := "/namespaces/default/workflows?query=" +
			url.QueryEscape(fmt.Sprintf(`WorkflowId="%[1]s" OR PayloomOrders="%[1]s"`, payment.ID))
		assert.Equal(t, s.options.TemporalUIURL+runs, payment.WorkflowURL)
		s.keep("payment_by_callback", past)
		s.keep("reconciliation", s.awaitStory(run.ID, stepDownload, stepMatch, stepMissing, stepResult))
	})
	t.Run("its workflow is found by reference", func(t *testing.T) {
		s.in(t).awaitFound(fmt.Sprintf("PayloomReference = 'order-1001' AND PayloomTenant = 'default' AND "+
			"PayloomChannel = '%s'", s.channel), payment)
	})
	t.Run("the API and the worker log its ID", func(t *testing.T) {
		order := fmt.Sprintf(`"order_id":%q`, payment.ID)
		s.log.awaitLine(t, order, `"operation":"createPayment"`,
			fmt.Sprintf(`"request_id":%q`, s.in(t).timeline(payment)[0].Object))
		s.log.awaitLine(t, order, `"operation":"receiveCallback"`, `"request_id":"req_`)
		s.log.awaitLine(t, order, "SendToChannel")
		assert.NotContains(t, s.log.String(), personal)
	})
}

func (s *system) awaitFound(query string, order wire.Order) {
	s.t.Helper()
	eventually(s.t, "the search to find the order alone", func() (any, bool) {
		found := slicex.Map(s.search(query), func(run *workflow.WorkflowExecutionInfo) string {
			return run.GetExecution().GetWorkflowId()
		})
		return found, slices.Equal(slices.Compact(found), []string{order.ID.String()})
	})
}

// A reference that Temporal refused as a search attribute would keep its workflow from ever starting.
func TestAnyReferenceCanLabelAWorkflow(t *testing.T) {
	t.Parallel()
	s := start(t)
	from, to := s.walletWith("10.00"), s.wallet()
	for _, reference := range []string{
		strings.Repeat("💐", 255), strings.Repeat("<", 255), strings.Repeat("\x01", 255), `it's "quoted" \`, " ",
	} {
		transfer := s.transfer(wire.NewTransfer{
			From: from, To: to, Amount: "1.00", Currency: "USD", Reference: reference,
		})
		assert.Equal(t, reference, s.await(transfer, "settled").Reference)
	}
}
