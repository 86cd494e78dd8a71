package starter

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/staff/approvals"
	sm "github.com/payloom/payloom/statemachine"
	"github.com/payloom/payloom/workflows"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var errDown = serviceerror.NewUnavailable("Temporal is down")

// fakeTemporal records the workflows that it is asked to start or wake, and answers as the test says.
type fakeTemporal struct {
	client.Client
	answer func(context.Context, id.Order) error

	mu    sync.Mutex
	asked []client.StartWorkflowOptions
	runs  [][]id.Order // the orders of each
}

func (f *fakeTemporal) ExecuteWorkflow(
	ctx context.Context, options client.StartWorkflowOptions, _ any, input ...any,
) (client.WorkflowRun, error) {
	slice, shared := input[0].(workflows.Slice)
	if !shared {
		slice.Orders = []id.Order{id.Order(options.ID)}
	}
	f.mu.Lock()
	f.asked, f.runs = append(f.asked, options), append(f.runs, slice.Orders)
	f.mu.Unlock()
	return nil, f.answer(ctx, id.Order(options.ID))
}

func (f *fakeTemporal) SignalWithStartWorkflow(
	ctx context.Context, _, _ string, _ any, options client.StartWorkflowOptions, flow any, input ...any,
) (client.WorkflowRun, error) {
	return f.ExecuteWorkflow(ctx, options, flow, input...)
}

type bench struct {
	*ordertest.Books
	starter  *Starter
	temporal *fakeTemporal
}

func openBench(t *testing.T, answer error) bench {
	books := ordertest.Open(t)
	temporal := &fakeTemporal{answer: func(context.Context, id.Order) error { return answer }}
	dispatcher := &Dispatcher{
		Temporal: temporal, TaskQueue: "queue", Log: zap.NewNop(), Orders: books.Orders,
		AttributeSize: workflows.DefaultAttributeSize,
	}
	t.Cleanup(dispatcher.Close)
	return bench{books, &Starter{
		Temporal: temporal, TaskQueue: "queue", Log: zap.NewNop(), Orders: books.Orders, Dispatcher: dispatcher,
		Approvals: approvals.NewService(books.DB, nil, wire.Links{}),
		Reconcile: reconcile.NewService(books.DB, books.Orders, &channels.Registry{}, wire.Links{}),
	}, temporal}
}

func (b bench) accept(reference string) orders.Ticket {
	ticket, err := b.Orders.AcceptPayment(b.T.Context(), ordertest.Actor, nil,
		wire.NewPayment{To: b.Wallet(), Amount: "12.34", Currency: "USD", Reference: reference})
	require.NoError(b.T, err)
	return ticket
}

// overdue stores payments whose workflows have not acted in time.
func (b bench) overdue(count int) (due []id.Order) {
	for range count {
		due = append(due, b.accept("").Order)
	}
	b.Elapse(time.Minute)
	return due
}

func (b bench) told() []id.Order {
	b.temporal.mu.Lock()
	defer b.temporal.mu.Unlock()
	return slices.Concat(b.temporal.runs...)
}

func TestARunStartsUnderItsOrdersIDWithItsSearchAttributes(t *testing.T) {
	t.Parallel()
	b := openBench(t, nil)
	ticket := b.accept("invoice-7")

	_, err := b.starter.Start(t.Context(), ordertest.Actor, ticket, AtOnce)

	require.NoError(t, err)
	require.Equal(t, []id.Order{ticket.Order}, b.told())
	options, attributes := b.temporal.asked[0], map[string]any{}
	for key, value := range options.TypedSearchAttributes.GetUntypedValues() {
		attributes[key.GetName()] = value
	}
	assert.Equal(t, map[string]any{
		"PayloomTenant": "default", "PayloomChannel": ordertest.Channel, "PayloomReference": "invoice-7",
		"PayloomStatus": "created", "PayloomCurrency": "USD", "PayloomAmountMinor": int64(1234),
		"PayloomNeedsAttention": false, "PayloomOrders": []string{ticket.Order.String(), "invoice-7"},
		"PayloomWorkflowVersion": int64(workflows.Version),
	}, attributes)
	assert.Equal(t, enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING, options.WorkflowIDConflictPolicy)
}

func TestACallerWhoWaitsGetsWhatTheWorkflowDid(t *testing.T) {
	t.Parallel()
	b := openBench(t, nil)
	b.temporal.answer = func(_ context.Context, order id.Order) error {
		b.Sent(order, provider.Succeeded)
		return nil
	}

	order, err := b.starter.Start(t.Context(), ordertest.Actor, b.accept(""), WhenAtRest)

	require.NoError(t, err)
	assert.Equal(t, sm.Paid, order.Status)
}

func TestARepeatedRequestStartsNothing(t *testing.T) {
	t.Parallel()
	b := openBench(t, nil)
	ticket := b.accept("")
	ticket.Repeated = true

	order, err := b.starter.Start(t.Context(), ordertest.Actor, ticket, AtOnce)

	require.NoError(t, err)
	assert.Equal(t, ticket.Order, order.ID)
	assert.Empty(t, b.told())
}

func TestAnOrderAcceptedDuringAnOutageIsStartedByTheSweep(t *testing.T) {
	t.Parallel()
	b := openBench(t, errDown)

	order, err := b.starter.Start(t.Context(), ordertest.Actor, b.accept(""), WhenAtRest)
	require.NoError(t, err)
	assert.Equal(t, sm.Created, order.Status)

	b.temporal.runs, b.temporal.answer = nil, func(context.Context, id.Order) error { return nil }
	require.NoError(t, b.starter.SweepOrders(t.Context()))
	assert.Empty(t, b.told(), "a workflow gets time to act first")
	b.Elapse(time.Minute)
	require.NoError(t, b.starter.SweepOrders(t.Context()))
	assert.Equal(t, []id.Order{order.ID}, b.told())
}

func TestACallbackIsAcknowledgedOnceItIsStored(t *testing.T) {
	t.Parallel()
	b := openBench(t, errDown)
	payment := b.Payment(b.Wallet(), "5.00", provider.Pending)
	channel := &channels.Configured{Name: ordertest.Channel, Terms: reconcile.Terms{Tenant: pgtest.Tenant}}

	require.NoError(t, b.starter.Deliver(t.Context(), channel, b.Callback(payment, provider.Succeeded), []byte("{}")))

	assert.Eventually(t, func() bool { return slices.Contains(b.told(), payment) }, time.Minute, time.Millisecond)
	assert.Equal(t, sm.Paid, b.Refresh(payment).Status)
}

func TestAnOutageStopsASweepAndItsOrdersComeDueAgain(t *testing.T) {
	t.Parallel()
	b := openBench(t, errDown)
	due := b.overdue(3)

	require.ErrorIs(t, b.starter.SweepOrders(t.Context()), errTemporalAway)

	b.Elapse(time.Minute)
	assert.ElementsMatch(t, due, b.Due())
}

func TestRefusalsOfSingleWorkflowsDoNotStopASweep(t *testing.T) {
	t.Parallel()
	b := openBench(t, serviceerror.NewInvalidArgument("the search attribute is too long"))
	due := b.overdue(3)

	require.NoError(t, b.starter.SweepOrders(t.Context()))

	assert.Equal(t, [][]id.Order{due, due[:1], due[1:2], due[2:]}, b.temporal.runs, "each is tried alone")
}

func TestOrdersThatFallDueTogetherShareRunsThatNameThemAll(t *testing.T) {
	t.Parallel()
	b := openBench(t, nil)
	var names []string
	for n := range 40 {
		reference := strings.Repeat("<", n) + strconv.Itoa(n)
		names = append(names, b.accept(reference).Order.String(), reference)
	}
	b.Elapse(time.Minute)

	require.NoError(t, b.starter.SweepOrders(t.Context()))

	var listed []string
	for _, options := range b.temporal.asked {
		list, _ := options.TypedSearchAttributes.GetKeywordList(workflows.OrdersAttribute)
		encoded, err := json.Marshal(list)
		require.NoError(t, err)
		assert.LessOrEqual(t, len(encoded), workflows.DefaultAttributeSize)
		listed = append(listed, list...)
	}
	assert.ElementsMatch(t, names, listed)
	assert.Less(t, len(b.temporal.asked), 6)
}

func TestOrdersShareARunOnlyOnceTheLanesAreTaken(t *testing.T) {
	t.Parallel()
	b := openBench(t, nil)
	var tickets []orders.Ticket
	for range lineLimits.Lanes + 5 {
		tickets = append(tickets, b.accept(""))
	}
	queued := make(chan struct{})
	b.temporal.answer = func(context.Context, id.Order) error {
		<-queued
		return nil
	}

	var jobs []*dispatch
	for _, ticket := range tickets {
		jobs = append(jobs, b.starter.Dispatcher.submit(t.Context(), true, ticket)...)
	}
	close(queued)
	for _, job := range jobs {
		_, err := job.Wait(t.Context())
		require.NoError(t, err)
	}

	assert.ElementsMatch(t, []int{1, 1, 1, 1, 5},
		slicex.Map(b.temporal.runs, func(run []id.Order) int { return len(run) }))
}

func TestACallToTemporalOutlivesItsCallerButNotTheSweeper(t *testing.T) {
	t.Parallel()
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	call := func(ctx context.Context) error {
		if _, bounded := ctx.Deadline(); !bounded {
			return errors.New("the call has no deadline")
		}
		return ctx.Err()
	}
	starter := &Starter{Log: zap.NewNop()}

	assert.NoError(t, starter.tell(gone, zap.Skip(), call))
	assert.ErrorIs(t, starter.asSweeper().tell(gone, zap.Skip(), call), context.Canceled)
}

func TestAWaitEndsAtRestOnAnErrorOrAtItsDeadline(t *testing.T) {
	t.Parallel()
	polls := func(restsAt int, err error) (count int) {
		synctest.Test(t, func(t *testing.T) {
			deadline := time.Now().Add(answerPatience)
			await(t.Context(), deadline, func() (bool, error) {
				count++
				return count != restsAt, err
			})
			assert.False(t, time.Now().After(deadline), "on the test's clock")
		})
		return count
	}

	assert.Equal(t, 3, polls(3, nil))
	assert.Equal(t, 1, polls(3, errors.New("the database is away")))
	assert.Greater(t, polls(0, nil), 3)
}
