package statemachine

import (
	"time"

	"github.com/payloom/payloom/internal/base/id"
)

// Escrow, a settlement delay and a rolling reserve are one thing: a part of a payee's share of a payment, which is on
// hold until a condition is met. The rules here say what the parts of a share are. The ledger's holds follow them.

// Purpose is why a part of a share is held.
type Purpose string

// The purposes.
const (
	ForEscrow  Purpose = "escrow"
	ForPending Purpose = "pending"
	ForReserve Purpose = "reserve"
)

// HoldingStage is how far a share under a settlement plan has been freed.
type HoldingStage string

// The stages, in their order.
const (
	AllHeld     HoldingStage = "pending"
	ReserveHeld HoldingStage = "reserve"
	AllFreed    HoldingStage = "freed"
)

// Holding is how a settlement plan holds a share. It copies the terms that the plan had when the payment was booked.
type Holding struct {
	Plan         id.SettlementPlan `json:"plan"`
	Version      int               `json:"version"`
	OnPaid       bool              `json:"on_paid,omitempty"`
	DelayDays    int               `json:"delay_days,omitempty"`
	Reserve      int64             `json:"reserve,omitempty"` // the most that the reserve keeps of the share
	ReserveUntil time.Time         `json:"reserve_until,omitzero"`

	Stage HoldingStage `json:"stage"`
	// PendingUntil is zero while the share waits for the payment's statement line.
	PendingUntil time.Time `json:"pending_until,omitzero"`
	// LineWaived means that staff have written that line off, so the share does not wait for it.
	LineWaived bool `json:"line_waived,omitempty"`
	// Taken is what refunds, disputes and passed-on fees have taken of the share, whether it was held or not.
	Taken       int64   `json:"taken,omitempty"`
	ReserveHold id.Hold `json:"reserve_hold,omitempty"`
}

// Part is what one hold keeps of a share. With no amount, there is no hold.
type Part struct {
	Purpose   Purpose
	Minor     int64
	Hold      id.Hold
	ReleaseAt time.Time // zero until it is known
}

// HasPlan reports whether the share was booked under a settlement plan.
func (s Share) HasPlan() bool { return s.Holding.Plan != "" }

// Parts returns what is held of a payment's share: first the part that is drawn on first, and then the reserve.
func (s Share) Parts() [2]Part {
	if !s.HasPlan() {
		return [2]Part{{Purpose: ForEscrow, Minor: s.Held, Hold: s.Hold}, {Purpose: ForReserve}}
	}
	reserve := Part{Purpose: ForReserve, Minor: min(s.Held, s.Holding.Reserve), Hold: s.Holding.ReserveHold}
	pending := Part{Purpose: ForPending, Minor: s.Held - reserve.Minor, Hold: s.Hold}
	pending.ReleaseAt, reserve.ReleaseAt = s.releaseTimes()
	return [2]Part{pending, reserve}
}

// HeldIn returns the share once the ledger has those parts of it on hold.
func (s Share) HeldIn(parts [2]Part) Share {
	s.Held, s.Hold, s.Holding.ReserveHold = parts[0].Minor+parts[1].Minor, parts[0].Hold, parts[1].Hold
	return s
}

// releaseTimes are unknown in escrow too. The reserve is never freed before the pending part.
func (s Share) releaseTimes() (pending, reserve time.Time) {
	h := s.Holding
	if s.Escrowed || h.PendingUntil.IsZero() {
		return pending, reserve
	}
	if h.ReserveUntil.After(h.PendingUntil) {
		return h.PendingUntil, h.ReserveUntil
	}
	return h.PendingUntil, h.PendingUntil
}

// mostHeld returns how much of the share is held if nothing has been taken of it.
func (s Share) mostHeld() int64 {
	switch {
	case s.Escrowed, s.Holding.Stage == AllHeld:
		return s.Minor
	case s.Holding.Stage == ReserveHeld:
		return s.Holding.Reserve
	}
	return 0
}

// withLeft holds what may be held of an amount. One below zero is made good before anything is held again.
func (s Share) withLeft(minor int64) Share {
	s.Held, s.Overdrawn = min(max(minor, 0), s.mostHeld()), max(-minor, 0)
	if s.mostHeld() == 0 {
		s.Overdrawn = 0
	}
	return s
}

// Under puts a share that is about to be credited under a plan's terms.
func (s Share) Under(terms Holding) Share {
	terms.Stage, terms.Taken = AllHeld, s.Minor
	s.Holding = terms
	return s
}

// Changed returns the share once its payee has that much more of the payment's money, or less.
// Money leaves from what is held first, and comes back to it.
func (s Share) Changed(minor int64) Share {
	left := s.Held - s.Overdrawn + minor
	if s.HasPlan() {
		// A payee that has been given more than its share gives that back before anything that is held.
		s.Holding.Taken -= minor
		left = max(left, s.mostHeld()-s.Holding.Taken)
	}
	return s.withLeft(left)
}

// OutOfEscrow returns the share once only its plan, if it has one, holds it.
func (s Share) OutOfEscrow(now time.Time) Share {
	s.Escrowed = false
	return s.Freed(now).Changed(0)
}

// Freed returns the share without the parts that are due.
func (s Share) Freed(now time.Time) Share {
	pending, reserve := s.releaseTimes()
	switch {
	case pending.IsZero(), now.Before(pending):
		return s
	case !now.Before(reserve):
		s.Holding.Stage = AllFreed
	case s.Holding.Stage == AllHeld:
		s.Holding.Stage = ReserveHeld
	}
	return s.Changed(0)
}

// Delay returns when a delay of so many business days ends, if it begins now.
type Delay func(days int) time.Time

// Following returns the share as its payment stands. Its delay begins once it waits for no statement line.
// If it comes to wait for one again, all that is left of it is held again.
func (s Share) Following(payment State, delay Delay) Share {
	if !s.HasPlan() {
		return s
	}
	h := &s.Holding
	h.LineWaived = h.LineWaived && payment.SettledAt == nil
	waits := !h.OnPaid && !h.LineWaived && payment.awaitsProof()
	switch begun := !h.PendingUntil.IsZero(); {
	case !waits && !begun:
		h.PendingUntil = delay(h.DelayDays)
	case waits && begun:
		h.PendingUntil, h.Stage = time.Time{}, AllHeld
		return s.withLeft(s.Minor - h.Taken)
	}
	return s
}

// awaitsProof reports whether a channel has yet to show a payment's money. It owes none for one that is refunded.
func (s State) awaitsProof() bool {
	return s.Route != nil && s.SettledAt == nil && s.Status != Refunded
}
