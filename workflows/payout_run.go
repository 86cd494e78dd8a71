package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/payloom/payloom/activities"
	"github.com/payloom/payloom/internal/base/id"
)

// A step of a payout run may take this long with its retries, which outlasts a failover or a slow restart.
const runPatience = 6 * time.Hour

// PayoutRun frees what is due, and pays a plan's sellers. The payouts that it makes go on in workflows of their own.
func PayoutRun(ctx workflow.Context, run id.PayoutRun) (progress activities.RunProgress, err error) {
	var do *activities.PayoutRuns // nil: it only names the activities
	err = workflow.ExecuteActivity(runStep(ctx, "Free the shares that are due"), do.ReleaseDueShares, run).
		Get(ctx, &progress)
	for err == nil && progress.Running() {
		workflow.SetCurrentDetails(ctx,
			fmt.Sprintf("%d sellers have a payout, and %d are skipped.", progress.Payouts, progress.Skipped))
		err = workflow.ExecuteActivity(runStep(ctx, "Make, screen and hold the sellers' payouts"), do.PaySellers, run).
			Get(ctx, &progress)
	}
	if err != nil {
		cause := causeOf(err)
		if temporal.IsCanceledError(err) {
			cause = "it was canceled in Temporal"
		}
		ctx, _ := workflow.NewDisconnectedContext(ctx)
		err = workflow.ExecuteActivity(runStep(ctx, "Record the failure"), do.FailPayoutRun, run, cause).
			Get(ctx, &progress)
	}
	if err == nil && progress.Failure != "" {
		err = temporal.NewApplicationError(progress.Failure, "payout_run_failed")
	}
	return progress, err
}

func runStep(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, ScheduleToCloseTimeout: runPatience, HeartbeatTimeout: 10 * time.Second,
		RetryPolicy: stepRetries(),
	})
}
