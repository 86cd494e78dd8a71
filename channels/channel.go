// Package channels owns the interface to payment providers, and the set that is configured.
// Each adapter has a folder here, and passes the contract in channeltest.
package channels

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

type (
	// Order is what an adapter is asked about: a payment, a refund or a payout.
	Order = provider.Instruction
	// Outcome is its provider's answer.
	Outcome = provider.Outcome
	// Callback is a message that the provider sends by itself.
	Callback = provider.Callback
)

var (
	// ErrIrrelevant marks a genuine callback that tells nothing about any order. It is acknowledged.
	ErrIrrelevant = errors.New("the callback is about no order")
	// ErrStatementNotReady means that the provider has yet to make the day's statement.
	ErrStatementNotReady = errors.New("the statement is not ready")
)

// Channel is a payment provider.
//
// From Send, Query and Close, an error means that the outcome is unknown: a timeout, a 5xx, a code
// that the adapter does not know. Only a definite answer is an [Outcome]. An adapter never repeats a
// request by itself: the order's workflow does.
type Channel interface {
	// Check says, with no call, why the channel cannot carry an order. Its problem goes to the caller.
	Check(order Order) error
	// Send asks for the order to be carried out. Sending it again must not move money again.
	Send(ctx context.Context, order Order) (Outcome, error)
	// Query asks where the order stands. After [provider.Absent] it is sent again, unless it is acknowledged.
	Query(ctx context.Context, order Order) (Outcome, error)
	// Close asks that a payment can no longer be made, and tells where it then stands.
	Close(ctx context.Context, order Order) (Outcome, error)

	// ReadCallback verifies a callback on its raw bytes, checks that it is for our merchant, and reads it.
	// Any error but [ErrIrrelevant] has the provider deliver it again.
	ReadCallback(ctx context.Context, header http.Header, body []byte) (Callback, error)
	// Acknowledgement is the reply which tells the provider that a callback is stored.
	Acknowledgement() Reply

	// Statement writes the files of the day's statement. A day on which nothing moved may have none.
	Statement(ctx context.Context, date calendar.Date, newFile NewFile) error

	// Probe proves the credentials with calls that move no money. Its error says which setting is wrong.
	Probe(ctx context.Context) error
}

// ByKind is an operation for which a provider has one call for each kind of order.
type ByKind struct{ Payment, Refund, Payout provider.Call }

// Call makes the call for the order's kind.
func (b ByKind) Call(ctx context.Context, order Order) (Outcome, error) {
	switch order.Kind {
	case sm.Refund:
		return b.Refund(ctx, order)
	case sm.Payout:
		return b.Payout(ctx, order)
	default:
		return b.Payment(ctx, order)
	}
}

// EarlyRefunder is a channel whose statement lists a refund on the day it is accepted, whether or not it succeeds.
type EarlyRefunder interface{ ListsRefundsEarly() }

// RefundSpacer is a channel that wants some time between two refunds of one payment.
type RefundSpacer interface{ RefundGap() time.Duration }

// Repeater is a channel that can find an unanswered refund or payout only by sending it again under the same key.
type Repeater interface{ AsksByRepeating() }

// MethodDefaulter is a channel that takes a payment which names no method by one of its methods.
type MethodDefaulter interface{ DefaultMethod() string }

// EarlyPayer is a channel whose statement may list a payment while it is pending, and take it back if it fails.
type EarlyPayer interface{ ListsPaymentsEarly() }

// NewFile begins one file of a statement.
type NewFile func(statement.Layout) (io.Writer, error)

// Reply is an HTTP answer in a provider's own format.
type Reply struct {
	Status      int
	ContentType string
	Body        []byte
}

// Adapter makes a channel from its settings and the URL to which its provider should call back. It makes no call.
type Adapter func(settings config.Settings, callbackURL string) (Channel, error)
