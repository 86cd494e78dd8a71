package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
)

// usd is a payment through the channel, which plays the named scenario.
func usd(amount wire.Decimal, to id.Account, play string) wire.NewPayment {
	return wire.NewPayment{Amount: amount, Currency: "USD", To: to, ChannelOptions: scenario(play)}
}

func (c client) pay(request wire.NewPayment, headers ...string) wire.Order {
	c.t.Helper()
	return created[wire.Order](c.post("/v1/payments", request, headers...))
}

func (c client) refund(request wire.NewRefund, headers ...string) wire.Order {
	c.t.Helper()
	return created[wire.Order](c.post("/v1/refunds", request, headers...))
}

func (c client) transfer(request wire.NewTransfer, headers ...string) wire.Order {
	c.t.Helper()
	return created[wire.Order](c.post("/v1/transfers", request, headers...))
}

const payeeAccount = "DE89370400440532013000"

// withdrawal is a payout through the system's sandbox, which plays the named scenario.
func (s *system) withdrawal(amount wire.Decimal, from id.Account, play string) wire.NewPayout {
	return wire.NewPayout{
		Amount: amount, Currency: "USD", From: from, Channel: s.channel,
		Destination: wire.Pairs{"account": payeeAccount}, ChannelOptions: scenario(play),
	}
}

func (c client) payOut(request wire.NewPayout, headers ...string) wire.Order {
	c.t.Helper()
	return created[wire.Order](c.post("/v1/payouts", request, headers...))
}

// awaitDispute returns a payment's one dispute, once it has the status.
func (c client) awaitDispute(payment wire.Order, status wire.DisputeStatus) wire.Dispute {
	c.t.Helper()
	var found []wire.Dispute
	eventually(c.t, "a dispute that is "+string(status), func() (any, bool) {
		found = listed[wire.Dispute](c.get("/v1/disputes?payment=" + payment.ID.String()))
		return found, len(found) == 1 && found[0].Status == status
	})
	return found[0]
}

// async is the header with which a call does not wait for its order.
var async = []string{"Prefer", "respond-async"}

// paid takes a USD payment through the channel.
func (c client) paid(amount wire.Decimal, to id.Account) wire.Order {
	c.t.Helper()
	return c.await(c.pay(usd(amount, to, "succeed")), "paid")
}

func pathOf(order wire.Order) string { return fmt.Sprintf("/v1/%ss/%s", order.Kind, order.ID) }

func (c client) reload(order wire.Order) wire.Order {
	c.t.Helper()
	return ok[wire.Order](c.get(pathOf(order)))
}

// ask asks to "cancel" or "retry" an order.
func (c client) ask(order wire.Order, action string) wire.Order {
	c.t.Helper()
	return ok[wire.Order](c.post(pathOf(order)+"/"+action, nil, async...))
}

// await returns the order once it has the status.
func (c client) await(order wire.Order, status wire.OrderStatus) wire.Order {
	c.t.Helper()
	eventually(c.t, fmt.Sprintf("%s to be %s", order.ID, status), func() (any, bool) {
		order = c.reload(order)
		return order, order.Status == status
	})
	return order
}

// awaitFailure waits until the order has failed, and expects the code.
func (c client) awaitFailure(order wire.Order, code string) {
	c.t.Helper()
	assert.Equal(c.t, code, orZero(c.await(order, "failed").FailureCode))
}

func (c client) awaitAttention(order wire.Order) {
	c.t.Helper()
	eventually(c.t, "the order to be flagged", func() (any, bool) {
		order = c.reload(order)
		return order, order.Attention != nil
	})
}

// awaitBuyer returns a payment once it has a pay page.
func (c client) awaitBuyer(payment wire.Order) wire.Order {
	c.t.Helper()
	eventually(c.t, "a next action", func() (any, bool) {
		payment = c.reload(payment)
		return payment, payment.NextAction != nil
	})
	return payment
}

func (c client) timeline(order wire.Order) []wire.TimelineItem {
	c.t.Helper()
	return ok[wire.Timeline](c.get(pathOf(order) + "/timeline")).Data
}

// awaitTimeline waits until an item has all the words, and everything that has arrived is applied.
func (c client) awaitTimeline(order wire.Order, words ...string) {
	c.t.Helper()
	eventually(c.t, fmt.Sprintf("%q on the timeline", words), func() (any, bool) {
		lines := slicex.Map(c.timeline(order), func(item wire.TimelineItem) string { return item.Summary })
		told := slices.ContainsFunc(lines, func(line string) bool { return hasAll(line, words) })
		return lines, told && !strings.Contains(strings.Join(lines, "\n"), "not applied yet")
	})
}

// expectPostings expects the types of the order's ledger transactions, oldest first.
func (c client) expectPostings(order wire.Order, types ...wire.TransactionType) {
	c.t.Helper()
	var found []wire.TransactionType
	for _, transaction := range slices.Backward(
		listed[wire.Transaction](c.get("/v1/transactions?order=" + order.ID.String())),
	) {
		found = append(found, transaction.Type)
	}
	assert.Equal(c.t, types, found, "the transactions of %s", order.ID)
}

// awaitEvents returns the types of the events about an order, once the feed has reached its present version.
func (c client) awaitEvents(order wire.Order) (types []string) {
	c.t.Helper()
	version := c.reload(order).Version
	eventually(c.t, "the feed to catch up", func() (any, bool) {
		types = nil
		for _, e := range listed[wire.Event](c.get("/v1/events?sort=oldest&limit=1000")) {
			if subjectOf(c, e) == order.ID.String() {
				types = append(types, e.Type)
				assert.Equal(c.t, len(types), e.Version)
			}
		}
		return types, len(types) >= version
	})
	return types
}

func (c client) breaks(query string) []wire.Break {
	c.t.Helper()
	return listed[wire.Break](c.get("/v1/breaks?" + query))
}

// startReconciling starts a run for the day of the sandbox's statement.
func (s *system) startReconciling() wire.Reconciliation {
	s.t.Helper()
	return created[wire.Reconciliation](s.post("/v1/reconciliations",
		wire.NewReconciliation{Channel: s.channel, Date: string(s.day)}, async...))
}

func (s *system) reconcile() wire.Reconciliation {
	s.t.Helper()
	return s.awaitRun(s.startReconciling(), "completed")
}

func (c client) awaitRun(run wire.Reconciliation, status wire.ReconciliationStatus) wire.Reconciliation {
	c.t.Helper()
	eventually(c.t, "the reconciliation to end", func() (any, bool) {
		run = ok[wire.Reconciliation](c.get("/v1/reconciliations/" + run.ID.String()))
		return run, run.Status != "running"
	})
	require.Equal(c.t, status, run.Status, run.FailureDetail)
	return run
}

// reconcileCleanly expects that the statement has so many lines, that all match, and that no break is open.
func (s *system) reconcileCleanly(lines int) wire.Reconciliation {
	s.t.Helper()
	run := s.reconcile()
	assert.Equal(s.t, lines, run.Lines, "lines")
	assert.Equal(s.t, lines, run.Matched, "matched")
	assert.Empty(s.t, s.breaks("status=open"))
	return run
}

// roles is the balances of a channel's accounts, leaving out those that are zero.
type roles = map[wire.AccountRole]string

func (s *system) channelBooks(currency string) roles {
	s.t.Helper()
	books := roles{}
	for _, account := range listed[wire.Account](s.get("/v1/accounts?channel=" + s.channel + "&currency=" + currency)) {
		if strings.Trim(account.Balance, "0.") != "" {
			books[account.Role] = account.Balance
		}
	}
	return books
}
