package statemachine

import "testing"

// An attempt sees its rivals only through its standing, so one attempt's walk covers any number of them.
func TestEverySequenceOfEventsPaysACheckoutOnce(t *testing.T) {
	t.Parallel()
	short := newWorld(Payment, "first")
	short.shortfall = 1_00
	for name, start := range map[string]world{
		"at a channel":        newWorld(Payment, "first"),
		"from a balance":      newWorld(Payment),
		"of another amount":   short.after(Screen, ""),
		"captured on request": authorizingWorld(true, "first").after(Screen, ""),
		"captured at once":    authorizingWorld(false, "first").after(Screen, ""),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start.standing = Contending
			walk(t, []world{start}, *depth-3)
		})
	}
}

// checkoutEvents leaves out the request to cancel that follows a loss: it may come at any time, or too late.
func (w *world) checkoutEvents() []event {
	if w.standing != Contending {
		return nil
	}
	return []event{
		{named("another attempt wins"), func(w *world) { w.standing = Outrun }},
		{named("the checkout expires"), func(w *world) { w.standing = CalledOff }},
		input(Replaced{}),
	}
}

// checkContest sees that nothing tells of a success, or credits one, before the attempt has won.
func (w *world) checkContest(effect Effect) {
	if w.standing == 0 {
		return
	}
	switch e := effect.(type) {
	case WinCheckout:
		if w.standing != Contending {
			w.fail("it won a checkout that was decided")
		}
		w.standing = Won
	case Publish:
		if (e.Event == "paid" || e.Event == "authorized") && w.standing != Won {
			w.fail("it is %s, and has not won", e.Event)
		}
	case RaiseBreak:
		// A channel that never answers the closing of a replaced attempt is left to a person.
		w.overruled = w.overruled || e.Reason == noVerdict && !IsOpen(w.order.Status)
	case PostTransfer:
		if w.standing == Outrun || w.standing == CalledOff {
			w.fail("it was posted after it had lost")
		}
	case Book:
		if e.Entry == EntryPayment && w.standing != Won {
			w.fail("its payees were credited, and it has not won")
		}
	}
}

// checkLoserGivesBack holds once all has come to rest.
func (w *world) checkLoserGivesBack() {
	kept := w.booked[0] > 0 && w.givenBack == 0 && w.order.FailureCode != AmountMismatch
	if w.standing != 0 && w.standing != Won && kept {
		w.fail("it has not won, and keeps its buyer's money")
	}
}
