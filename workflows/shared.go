package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/payloom/payloom/activities"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/orders"
)

// Slice is distinct orders of one tenant, kind and channel that share a workflow.
type Slice struct {
	Orders []id.Order `json:"orders"`
	// AtChannel means that they are known to need their channel, which saves the look in the database.
	AtChannel bool `json:"at_channel,omitempty"`
}

// SharedRunTimeout ends a shared run that no worker takes, or whose steps keep failing. By then the sweeper has
// put its orders into others.
const SharedRunTimeout = time.Minute

// A payment that fails over is sent again at once. Whatever is due after this many calls is left to the sweeper.
const callsInARow = 3

// SharedOrders takes every step that a slice's orders have due, and returns where it has left each. It never waits:
// an order that must wait leaves its due time in the database. One that needs a person, or whose step fails, gets
// a workflow of its own.
func SharedOrders(ctx workflow.Context, slice Slice) ([]orders.Standing, error) {
	var steps *activities.Orders // nil: it only names them
	run := sharedRun{due: slice.Orders}
	if !slice.AtChannel {
		ctx := inDatabase(ctx, "Apply callbacks, pass the risk gate and post to the ledger")
		if err := run.await(ctx, workflow.ExecuteLocalActivity(ctx, steps.AdvanceOrders, run.due)); err != nil {
			return nil, err
		}
	}
	for calls := 0; len(run.due) > 0 && calls < callsInARow; calls++ {
		ctx := atChannel(ctx, "Send, query or close the orders at their channel")
		if err := run.await(ctx, workflow.ExecuteActivity(ctx, steps.CallChannels, run.due)); err != nil {
			return nil, err
		}
	}
	return run.standings, nil
}

type sharedRun struct {
	standings []orders.Standing
	due       []id.Order // those that can take another step at once
}

func (r *sharedRun) await(ctx workflow.Context, step workflow.Future) error {
	var latest []orders.Standing
	if err := step.Get(ctx, &latest); err != nil {
		return err
	}
	r.standings = slices.DeleteFunc(r.standings, func(earlier orders.Standing) bool { return earlier.Due != "" })
	r.standings, r.due = append(r.standings, latest...), nil
	for _, each := range latest {
		if each.Due != "" {
			r.due = append(r.due, each.Order)
		}
	}
	return nil
}
