package wire

import "github.com/payloom/payloom/statemachine"

// The API shows these as the state machine has them.
type (
	// OrderKind is what sort of order it is.
	OrderKind = statemachine.Kind
	// OrderStatus is where an order stands.
	OrderStatus = statemachine.Status
	// Review is how a review or a challenge stands.
	Review = statemachine.Review
	// Attention is why an order needs a person.
	Attention = statemachine.Attention
	// Headline is where an order's money stands.
	Headline = statemachine.Headline
	// NextAction is what the buyer or the payee must do.
	NextAction = statemachine.NextAction
	// DisputeStatus is where a dispute stands.
	DisputeStatus = statemachine.DisputeStatus
)
