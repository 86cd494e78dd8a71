package e2e

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflow/v1"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

const burstSize = 40

// payAtOnce sends enough payments of 1.00 together to keep Temporal busy. Each has a reference.
func (s *system) payAtOnce(to id.Account, play string) []wire.Order {
	return slicex.Map(atOnce(burstSize, func(n int) reply {
		payment := usd("1.00", to, play)
		payment.Reference = fmt.Sprintf("%s-cart-%d", s.channel, n)
		return s.post("/v1/payments", payment, async...)
	}), created[wire.Order])
}

// runsBehind follows an order's link to the Temporal UI.
func (s *system) runsBehind(order wire.Order) []*workflow.WorkflowExecutionInfo {
	link, err := url.Parse(order.WorkflowURL)
	require.NoError(s.t, err)
	return s.search(link.Query().Get("query"))
}

func isShared(run *workflow.WorkflowExecutionInfo) bool {
	return run.GetType().GetName() == "SharedOrders" && strings.HasPrefix(run.GetExecution().GetWorkflowId(), "shared_")
}

func isOwn(run *workflow.WorkflowExecutionInfo) bool { return !isShared(run) }

// awaitSharing returns the orders of a burst that share one run, and have none of their own.
func (s *system) awaitSharing(burst []wire.Order) (sharing []wire.Order) {
	s.t.Helper()
	eventually(s.t, "two orders to share a run", func() (any, bool) {
		byRun := map[string][]wire.Order{}
		for _, order := range burst {
			if runs := s.runsBehind(order); len(runs) > 0 && !slices.ContainsFunc(runs, isOwn) {
				run := runs[0].GetExecution().GetRunId()
				if byRun[run] = append(byRun[run], order); len(byRun[run]) > len(sharing) {
					sharing = byRun[run]
				}
			}
		}
		return len(sharing), len(sharing) > 1
	})
	return sharing
}

func TestAnyOrderOfABurstIsFoundAndCanBeRetriedAlone(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.inbound.block(callbacks)
	shop := s.wallet()
	burst := slicex.Map(s.payAtOnce(shop, "manual"), s.awaitBuyer)

	runIDs := func(runs []*workflow.WorkflowExecutionInfo) []string {
		return slices.Sorted(slices.Values(slicex.Map(runs, func(run *workflow.WorkflowExecutionInfo) string {
			return run.GetExecution().GetRunId()
		})))
	}
	for _, payment := range burst {
		eventually(t, "the link, the ID and the reference to find the same runs", func() (any, bool) {
			linked := runIDs(s.runsBehind(payment))
			byID := runIDs(s.search(fmt.Sprintf("PayloomOrders = '%s'", payment.ID)))
			byReference := runIDs(s.search(fmt.Sprintf("PayloomOrders = '%s'", payment.Reference)))
			return [][]string{linked, byID, byReference},
				len(linked) > 0 && slices.Equal(linked, byID) && slices.Equal(linked, byReference)
		})
	}

	sharing := s.awaitSharing(burst)
	retried, neighbor := sharing[0], sharing[1]
	s.keep("shared_payments", s.awaitStory(retried.ID, stepAtChannels))
	s.sandbox.decide(retried, "pay")
	s.sandbox.decide(neighbor, "pay")
	s.await(s.ask(retried, "retry"), "paid")

	s.awaitRunOf(retried.ID)
	eventually(t, "the link to find the retry too", func() (any, bool) {
		runs := s.runsBehind(retried)
		return runIDs(runs), slices.ContainsFunc(runs, isOwn) && slices.ContainsFunc(runs, isShared)
	})
	assert.Equal(t, sm.Paying, s.reload(neighbor).Status, "nobody asked the channel about its neighbor")
	s.expectBalance(shop, "1.00")
}

func TestAPoisonedOrderHoldsUpNoOtherOfItsBurst(t *testing.T) {
	t.Parallel()
	s := start(t)
	shop := s.wallet()
	held := s.sandbox.holdRequests(t, sends)
	burst := s.payAtOnce(shop, "succeed")
	poisoned := s.awaitSharing(burst)[0]
	_, err := s.DB.Exec(t.Context(), fmt.Sprintf(`
		CREATE FUNCTION refuse_poisoned() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'poisoned'; END $$;
		CREATE TRIGGER poison BEFORE UPDATE ON orders FOR EACH ROW WHEN (NEW.id = '%s')
			EXECUTE FUNCTION refuse_poisoned()`, poisoned.ID))
	require.NoError(t, err)
	held.release()

	for _, payment := range burst {
		if payment.ID != poisoned.ID {
			s.await(payment, "paid")
		}
	}
	s.awaitRunOf(poisoned.ID)
	assert.Equal(t, sm.Paying, s.reload(poisoned).Status)
	s.expectBalance(shop, fmt.Sprintf("%d.00", burstSize-1))

	_, err = s.DB.Exec(t.Context(), `DROP FUNCTION refuse_poisoned CASCADE`)
	require.NoError(t, err)
	s.expectPostings(s.await(poisoned, "paid"), "payment")
	s.reconcileCleanly(burstSize)
}

// startTwin runs another API and worker on the system's database. The orders that it sends call it back.
func (s *system) startTwin() *system {
	twin := *s
	server := httptest.NewUnstartedServer(nil)
	twin.url = "http://" + server.Listener.Addr().String()
	twin.options.PublicURL = twin.url
	twin.open()
	var err error
	server.Config.Handler, err = twin.Handler()
	require.NoError(s.t, err)
	server.Start()
	s.t.Cleanup(server.Close)
	twin.startWorker()
	return &twin
}

// tradingBooks is what a day's trade leaves behind, whatever the order in which its requests were served.
type tradingBooks struct {
	Balances []string
	Endings  map[string]int // by kind and status
	Channel  roles
}

// trade plays bursts of each kind of order. Every request goes to two of the APIs at once, under one key.
func trade(apis ...*system) tradingBooks {
	const each = 16
	s, books := apis[0], tradingBooks{Endings: map[string]int{}}
	seller, platform, buyer := s.wallet(), s.wallet(), s.walletWith("50.00")
	burst := func(path string, request func(n int) any) []wire.Order {
		answers := slicex.Map(atOnce(2*each, func(n int) reply {
			return apis[n%len(apis)].post(path, request(n/2), idempotencyKey, fmt.Sprint(path, n/2))
		}), created[wire.Order])
		var ended []wire.Order
		for twins := range slices.Chunk(answers, 2) {
			require.Equal(s.t, twins[0].ID, twins[1].ID)
			order := s.awaitEnd(twins[0])
			ended = append(ended, order)
			books.Endings[fmt.Sprint(order.Kind, " ", order.Status)]++
		}
		return ended
	}
	plays := []string{"succeed", "callback_first", "duplicate_callbacks"}
	payments := burst("/v1/payments", func(n int) any {
		payment := usd("100.00", seller, plays[n%len(plays)])
		payment.Splits = []wire.NewSplit{{To: platform, Percent: "10"}}
		return payment
	})
	burst("/v1/refunds", func(n int) any { return wire.NewRefund{Payment: payments[n].ID, Amount: "20.00"} })
	burst("/v1/transfers", func(int) any {
		return wire.NewTransfer{From: buyer, To: seller, Amount: "10.00", Currency: "USD"}
	})
	burst("/v1/payouts", func(int) any { return s.withdrawal("100.00", seller, "succeed") })
	s.reconcileCleanly(2*each + books.Endings["payout paid"])
	books.Balances, books.Channel = s.balances(seller, platform, buyer), s.channelBooks("USD")
	return books
}

func TestTwoAPIsAndTwoWorkersGiveTheSameBooks(t *testing.T) {
	t.Parallel()
	alone := trade(start(t))
	s := start(t)

	assert.Equal(t, alone, trade(s, s.startTwin()))
	assert.Equal(t, []string{"2.00", "128.00", "0.00"}, alone.Balances)
	assert.Equal(t, map[string]int{
		"payment paid": 16, "refund paid": 16, "transfer settled": 5, "transfer failed": 11, "payout paid": 12,
		"payout failed": 4,
	}, alone.Endings)
}
