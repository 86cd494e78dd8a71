package statemachine

import (
	"errors"
	"slices"
)

// Standing is where a payment stands among the attempts of its checkout. It is read under the checkout's lock.
type Standing uint8

// The standings. A payment with no checkout has none.
const (
	// Contending means that the first attempt to be paid or authorized wins.
	Contending Standing = iota + 1
	Won
	// Outrun means that another payment has won.
	Outrun
	// CalledOff means that the checkout has expired.
	CalledOff
)

type (
	// Replaced ends an attempt at once, so that its sources are free for its buyer's next one. It is then closed at
	// its channel, and whatever that still takes goes back.
	Replaced struct{}
	// WinCheckout completes the payment's checkout, gives the payment that checkout's reference and metadata, and has
	// the other attempts canceled. It comes before all other effects.
	WinCheckout struct{ effect }
)

// MayWinCheckout reports whether an attempt can still come to be paid, so that its [Standing] matters.
func (s State) MayWinCheckout() bool { return IsOpen(s.Status) || s.FailureCode == AmountMismatch }

func (s State) lostCheckout() bool {
	return s.Conditions.Checkout == Outrun || s.Conditions.Checkout == CalledOff
}

// contend applies an input within the rules of the order's checkout, if it has one. An attempt that has lost is
// canceled before anything else, since the request to cancel it may still be on its way.
func (d *decision) contend(input Input) error {
	if d.lostCheckout() && !d.CancelRequested && !d.quarantined() {
		if err := (CancelRequested{}).applyTo(d); err != nil {
			return err
		}
	}
	if err := input.applyTo(d); err != nil || d.Conditions.Checkout != Contending {
		return err
	}
	if d.Credited() || slices.ContainsFunc(d.effects, announcesAuthorization) {
		d.Conditions.Checkout = Won
		d.effects = slices.Insert(d.effects, 0, Effect(WinCheckout{}))
	}
	return nil
}

func announcesAuthorization(e Effect) bool {
	published, isEvent := e.(Publish)
	return isEvent && published.Event == "authorized"
}

// causeOfLoss sets the failure code of an attempt that has lost, and returns what its history is to say.
func (d *decision) causeOfLoss() string {
	if d.Conditions.Checkout == CalledOff {
		d.FailureCode = Expired
		return "its checkout has expired"
	}
	d.FailureCode = Duplicate
	return "its checkout was paid by another payment"
}

// endIfLost cancels an attempt that has lost, and that its channel has taken all the same. The money then goes back
// like that of any late payment, so no send that is in doubt can change the outcome.
func (d *decision) endIfLost() {
	if d.Status != Paying || !d.lostCheckout() {
		return
	}
	if d.holdsFunds() {
		d.emit(FreeFunds{})
	}
	d.move(Cancel, d.causeOfLoss())
}

func (Replaced) applyTo(d *decision) error {
	if !IsOpen(d.Status) || d.Conditions.Checkout != Contending {
		return nil
	}
	if d.boundToCapture() || d.Authorization().Capture > 0 {
		return invalid("the earlier payment is being captured")
	}
	d.FailureCode = Duplicate
	err := d.giveUp(refusal, Cancel, "its buyer chose another way to pay")
	if errors.Is(err, errSendInDoubt) {
		return invalid("the earlier payment's channel has yet to answer")
	}
	if d.Phase() != PhaseUnsent {
		d.lookAgain()
	}
	return err
}
