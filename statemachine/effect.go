package statemachine

import (
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Effect is something that must commit together with an order's new state. Effects are carried out in order.
type Effect interface{ isEffect() }

type effect struct{}

func (effect) isEffect() {}

// For the record.
type (
	// Publish sends an event that shows the order as it stood then. With a cause, it also adds to the history.
	Publish struct {
		effect
		Event string // what follows the kind in its type, as "paid" does in payment.paid
		Order State
		From  Status
		Cause string
	}
	// RaiseBreak lists the order for a person.
	RaiseBreak struct {
		effect
		Reason           BreakReason
		Expected, Actual Figure
		Detail           string
	}
	// ResolveBreak closes that break, if it was raised.
	ResolveBreak struct {
		effect
		Reason BreakReason
	}
	// StoreDispute stores a new version of a dispute, with its event.
	StoreDispute struct {
		effect
		Event   string
		Dispute Dispute
	}
)

// On the ledger.
type (
	// ReserveFunds holds the shares of a refund or payout, or the sources of a payment.
	// [FundsReserved] or [LedgerRefused] follows.
	ReserveFunds struct {
		effect
		Cause string
	}
	// PostTransfer moves an order's money between our own accounts. [TransferPosted] or [LedgerRefused] follows.
	PostTransfer struct{ effect }
	// FreeFunds ends the holds of an order that has moved no money.
	FreeFunds struct{ effect }
	// FreeEscrow ends the holds on those payees' shares of a payment.
	FreeEscrow struct {
		effect
		Payees []id.Account
	}
	// Book posts what a channel has done. The ledger cannot refuse it.
	Book struct {
		effect
		Entry  Entry
		Amount money.Money
		// WithoutSources means that only the channel's part of a refund moves.
		WithoutSources bool
	}
	// CreditFromSuspense shares out what a payment has in suspense among its payees. The ledger may refuse it.
	CreditFromSuspense struct{ effect }
	// BookDispute posts a dispute's money, as borne by those payees and by suspense. The ledger cannot refuse it.
	BookDispute struct {
		effect
		Division
		Dispute    id.Dispute
		Entry      Entry
		Amount     money.Money // what moves at the channel, in the dispute's currency
		InSuspense int64
	}
)

// Entry is what a posting is for.
type Entry string

// The entries.
const (
	EntryPayment      Entry = "payment"       // credits the payees
	EntryUnexpected   Entry = "unexpected"    // puts a payment that no payee may have into suspense
	EntryOutflow      Entry = "outflow"       // debits a refund or payout, from its holds if it still has them
	EntryReturn       Entry = "return"        // gives one back
	EntryDispute      Entry = "dispute"       // debits a dispute
	EntryDisputeWon   Entry = "dispute_won"   // gives one back
	EntryDisputeMoved Entry = "dispute_moved" // moves one from suspense to the payees
)

// Towards risk and the channel.
type (
	// AskRisk screens the order. [RiskDecided] follows.
	AskRisk struct{ effect }
	// CallChannel is a call that is committed first, and then made outside any transaction. [CallAnswered] follows.
	CallChannel struct {
		effect
		Operation    Operation
		Channel      string
		StartedAt    time.Time
		InDoubtUntil time.Time // of a send, a capture, or a query that may repeat a send
		FormerRef    string    // what a channel that the payment has left calls it, if that is known

		// As the order stood when the call left. Other steps may run before it is answered.
		version     int
		dueAt       time.Time
		phase       Phase
		quarantined bool
	}
	// RecordAnswer stores a call's answer, and the deadlines of the sends that are no longer in doubt for it.
	RecordAnswer struct {
		effect
		Call       CallChannel
		Outcome    Outcome
		DoubtEnded []time.Time
	}
	// LiftQuarantine notes that the channel has said where a restored order stands.
	LiftQuarantine struct{ effect }
	// AddToRemittance puts a payout into the file that is being gathered.
	AddToRemittance struct{ effect }
)

// Operation is something that a channel is asked about an order.
type Operation string

// The operations.
const (
	Send  Operation = "send"
	Query Operation = "query"
	// Close also voids an authorization.
	Close   Operation = "close"
	Capture Operation = "capture"
)

// isSend reports whether the operation can move money, so that it is in doubt until it is answered.
func (o Operation) isSend() bool { return o == Send || o == Capture }

// For related orders, and for further decisions.
type (
	// RefundUnexpected opens a refund of what a payment has put into suspense.
	RefundUnexpected struct {
		effect
		Amount   money.Money
		Cause    string
		Approved bool // by two operators
	}
	// CountRefund has a refund's payment decide [RefundCounted].
	CountRefund struct {
		effect
		Minor int64
	}
	// LiftClaims has a payment, or a refund's payment, look at what waits for its payees' money.
	LiftClaims struct{ effect }
	// ApplyClaims books the outside refunds of a payment, and has it decide [DisputeReported] for each dispute.
	ApplyClaims struct {
		effect
		OutsideRefunds []RefundReport
		Disputes       []DisputeReport
		Current        bool // the reports answer a query, and so cannot be stale
	}
	// TrackDuplicate gives a payment's attempt at another channel an order of its own, unless it has one.
	// That order is told the outcome, if there is one.
	TrackDuplicate struct {
		effect
		Route   Route
		Amount  money.Money // that the channel was asked for
		CloseAt time.Time
		Outcome *Outcome
	}
	// DecideNext has the order decide another input, once the effects before it are done.
	DecideNext struct {
		effect
		Input Input
	}
)

// BreakReason is why an order needs a person. Each has a break of its own, so that none hides another.
type BreakReason struct {
	Name string
	Kind BreakKind
}

// BreakKind is what a break's two figures disagree about.
type BreakKind string

// The kinds of break that orders raise.
const (
	StatusMismatch BreakKind = "status_mismatch"
	AmountsDiffer  BreakKind = "amount_mismatch"
	LedgerMismatch BreakKind = "ledger_mismatch"
)

var (
	noVerdict       = BreakReason{"no_verdict", StatusMismatch}
	wentOutAnyway   = BreakReason{"went_out_anyway", StatusMismatch}
	leftInSuspense  = BreakReason{"left_in_suspense", StatusMismatch}
	paymentReturned = BreakReason{"payment_returned", StatusMismatch}
	otherAmount     = BreakReason{"other_amount", AmountsDiffer}
)

// Figure is one side of a break: an amount, or else a word.
type Figure struct {
	Amount money.Money
	Word   string
}

func word[W Status | Phase](w W) Figure { return Figure{Word: string(w)} }
