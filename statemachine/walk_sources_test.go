package statemachine

import (
	"testing"

	"github.com/payloom/payloom/internal/base/id"
)

// wallet is what a world adds if its order has a source.
type wallet struct {
	gives int64 // of the order's 10.00
	moved int   // how often its part has been posted
}

// withWallet gives an order that has just been accepted a source with that much.
func (w world) withWallet(minor int64) world {
	w.wallet.gives, w.order.Sources = minor, []Source{{Account: "wallet"}}
	if w.order.Kind == Refund {
		w.order.Sources[0].Minor = minor
	}
	return w
}

// Each event is one commit, so the walk has a crash between any two: also between the wallet's hold and the send.
func TestEverySequenceOfEventsKeepsASourceSafe(t *testing.T) {
	t.Parallel()
	short := newWorld(Payment, "first").withWallet(4_00)
	short.shortfall = 1_00
	authorized := func(minor int64) world {
		return authorizingWorld(true, "first").withWallet(minor).after(Screen, "").after(SendToChannel, PhaseSucceeded)
	}
	var restored []world
	for _, truth := range []Phase{PhaseAbsent, PhasePending, PhaseSucceeded} {
		w := newWorld(Payment, "first").withWallet(4_00)
		w.truth[0], w.order.Route.Quarantined = truth, true
		restored = append(restored, w)
	}
	for name, starts := range map[string][]world{
		"beside a card":                 {newWorld(Payment, "first", "second").withWallet(4_00)},
		"beside another amount":         {short},
		"alone":                         {newWorld(Payment, "first").withWallet(10_00)},
		"short, with no channel":        {newWorld(Payment).withWallet(4_00)},
		"from a backup":                 restored,
		"captured with a card":          {authorized(4_00)},
		"captured in place of a card":   {authorized(7_00)},
		"captured alone":                {authorizingWorld(true, "first").withWallet(10_00)},
		"refunded together with a card": {newWorld(Refund, "first").withWallet(4_00)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			walk(t, starts, *depth-3)
		})
	}
}

// watchWallet answers for the source, and checks what is done with it.
func (w *world) watchWallet(effect Effect) {
	switch e := effect.(type) {
	case CountSources:
		w.decide(SourcesCounted{Asked: e, Available: map[id.Account]int64{"wallet": w.wallet.gives}})
	case CallChannel:
		if e.Operation.isSend() && (!w.reserved || w.order.ChannelAmount().Minor != 10_00-w.wallet.gives) {
			w.fail("%s was sent, and reserved is %t", w.order.ChannelAmount(), w.reserved)
		}
	case PostTransfer:
		if wanted := w.capturer.wanted; w.order.ChannelAmount().Minor != 0 ||
			w.order.CapturedOnRequest() && w.order.Amount.Minor != wanted {
			w.fail("%s was posted from the wallet alone, with %d to capture", w.order.Amount, wanted)
		}
		if !w.unlucky {
			w.moveWallet()
		}
	case Book:
		if e.Entry == EntryPayment || e.Entry != EntryUnexpected && !e.WithoutSources {
			w.moveWallet()
		}
		if e.Entry == EntryUnexpected && w.reserved {
			w.fail("its money went to suspense, and the wallet stays on hold")
		}
	}
}

func (w *world) moveWallet() {
	if w.wallet.moved++; !w.reserved {
		w.fail("the wallet's part was posted with nothing on hold")
	}
}

func (w *world) checkWallet() {
	status := w.order.Status
	went := !IsOpen(status) && status != Failed && status != Canceled
	if drawn := len(w.order.SourceShares()) > 0; w.wallet.moved > 1 || (w.wallet.moved == 1) != (went && drawn) {
		w.fail("it is %s, and the wallet's part was posted %d times", status, w.wallet.moved)
	}
}
