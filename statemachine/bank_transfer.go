package statemachine

import (
	"time"

	"github.com/payloom/payloom/internal/base/money"
)

// A bank tells of a transfer only days after it has booked it. So a payment to our own bank is judged by the
// statement's dates, and the clock only says when a person should look for that statement.

type (
	// StatedUnpaid is a bank's word that no transfer came for a payment up to the day on which it expired.
	StatedUnpaid struct{}
	// RefundRefused answers [RefundUnexpected], if no file could carry the refund to the payer.
	RefundRefused struct {
		Amount money.Money
		Why    string
	}
)

// awaitsTransfer reports whether a payment lacks nothing but its line on our own bank's statement.
func (s State) awaitsTransfer() bool {
	return s.Payment != nil && !s.Payment.StatementDueAt.IsZero() && s.Status == Paying && !s.CancelRequested &&
		s.Phase() == PhasePending && s.inDoubtUntil().IsZero()
}

// waitForTransfer takes the place of every call, since a bank has no answer to give.
func (d *decision) waitForTransfer() {
	d.Route.Polls = 0
	switch {
	case !d.expiredAt(d.now):
		d.DueAt = d.Payment.ExpiresAt
	case d.now.Before(d.Payment.StatementDueAt):
		d.DueAt = d.Payment.StatementDueAt
	default:
		d.DueAt = time.Time{}
		d.flag(AttentionOverdue, "it has expired, and "+d.Route.Channel+" has not shown whether it was paid in time: "+
			"bring the statements up to that day, and resolve any break for a credit of its amount")
	}
}

func (StatedUnpaid) applyTo(d *decision) error {
	if !d.awaitsTransfer() || !d.expiredAt(d.now) {
		return nil
	}
	return d.expireUnpaid()
}

func (d *decision) expireUnpaid() error {
	d.Route.Phase = PhaseClosed
	return d.cancel(refusal)
}

func (in RefundRefused) applyTo(d *decision) error {
	d.raise(leftInSuspense, word(Refunded), word(d.Status),
		in.Amount.String()+" came too late and stays in suspense, since "+in.Why)
	return nil
}
