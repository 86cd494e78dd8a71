package statemachine

import (
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

// Input is something that happens to an order.
type Input interface{ applyTo(*decision) error }

// From the order's workflow.
type (
	// StepDue has the order take a step, if that is still to do. Any step may come at any time.
	StepDue struct{ Step Step }
	// CallAnswered ends a [CallChannel]. An outcome that is unknown or unsent is an answer too.
	CallAnswered struct {
		Call    CallChannel
		Outcome Outcome
	}
	// TimePassed follows a call and the messages that came during it. It notices a channel that never decides.
	TimePassed struct{ LastAnswer Phase }
)

// In reply to an effect.
type (
	// RiskDecided answers [AskRisk].
	RiskDecided struct {
		Verdict Verdict
		Reason  string
		Wait    time.Duration // for a review or a challenge, at most
	}
	// FundsReserved answers [ReserveFunds].
	FundsReserved struct{ Cause string }
	// TransferPosted answers [PostTransfer].
	TransferPosted struct{}
	// LedgerRefused is the other answer to either of those.
	LedgerRefused struct {
		Code   FailureCode
		Detail string
	}
)

// From callers and staff.
type (
	// Accepted opens a new order.
	Accepted struct{ Cause string }
	// CancelRequested asks to call the order off.
	CancelRequested struct{}
	// RetryRequested has the order's channel asked now, and the named one too if a payment has failed over from it.
	RetryRequested struct{ Channel string }
	// HoldAnswered ends a review or a challenge.
	HoldAnswered struct {
		Hold     RiskHold
		Approved bool
		Reason   string
	}
	// FailedByOperators is the word of two operators, who have learned from the channel that the money will not move.
	FailedByOperators struct{ Reason string }
	// AcceptanceApproved gives the payees what a payment put into suspense, when its channel took another amount.
	AcceptanceApproved struct {
		Unclaimed int64 // what refunds and disputes have left of it
		Cause     string
	}
	// RefundApproved gives the payer what is left of a payment in suspense.
	RefundApproved struct {
		Unclaimed int64
		Cause     string
	}
	// ReleaseRequested frees one payee's escrowed share, or with no payee all of them.
	ReleaseRequested struct{ Payee id.Account }
)

// From channels and their statements.
type (
	// CalledBack is a callback, which may be stale, and may come from a channel that the order has left.
	CalledBack struct {
		Channel string
		Outcome Outcome
	}
	// BankConfirmed is a line of a bank's statement. A bank cannot be asked, so this is its answer.
	BankConfirmed struct {
		Outcome Outcome
		Source  string
		// Vouched means that the bank or two operators call a credit a return, and Reason says why it came back.
		Vouched bool
		Reason  BankReason
		// Late means that the bank booked a transfer after the day on which its payment expired.
		Late bool
	}
	// LineMatched is the statement line that settles the order.
	LineMatched struct{ Cause string }
	// LineTakenBack is the loss of that line to a corrected statement.
	LineTakenBack struct{ Cause string }
	// FeeBooked is a line that only changes the order's fee.
	FeeBooked struct{}
	// RefundedAtChannel starts and books a refund that somebody made there. It is never screened or sent.
	RefundedAtChannel struct{ Returned bool }
	// DisputeReported brings the dispute as it is stored, or a new one with only its ID.
	DisputeReported struct {
		Report    DisputeReport
		Dispute   Dispute
		Unclaimed Division    // what the payees have left of the payment
		SettledAs money.Money // what the payment's statement line gave for it, if it has one
		Adjusted  bool        // staff have dealt with the dispute's [Dispute.NoRateBreak]
		Current   bool        // as in [ApplyClaims]
	}
)

// From related orders.
type (
	// RefundCounted tells a payment that a refund has gone out, or with a negative amount that it has come back.
	RefundCounted struct {
		Refund id.Order
		Minor  int64
	}
	// ClaimsLifted tells a payment that its payees have money again which a dispute may be waiting for.
	ClaimsLifted struct {
		Dispute   Dispute
		Unclaimed Division
	}
	// Superseded ends a new duplicate, whose payment was taken through another channel. If its own channel may still
	// take the money, it is closed there at CloseAt.
	Superseded struct{ CloseAt time.Time }
)
