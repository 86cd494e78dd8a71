package statemachine

import (
	"errors"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
)

// Remittance is where a bank's pending refund or payout stands with the files that go to that bank.
type Remittance struct {
	Stage RemittanceStage
	// OverdueAt is when it has been at that stage too long.
	OverdueAt time.Time
	// Evidence is read only for an order that needs attention, and that the bank may have.
	Evidence Evidence
	// OfRun marks a payout of a run, which is one of too many to look at while they wait.
	OfRun bool
}

// RemittanceStage is how far an order has come on its way to a bank.
type RemittanceStage int

// The stages.
const (
	NoRemittanceDue  RemittanceStage = iota // it is a payment, or its channel is no bank
	AwaitsRemittance                        // it is in no file, so it has not left
	PerhapsRemitted                         // it is in no file, but a restore may have forgotten one
	InReadyFile                             // nobody has taken its file yet
	WithBank                                // its file has been handed over, or the bank has told of it
)

// Evidence is what a bank's statements say of the days on which it may have paid a transfer.
type Evidence struct {
	From, Through calendar.Date
	// Stated means that the bank has told every entry of those days.
	Stated bool
	// Debit is the reference of a line that nothing explains, and that could be the transfer.
	Debit string
}

// CheckUnpaid returns why the statements do not rule out that the bank has paid, if they do not.
func (e Evidence) CheckUnpaid() error {
	switch {
	case e.Debit != "":
		return invalid("the bank may have paid it with the debit %q: resolve that line's break first", e.Debit)
	case !e.Stated:
		return invalid("the bank may have paid it: first reconcile its statements of every day from %s through %s",
			e.From, e.Through)
	}
	return nil
}

// ErrNoLongerDue refuses to hand over a file, one of whose orders has ended or reached the bank in another way.
var ErrNoLongerDue = errors.New("it is no longer to be paid")

// For a bank's files.
type (
	// RemittanceGathered offers a refund or payout its place in a file.
	RemittanceGathered struct{}
	// RemittanceUnfit keeps one out of a file whose format cannot carry it.
	RemittanceUnfit struct{ Cause string }
	// RemittanceHandedOver lets its file go to the bank. An error keeps the whole file back.
	RemittanceHandedOver struct{}
)

// awaitsHandOver reports whether the bank's channel has accepted the order, and no known file has taken it there.
func (s State) awaitsHandOver() bool {
	stage := s.Conditions.Remittance.Stage
	return s.Phase() == PhasePending && stage != NoRemittanceDue && stage != WithBank
}

func (RemittanceGathered) applyTo(d *decision) error {
	if !d.awaitsHandOver() || d.Conditions.Remittance.Stage == InReadyFile {
		return nil
	}
	switch d.maySend(d.now) {
	case noObstacle:
		d.unflagAny()
		d.emit(AddToRemittance{})
	case accountFrozen:
		d.flagAsFrozen()
	case payeeChanged:
		// One that a forgotten file may have taken to the bank keeps its funds, and stays out of this file.
		if d.mayReleaseFunds(withdrawal) == nil {
			return d.failAsPayeeChanged()
		}
	default:
	}
	return nil
}

func (in RemittanceUnfit) applyTo(d *decision) error {
	if d.maySend(d.now) == noObstacle {
		d.flag(AttentionUnfitForFile, fmt.Sprintf("the bank's files cannot carry it (%s): cancel the %s, and make "+
			"a new one", in.Cause, d.Kind))
	}
	return nil
}

func (RemittanceHandedOver) applyTo(d *decision) error {
	if d.Conditions.Remittance.Stage != InReadyFile {
		return ErrNoLongerDue
	}
	switch d.maySend(d.now) {
	case noObstacle:
		d.unflagAny()
		return nil
	case accountFrozen:
		return invalid("its money would leave a frozen account: unfreeze that, or void the file and gather again")
	case heldByRestore:
		return invalid("a restore holds it: see `payloom restore check`")
	case paused:
		return invalid("payouts through %s are paused: lift the pause, and ask again", d.Route.Channel)
	default:
		return ErrNoLongerDue
	}
}

func (d *decision) unflagAny() {
	if d.Attention != nil {
		d.unflag(d.Attention.Reason)
	}
}

// watchRemittance follows a bank's answer that the order is pending, which is all that a bank ever answers.
func (d *decision) watchRemittance() {
	remittance := d.Conditions.Remittance
	if giveUpAt := remittance.OverdueAt.Add(d.Timing.GiveUpAfter); giveUpAt.After(d.Route.GiveUpAt) {
		d.Route.GiveUpAt = giveUpAt
	}
	switch {
	case d.Attention != nil && d.Attention.Reason == AttentionUnfitForFile:
		d.renewPatience() // Only a file that takes it ends that.
	case d.now.Before(remittance.OverdueAt):
		d.unflagAny()
		// A bank has no answer to a query, and a file checks again whatever else a look would notice.
		if remittance.OfRun && !d.CancelRequested && d.inDoubtUntil().IsZero() {
			d.DueAt = remittance.OverdueAt
		}
	case d.Attention == nil || d.Attention.Detail != overdueAdvice[remittance.Stage]:
		d.Attention = nil // Any flag that it has is of another stage.
		d.flag(AttentionChannelRequest, overdueAdvice[remittance.Stage])
	}
}

var overdueAdvice = map[RemittanceStage]string{
	AwaitsRemittance: "it is overdue, and in no remittance: gather the waiting payouts, or cancel it",
	PerhapsRemitted: "it is overdue, and a restore may have forgotten its remittance: reconcile the bank's " +
		"statements, and gather it if the bank never had it",
	InReadyFile: "it is overdue, and its remittance has not been handed over: give the file to the bank, or void it",
	WithBank: "it is overdue, and no statement has confirmed it: reconcile the bank's statements, and ask the bank " +
		"whether it took the transfer",
}

// checkUnpaidByBank keeps operators from freeing the funds of a transfer that a bank may pay, or have paid.
// Age alone shows neither.
func (s State) checkUnpaidByBank() error {
	switch remittance := s.Conditions.Remittance; remittance.Stage {
	case InReadyFile:
		return invalid("it is in a remittance that is ready for the bank: void that, and cancel the %s", s.Kind)
	case PerhapsRemitted, WithBank:
		return remittance.Evidence.CheckUnpaid()
	default:
		return nil
	}
}
