package channels

import (
	"context"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/payments/provider"
)

// Capturer is a channel that can authorize a payment, and take the money later. Its Close voids an authorization.
//
// It may report [provider.Authorized] for any payment, if its provider moves no money until it is told to.
// One without ManualCapture is then captured at once. Send, Query and Close never capture.
type Capturer interface {
	// Capture takes order.Capture, and lets the rest go. Sending it again must not move money again.
	// It tells where the payment then stands: "already captured" is a success.
	Capture(ctx context.Context, order Order) (Outcome, error)
}

// MethodSaver is a channel that can save a buyer's method, with a payment or without, and charge it later.
// As for orders, an error means that the outcome is unknown.
type MethodSaver interface {
	// CheckSetup says, with no call, why the channel cannot save such a method.
	CheckSetup(setup provider.MethodSetup) error
	// SaveMethod begins to save one with no charge. Sending it again must not begin another.
	SaveMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error)
	// QueryMethod asks about the token if there is one, and else about the setup.
	QueryMethod(ctx context.Context, setup provider.MethodSetup) (provider.MethodOutcome, error)
	// RemoveMethod ends the setup, or deletes the token. One that is gone already is no error.
	RemoveMethod(ctx context.Context, setup provider.MethodSetup) error
}

// DisputeResponder is a channel through which a dispute can be contested or accepted.
type DisputeResponder interface {
	EvidenceRules() provider.EvidenceRules
	// RespondToDispute may be repeated: a response that the channel has already is no error. Any error but a
	// [provider.ResponseRefusedError] leaves the outcome unknown. The verdict comes with the payment's outcome.
	RespondToDispute(ctx context.Context, response provider.DisputeResponse) error
}

// Offerer is a channel with methods for the hosted checkout.
type Offerer interface{ Offers() []provider.Offer }

// Check says why the channel cannot carry an order, beginning with what its adapter cannot do at all.
func (c *Configured) Check(order Order) error {
	_, captures := c.Channel.(Capturer)
	_, saves := c.Channel.(MethodSaver)
	switch {
	case order.ManualCapture && !captures:
		return problem.Invalid("capture", "the channel %q cannot authorize a payment and capture it later", c.Name)
	case order.SaveMethod && !saves:
		return problem.Invalid("save_method", "the channel %q cannot save a method", c.Name)
	case order.Saved != nil && !saves:
		return problem.Invalid("payment_method", "the channel %q cannot charge a saved method", c.Name)
	case order.Payment != nil && order.Payment.Imported:
		if err := c.checkImportedPayment(*order.Payment); err != nil {
			return err
		}
	}
	return c.Channel.Check(order)
}

// capture refuses for a channel that has been replaced, under the same name, by one that cannot.
func capture(channel Channel, ctx context.Context, order Order) (Outcome, error) { //nolint:revive // It stands beside method expressions.
	capturer, captures := channel.(Capturer)
	if !captures {
		return Outcome{}, provider.ErrNotSent
	}
	return capturer.Capture(ctx, order)
}
