package statemachine

import (
	"errors"
	"slices"
	"time"
)

// obstacle is what keeps an order from its channel.
type obstacle int

const (
	noObstacle obstacle = iota
	nothingToSend
	paymentDisputed
	accountFrozen
	heldByRestore
	payeeChanged
	methodRemoved
	paused
	tooSoon
)

// maySend is the one rule for handing an order to its channel, or to a bank's file.
func (s State) maySend(now time.Time) obstacle {
	switch {
	case s.Status != Paying:
		return nothingToSend
	case !s.neverTaken() && !s.awaitsHandOver():
		return nothingToSend
	case s.closingAt(now):
		return nothingToSend
	case s.Conditions.Disputed:
		return paymentDisputed
	case s.Outgoing() && s.Conditions.Frozen:
		return accountFrozen
	case s.Unattended() && (s.Conditions.Restoring || s.Conditions.PossibleRepeat):
		return heldByRestore
	case s.Conditions.PayeeChanged:
		return payeeChanged
	case s.Conditions.MethodRemoved:
		return methodRemoved
	case s.Conditions.Paused:
		return paused
	case now.Before(s.Conditions.NotBefore):
		return tooSoon
	}
	return noObstacle
}

// neverTaken reports whether, as far as we know, nothing has come of any send.
func (s State) neverTaken() bool {
	phase := s.Phase()
	return phase == PhaseUnsent || phase == PhaseAbsent ||
		phase == PhasePending && s.Conditions.Remittance.Stage == AwaitsRemittance
}

// grounds is why funds are to be freed.
type grounds int

const (
	refusal       grounds = iota // by risk, the ledger or the channel
	withdrawal                   // by the caller, by expiry or by a dispute, before the channel has it
	operatorsWord                // that the channel will never move the money
	holdingEnded                 // a payee's part is due out of escrow, a settlement delay or a reserve
)

var (
	errSendInDoubt = errors.New("a send is unanswered, and may yet move the money")
	errAtChannel   = errors.New("its channel may have it")
)

// mayReleaseFunds is the one rule for giving up an order and for freeing what it holds.
func (s State) mayReleaseFunds(on grounds) error {
	switch {
	case s.Conditions.Restoring && (on == operatorsWord || on == holdingEnded):
		return ErrRestoring
	case on == holdingEnded:
		return nil
	case on == withdrawal && !s.neverTaken():
		return errAtChannel
	case on == operatorsWord && s.checkUnpaidByBank() != nil:
		return s.checkUnpaidByBank()
	case on == operatorsWord && s.queriedSinceSendsExpired():
		return nil // A channel that is gone never answers.
	case !s.inDoubtUntil().IsZero():
		return errSendInDoubt
	}
	return nil
}

func (s State) queriedSinceSendsExpired() bool {
	return s.Route != nil && !slices.ContainsFunc(s.Route.Attempts, func(a Attempt) bool {
		return slices.ContainsFunc(a.InDoubt, a.QueriedAt.Before)
	})
}

// CheckCancel returns why the order cannot be asked to cancel, if it cannot.
// A payment can be closed at its channel. A refund or payout cannot be called back.
func (s State) CheckCancel() error {
	if s.Status == Paying && s.Conditions.Remittance.Stage == InReadyFile {
		return invalid("a %s that is in a remittance cannot be canceled: void the remittance first", s.Kind)
	}
	if s.boundToCapture() {
		return invalid("a payment that is being captured cannot be canceled: refund it once it is paid")
	}
	if !IsOpen(s.Status) || s.Outgoing() && s.mayReleaseFunds(withdrawal) != nil {
		return invalid("a %s that is %s cannot be canceled", s.Kind, s.Status)
	}
	return nil
}

// CheckRetry refuses an order that has ended with no money moved, and leaves nothing to ask its channel.
// One that was called off or failed by hand may yet turn out to be paid.
func (s State) CheckRetry() error {
	if s.Status != Failed && s.Status != Canceled {
		return nil
	}
	refused := s.FailureCode == ChannelDeclined || s.Outgoing() && s.Status == Canceled
	if s.Phase() == PhaseUnsent || refused && s.BookedAt == nil {
		return invalid("the %s has ended as %s, and is never sent again: create a new one", s.Kind, s.Status)
	}
	return nil
}

// CheckFailByOperators returns why two operators cannot fail the order, if they cannot.
func (s State) CheckFailByOperators() error {
	if s.Status != Paying || s.Attention == nil {
		return invalid("only an order that needs attention can be failed by hand, and this one is %s", s.Status)
	}
	err := s.mayReleaseFunds(operatorsWord)
	if errors.Is(err, errSendInDoubt) {
		return invalid("a send to %s is unanswered, and may yet move the money: "+
			"wait until it is answered, or retry the order once that send has expired", s.Route.Channel)
	}
	return err
}
