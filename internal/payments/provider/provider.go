// Package provider owns what a channel is told about an order, and what it answers.
package provider

import (
	"context"
	"errors"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

// Instruction is an order as its channel sees it.
// From one call to the next, only its reference and what has come of earlier calls change.
type Instruction struct {
	Channel     string
	Kind        sm.Kind
	OrderNo     id.OrderNo
	Amount      money.Money
	Method      string
	Options     wire.Pairs
	Description string
	Destination wire.Pairs // a payout's payee, which no error or reason may quote
	CreatedAt   time.Time  // before its first send
	ExpiresAt   *time.Time
	// ReturnURL is where the buyer goes from the channel's page, paid or not. It stands in for any option to that end.
	ReturnURL string
	// ManualCapture asks for an authorization, and no more.
	ManualCapture bool
	// Authorized means that the channel has reported the payment's authorization before.
	Authorized bool
	// Capture is the part of Amount to take. It is set once that is decided, and the rest is let go.
	Capture money.Money
	// SaveMethod asks for a token with which the buyer can be charged again.
	SaveMethod bool
	// Saved is charged with no buyer present. At intake it may have no token.
	Saved *SavedMethod
	// ChannelRef is the first reference that the channel gave, or else the one that came with its success.
	ChannelRef string
	// Acknowledged means that the order has been answered as pending, so its buyer may have a way to pay.
	Acknowledged bool
	// Unanswered means that a send of a refund or a payout may have reached the channel, which has given no reference.
	// A channel that cannot look for our number must then never say that the order is absent.
	Unanswered bool
	// MayRepeat lets the query of such an order ask by sending it again, under the same key: nothing holds it back.
	MayRepeat bool
	// Booked means that the channel has reported the order's success before, and that it is on our books.
	Booked bool
	// Imported marks a payment that other software made. Its number is that software's, if the import gave one.
	Imported bool
	Payment  *Instruction // that a refund gives back, with the amount that was taken
}

// Operation is something that a channel is asked about an order.
type Operation = sm.Operation

// The operations.
const (
	Send    = sm.Send
	Query   = sm.Query
	Close   = sm.Close
	Capture = sm.Capture
)

// Call asks a channel. An error means that the outcome is unknown.
type Call func(ctx context.Context, order Instruction) (Outcome, error)

// ErrNotSent is the one error of a [Call] that leaves no doubt: nothing reached the channel.
var ErrNotSent = errors.New("nothing was sent")

// Callback is a channel's verified message about an order, which we may not have.
type Callback struct {
	EventID string // the same each time that the channel repeats it
	OrderNo id.OrderNo
	Outcome Outcome
	// Method is set instead of an order if there is news of a saved method, which is then queried.
	Method *MethodHint
	// HasToken means that the message may quote a saved method's token, so that its body is not kept.
	HasToken bool
	// OnlyIfImported marks news of a payment that other software made, which is dropped unless that was imported.
	OnlyIfImported bool
}
