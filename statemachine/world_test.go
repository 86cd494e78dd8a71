package statemachine

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// The two channels of a world, by their index in its arrays.
var channelNames = []string{"first", "second"}

// world is an order with what really happens around it. It keeps its own account of sends and bookings,
// against which the order's decisions are checked.
type world struct {
	order State
	now   time.Time
	bank  bool
	// shortfall is how much less than the order its channel takes.
	shortfall int64
	capturer  capturer
	standing  Standing // among the attempts of its checkout
	wallet    wallet

	truth     [2]Phase // at each channel
	calls     []flight
	booked    [2]int
	duplicate [2]bool // another order has been given what that channel does
	reserved  bool
	credited  int
	givenBack int  // refunds of what it put into suspense
	filed     bool // its bank has been handed a file with it
	// overruled means that operators or the ledger ended the order against its channel, so money may move after all.
	overruled bool

	unlucky bool // in this event, risk and the ledger refuse
	review  bool // in this event, risk asks for a review
	fault   error
}

// flight is a call on its way there or back.
type flight struct {
	CallChannel
	answer Phase // empty until the channel has had it
	lost   bool  // the order has been told that the outcome is unknown, but the send may still arrive
}

func (p Phase) moneyMoved() bool { return p == PhaseSucceeded || p == PhaseReturned }

func (w *world) fail(format string, args ...any) {
	w.fault = errors.Join(w.fault, fmt.Errorf(format, args...))
}

func (w *world) channel() int {
	if w.order.Route == nil {
		return 0 // Its sources have taken the place of the first.
	}
	return slices.Index(channelNames, w.order.Route.Channel)
}

func (w *world) deadline(f flight) time.Time {
	return f.StartedAt.Add(w.order.Timing.CallTimeout + w.order.Timing.SendMargin)
}

func (w *world) mayStillArrive(f flight) bool { return f.answer == "" && w.now.Before(w.deadline(f)) }

// decide applies an input and carries out its effects, as the orders package does.
func (w *world) decide(input Input) {
	w.order.Conditions.Checkout = w.standing
	before := w.order
	after, effects, err := Decide(before, input, w.now)
	if _, refused := errors.AsType[InvalidState](err); refused {
		return
	}
	if errors.Is(err, ErrTooEarly) || errors.Is(err, ErrQuarantined) || errors.Is(err, ErrRestoring) {
		return
	}
	if err != nil {
		w.fail("%T was refused: %w", input, err)
		return
	}
	w.order = after
	if IsOpen(before.Status) && (after.Status == Failed || after.Status == Canceled) && after.BookedAt == nil {
		w.checkGivingUp(before)
	}
	for _, effect := range effects {
		w.perform(effect)
	}
}

func (w *world) checkGivingUp(before State) {
	if slices.ContainsFunc(w.calls, func(f flight) bool { return f.Operation.isSend() && w.mayStillArrive(f) }) {
		w.fail("it was given up while a send was in doubt")
	}
	if w.order.FailureCode == FailedByOperator && before.Conditions.Restoring {
		w.fail("operators freed funds during a restore")
	}
	w.checkFileOnGivingUp(before)
	w.overruled = w.order.FailureCode == FailedByOperator || w.order.FailureCode == "insufficient_funds"
	if w.overruled || w.order.Route == nil || !w.order.Outgoing() {
		return
	}
	if truth := w.truth[w.channel()]; truth.moneyMoved() || truth == PhasePending && (!w.bank || w.filed) {
		w.fail("its funds were freed while it was %s at its channel", truth)
	}
}

func (w *world) perform(effect Effect) {
	w.checkContest(effect)
	if w.capturer.on {
		w.watchCapturer(effect)
	}
	if w.wallet.gives > 0 {
		w.watchWallet(effect)
	}
	switch e := effect.(type) {
	case AskRisk:
		verdict := Allow
		if w.unlucky && w.order.Kind == Payment {
			verdict = Deny
		} else if w.review && !w.order.Passed(ReviewHold) {
			verdict = ReviewHold
		}
		w.decide(RiskDecided{Verdict: verdict, Wait: time.Minute})
	case ReserveFunds:
		w.reserved = !w.unlucky
		w.answerForLedger(FundsReserved{Cause: e.Cause})
	case PostTransfer:
		if !w.unlucky {
			w.credited, w.reserved = w.credited+1, false
		}
		w.answerForLedger(TransferPosted{})
	case FreeFunds:
		w.reserved = false
	case FreeEscrow:
		if w.order.Conditions.Restoring {
			w.fail("escrow was released during a restore")
		}
	case Book:
		w.book(e)
	case CreditFromSuspense:
		w.credited++
	case RefundUnexpected:
		w.givenBack++
	case CallChannel:
		if e.Operation == Send {
			w.checkLeaving()
		}
		w.calls = append(slices.Clip(w.calls), flight{CallChannel: e})
	case AddToRemittance:
		w.checkLeaving()
		if w.filed || w.order.Conditions.Remittance.Stage == InReadyFile {
			w.fail("it is in two files")
		}
		w.reach(InReadyFile)
	case TrackDuplicate:
		channel := slices.Index(channelNames, e.Route.Channel)
		if w.duplicate[channel] = true; e.Outcome != nil && w.booked[channel] > 0 {
			w.fail("what the %s channel took was booked, and is also refunded", e.Route.Channel)
		}
	case DecideNext:
		w.decide(e.Input)
	}
}

func (w *world) answerForLedger(accepted Input) {
	if w.unlucky {
		w.decide(LedgerRefused{Code: "insufficient_funds"})
	} else {
		w.decide(accepted)
	}
}

func (w *world) book(e Book) {
	if e.Entry == EntryReturn {
		if w.truth[w.channel()] != PhaseReturned {
			w.fail("a return was booked that did not happen")
		}
		w.credited--
		return
	}
	if !w.truth[w.channel()].moneyMoved() {
		w.fail("money was booked that did not move")
	}
	w.booked[w.channel()]++
	w.reserved = false
	if e.Entry != EntryUnexpected {
		w.credited++
	}
}

func (w *world) checkLeaving() {
	o := w.order
	switch c := o.Conditions; {
	case c.Paused, c.Disputed, c.PayeeChanged, o.Outgoing() && (c.Frozen || c.Restoring || c.PossibleRepeat),
		c.MethodRemoved, o.ChargesSavedMethod && (c.Restoring || c.PossibleRepeat), w.now.Before(c.NotBefore):
		w.fail("it left in spite of %+v", c)
	case o.Status != Paying || o.CancelRequested || o.expiredAt(w.now):
		w.fail("it left although it is %s, canceled or expired", o.Status)
	case o.Outgoing() && !w.reserved:
		w.fail("it left with no funds reserved")
	}
}

// check holds in every state.
func (w *world) check() {
	o := w.order
	if w.booked[0] > 1 || w.booked[1] > 1 || w.credited > 1 || w.credited < 0 {
		w.fail("it is booked %v times at its channels, and credited %d times", w.booked, w.credited)
	}
	if w.credited+w.givenBack > 1 {
		w.fail("its money went to the payees %d times, and back %d times", w.credited, w.givenBack)
	}
	w.checkWallet()
	w.checkHeadline()
	if w.reserved != ((o.Outgoing() || w.wallet.gives > 0) && o.Status == Paying) {
		w.fail("it is %s, and reserved is %t", o.Status, w.reserved)
	}
	step, at := Next(o, w.now)
	if IsOpen(o.Status) && at.IsZero() && (step != AwaitOperator || o.Attention == nil) {
		w.fail("it is %s, and is neither due nor flagged", o.Status)
	}
	if Summary(o, w.now) == "" || IsOpen(o.Status) && WaitingFor(o, w.now) == "" {
		w.fail("it cannot say what it waits for")
	}
}

func (w *world) outcome(phase Phase) Outcome {
	if w.capturer.on {
		return w.capturersOutcome(phase)
	}
	return Outcome{State: phase, Amount: w.order.Amount.Currency.Of(10_00 - w.wallet.gives - w.shortfall)}
}

// arrive has a channel act on a call. What it makes of a first send is up to the walk.
func (w *world) arrive(n int, firstSend Phase) {
	if w.capturer.on {
		w.arriveAtCapturer(n, firstSend)
		return
	}
	f := w.calls[n]
	truth := &w.truth[slices.Index(channelNames, f.Channel)]
	switch {
	case f.Operation == Send && *truth == PhaseAbsent && firstSend == PhaseFailed:
		f.answer = PhaseFailed // It refuses this request and remembers nothing, so another may still get through.
	case f.Operation == Send && *truth == PhaseAbsent:
		*truth, f.answer = firstSend, firstSend
	case f.Operation == Close && *truth == PhasePending:
		*truth, f.answer = PhaseClosed, PhaseClosed
	default:
		f.answer = *truth
	}
	w.replace(n, f, !f.lost)
}

func (w *world) replace(n int, f flight, keep bool) {
	w.calls = slices.Clone(w.calls)
	if w.calls[n] = f; !keep {
		w.calls = slices.Delete(w.calls, n, n+1)
	}
}

func (w *world) answer(n int, phase Phase) {
	f := w.calls[n]
	f.lost = true
	w.replace(n, f, phase == PhaseUnknown && f.Operation.isSend() && w.mayStillArrive(f))
	w.decide(CallAnswered{Call: f.CallChannel, Outcome: w.outcome(phase)})
	w.decide(TimePassed{LastAnswer: phase})
}

func (w *world) elapseTo(moment time.Time) {
	if moment.After(w.now) {
		w.now = moment
	}
	w.calls = slices.DeleteFunc(slices.Clone(w.calls), func(f flight) bool { return f.lost && !w.mayStillArrive(f) })
}

// finish lets all go well from here, and checks that the order ends with every success booked once.
func (w world) finish() error {
	w.order.Conditions = Conditions{Remittance: w.order.Conditions.Remittance}
	w.unlucky, w.review, w.calls = false, false, nil
	w.elapseTo(w.now.Add(time.Minute))
	w.drive()
	if w.capturer.on {
		w.finishAuthorizations()
	}
	for channel, truth := range w.truth {
		if truth.moneyMoved() && w.order.Route != nil {
			w.decide(CalledBack{Channel: channelNames[channel], Outcome: w.outcome(truth)})
		}
	}
	w.drive()
	for channel, truth := range w.truth {
		if truth.moneyMoved() && w.booked[channel] != 1 && !w.duplicate[channel] {
			w.fail("the success at the %s channel is booked %d times in the end", channelNames[channel],
				w.booked[channel])
		}
		if truth == PhasePending && w.order.Kind == Payment && !w.duplicate[channel] && !w.overruled {
			w.fail("the %s channel can still be paid, and nothing closes it", channelNames[channel])
		}
	}
	w.checkLoserGivesBack()
	if IsOpen(w.order.Status) {
		w.fail("it stays %s", w.order.Status)
	}
	return w.fault
}

func (w *world) drive() {
	const enoughSteps = 12
	for range enoughSteps {
		step, at := Next(w.order, w.now)
		if step == Rest {
			return
		}
		if step == AwaitOperator {
			w.decide(RetryRequested{})
			continue
		}
		w.elapseTo(at)
		if w.capturer.on {
			w.capturerDecides(step)
		} else if step == QueryChannel && w.truth[w.channel()] == PhasePending {
			w.truth[w.channel()] = PhaseSucceeded
		}
		if w.decide(StepDue{Step: step}); len(w.calls) > 0 {
			w.arrive(0, PhaseSucceeded)
			w.answer(0, w.calls[0].answer)
		}
	}
	w.fail("it does not come to rest")
}

// key tells worlds apart by all that a decision can depend on. Of a time, that is whether it has passed.
func (w *world) key() string {
	o := w.order
	key := append(make([]byte, 0, 128), byte(w.standing))
	text := func(texts ...string) {
		for _, each := range texts {
			key = append(append(key, each...), '/')
		}
	}
	flags := func(flags ...bool) {
		for _, set := range flags {
			if key = append(key, '0'); set {
				key[len(key)-1] = '1'
			}
		}
	}
	c := o.Conditions
	text(string(o.Status), string(o.Review), string(o.FailureCode), string(w.truth[0]), string(w.truth[1]))
	flags(o.DueAt.IsZero(), o.DueAt.After(w.now), o.expiredAt(w.now), o.CancelRequested, o.InEscrow(),
		o.BookedAt != nil, o.ReturnedAt != nil, o.SettledAt != nil, w.duplicate[0], w.duplicate[1], w.filed,
		w.givenBack > 0, c.Paused, c.Frozen, c.Disputed, c.Restoring, c.PossibleRepeat, c.NotBefore.After(w.now))
	flags(c.Remittance.Stage == InReadyFile, c.Remittance.Evidence.Stated, w.bank && w.now.Before(c.Remittance.OverdueAt))
	if o.Attention != nil {
		text(string(o.Attention.Reason))
	}
	if o.Route == nil {
		flags(o.Authorization().Warned, w.now.Before(o.Authorization().restsUntil()), len(w.calls) > 0)
		return string(key)
	}
	text(o.Route.Channel, string(o.Route.Phase))
	if w.capturer.on {
		flags(w.capturersKey()...)
	}
	flags(o.Route.Quarantined, w.now.After(o.Route.AnswerBy), w.now.After(o.Route.GiveUpAt))
	for _, inquiry := range o.Route.Inquiries {
		text(inquiry.Channel)
		flags(inquiry.DueAt.After(w.now))
	}
	for _, attempt := range o.Route.Attempts {
		expired := slices.ContainsFunc(attempt.InDoubt, func(deadline time.Time) bool { return !deadline.After(w.now) })
		flags(attempt.Reached, expired, slices.ContainsFunc(attempt.InDoubt, w.now.Before), len(attempt.InDoubt) > 1)
	}
	for _, f := range w.calls {
		text(string(f.Operation), f.Channel, string(f.answer))
		flags(f.lost, w.now.After(w.deadline(f)), f.version == o.Version)
	}
	return string(key)
}
