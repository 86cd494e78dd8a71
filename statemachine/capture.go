package statemachine

import (
	"errors"
	"fmt"
	"time"

	"github.com/payloom/payloom/internal/base/money"
)

type (
	// CaptureRequested asks to take some or all of an authorized payment, and to let the rest go.
	CaptureRequested struct {
		Minor int64
		// Splits, if there are any, replace the payment's gross shares.
		Splits []Share
	}
	// ShareCapture divides a payment anew, as its capture has changed its amount or its splits. [Book] follows.
	ShareCapture struct{ effect }
)

// ErrExceedsAuthorization refuses a capture of more than the payment's amount.
var ErrExceedsAuthorization = errors.New("a capture cannot be above what is authorized")

// CheckCapture returns why the payment cannot be captured now, if it cannot.
func (s State) CheckCapture(now time.Time) error {
	switch a := s.Authorization(); {
	case !a.Manual:
		return invalid(`the %s was not made with "capture": "manual", so it takes no capture`, s.Kind)
	case s.Credited():
		return invalid("the payment has been captured, and that can be done only once")
	case !IsOpen(s.Status):
		return invalid("the payment is %s, so it has no authorization to capture", s.Status)
	case a.Capture > 0 || s.capturePending():
		return invalid("the payment is being captured, and that can be done only once")
	case s.CancelRequested:
		return invalid("the payment is being canceled, so it cannot be captured")
	case s.expiredAt(now) && !a.CaptureBefore.IsZero():
		return invalid("the payment's authorization lapsed at %s", a.CaptureBefore.Format(time.RFC3339))
	case s.expiredAt(now):
		return invalid("the payment expired before it was authorized")
	case !s.awaitsCapture(now):
		return invalid("the payment is not authorized yet: wait for payment.authorized")
	}
	return nil
}

func (in CaptureRequested) applyTo(d *decision) error {
	if err := d.CheckCapture(d.now); err != nil {
		return err
	}
	if in.Minor > d.Amount.Minor {
		return fmt.Errorf("%w, which is %s", ErrExceedsAuthorization, d.Amount)
	}
	a := d.Payment.Authorization
	a.Capture, a.Splits = in.Minor, in.Splits
	if d.ChannelCapture().Minor == 0 {
		d.captureFromSources()
		return nil
	}
	d.lookAgain()
	d.expectAnswer()
	d.announce("updated")
	return nil
}

// AmountAsked returns the amount that the order was made for, before any partial capture.
func (s State) AmountAsked() money.Money {
	return s.Amount.Currency.Of(s.Amount.Minor + s.Authorization().LetGo)
}

// BeforeAuthorization returns a payment as it was sent, which is all that a channel it has left knows of it.
func (s State) BeforeAuthorization() State {
	if s = s.clone(); s.Payment != nil && s.Payment.Authorization != nil {
		s.Amount, s.Payment.Authorization = s.AmountAsked(), &Authorization{Manual: s.CapturedOnRequest()}
	}
	return s
}

// ChannelCapture returns what the payment's channel is to capture, which is what its sources leave of the capture.
// It is empty until that is decided.
func (s State) ChannelCapture() money.Money {
	capture := s.Authorization().Capture
	if capture == 0 {
		return money.Money{}
	}
	return s.Amount.Currency.Of(max(0, capture-(s.Amount.Minor-s.ChannelAmount().Minor)))
}

// captureDue reports whether a capture is wanted, and as far as we know nothing has come of any that was sent.
func (s State) captureDue() bool {
	return s.Status == Paying && s.Phase() == PhaseAuthorized && s.Authorization().Capture > 0
}

// capturePending reports whether the channel has taken a capture, and has yet to decide it. That cannot be called back.
func (s State) capturePending() bool {
	return s.WasAuthorized() && s.Phase() == PhasePending && s.Route.NextAction == nil
}

// boundToCapture reports whether it is too late to cancel: the caller has asked for the capture, or the channel has it.
// A buyer whom the channel has sent back makes the payment an unpaid one again.
func (s State) boundToCapture() bool {
	a := s.Authorization()
	return s.Status == Paying && (s.capturePending() || a.Manual && a.Capture > 0 && s.Phase() != PhasePending)
}

// capture is a send like any other: it obeys a pause, and is in doubt until it is answered.
func (d *decision) capture() {
	switch {
	case !d.captureDue() || d.closingAt(d.now):
	case d.Conditions.Paused:
		d.renewPatience()
		d.expectAnswer()
		d.holdBack()
	default:
		d.Route.Phase, d.DueAt = PhaseCapturing, d.now.Add(d.Timing.FirstRetry)
		d.beginCall(Capture)
	}
}

// followCapture makes a payment one of the amount that was captured, so that its refunds, its disputes and its
// statement line need no rules of their own. Any part of an authorization may be captured at the channel itself.
func (d *decision) followCapture(taken money.Money) {
	authorized := d.ChannelAmount()
	if !d.CapturedOnRequest() || taken.Currency != authorized.Currency || taken.Minor > authorized.Minor {
		return
	}
	if wanted := d.ChannelCapture(); wanted.Minor > 0 && wanted != taken {
		d.raise(otherAmount, Figure{Amount: wanted}, Figure{Amount: taken},
			fmt.Sprintf("the channel captured %s in place of %s, and that is what is booked", taken, wanted))
	}
	a := d.Payment.Authorization
	a.LetGo = authorized.Minor - taken.Minor
	if d.Amount.Minor -= a.LetGo; a.LetGo > 0 || len(a.Splits) > 0 {
		d.emit(ShareCapture{})
	}
}
