package workflows_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/orders"
	sm "github.com/payloom/payloom/statemachine"
	"github.com/payloom/payloom/workflows"
)

type orderFlow func(workflow.Context, id.Order) (orders.Progress, error)

// orderRun is one run of an order's workflow, whose activities answer from a script and whose timers are skipped.
type orderRun struct {
	*testsuite.TestWorkflowEnvironment
	t     *testing.T
	taken []string
	times []time.Time
}

// labels is what the Temporal UI shows of a run.
type labels struct {
	Status, FailureCode, Channel, Details string
	NeedsAttention                        bool
}

func scripted(t *testing.T, script ...orders.Progress) *orderRun {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	r := &orderRun{TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), t: t}
	for _, name := range []string{
		"LoadOrder", "ScreenAndReserve", "PostToLedger", "ReleaseEscrow", "SendToChannel", "QueryChannel",
		"CloseAtChannel",
	} {
		r.RegisterActivityWithOptions(func(context.Context, id.Order) (orders.Progress, error) {
			r.taken, r.times = append(r.taken, name), append(r.times, r.Now())
			if len(r.taken) > len(script) {
				return orders.Progress{}, temporal.NewNonRetryableApplicationError("the script has ended",
					"unscripted", nil)
			}
			return script[len(r.taken)-1], nil
		}, activity.RegisterOptions{Name: name})
	}
	return r
}

func (r *orderRun) execute(flow orderFlow) error {
	r.ExecuteWorkflow(func(ctx workflow.Context) (orders.Progress, error) {
		err := workflow.SetQueryHandler(ctx, "labels", func() (shown labels, _ error) {
			has := workflow.GetTypedSearchAttributes(ctx)
			shown.Status, _ = has.GetKeyword(workflows.StatusAttribute)
			shown.FailureCode, _ = has.GetKeyword(workflows.FailureCodeAttribute)
			shown.Channel, _ = has.GetKeyword(workflows.ChannelAttribute)
			shown.NeedsAttention, _ = has.GetBool(workflows.NeedsAttentionAttribute)
			shown.Details = workflow.GetCurrentDetails(ctx)
			return shown, nil
		})
		if err != nil {
			return orders.Progress{}, err
		}
		return flow(ctx, id.NewOrder("pay"))
	})
	return r.GetWorkflowError()
}

func (r *orderRun) labels() (shown labels) {
	answer, err := r.QueryWorkflow("labels")
	require.NoError(r.t, err)
	require.NoError(r.t, answer.Get(&shown))
	return shown
}

func (r *orderRun) wake() { r.SignalWorkflow(workflows.WakeSignal, nil) }

func paying(step sm.Step, wait time.Duration) orders.Progress {
	return orders.Progress{Status: sm.Paying, Channel: "acme", Step: step, Wait: wait}
}

func resting(status sm.Status) orders.Progress {
	return orders.Progress{Status: status, Channel: "acme", Step: sm.Rest}
}

func TestEachKindTakesTheStepThatIsDue(t *testing.T) {
	t.Parallel()
	activityOf := map[sm.Step]string{
		sm.Screen: "ScreenAndReserve", sm.AwaitReview: "ScreenAndReserve", sm.AwaitChallenge: "ScreenAndReserve",
		sm.PostToLedger: "PostToLedger", sm.ReleaseEscrow: "ReleaseEscrow", sm.AwaitRestoreCheck: "LoadOrder",
		sm.SendToChannel: "SendToChannel", sm.QueryChannel: "QueryChannel", sm.CloseAtChannel: "CloseAtChannel",
		sm.AwaitBuyer: "CloseAtChannel",
	}
	for kind, story := range map[sm.Kind]struct {
		flow  orderFlow
		steps []sm.Step
	}{
		sm.Payment: {workflows.Payment, []sm.Step{
			sm.PostToLedger, sm.SendToChannel, sm.QueryChannel, sm.CloseAtChannel, sm.ReleaseEscrow, sm.AwaitBuyer,
		}},
		sm.Refund:   {workflows.Refund, []sm.Step{sm.PostToLedger, sm.SendToChannel, sm.QueryChannel}},
		sm.Transfer: {workflows.Transfer, []sm.Step{sm.PostToLedger}},
		sm.Payout:   {workflows.Payout, []sm.Step{sm.SendToChannel, sm.QueryChannel}},
	} {
		for _, step := range append(story.steps, sm.Screen, sm.AwaitReview, sm.AwaitChallenge, sm.AwaitRestoreCheck) {
			t.Run(string(kind)+" "+string(step), func(t *testing.T) {
				run := scripted(t, paying(step, time.Hour), resting(sm.Paid))

				require.NoError(t, run.execute(story.flow))

				require.Equal(t, []string{"ScreenAndReserve", activityOf[step]}, run.taken)
				assert.GreaterOrEqual(t, run.times[1].Sub(run.times[0]), time.Hour, "on the workflow's clock")
				assert.Equal(t, labels{Status: "paid", Channel: "acme"}, run.labels())
			})
		}
	}
}

func TestTheRunOfAFailedOrderFailsWithItsCode(t *testing.T) {
	t.Parallel()
	declined := resting(sm.Failed)
	declined.FailureCode, declined.Summary = "channel_declined", "The channel declined it."
	run := scripted(t, paying(sm.SendToChannel, 0), declined)

	failure, failed := errors.AsType[*temporal.ApplicationError](run.execute(workflows.Payout))

	require.True(t, failed)
	assert.Equal(t, "channel_declined", failure.Type())
	assert.Equal(t, declined.Summary, failure.Message())
	assert.Equal(t,
		labels{Status: "failed", FailureCode: "channel_declined", Channel: "acme", Details: declined.Summary},
		run.labels())
}

func TestTheRunOfACanceledOrderIsCanceled(t *testing.T) {
	t.Parallel()
	run := scripted(t, resting(sm.Canceled))

	assert.True(t, temporal.IsCanceledError(run.execute(workflows.Transfer)))
	assert.Equal(t, "canceled", run.labels().Status)
}

func TestTheRunOfAStuckOrderStaysOpenAndFlaggedUntilItIsWoken(t *testing.T) {
	t.Parallel()
	stuck := paying(sm.AwaitOperator, 0)
	stuck.NeedsAttention, stuck.Summary = true, "It needs a person."
	run := scripted(t, paying(sm.QueryChannel, time.Hour), stuck, resting(sm.Paid))
	var meanwhile labels
	var takenMeanwhile int
	run.RegisterDelayedCallback(func() {
		meanwhile, takenMeanwhile = run.labels(), len(run.taken)
		run.wake()
	}, 90*24*time.Hour)

	require.NoError(t, run.execute(workflows.Payout))

	assert.Equal(t, labels{Status: "paying", Channel: "acme", Details: stuck.Summary, NeedsAttention: true}, meanwhile)
	assert.Equal(t, 2, takenMeanwhile)
	assert.Equal(t, labels{Status: "paid", Channel: "acme"}, run.labels())
}

func TestWakesCutAWaitShortAndShareOneLookAtTheOrder(t *testing.T) {
	t.Parallel()
	run := scripted(t, paying(sm.QueryChannel, 24*time.Hour), resting(sm.Paid))
	run.RegisterDelayedCallback(func() {
		run.SignalWorkflowSkippingWorkflowTask(workflows.WakeSignal, nil)
		run.wake()
	}, time.Minute)

	require.NoError(t, run.execute(workflows.Payment))

	assert.Equal(t, []string{"ScreenAndReserve", "LoadOrder"}, run.taken)
}

func TestAStepThatCannotSucceedFailsTheRun(t *testing.T) {
	t.Parallel()
	run := scripted(t, paying(sm.SendToChannel, 0))

	assert.ErrorContains(t, run.execute(workflows.Refund), "the script has ended")
	assert.Equal(t, []string{"ScreenAndReserve", "SendToChannel"}, run.taken)
}

func TestALongHistoryContinuesAsANewRun(t *testing.T) {
	t.Parallel()
	run := scripted(t, paying(sm.QueryChannel, time.Hour))
	run.RegisterDelayedCallback(func() { run.SetContinueAsNewSuggested(true) }, time.Minute)

	assert.True(t, workflow.IsContinueAsNewError(run.execute(workflows.Payment)))
}
