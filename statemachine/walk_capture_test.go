package statemachine

import (
	"slices"
	"testing"
	"time"
)

// phaseSettling is a channel's own word for a capture that it has yet to decide. It reports that as pending.
const phaseSettling Phase = "settling"

// capturer is what a world adds if its channels authorize a payment before they take it.
type capturer struct {
	on     bool
	taken  int64 // by the capture
	wanted int64 // by the request to capture
	// announced and warned count the events that are sent at most once.
	announced, warned int
	leftToPerson      bool // a break says that the channel is no longer asked
}

func authorizingWorld(manual bool, channels ...string) world {
	w := newWorld(Payment, channels...)
	if w.capturer.on = true; manual {
		w.order.Payment.Authorization = &Authorization{Manual: true}
	}
	return w
}

// after returns the world once the order has taken that step, and its channel has given that answer.
func (w world) after(step Step, answer Phase) world {
	if w.decide(StepDue{Step: step}); answer != "" {
		w.arrive(0, answer)
		w.answer(0, w.calls[0].answer)
	}
	return w
}

func TestEverySequenceOfEventsKeepsAnAuthorizationSafe(t *testing.T) {
	t.Parallel()
	authorized := func(w world) world { return w.after(Screen, "").after(SendToChannel, PhaseSucceeded) }
	short := authorizingWorld(true, "first")
	short.shortfall = 1_00
	failedOver := authorizingWorld(true, "first", "second").after(Screen, "").after(SendToChannel, PhaseFailed)
	failedOver.truth[0] = PhaseAuthorized
	var restored []world
	for _, truth := range []Phase{PhaseAuthorized, phaseSettling, PhaseSucceeded, PhaseClosed} {
		w := authorized(authorizingWorld(true, "first"))
		w.truth[0], w.capturer.taken, w.order.Route.Quarantined = truth, 6_00, true
		restored = append(restored, w)
	}
	// Most of these begin some events into a payment's life, so they need not go as deep.
	for name, starts := range map[string][]world{
		"captured on request":         {authorizingWorld(true, "first").after(Screen, "")},
		"authorized already":          {authorized(authorizingWorld(true, "first"))},
		"captured at once":            {authorized(authorizingWorld(false, "first"))},
		"for another amount":          {short.after(Screen, "")},
		"at a channel that it left":   {failedOver},
		"authorized before a restore": restored,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			walk(t, starts, *depth-3)
		})
	}
}

func (w *world) capturersOutcome(phase Phase) Outcome {
	out := Outcome{State: phase, Amount: w.order.Amount.Currency.Of(10_00 - w.wallet.gives - w.shortfall)}
	switch phase {
	case PhasePending:
		out.NextAction = &NextAction{Type: "redirect"}
	case phaseSettling:
		out.State = PhasePending
	case PhaseSucceeded:
		out.Amount.Minor = w.capturer.taken
	default:
	}
	return out
}

// arriveAtCapturer has a channel act on a call. What it makes of a first send or capture is up to the walk.
func (w *world) arriveAtCapturer(n int, first Phase) {
	f := w.calls[n]
	truth := &w.truth[slices.Index(channelNames, f.Channel)]
	send, capture := f.Operation == Send && *truth == PhaseAbsent, f.Operation == Capture && *truth == PhaseAuthorized
	switch {
	case send && first == PhaseSucceeded:
		*truth = PhaseAuthorized
	case send && first != PhaseFailed:
		*truth = first
	case capture && first != PhaseFailed:
		*truth, w.capturer.taken = first, w.order.ChannelCapture().Minor
	case f.Operation == Close && (*truth == PhasePending || *truth == PhaseAuthorized):
		*truth = PhaseClosed
	}
	if f.answer = *truth; (send || capture) && first == PhaseFailed {
		f.answer = PhaseFailed // A declined capture leaves the authorization as it was.
	}
	w.replace(n, f, !f.lost)
}

// captureEvents stands in for the events of a channel that takes the money by itself.
func (w *world) captureEvents() []event {
	events := []event{
		input(StepDue{Step: AwaitCapture}),
		{named("the warning falls due"), func(w *world) { w.elapseTo(w.now.Add(assumedLife - longestNotice)) }},
	}
	for _, minor := range []int64{6_00, 10_00, 10_01} {
		ask := func(w *world) { w.askCapture(minor) }
		events = append(events, event{named("a capture is asked for, of", minor), ask})
	}
	if len(w.calls) < 2 {
		events = append(events, obstructed(w, StepDue{Step: CaptureAtChannel})...)
	}
	for n, f := range w.calls {
		if f.Operation == Capture && w.mayStillArrive(f) {
			for _, phase := range []Phase{PhaseSucceeded, phaseSettling, PhaseFailed} {
				events = append(events, event{named("capture", n, "is", phase), func(w *world) { w.arrive(n, phase) }})
			}
		}
	}
	for channel, truth := range w.truth {
		events = append(events, w.capturersEvents(channel, truth)...)
	}
	return events
}

func (w *world) capturersEvents(channel int, truth Phase) (events []event) {
	name := channelNames[channel]
	becomes := func(phase Phase) {
		events = append(events, event{named(name, "becomes", phase), func(w *world) { w.truth[channel] = phase }})
	}
	switch truth {
	case PhaseAbsent:
		return nil
	case PhasePending:
		becomes(PhaseAuthorized)
	case phaseSettling:
		becomes(PhaseSucceeded)
		becomes(PhaseFailed)
	case PhaseAuthorized:
		becomes(PhaseClosed)
		if w.order.CapturedOnRequest() && !slices.ContainsFunc(w.truth[:], Phase.moneyMoved) {
			events = append(events, event{named("a part is captured at the dashboard of", name), func(w *world) {
				w.truth[channel], w.capturer.taken = PhaseSucceeded, 3_00
			}})
		}
	default:
	}
	told := []Phase{truth, PhasePending}
	if truth != PhasePending && truth != PhaseAuthorized {
		told = append(told, PhaseAuthorized)
	}
	for _, phase := range told {
		events = append(events, input(CalledBack{Channel: name, Outcome: w.outcome(phase)}))
	}
	return events
}

func (w *world) askCapture(minor int64) {
	before := w.order
	after, effects, err := Decide(before, CaptureRequested{Minor: minor}, w.now)
	if err != nil {
		return
	}
	if minor > 10_00 || w.capturer.wanted > 0 || w.capturer.announced == 0 || before.Status != Paying ||
		before.CancelRequested || before.expiredAt(w.now) {
		w.fail("a capture of %d was accepted", minor)
	}
	w.order, w.capturer.wanted = after, minor
	for _, effect := range effects {
		w.perform(effect)
	}
}

// watchCapturer checks the effects that matter to an authorization.
func (w *world) watchCapturer(effect Effect) {
	c, o := &w.capturer, w.order
	switch e := effect.(type) {
	case CallChannel:
		if e.Operation != Capture {
			return
		}
		w.checkLeaving()
		if w.shortfall > 0 || o.CapturedOnRequest() && o.ChannelCapture().Minor != c.wanted-w.wallet.gives {
			w.fail("a capture of %s left, which nobody had asked for", o.ChannelCapture())
		}
	case RaiseBreak:
		c.leftToPerson = c.leftToPerson || e.Reason == noVerdict
	case Book:
		if e.Amount.Minor != c.taken || e.Entry == EntryPayment && o.ChannelAmount() != e.Amount {
			w.fail("%s was booked for a payment of %s, and %d was captured", e.Amount, o.Amount, c.taken)
		}
	case Publish:
		switch e.Event {
		case "authorized":
			c.announced++
		case "authorization_expiring":
			c.warned++
		}
		if c.announced > 1 || c.warned > c.announced || c.announced > 0 && !o.CapturedOnRequest() {
			w.fail("its authorization was announced %d times, and warned of %d times", c.announced, c.warned)
		}
	}
	if o.AmountAsked().Minor != 10_00 && o.FailureCode != AmountMismatch && w.shortfall == 0 {
		w.fail("it has forgotten the amount that it was made for")
	}
}

// capturerDecides ends what is undecided at the order's channel, so that the order can come to rest.
func (w *world) capturerDecides(step Step) {
	switch truth := &w.truth[w.channel()]; {
	case *truth == phaseSettling:
		*truth = PhaseSucceeded
	case *truth == PhasePending && step == QueryChannel:
		*truth = PhaseAuthorized
	}
}

// finishAuthorizations checks that none outlives its payment: first one that the payment knew of, and then the others,
// once their channels have called back.
func (w *world) finishAuthorizations() {
	handedOn := w.capturer.leftToPerson || w.order.Route == nil && w.duplicate[0]
	if w.order.WasAuthorized() && w.truth[w.channel()] == PhaseAuthorized && !handedOn {
		w.fail("it is %s, and its authorization is not voided", w.order.Status)
	}
	for channel, truth := range w.truth {
		if truth != PhaseAuthorized || w.duplicate[channel] {
			continue
		}
		w.decide(CalledBack{Channel: channelNames[channel], Outcome: w.outcome(truth)})
		if w.drive(); w.truth[channel] == PhaseAuthorized {
			w.fail("the %s channel keeps its authorization", channelNames[channel])
		}
	}
}

// capturersKey returns what [world.key] adds for an authorization.
func (w *world) capturersKey() []bool {
	o, c, a := w.order, w.capturer, w.order.Authorization()
	flags := []bool{
		o.WasAuthorized(), a.CaptureBefore.IsZero(), a.Warned, a.Capture > 0, a.Capture == 10_00,
		w.now.Before(a.restsUntil()), o.DueAt.Equal(a.restsUntil()), o.Route.NextAction != nil,
		c.taken == 3_00, c.taken == 6_00, o.expiredAt(w.now.Add(2 * time.Hour)),
	}
	for _, f := range w.calls {
		flags = append(flags, f.phase == o.Route.Phase)
	}
	for _, inquiry := range o.Route.Inquiries {
		flags = append(flags, inquiry.Void)
	}
	return flags
}
