package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/statemachine"
)

// Payment takes money through a channel or from a balance. It ends when the payment is paid,
// failed or canceled, or when its escrow's time is up; reconciliation settles it. A dispute starts
// it again, and so does a late success, to put the money in suspense and open a refund.
// It also ends at an authorization, and its capture, its void or its lapse starts it again.
func Payment(ctx workflow.Context, payment id.Order) (orders.Progress, error) {
	return drive(ctx, payment, func(o *order) error {
		switch o.Step {
		case statemachine.Screen: // created → paying
			return o.screenAndReserve()
		case statemachine.AwaitChallenge, statemachine.AwaitReview:
			return o.failUnanswered()
		case statemachine.PostToLedger: // From a balance: paying → paid → settled.
			return o.postToLedger()
		case statemachine.SendToChannel: // The buyer gets a way to pay, and a callback makes it paid.
			return o.sendToChannel()
		case statemachine.AwaitBuyer: // Its time has run out.
			return o.closeAtChannel()
		case statemachine.AwaitCapture: // Nobody has captured it, and its time is nearly up.
			return o.warnOfLapse()
		case statemachine.CaptureAtChannel: // The channel's confirmation makes it paid.
			return o.captureAtChannel()
		case statemachine.QueryChannel: // Its answer was lost, or somebody wants a second look.
			return o.queryChannel()
		case statemachine.CloseAtChannel: // Canceled or expired, but the buyer may have been quicker.
			return o.closeAtChannel()
		case statemachine.ReleaseEscrow:
			return o.releaseEscrow()
		default:
			return o.applyCallbacksAndRequests()
		}
	})
}
