package statemachine

import (
	"cmp"
	"time"

	"github.com/payloom/payloom/internal/base/money"
)

// Phase is where an order stands at its channel.
type Phase string

// What a channel can say.
const (
	// PhaseAbsent means that it has no order under that number.
	PhaseAbsent Phase = "absent"
	// PhasePending means that it may still succeed. A declined attempt that the buyer can repeat is pending.
	PhasePending Phase = "pending"
	// PhaseAuthorized means that the buyer has agreed, and that no money moves until we capture it.
	PhaseAuthorized Phase = "authorized"
	PhaseSucceeded  Phase = "succeeded"
	// PhaseFailed and PhaseClosed mean that the money will not move.
	PhaseFailed Phase = "failed"
	PhaseClosed Phase = "closed"
	// PhaseReturned means that it succeeded, and the money came back.
	PhaseReturned Phase = "returned"
)

// What we may know instead.
const (
	PhaseUnsent  Phase = "unsent"
	PhaseUnknown Phase = "unknown"
	// PhaseCapturing means that a capture has left with no answer.
	PhaseCapturing Phase = "capturing"
)

func (p Phase) isRefusal() bool { return p == PhaseFailed || p == PhaseClosed }

func (p Phase) isNoAnswer() bool { return p == PhaseUnsent || p == PhaseUnknown }

// Outcome is what a channel reports of an order. It is stored with callbacks, so its JSON must stay readable.
type Outcome struct {
	State      Phase       `json:"state"`
	Amount     money.Money `json:"amount,omitzero"` // what moved or is authorized; required in those phases
	ChannelRef string      `json:"channel_ref,omitempty"`
	NextAction *NextAction `json:"next_action,omitempty"`
	Reason     string      `json:"reason,omitempty"` // of a failure, or of the need for a person
	// ActionLife is how long a payment's NextAction works, if that may be less than the payment has left.
	ActionLife time.Duration `json:"action_life,omitempty"`
	// NeedsPerson marks a pending order that the channel will not finish until somebody steps in.
	NeedsPerson bool `json:"needs_person,omitempty"`
	// CaptureBefore is when an authorization lapses.
	CaptureBefore time.Time `json:"capture_before,omitzero"`
	// Lapsed marks a closed payment whose authorization the channel has let go by itself.
	Lapsed bool `json:"lapsed,omitempty"`
	// Advice comes with a declined payment. With a pending one it means that the buyer's last try was declined.
	Advice RetryAdvice `json:"advice,omitempty"`
	// Saved is the method that a payment was asked to save. It comes with the authorization or the success.
	Saved *SavedMethod `json:"saved,omitempty"`
	// Disputes are those of a payment that has succeeded. Leaving one out says nothing about it.
	Disputes []DisputeReport `json:"disputes,omitempty"`
	// OutsideRefunds are the refunds of such a payment that we did not ask for. Leaving one out says nothing either.
	OutsideRefunds []RefundReport `json:"outside_refunds,omitempty"`
	// Notes tell the timeline what passed in the call, also when it comes with an error.
	Notes []string `json:"-"`
}

func (out Outcome) reason() string { return cmp.Or(out.Reason, "the channel gave no reason") }

// RetryAdvice says whether a new payment can succeed where one was declined.
type RetryAdvice string

// The advice.
const (
	// TryLater means that the same method may work another time, as after a lack of funds.
	TryLater RetryAdvice = "try_later"
	// AskBuyer means that the buyer must be present, or must correct the method.
	AskBuyer RetryAdvice = "ask_buyer"
	// DoNotRetry means that the method will never work, as with a stolen card.
	DoNotRetry RetryAdvice = "do_not_retry"
)

// SavedMethod is a channel's token for charging a buyer who is not present.
type SavedMethod struct {
	Token    string `json:"token"`
	Customer string `json:"customer,omitempty"` // the channel's name for the owner, if a charge must give it
	Brand    string `json:"brand,omitempty"`
	Last4    string `json:"last4,omitempty"`
	ExpMonth int    `json:"exp_month,omitempty"`
	ExpYear  int    `json:"exp_year,omitempty"`
	// Imported marks a token that other software was given, until its channel has been asked about it.
	Imported bool `json:"imported,omitempty"`
}

// NextAction is what the buyer or the payee must do for the order to go on.
type NextAction struct {
	Params map[string]string `json:"params,omitempty"`
	Type   ActionType        `json:"type"`
	URL    string            `json:"url,omitempty"`
}

// ActionType is how a [NextAction] is carried out.
type ActionType string

// The types of action.
const (
	ActionRedirect     ActionType = "redirect"
	ActionQRCode       ActionType = "qr_code"
	ActionSDK          ActionType = "sdk"
	ActionBankTransfer ActionType = "bank_transfer"
)

// DisputeReport tells of a dispute for which the channel has taken money from us.
type DisputeReport struct {
	// ChannelRef is also the reference of the dispute's statement lines.
	ChannelRef string `json:"channel_ref"`
	// Status is won, or partly won, only once the money is back.
	Status DisputeStatus `json:"status"`
	Amount money.Money   `json:"amount"` // in the currency of its statement lines
	Reason string        `json:"reason,omitempty"`
	// Converted is the amount in the payment's currency, if that is another and the channel gives it.
	Converted money.Money `json:"converted,omitzero"`
	// PartWon is the minor units that are back, if the dispute is partly won.
	PartWon int64 `json:"part_won,omitempty"`
	// EvidenceDueBy is zero if the channel takes no evidence, or no more.
	EvidenceDueBy time.Time `json:"evidence_due_by,omitzero"`
	// EvidenceSubmitted means that the channel has our answer, through Payloom or not.
	EvidenceSubmitted bool `json:"evidence_submitted,omitempty"`
	// TakenAt is when the money was taken, if the channel says.
	TakenAt time.Time `json:"taken_at,omitzero"`
}

// RefundReport tells of a refund that somebody made at the channel, and for which it has taken money from us.
type RefundReport struct {
	// ChannelRef is also the reference of the refund's statement lines.
	ChannelRef string      `json:"channel_ref"`
	Amount     money.Money `json:"amount"` // in the payment's currency
	Returned   bool        `json:"returned,omitempty"`
	MadeAt     time.Time   `json:"made_at,omitzero"` // if the channel says
}
