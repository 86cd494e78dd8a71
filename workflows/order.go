package workflows

import (
	"context"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/payloom/payloom/activities"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/statemachine"
)

// A change of search attributes in mid-run slows payments by about a tenth. Most orders end within
// their first short wait, so only the others are labelled before their end.
const shortWait = 5 * time.Second

// order is a workflow's view of the order that it drives, with the steps that every kind shares.
type order struct {
	orders.Progress
	id         id.Order
	ctx        workflow.Context
	wakes      workflow.ReceiveChannel
	activities *activities.Orders // nil: it only names them
}

// drive takes each step when it is due, as the story of the order's kind says, until the order rests.
func drive(ctx workflow.Context, orderID id.Order, story func(*order) error) (orders.Progress, error) {
	o := &order{id: orderID, ctx: ctx, wakes: workflow.GetSignalChannel(ctx, WakeSignal)}
	// Nearly every run is a new order's first. If this one is not, the step does nothing and tells what is so.
	o.Step = statemachine.Screen
	var err error
	for err == nil {
		switch {
		case workflow.GetInfo(ctx).GetContinueAsNewSuggested():
			return o.Progress, workflow.NewContinueAsNewError(ctx, workflow.GetInfo(ctx).WorkflowType.Name, orderID)
		case o.wakes.Len() > 0:
			err = o.applyCallbacksAndRequests()
		case o.Step == statemachine.Rest, !o.Step.NeedsRun() && o.Wait > shortWait:
			return o.Progress, o.end()
		case o.Step == statemachine.AwaitOperator || o.Wait > 0:
			err = o.wait()
		default:
			err = story(o)
		}
	}
	return o.Progress, err
}

// end has the run of a failed order fail too, so that the Temporal UI does not show it as completed.
func (o *order) end() error {
	if err := o.label(); err != nil {
		return err
	}
	switch o.Status {
	case statemachine.Failed:
		return temporal.NewNonRetryableApplicationError(o.Summary, string(o.FailureCode), nil, o.Progress)
	case statemachine.Canceled:
		return temporal.NewCanceledError(o.Progress)
	default:
		return nil
	}
}

// wait sleeps until the next step is due, or until something arrives.
func (o *order) wait() error {
	if o.Step == statemachine.AwaitBuyer && o.Wait > shortWait { // A saved card or a wallet pays at once.
		woken, err := awaitWake(o.ctx, o.wakes, shortWait, "Wait for "+o.awaited())
		if o.Wait -= shortWait; woken || err != nil {
			return err
		}
	}
	if o.Wait > shortWait || o.NeedsAttention {
		if err := o.label(); err != nil {
			return err
		}
	}
	if o.Step == statemachine.AwaitOperator {
		return workflow.Await(o.ctx, func() bool { return o.wakes.Len() > 0 })
	}
	woken, err := awaitWake(o.ctx, o.wakes, o.Wait, "Wait for "+o.awaited())
	if !woken {
		o.Wait = 0
	}
	return err
}

func (o *order) awaited() string {
	switch o.Step {
	case statemachine.Screen:
		return "its time to execute"
	case statemachine.AwaitChallenge:
		return "the user's extra verification"
	case statemachine.AwaitReview:
		return "an operator's review"
	case statemachine.AwaitBuyer:
		return "the buyer"
	case statemachine.AwaitCapture:
		return "the request to capture"
	case statemachine.ReleaseEscrow:
		return "the end of its escrow"
	case statemachine.AwaitRestoreCheck:
		return "the check of a restore"
	default:
		return "the channel"
	}
}

// label brings the run's search attributes up to date.
func (o *order) label() error {
	has := workflow.GetTypedSearchAttributes(o.ctx)
	version, _ := has.GetInt64(VersionAttribute)
	status, _ := has.GetKeyword(StatusAttribute)
	channel, _ := has.GetKeyword(ChannelAttribute)
	flagged, _ := has.GetBool(NeedsAttentionAttribute)
	if version == Version && status == string(o.Status) && channel == o.Channel && flagged == o.NeedsAttention {
		return nil
	}
	return workflow.UpsertTypedSearchAttributes(o.ctx, progressLabels(o.Progress)...)
}

func (o *order) applyCallbacksAndRequests() error {
	drain(o.wakes)
	return o.inDatabase(o.activities.LoadOrder, "Apply callbacks and requests")
}

func (o *order) screenAndReserve() error {
	return o.inDatabase(o.activities.ScreenAndReserve, "Pass the risk gate and start paying")
}

func (o *order) failUnanswered() error {
	return o.inDatabase(o.activities.ScreenAndReserve, "End a review or challenge that nobody answered")
}

func (o *order) postToLedger() error {
	return o.inDatabase(o.activities.PostToLedger, "Move the money between our accounts")
}

func (o *order) releaseEscrow() error {
	return o.inDatabase(o.activities.ReleaseEscrow, "Free the payees' shares")
}

func (o *order) sendToChannel() error {
	return o.atChannel(o.activities.SendToChannel, "Hand the order to its channel")
}

func (o *order) queryChannel() error {
	return o.atChannel(o.activities.QueryChannel, "Ask the channel where the order stands")
}

func (o *order) closeAtChannel() error {
	return o.atChannel(o.activities.CloseAtChannel, "Ask the channel not to take the money")
}

func (o *order) captureAtChannel() error {
	return o.atChannel(o.activities.CaptureAtChannel, "Capture what is authorized")
}

func (o *order) warnOfLapse() error {
	return o.inDatabase(o.activities.WarnOfLapse, "Warn that the authorization is about to lapse")
}

type activity func(context.Context, id.Order) (orders.Progress, error)

func (o *order) inDatabase(step activity, summary string) error {
	return o.await(workflow.ExecuteLocalActivity(inDatabase(o.ctx, summary), step, o.id))
}

func (o *order) atChannel(step activity, summary string) error {
	return o.await(workflow.ExecuteActivity(atChannel(o.ctx, summary), step, o.id))
}

func (o *order) await(step workflow.Future) error {
	var progress orders.Progress
	if err := step.Get(o.ctx, &progress); err != nil {
		return err
	}
	o.Progress = progress
	workflow.SetCurrentDetails(o.ctx, o.Summary)
	return nil
}
