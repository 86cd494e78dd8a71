// Package workflows owns the flows that Temporal runs: one file a flow, and the steps that they share.
//
// A workflow takes an ID and drives its object from the stored state until it rests, so it is safe
// to start at any time, any number of times. Its workflow ID is that object's ID. Under a backlog, orders
// take their steps together in [SharedOrders] instead.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Version rises with any change to the order of a workflow's steps. A worker ends the open runs of lower versions,
// and the sweeper starts them again from the stored state, so no workflow needs a branch for old histories.
const Version = 2

// WakeSignal tells a workflow to look at its stored state again. It carries nothing.
const WakeSignal = "wake"

// awaitWake sleeps until a wake arrives or the time is up.
func awaitWake(
	ctx workflow.Context, wakes workflow.ReceiveChannel, longest time.Duration, summary string,
) (woken bool, err error) {
	ctx, stopTimer := workflow.WithCancel(ctx)
	defer stopTimer()
	return workflow.AwaitWithOptions(ctx,
		workflow.AwaitOptions{Timeout: longest, TimerOptions: workflow.TimerOptions{Summary: summary}},
		func() bool { return wakes.Len() > 0 })
}

// drain drops the wakes so far: one look at the database answers them all.
func drain(wakes workflow.ReceiveChannel) {
	for wakes.Len() > 0 {
		wakes.ReceiveAsync(nil)
	}
}

// A step that keeps failing for this long fails its workflow. The sweeper then starts a new one.
const stepPatience = 10 * time.Minute

func stepRetries() *temporal.RetryPolicy {
	return &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 5 * time.Second}
}

// inDatabase is for short database steps, which run as local activities and cost Temporal no write.
func inDatabase(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary: summary, StartToCloseTimeout: 30 * time.Second, ScheduleToCloseTimeout: stepPatience,
		RetryPolicy: stepRetries(),
	})
}

// Longer than a call to a channel may take, and no longer than we care to wait for a dead worker.
const channelStepTimeout = 15 * time.Second

// atChannel retries only for a lost worker or database. An unknown outcome is a result, not an error.
func atChannel(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: channelStepTimeout, ScheduleToCloseTimeout: stepPatience,
		RetryPolicy: stepRetries(),
	})
}
