package statemachine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
)

var (
	noon   = time.Date(2024, time.March, 14, 12, 0, 0, 0, time.UTC)
	timing = Timing{
		FirstQuery: 5 * time.Second, FirstRetry: time.Second, LongestWait: 10 * time.Minute, FlagAfter: time.Hour,
		GiveUpAfter: 14 * 24 * time.Hour, CallTimeout: 10 * time.Second, SendMargin: 10 * time.Second,
	}
)

// newWorld has just accepted an order of 10.00 USD for those channels.
func newWorld(kind Kind, channels ...string) world {
	w := world{now: noon, truth: [2]Phase{PhaseAbsent, PhaseAbsent}}
	w.order = State{Kind: kind, Amount: money.Currency("USD").Of(10_00), Timing: timing}
	if len(channels) > 0 {
		w.order.Route = &Route{Channel: channels[0], Fallbacks: channels[1:]}
	}
	switch kind {
	case Payment:
		w.order.Payment = &PaymentDetails{ExpiresAt: noon.Add(30 * time.Minute)}
	case Refund:
		w.order.Refund = &RefundDetails{Payment: "pay_1"}
	case Transfer:
		w.order.Transfer = &TransferDetails{ExecuteAt: new(noon.Add(time.Hour))}
	case Payout:
	}
	w.decide(Accepted{Cause: "asked for"})
	return w
}

func startingWorlds() map[string][]world {
	escrowed := newWorld(Payment, "first")
	escrowed.order.Payment.Escrowed, escrowed.order.Payment.ReleaseAt = []id.Account{"seller"}, new(noon.Add(time.Hour))
	short := newWorld(Payment, "first")
	short.shortfall = 1_00
	bank := newWorld(Payout, "first")
	bank.bank = true
	bank.reach(AwaitsRemittance)
	// The backup calls these unsent, whatever their channel has done since.
	var restored []world
	for _, truth := range []Phase{PhaseAbsent, PhasePending, PhaseSucceeded} {
		w := newWorld(Payout, "first")
		w.truth[0], w.order.Route.Quarantined = truth, true
		restored = append(restored, w)
	}
	return map[string][]world{
		"payment that may fail over": {newWorld(Payment, "first", "second")},
		"payment in escrow":          {escrowed},
		"payment of another amount":  {short},
		"payment from a balance":     {newWorld(Payment)},
		"refund":                     {newWorld(Refund, "first")},
		"refund to a balance":        {newWorld(Refund)},
		"transfer":                   {newWorld(Transfer)},
		"payout":                     {newWorld(Payout, "first")},
		"payout by bank":             {bank},
		"payout from a backup":       restored,
	}
}

// event is one thing that can happen in a world.
type event struct {
	name   func() string // made only for the story of a fault
	happen func(*world)
}

func named(parts ...any) func() string {
	return func() string { return strings.TrimSpace(fmt.Sprintln(parts...)) }
}

func input(in Input) event {
	return event{func() string { return fmt.Sprintf("%T%v", in, in) }, func(w *world) { w.decide(in) }}
}

// anyTime is what can happen to any order, in any state.
var anyTime = []event{
	input(CancelRequested{}), input(RetryRequested{}), input(FailedByOperators{}),
	input(HoldAnswered{Hold: ReviewHold, Approved: true}), input(HoldAnswered{Hold: ReviewHold}),
	input(StepDue{Step: Screen}), input(StepDue{Step: PostToLedger}), input(StepDue{Step: ReleaseEscrow}),
	{named("risk asks for a review"), func(w *world) { w.review = true; w.decide(StepDue{Step: Screen}) }},
	{named("risk or the ledger refuses"), func(w *world) {
		w.unlucky = true
		w.decide(StepDue{Step: PostToLedger})
		w.decide(StepDue{Step: Screen})
	}},
	{named("the sends expire"), func(w *world) { w.elapseTo(w.now.Add(21 * time.Second)) }},
	{named("two hours pass"), func(w *world) { w.elapseTo(w.now.Add(2 * time.Hour)) }},
	{named("a month passes"), func(w *world) { w.elapseTo(w.now.Add(30 * 24 * time.Hour)) }},
}

// obstructed has an input arrive under each condition that could hold for the order, which then lifts again.
func obstructed(w *world, in Input) []event {
	all := []Conditions{{}, {Paused: true}, {Restoring: true}}
	if w.order.Outgoing() {
		all = append(all, Conditions{Frozen: true}, Conditions{PossibleRepeat: true})
	}
	if w.order.ChargesSavedMethod {
		all = append(all, Conditions{MethodRemoved: true}, Conditions{PossibleRepeat: true})
	}
	if w.order.Kind == Payout {
		all = append(all, Conditions{PayeeChanged: true})
	}
	if w.order.Kind == Refund {
		all = append(all, Conditions{Disputed: true}, Conditions{NotBefore: w.now.Add(time.Minute)})
	}
	var events []event
	for _, conditions := range all {
		name := func() string { return fmt.Sprintf("%T%v under %+v", in, in, conditions) }
		events = append(events, event{name, func(w *world) {
			conditions.Remittance = w.order.Conditions.Remittance
			w.order.Conditions = conditions
			w.decide(in)
			w.order.Conditions = Conditions{Remittance: w.order.Conditions.Remittance}
		}})
	}
	return events
}

func (w *world) events() []event {
	events := slices.Concat(anyTime, w.checkoutEvents())
	if w.order.InEscrow() {
		events = append(events, obstructed(w, ReleaseRequested{})...)
	}
	if w.order.Route == nil && !w.capturer.on {
		return events
	}
	if w.order.Attention != nil {
		events = append(events, obstructed(w, FailedByOperators{})...)
	}
	if w.order.BookedAt != nil {
		events = append(events, input(LineMatched{Cause: "matched"}), input(LineTakenBack{Cause: "taken back"}))
	}
	if w.order.Kind == Payment && w.order.BookedAt != nil {
		left := w.order.Moved.Minor * int64(1-w.givenBack)
		events = append(events, obstructed(w, AcceptanceApproved{Unclaimed: left, Cause: "accepted"})...)
		events = append(events, obstructed(w, RefundApproved{Unclaimed: left, Cause: "approved"})...)
	}
	if w.bank {
		events = append(events, w.fileEvents()...)
	}
	// Two calls overlap when a run is terminated or reset.
	if len(w.calls) < 2 {
		events = append(events, obstructed(w, StepDue{Step: SendToChannel})...)
		events = append(events, input(StepDue{Step: QueryChannel}), input(StepDue{Step: AwaitRestoreCheck}))
		if w.order.Kind == Payment {
			events = append(events, input(StepDue{Step: CloseAtChannel}))
		}
	}
	if w.capturer.on {
		return slices.Concat(events, w.callEvents(), w.captureEvents())
	}
	return slices.Concat(events, w.callEvents(), w.channelEvents())
}

func (w *world) callEvents() (events []event) {
	for n, f := range w.calls {
		add := func(what string, happen func(*world)) {
			events = append(events, event{named(f.Operation, n, what), happen})
		}
		if w.mayStillArrive(f) {
			add("arrives", func(w *world) { w.arrive(n, PhasePending) })
		}
		if w.mayStillArrive(f) && f.Operation == Send && !w.bank {
			add("succeeds", func(w *world) { w.arrive(n, PhaseSucceeded) })
			add("is refused", func(w *world) { w.arrive(n, PhaseFailed) })
		}
		if f.lost {
			continue
		}
		add("gets no answer", func(w *world) { w.answer(n, PhaseUnknown) })
		if f.answer == "" {
			add("never leaves", func(w *world) { w.answer(n, PhaseUnsent) })
		} else {
			add("is answered "+string(f.answer), func(w *world) { w.answer(n, f.answer) })
		}
	}
	return events
}

func (w *world) channelEvents() (events []event) {
	for channel, truth := range w.truth {
		name := channelNames[channel]
		becomes := func(phase Phase) {
			events = append(events, event{named(name, "becomes", phase), func(w *world) { w.truth[channel] = phase }})
		}
		switch {
		case truth == PhasePending && (!w.bank || w.filed):
			becomes(PhaseSucceeded)
			becomes(PhaseFailed)
		case truth == PhaseSucceeded && w.order.Outgoing():
			becomes(PhaseReturned)
		case truth.isRefusal() && w.order.Kind == Payment:
			becomes(PhaseSucceeded) // Channels do take payments that they have refused or closed.
		}
		if truth.moneyMoved() && channel != w.channel() { // Its statement lists the payment.
			events = append(events, input(RetryRequested{Channel: name}))
		}
		if truth != PhaseAbsent && !w.bank {
			events = append(events, input(CalledBack{Channel: name, Outcome: w.outcome(truth)}),
				input(CalledBack{Channel: name, Outcome: w.outcome(PhasePending)}))
		}
	}
	return events
}

// visit is a world, and the events that led to it.
type visit struct {
	world
	from  *visit
	event func() string
}

func (v *visit) story() string {
	var events []string
	for ; v.from != nil; v = v.from {
		events = append(events, v.event())
	}
	slices.Reverse(events)
	return strings.Join(events, "\n")
}

// The walk tries every sequence of events, breadth first, so a fault is shown by its shortest story.
func TestEverySequenceOfEventsKeepsTheMoneySafe(t *testing.T) {
	t.Parallel()
	for name, starts := range startingWorlds() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			walk(t, starts, *depth)
		})
	}
}

func walk(t *testing.T, starts []world, events int) {
	seen := map[string]bool{}
	var level []*visit
	for _, start := range starts {
		level = append(level, &visit{world: start})
	}
	var newest int
	for left := events; left > 0; left-- {
		var next []*visit
		known := len(seen)
		for _, from := range level {
			if found := from.explore(t, seen); left > 1 { // The last level is the largest, and leads nowhere.
				next = append(next, found...)
			}
		}
		level, newest = next, len(seen)-known
	}
	t.Logf("%d states, and %d more to go on from", len(seen), newest)
}

func (v *visit) explore(t *testing.T, seen map[string]bool) (found []*visit) {
	before := v.key()
	for _, event := range v.events() {
		w := v.world
		w.now = w.now.Add(time.Microsecond)
		event.happen(&w)
		w.unlucky, w.review = false, false
		key := w.key()
		if seen[key] && w.fault == nil {
			continue
		}
		seen[key] = true
		reached := &visit{world: w, from: v, event: event.name}
		w.check()
		if err := w.finish(); err != nil {
			require.NoError(t, err, "after:\n%s", reached.story())
		}
		found = append(found, reached)
	}
	require.Equal(t, before, v.key(), "Decide changed the state that it was given")
	return found
}
