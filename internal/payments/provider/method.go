package provider

import (
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

// SavedMethod is a channel's token for charging a buyer who is not present.
type SavedMethod = sm.SavedMethod

// MethodSetup is a saved method as its channel sees it.
type MethodSetup struct {
	Channel   string
	ID        id.PaymentMethod // from which idempotency keys are made
	Method    string
	Currency  money.Currency // may be empty
	Options   wire.Pairs
	ReturnURL string
	CreatedAt time.Time
	// ChannelRef is the channel's name for the setup, once it has given one. A method that a payment saved has none.
	ChannelRef string
	// Saved is set once the method is active.
	Saved *SavedMethod
}

// MethodOutcome is what a channel reports of a saved method.
type MethodOutcome struct {
	// State is [Pending] while the buyer has yet to agree, and [Succeeded] while the method can be charged.
	// It is [Absent] for a setup that never arrived, and [Failed] or [Closed] if the method cannot be charged, for good.
	State      State
	ChannelRef string
	NextAction *sm.NextAction
	Saved      *SavedMethod // required if it has succeeded
	Reason     string
}

// MethodHint names a saved method by whichever of the two a callback has.
type MethodHint struct {
	ID    id.PaymentMethod
	Token string
}
