// Package statemachine owns the life of an order, as two pure functions. [Decide] applies one input to an order, and
// [Next] says what its workflow does next. Neither reads a clock or a database.
package statemachine

import (
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

//go:generate go run ./diagram ../docs/reference/states.md

// State is all that decides what becomes of an order.
type State struct {
	Kind      Kind
	Amount    money.Money
	CreatedAt time.Time

	Status          Status
	Version         int // rises with each event
	UpdatedAt       time.Time
	DueAt           time.Time // of its next step; zero if there is none
	Review          Review
	Challenge       Review
	CancelRequested bool
	FailureCode     FailureCode
	FailureDetail   string
	Advice          RetryAdvice // after a decline
	BankReason      string      // the code with which a bank rejected or returned it
	Attention       *Attention

	// Sources are the accounts that give a part of a payment beside its channel, or get a part of a refund.
	Sources []Source

	// AwaitsToken marks a payment that is to save its method, until its channel has given the token.
	AwaitsToken bool
	// ChargesSavedMethod marks a payment that is taken with no buyer present.
	ChargesSavedMethod bool

	// Moved is what really changed hands, whatever the status says.
	Moved      money.Money
	BookedAt   *time.Time
	ReturnedAt *time.Time
	SettledAt  *time.Time
	// ReturnedShort is what banks on the way kept of a payout that came back.
	ReturnedShort int64

	// Route is nil if the order only moves money between our own accounts.
	Route *Route

	// Only the details of its own kind are set. A payout has none.
	Payment  *PaymentDetails
	Refund   *RefundDetails
	Transfer *TransferDetails

	Conditions Conditions
	Timing     Timing
}

// PaymentDetails is what only a payment has. Its amounts are in the currency that moved.
type PaymentDetails struct {
	ExpiresAt time.Time
	Escrowed  []id.Account // the payees whose shares have not been released
	ReleaseAt *time.Time
	Refunded  int64
	Disputed  int64
	// Authorization is set if the payment is captured on request, or once its channel has authorized it.
	Authorization *Authorization
	// DuplicateOf marks the record of another payment's attempt at a second channel. What that takes goes back.
	DuplicateOf id.Order
	// StatementDueAt is set if it is paid by a transfer to our own bank. By then its last day should have been stated.
	StatementDueAt time.Time
	// Imported is set if it was paid before the move to Payloom.
	Imported *Imported
}

// RefundDetails is what only a refund has.
type RefundDetails struct {
	Payment      id.Order
	FromSuspense bool // it gives back money that no payee was credited with
}

// TransferDetails is what only a transfer has.
type TransferDetails struct {
	ExecuteAt *time.Time
}

// Route is an order's way through its channels.
type Route struct {
	Channel    string
	Fallbacks  []string // the channels that are left to try
	Phase      Phase
	Ref        string // the channel's own name for the order
	NextAction *NextAction
	Attempts   []Attempt
	Inquiries  []Inquiry

	Polls    int       // calls since the last news, which set the wait before the next
	AnswerBy time.Time // after which the order needs attention, unless the channel says that it is pending
	GiveUpAt time.Time // after which the channel is no longer asked
	// Quarantined means that the order comes from a backup, and that its channel may know more than we do.
	Quarantined bool
}

// Attempt is what has been sent to one channel. Sends that are known not to have left do not count.
type Attempt struct {
	Channel string
	// InDoubt has the deadline of each send that is unanswered, until a query after that deadline is answered.
	InDoubt []time.Time
	// Reached means that some other send may have reached the channel.
	Reached bool
	// QueriedAt is the start of the last query that has ended, with or without an answer.
	QueriedAt time.Time
}

// Conditions is what holds around an order while an input is decided.
type Conditions struct {
	Paused         bool // a switch is against its channel, or against payouts
	Frozen         bool // an account that it takes money from is frozen
	Disputed       bool // a dispute has taken the money that a refund was to give back
	PayeeChanged   bool // a payout's payee has been changed, blocked or removed since it was made
	MethodRemoved  bool // the saved method that a payment charges has been removed
	Restoring      bool // a restore of the database is in progress
	PossibleRepeat bool // it was asked for during a restore, and nobody has released it
	// AsksByRepeating means that its channel cannot look for an order, but knows one that is sent again.
	AsksByRepeating bool
	Remittance      Remittance
	Checkout        Standing
	NotBefore       time.Time // its channel wants time between two refunds of one payment
}

// Timing holds the waits in an order's life.
type Timing struct {
	FirstQuery  time.Duration // from a pending answer to the first query; it doubles each time
	FirstRetry  time.Duration // the same after an unknown outcome
	LongestWait time.Duration // between queries
	FlagAfter   time.Duration // with no answer from the channel, after which the order needs attention
	GiveUpAfter time.Duration // without a verdict, after which a break is raised and queries stop
	CallTimeout time.Duration // of one call to a channel
	SendMargin  time.Duration // for which a send may still take effect after its call has ended
}

// Outgoing reports whether the order takes money out of its accounts' hands.
func (s State) Outgoing() bool { return s.Kind == Refund || s.Kind == Payout }

// Credited reports whether a payment's payees have been given its money.
func (s State) Credited() bool {
	return s.Status == Paid || s.Status == Settled || s.Status == Refunded
}

// InEscrow reports whether some payee's share of a payment waits to be released.
func (s State) InEscrow() bool {
	return s.Payment != nil && s.Credited() && len(s.Payment.Escrowed) > 0
}

// Phase returns where the order stands at its channel.
func (s State) Phase() Phase {
	if s.Route == nil {
		return PhaseUnsent
	}
	return s.Route.Phase
}

func (s State) quarantined() bool { return s.Route != nil && s.Route.Quarantined }

func (s State) fromSuspense() bool { return s.Refund != nil && s.Refund.FromSuspense }

func (s State) expiredAt(moment time.Time) bool {
	return s.Payment != nil && !moment.Before(s.Payment.ExpiresAt)
}

// closingAt reports whether, at that moment, the order is to be called off rather than carried on.
func (s State) closingAt(moment time.Time) bool {
	if s.Payment != nil && (s.Payment.DuplicateOf != "" || s.FailureCode == Duplicate) {
		return s.BookedAt == nil
	}
	return s.keepsAuthorization() ||
		IsOpen(s.Status) && (s.CancelRequested || s.expiredAt(moment) && !s.capturePending())
}

// inDoubtUntil returns the last deadline of the sends that may yet take effect, or zero if none may.
func (s State) inDoubtUntil() (last time.Time) {
	if s.Route == nil {
		return last
	}
	for _, attempt := range s.Route.Attempts {
		for _, deadline := range attempt.InDoubt {
			if deadline.After(last) {
				last = deadline
			}
		}
	}
	return last
}

// clone copies all that a decision changes in place.
func (s State) clone() State {
	if s.Route != nil {
		s.Route = new(*s.Route)
		s.Route.Attempts = slices.Clone(s.Route.Attempts)
	}
	if s.Payment != nil {
		s.Payment = new(*s.Payment)
		if s.Payment.Authorization != nil {
			s.Payment.Authorization = new(*s.Payment.Authorization)
		}
	}
	s.Sources = slices.Clone(s.Sources)
	return s
}
