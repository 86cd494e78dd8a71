package statemachine

import (
	"fmt"
	"slices"
	"time"
)

// Authorization is a payment's way from its buyer's consent to its capture.
type Authorization struct {
	// Manual means that the capture waits for a request.
	Manual bool `json:"manual,omitempty"`
	// At is when its channel first reported it.
	At time.Time `json:"at,omitzero"`
	// CaptureBefore is set once it is offered for a manual capture. The payment then expires at that time.
	CaptureBefore time.Time `json:"capture_before,omitzero"`
	Warned        bool      `json:"warned,omitempty"`

	// Capture is how much of the payment is to be taken, its sources included. It is zero until that is decided.
	Capture int64 `json:"capture,omitempty"`
	// Splits are the gross shares that the capture gave in place of the payment's.
	Splits []Share `json:"splits,omitempty"`
	// LetGo is what a partial capture has taken off the payment's amount.
	LetGo int64 `json:"let_go,omitempty"`
}

const (
	// assumedLife is that of an authorization whose channel gives no deadline. It is the usual one for cards.
	assumedLife = 7 * 24 * time.Hour
	// longestNotice is how long before its lapse an authorization is warned of.
	longestNotice = 24 * time.Hour
)

// Authorization returns a payment's, which is empty if it has none.
func (s State) Authorization() Authorization {
	if s.Payment == nil || s.Payment.Authorization == nil {
		return Authorization{}
	}
	return *s.Payment.Authorization
}

// CapturedOnRequest reports whether the order is a payment that is authorized first, and captured when its caller asks.
func (s State) CapturedOnRequest() bool { return s.Authorization().Manual }

// WasAuthorized reports whether the payment's channel has ever said that it is authorized.
func (s State) WasAuthorized() bool { return !s.Authorization().At.IsZero() }

// awaitsCapture reports whether a payment lacks nothing but the request to capture it.
func (s State) awaitsCapture(now time.Time) bool {
	return s.Status == Paying && s.isAuthorized() && s.Authorization().Capture == 0 && !s.closingAt(now)
}

// keepsAuthorization reports whether a payment has ended, while its channel may still hold its buyer's money.
func (s State) keepsAuthorization() bool {
	return !IsOpen(s.Status) && s.BookedAt == nil && s.Phase() == PhaseAuthorized
}

// restsUntil returns when a payment that awaits its capture is next looked at: for its warning, and then its lapse.
func (a Authorization) restsUntil() time.Time {
	if a.Warned {
		return a.CaptureBefore
	}
	return a.CaptureBefore.Add(-min(longestNotice, a.CaptureBefore.Sub(a.At)/2)).Truncate(time.Microsecond)
}

// applyAuthorized acts on the word of a payment's own channel that it can be captured.
func (d *decision) applyAuthorized(out Outcome, by source) error {
	isNews := !d.WasAuthorized() || d.Route.NextAction != nil
	switch {
	case d.Payment == nil || d.BookedAt != nil:
		return nil
	case d.Status != Paying:
		d.noteAuthorized()
		if by.name != string(Close) || d.DueAt.IsZero() {
			d.lookAgain()
		}
		return nil
	case isNews && out.Amount != d.ChannelAmount():
		return d.refuseAuthorization(out)
	case isNews:
		d.authorize(out)
	case by.current:
		d.Route.Phase = PhaseAuthorized // No capture has taken effect, so one that is wanted is sent again.
		d.followDeadline(out.CaptureBefore)
		d.restIfUncaptured()
	case by.name == string(Send):
		d.restIfUncaptured()
	}
	return nil
}

func (d *decision) noteAuthorized() {
	d.Route.Phase, d.Route.NextAction = PhaseAuthorized, nil
	if d.Payment.Authorization == nil {
		d.Payment.Authorization = &Authorization{}
	}
	if !d.WasAuthorized() {
		d.Payment.Authorization.At = d.now
	}
}

// refuseAuthorization fails a payment that is authorized for another amount, which has it voided.
func (d *decision) refuseAuthorization(out Outcome) error {
	if d.waitForSendsInDoubt() {
		return nil
	}
	d.noteAuthorized()
	return d.fail(refusal, AmountMismatch,
		fmt.Sprintf("the channel authorized %s in place of %s, so nothing is captured", out.Amount, d.ChannelAmount()))
}

// authorize leaves the payment to be voided, to be captured, or to wait for the request to capture it.
func (d *decision) authorize(out Outcome) {
	d.noteAuthorized()
	d.DueAt = d.now
	a := d.Payment.Authorization
	switch {
	case d.closingAt(d.now):
	case !a.Manual:
		a.Capture = d.Amount.Minor
		d.expectAnswer()
	case a.CaptureBefore.IsZero():
		d.setDeadline(d.now.Add(assumedLife))
		d.setDeadline(out.CaptureBefore)
		if d.awaitsCapture(d.now) {
			d.Attention = nil
			d.restIfUncaptured()
			d.announce("authorized")
		}
	default:
		d.restIfUncaptured()
		d.announce("updated")
	}
}

// honorForgottenAuthorization keeps a restored payment from expiring by the time that the backup has. Its caller may
// have been told of the authorization since, and be about to ship.
func (d *decision) honorForgottenAuthorization(out Outcome) {
	if d.Status == Paying && d.CapturedOnRequest() && !d.WasAuthorized() && out.State == PhaseAuthorized {
		d.Payment.ExpiresAt = d.now.Add(assumedLife)
	}
}

// setDeadline makes the authorization's lapse the payment's expiry, so that one set of rules closes both.
func (d *decision) setDeadline(lapse time.Time) {
	if !lapse.IsZero() {
		lapse = lapse.UTC().Truncate(time.Microsecond)
		d.Payment.Authorization.CaptureBefore, d.Payment.ExpiresAt = lapse, lapse
		if d.Route != nil {
			d.renewPatience()
		}
	}
}

// followDeadline takes a deadline that the channel had not given, or has moved.
func (d *decision) followDeadline(lapse time.Time) {
	known := d.Authorization().CaptureBefore
	if d.awaitsCapture(d.now) && !lapse.IsZero() && !lapse.Truncate(time.Microsecond).Equal(known) {
		d.setDeadline(lapse)
		d.announce("updated")
	}
}

// restIfUncaptured asks nothing more of the channel while the payment awaits its capture.
func (d *decision) restIfUncaptured() {
	if !d.awaitsCapture(d.now) {
		return
	}
	a := d.Authorization()
	if d.DueAt = a.restsUntil(); d.Route != nil {
		d.Route.Polls, d.Route.AnswerBy = 0, a.CaptureBefore.Add(d.Timing.FlagAfter)
	}
	if d.Attention != nil {
		d.unflag(d.Attention.Reason)
	}
}

// warnOfLapse tells once that an authorization is about to lapse.
func (d *decision) warnOfLapse() {
	a := d.Authorization()
	if !d.awaitsCapture(d.now) || a.Warned || d.now.Before(a.restsUntil()) {
		return
	}
	if d.DueAt.Equal(a.restsUntil()) {
		d.DueAt = a.CaptureBefore
	}
	d.Payment.Authorization.Warned = true
	d.announce("authorization_expiring")
}

// endAuthorization cancels a payment that its channel has closed after authorizing it, with no request of ours.
func (d *decision) endAuthorization(out Outcome) error {
	if out.Lapsed || d.expiredAt(d.now) {
		d.FailureCode = AuthorizationLapsed
		return d.giveUp(refusal, Cancel, "its authorization lapsed before it was captured")
	}
	d.FailureCode = AuthorizationVoided
	return d.giveUp(refusal, Cancel, "its authorization was voided at the channel")
}

// voidWhatIsLeft has the channel closed after a payment has ended in any other way. A capture that was declined, or
// that operators gave up on, can leave the buyer's money held.
func (d *decision) voidWhatIsLeft() {
	if d.WasAuthorized() && d.Route != nil && d.Route.Phase != PhaseClosed {
		d.Route.Phase = PhaseAuthorized
		d.lookAgain()
	}
}

// voidAtFormerChannel has a channel that the payment has failed over from let go of what it has authorized.
func (d *decision) voidAtFormerChannel(channel string, out Outcome, by source) {
	underWay := slices.ContainsFunc(d.Route.Inquiries, func(i Inquiry) bool { return i.Channel == channel && i.Void })
	if underWay || by.name == string(Close) {
		return
	}
	d.endInquiry(channel)
	d.Route.Inquiries = append(d.Route.Inquiries,
		Inquiry{Channel: channel, DueAt: d.now, Void: true, Ref: out.ChannelRef})
}
