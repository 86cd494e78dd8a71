package starter

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/gather"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/telemetry"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
	"github.com/payloom/payloom/workflows"
)

var flows = map[sm.Kind]func(workflow.Context, id.Order) (orders.Progress, error){
	sm.Payment:  workflows.Payment,
	sm.Refund:   workflows.Refund,
	sm.Transfer: workflows.Transfer,
	sm.Payout:   workflows.Payout,
}

// Orders that do not fit in the queue are left to the sweeper.
var lineLimits = gather.Limits{
	Lanes: 4, Waiting: 10_000, Patience: 500 * time.Millisecond, Timeout: sweeperTimeout,
}

// Dispatcher is group commit for workflows. A run keeps one of a few lanes until a worker has taken it up. An order
// that finds a lane free has its own workflow, and orders that wait for a lane together share one.
type Dispatcher struct {
	Temporal  client.Client
	TaskQueue string
	Orders    *orders.Service
	Log       *zap.Logger
	// AttributeSize is the most bytes that this Temporal takes in one search attribute.
	AttributeSize int
	// WorkflowPerOrder keeps orders from sharing workflows. It is the baseline of the benchmarks.
	WorkflowPerOrder bool

	once  sync.Once
	lines *gather.Lines[line, departure, struct{}]
}

// line is what the orders of a slice have in common, so that a slow channel or a busy tenant holds up only its own.
type line struct {
	tenant   id.Tenant
	kind     sm.Kind
	channel  string
	accepted bool // just now, so that no workflow has seen them
}

// departure is an order on its way to a workflow.
type departure struct {
	orders.Ticket
	accepted bool
}

func (d departure) line() line { return line{d.Tenant, d.Kind, d.Progress.Channel, d.accepted} }

// dispatch is finished when Temporal has been told.
type dispatch = gather.Job[departure, struct{}]

// submit never blocks.
func (d *Dispatcher) submit(ctx context.Context, accepted bool, tickets ...orders.Ticket) (all []*dispatch) {
	d.once.Do(d.openLines)
	byLine := map[line][]departure{}
	for _, ticket := range tickets {
		each := departure{ticket, accepted}
		byLine[each.line()] = append(byLine[each.line()], each)
	}
	for l, together := range byLine {
		all = append(all, d.lines.Of(l).Submit(ctx, together...)...)
	}
	return all
}

func (d *Dispatcher) openLines() {
	limits := lineLimits
	if limits.Size = d.AttributeSize; d.WorkflowPerOrder {
		limits.Size, limits.Lanes = 1, limits.Waiting
	}
	d.lines = gather.NewLines[line](limits, d.run)
	d.lines.Weigh = func(each departure) int { return workflows.ListSize(each.Ticket) }
}

// Close gives up on the orders that Temporal has not been told of. The sweeper finds them.
func (d *Dispatcher) Close() {
	d.once.Do(d.openLines)
	d.lines.Close()
}

func (d *Dispatcher) run(ctx context.Context, jobs []*dispatch) {
	began := time.Now()
	// An order may have had several callbacks.
	distinct := slicex.Rounds(jobs, func(job *dispatch) id.Order { return job.In.Order })[0]
	slice := slicex.Map(distinct, func(job *dispatch) orders.Ticket { return job.In.Ticket })
	err := d.tell(ctx, jobs[0].In.line(), slice)
	for _, job := range jobs {
		job.Finish(struct{}{}, err)
	}
	if err != nil || d.WorkflowPerOrder {
		return
	}
	await(ctx, began.Add(lineLimits.Patience), func() (bool, error) {
		taken, err := d.Orders.TakenUp(ctx, slice[0].Order, began)
		return !taken, err
	})
}

func (d *Dispatcher) tell(ctx context.Context, l line, slice []orders.Ticket) error {
	if len(slice) > 1 {
		atChannel := l.accepted && l.channel != "" && l.channel != orders.BalanceChannel
		if _, err := d.share(ctx, slice, atChannel); !isRefusal(err) {
			return err
		}
	}
	own := d.wake
	if l.accepted {
		own = d.start
	}
	// Temporal may have refused the slice for the label of one order. If it refuses several, it would refuse them all.
	const enoughErrors = 3
	var errs []error
	for _, ticket := range slice {
		if err := own(ctx, ticket); err != nil {
			errs = append(errs, err)
		}
		if len(errs) == enoughErrors {
			break
		}
	}
	return errors.Join(errs...)
}

// isRefusal tells the refusal of one workflow from a failure that the next would meet too.
func isRefusal(err error) bool {
	_, refused := errors.AsType[*serviceerror.InvalidArgument](err)
	return refused
}

func (d *Dispatcher) share(ctx context.Context, slice []orders.Ticket, atChannel bool) (client.WorkflowRun, error) {
	summary := fmt.Sprintf("%d %ss", len(slice), slice[0].Kind)
	options := startOptions(d.TaskQueue, "shared_"+strings.ToLower(rand.Text()), summary+through(slice[0]))
	options.TypedSearchAttributes, options.WorkflowRunTimeout = workflows.SliceLabels(slice), workflows.SharedRunTimeout
	options.EnableEagerStart = true
	run, err := d.Temporal.ExecuteWorkflow(ctx, options, workflows.SharedOrders, workflows.Slice{
		Orders: slicex.Map(slice, func(ticket orders.Ticket) id.Order { return ticket.Order }), AtChannel: atChannel,
	})
	if err == nil {
		telemetry.SharedWorkflow(len(slice))
	}
	return run, noteTold(ctx, d.Log, zap.String("workflow_id", options.ID), err)
}

func (d *Dispatcher) start(ctx context.Context, ticket orders.Ticket) error {
	options := d.ownOptions(ticket)
	options.EnableEagerStart = true // It applies where a worker shares this process.
	_, err := d.Temporal.ExecuteWorkflow(ctx, options, flows[ticket.Kind], ticket.Order)
	return noteTold(ctx, d.Log, zap.Stringer("order_id", ticket.Order), err)
}

func (d *Dispatcher) wake(ctx context.Context, ticket orders.Ticket) error {
	_, err := d.Temporal.SignalWithStartWorkflow(ctx, ticket.Order.String(), workflows.WakeSignal, nil,
		d.ownOptions(ticket), flows[ticket.Kind], ticket.Order)
	return noteTold(ctx, d.Log, zap.Stringer("order_id", ticket.Order), err)
}

func (d *Dispatcher) ownOptions(ticket orders.Ticket) client.StartWorkflowOptions {
	summary := fmt.Sprintf("%s of %s", ticket.Kind, ticket.Amount)
	options := startOptions(d.TaskQueue, ticket.Order.String(), summary+through(ticket))
	options.TypedSearchAttributes = workflows.OrderLabels(ticket)
	return options
}

func through(ticket orders.Ticket) string {
	if ticket.Progress.Channel == "" {
		return ""
	}
	return " through " + ticket.Progress.Channel
}
