package statemachine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Tone says how worried a reader should be.
type Tone string

// The tones.
const (
	Good    Tone = "good"    // the money went where it was meant to, and nothing about it is open
	Neutral Tone = "neutral" // it is over, and was called off or undone on purpose
	Waiting Tone = "waiting" // something is under way
	Bad     Tone = "bad"     // it went wrong, or needs a person
)

func (t Tone) severity() int { return slices.Index([]Tone{Good, Neutral, Waiting, Bad}, t) }

// Headline is where an order's money stands, for a person to read.
type Headline struct {
	Status Status `json:"status"`
	Tone   Tone   `json:"tone"`
	// Flag is the gravest thing that the status leaves unsaid, in a few words.
	Flag string `json:"flag,omitempty"`
	Text string `json:"text"`
}

// Related is what is stored beside an order, and bears on where its money is.
type Related struct {
	Refunds    []State
	Disputes   []Dispute
	Duplicates []State // its attempts at other channels
	OpenBreaks []BreakKind
	// InSuspense is what the order has put into suspense, less what it took out.
	InSuspense int64
	// LastAnswer is what came of the latest call to its channel that has ended.
	LastAnswer Phase
}

// finding is one sentence of a headline.
type finding struct {
	tone       Tone
	flag, text string
}

func found(tone Tone, flag, format string, args ...any) finding {
	return finding{tone, flag, fmt.Sprintf(format, args...)}
}

// HeadlineOf says what became of an order's money, what has happened to it since, and what it waits for.
// Its tone is that of the gravest of those.
func HeadlineOf(order State, related Related, now time.Time) Headline {
	since := slices.Concat(findDisputes(related.Disputes), order.findRefunds(related.Refunds),
		findDuplicates(related.Duplicates), order.findDiverted(related.InSuspense), findBreaks(related.OpenBreaks))
	var all []finding
	if IsOpen(order.Status) {
		all = slices.Concat(order.findWhileOpen(related.LastAnswer, now), since)
	} else {
		all = slices.Concat(order.findOutcome(related, len(since) == 0), since, order.findAfterItsEnd(now))
	}
	headline := Headline{Status: order.Status, Tone: Good}
	var sentences []string
	var flagged finding
	for _, f := range all {
		sentences = append(sentences, f.text)
		if f.tone.severity() > headline.Tone.severity() {
			headline.Tone = f.tone
		}
		if f.flag != "" && f.tone.severity() > flagged.tone.severity() {
			flagged = f
		}
	}
	headline.Flag, headline.Text = flagged.flag, strings.Join(sentences, " ")
	return headline
}

func (s State) findWhileOpen(lastAnswer Phase, now time.Time) []finding {
	waiting := finding{tone: Waiting, text: WaitingFor(s, now)}
	switch {
	case s.Attention != nil:
		waiting.tone, waiting.flag = Bad, "Stuck"
	case s.closingAt(now):
	case s.Awaiting() != "":
		waiting.flag = "Held by risk"
	case s.maySend(now) == paused, s.captureDue() && s.Conditions.Paused:
		waiting.flag = "Paused"
	case s.awaitsCapture(now):
		waiting.flag = "Authorized"
	}
	if s.Route == nil || !lastAnswer.isNoAnswer() {
		return []finding{waiting}
	}
	return []finding{waiting, found(Waiting, "No answer", "The latest call to %s got no answer.", s.Route.Channel)}
}

// findOutcome tells how an order has ended. Untouched means that nothing has happened to its money since.
func (s State) findOutcome(related Related, untouched bool) []finding {
	var all []finding
	switch {
	case s.Status == Returned:
	case !s.Credited():
		all = append(all, s.findFailure(), s.findMoneyAfterFailure(related.Refunds))
	case s.IsImported():
		all = append(all, found(Good, "", "It was imported: its %s was paid and settled before the move to Payloom.",
			s.Amount))
	case untouched && !s.InEscrow():
		all = append(all, found(Good, "", "The money has moved: %s.", s.Amount))
	default:
		all = append(all, found(Good, "", "It was booked as paid, with %s.", s.Amount))
	}
	if letGo := s.Authorization().LetGo; letGo > 0 {
		all = append(all, found(Good, "", "The other %s of its authorization was let go.", s.Amount.Currency.Of(letGo)))
	}
	if s.ReturnedAt != nil {
		all = append(all, s.findReturn()...)
	}
	return all
}

func (s State) findFailure() finding {
	why := strings.TrimSuffix(cmp.Or(s.FailureDetail, strings.ReplaceAll(string(s.FailureCode), "_", " ")), ".")
	switch {
	case s.Status == Failed:
		return found(Bad, "", "It failed: %s.", why)
	case s.Payment != nil && s.Payment.DuplicateOf != "":
		return found(Neutral, "", "It is a second attempt of %s, which is paid another way.", s.Payment.DuplicateOf)
	case s.FailureCode == Expired:
		return found(Neutral, "", "It was not paid in time.")
	case why != "":
		return found(Neutral, "", "It was canceled: %s.", why)
	}
	return found(Neutral, "", "It was canceled.")
}

// findMoneyAfterFailure tells what a channel has done with an order that is failed or canceled.
func (s State) findMoneyAfterFailure(refunds []State) finding {
	switch {
	case s.BookedAt == nil:
		return found(Neutral, "", "No money is booked for it.")
	case s.Outgoing():
		return found(Bad, "Went out anyway", "All the same, %s went out, and was debited by force.", s.Moved)
	}
	taken := found(Bad, "Paid late", "The channel took %s after that, which went into suspense and to no payee.", s.Moved)
	if s.FailureCode == AmountMismatch {
		taken = found(Bad, "Wrong amount", "It asked for %s, and no payee has had any of the %s that went into suspense.",
			s.ChannelAmount(), s.Moved)
	}
	switch left := s.Moved.Minor - s.Payment.Refunded; {
	case left <= 0:
		taken.tone = Neutral
	case sumOf(refunds, State.isOpen) >= left:
		taken.tone = Waiting
	}
	return taken
}

func (s State) findReturn() []finding {
	back := found(Bad, "", "It went out, and %s came back.", s.CameBack())
	if s.Status != Returned {
		return []finding{found(Bad, "", "Then %s came back.", s.CameBack())}
	}
	if s.FailureDetail != "" {
		back = found(Bad, "", "It went out, and %s came back, as %s.", s.CameBack(), s.FailureDetail)
	}
	if s.ReturnedShort == 0 {
		return []finding{back}
	}
	return []finding{
		back, found(Bad, "Came back short", "Banks kept the other %s.", s.Moved.Currency.Of(s.ReturnedShort)),
	}
}

// A statement line that is still to come is the usual course, and so leaves the tone as it is.
func (s State) findAfterItsEnd(now time.Time) []finding {
	waiting := finding{tone: Good, text: WaitingFor(s, now)}
	switch {
	case waiting.text == "":
		return nil
	case s.InEscrow():
		waiting.tone, waiting.flag = Waiting, "In escrow"
	case s.quarantined(), s.keepsAuthorization():
		waiting.tone = Waiting
	}
	return []finding{waiting}
}
