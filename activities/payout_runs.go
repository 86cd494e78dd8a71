package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/payoutruns"
)

// After this long, paying finishes its slice and returns to the workflow, which shows the progress.
const payingSpell = 10 * time.Second

// PayoutRuns holds the steps of a payout run.
type PayoutRuns struct{ Service *payoutruns.Service }

// RunProgress is a payout run as its workflow sees it.
type RunProgress struct {
	Status  wire.PayoutRunStatus `json:"status"`
	Payouts int                  `json:"payouts"`
	Skipped int                  `json:"skipped"`
	Failure string               `json:"failure,omitempty"`
}

// Running reports whether the run has sellers left.
func (p RunProgress) Running() bool { return p.Status == wire.PayoutRunStatusRunning }

// ReleaseDueShares frees the pending money and the reserves whose time has come.
func (a *PayoutRuns) ReleaseDueShares(ctx context.Context, run id.PayoutRun) (RunProgress, error) {
	return takeRunStep(ctx, func() (payoutruns.Run, error) { return a.Service.Release(ctx, run) })
}

// PaySellers pays or skips at least one more slice of sellers.
func (a *PayoutRuns) PaySellers(ctx context.Context, run id.PayoutRun) (RunProgress, error) {
	return takeRunStep(ctx, func() (payoutruns.Run, error) { return a.Service.Pay(ctx, run, payingSpell) })
}

// FailPayoutRun records why a run cannot go on.
func (a *PayoutRuns) FailPayoutRun(ctx context.Context, run id.PayoutRun, detail string) (RunProgress, error) {
	return takeRunStep(ctx, func() (payoutruns.Run, error) { return a.Service.Fail(ctx, run, detail) })
}

func takeRunStep(ctx context.Context, step func() (payoutruns.Run, error)) (RunProgress, error) {
	defer beatUntilStopped(ctx, func() { activity.RecordHeartbeat(ctx) })()
	run, err := step()
	return RunProgress{
		Status: run.Status, Payouts: run.Tally.Payouts(), Skipped: run.Tally.Skipped(), Failure: run.FailureDetail,
	}, toTemporal(ctx, err)
}
