package statemachine

import (
	"cmp"
	"slices"
)

// MethodRemoved is the failure of a payment whose saved method was removed before it was charged.
const MethodRemoved FailureCode = "payment_method_removed"

// On saved methods.
type (
	// KeepMethod stores the token of a payment that was asked to save its method.
	KeepMethod struct {
		effect
		Saved SavedMethod
		// Unwanted has the token deleted at the channel: a payment that is called off leaves no way to charge.
		Unwanted bool
	}
	// RetireMethod removes the payment's saved method, if it has one.
	RetireMethod struct {
		effect
		Reason string
	}
)

// Unattended reports whether a send moves the order's money with no act of the other party. Nobody would then notice
// that it repeats one which a restore has forgotten.
func (s State) Unattended() bool { return s.Outgoing() || s.ChargesSavedMethod }

// keepMethod follows an outcome, whose effects begin at that position. It goes before them, so that the event of the
// payment's success shows the method.
func (d *decision) keepMethod(out Outcome, by source, position int) {
	if !d.AwaitsToken || out.State != PhaseSucceeded && out.State != PhaseAuthorized {
		return
	}
	if out.Saved == nil || out.Saved.Token == "" {
		if !by.current && d.BookedAt != nil && d.DueAt.IsZero() {
			d.lookAgain() // A callback may tell less than a query does.
		}
		return
	}
	d.AwaitsToken = false
	announced := slices.ContainsFunc(d.effects[position:], func(e Effect) bool {
		_, publishes := e.(Publish)
		return publishes
	})
	unwanted := d.Status == Failed || d.Status == Canceled || d.closingAt(d.now)
	d.effects = slices.Insert(d.effects, position, Effect(KeepMethod{Saved: *out.Saved, Unwanted: unwanted}))
	if !announced {
		d.announce("updated")
	}
}

// adviseOn tells a declined payment whether another can succeed. If the channel does not say, it takes the buyer:
// card networks fine those who repeat a charge blindly.
func (d *decision) adviseOn(decline Outcome) {
	if d.Kind != Payment {
		return
	}
	if d.Advice = cmp.Or(decline.Advice, AskBuyer); d.Advice == DoNotRetry {
		d.emit(RetireMethod{Reason: "it was declined for good: " + decline.reason()})
	}
}

func (d *decision) failAsMethodRemoved() error {
	d.Advice = DoNotRetry
	return d.fail(withdrawal, MethodRemoved, "its payment method was removed before it was charged")
}
