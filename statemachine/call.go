package statemachine

import (
	"slices"
	"time"
)

// callChannel begins a call, if it is still wanted.
func (d *decision) callChannel(operation Operation) error {
	if d.Route == nil || d.Status == Created || d.DueAt.IsZero() {
		return nil
	}
	closing := d.closingAt(d.now)
	switch {
	case d.awaitsTransfer():
		d.waitForTransfer()
	case closing && d.Route.Phase == PhaseUnsent:
		return d.cancel(withdrawal)
	case operation == Send:
		return d.send()
	case operation == Capture:
		d.capture()
	case operation == Query || closing:
		d.beginCall(operation)
	}
	return nil
}

func (d *decision) send() error {
	if d.Route.Phase == PhasePending {
		return nil // It waits at its bank for a file.
	}
	switch d.maySend(d.now) {
	case noObstacle:
		d.unflag(AttentionAccountFrozen)
		d.Route.Phase, d.DueAt = PhaseUnknown, d.now.Add(d.Timing.FirstRetry)
		d.beginCall(Send)
	case nothingToSend:
	case paymentDisputed:
		if d.waitForSendsInDoubt() {
			return nil
		}
		return d.failAsDisputed()
	case payeeChanged:
		if d.waitForSendsInDoubt() {
			return nil
		}
		return d.failAsPayeeChanged()
	case methodRemoved:
		if d.waitForSendsInDoubt() {
			return nil
		}
		return d.failAsMethodRemoved()
	case accountFrozen:
		d.flagAsFrozen()
		if !d.waitForSendsInDoubt() {
			d.holdBack()
		}
	case heldByRestore, paused:
		d.unflag(AttentionAccountFrozen)
		if d.Route.Phase == PhaseUnsent && d.failOver() {
			return nil
		}
		// A pause is not the channel's silence.
		d.renewPatience()
		d.expectAnswer()
		if !d.waitForSendsInDoubt() {
			d.holdBack()
		}
	case tooSoon:
		d.expectAnswer()
		d.DueAt = d.Conditions.NotBefore
	}
	return nil
}

func (d *decision) beginCall(operation Operation) {
	call := CallChannel{
		Operation: operation, Channel: d.Route.Channel, StartedAt: d.now,
		version: d.Version, dueAt: d.DueAt, phase: d.Route.Phase, quarantined: d.Route.Quarantined,
	}
	if operation.isSend() || operation == Query && d.MayRepeatSend(d.now) {
		call.InDoubtUntil = d.deadlineOf(call)
		attempt := d.attemptAt(call.Channel)
		attempt.InDoubt = append(slices.Clip(attempt.InDoubt), call.InDoubtUntil)
	}
	d.emit(call)
}

// deadlineOf returns the last moment at which a call may take effect.
func (d *decision) deadlineOf(call CallChannel) time.Time {
	return call.StartedAt.Add(d.Timing.CallTimeout + d.Timing.SendMargin)
}

func (d *decision) attemptAt(channel string) *Attempt {
	n := slices.IndexFunc(d.Route.Attempts, func(a Attempt) bool { return a.Channel == channel })
	if n < 0 {
		n, d.Route.Attempts = len(d.Route.Attempts), append(d.Route.Attempts, Attempt{Channel: channel})
	}
	return &d.Route.Attempts[n]
}

func (in CallAnswered) applyTo(d *decision) error {
	call, out := in.Call, in.Outcome
	if d.Route == nil { // Its sources have paid it since the call left.
		d.emit(RecordAnswer{Call: call, Outcome: out})
		d.applyAfterLeaving(call.Channel, out)
		return nil
	}
	if (out.State.isRefusal() || out.State == PhaseAbsent) && d.now.After(d.deadlineOf(call)) {
		// Its process stalled, and another send may have been made, and its doubt ended, since.
		out = Outcome{
			State: PhaseUnknown, Reason: "the answer, " + string(out.State) + ", came too late", Notes: out.Notes,
		}
	}
	d.emit(RecordAnswer{Call: call, Outcome: out, DoubtEnded: d.endDoubt(call, out.State)})
	if !out.State.isNoAnswer() && out.State != PhasePending && out.State != PhaseAuthorized {
		d.endInquiry(call.Channel)
	}
	by := source{name: string(call.Operation), current: d.isCurrent(call)}
	switch {
	case d.Route.Quarantined:
		return d.answeredAfterRestore(out, by)
	case call.quarantined:
		return nil // Another check of the restore has had its answer first.
	case call.Channel != d.Route.Channel:
		return d.applyFromFormerChannel(call.Channel, out, by)
	case out.State == PhaseUnsent:
		return d.notSent(call)
	}
	d.planNextCall(call.dueAt, out.State)
	if out.State == PhaseUnknown {
		return nil
	}
	return d.applyOutcome(out, by)
}

// isCurrent reports whether a call's answer tells where the order stands now. A capture raises no version as it leaves.
func (d *decision) isCurrent(call CallChannel) bool {
	return !call.Operation.isSend() && call.version == d.Version && (!d.WasAuthorized() || call.phase == d.Route.Phase)
}

// endDoubt returns the deadlines of the sends that an answer settles: that of a send whose outcome is known,
// and those that had passed before an answered query began.
func (d *decision) endDoubt(call CallChannel, answer Phase) (ended []time.Time) {
	attempt := d.attemptAt(call.Channel)
	var left []time.Time
	for _, deadline := range attempt.InDoubt {
		answered := answer != PhaseUnknown && deadline.Equal(call.InDoubtUntil)
		queried := !call.Operation.isSend() && !answer.isNoAnswer() && !deadline.After(call.StartedAt)
		if answered || queried {
			ended = append(ended, deadline)
		} else {
			left = append(left, deadline)
		}
	}
	if !call.Operation.isSend() && call.StartedAt.After(attempt.QueriedAt) {
		attempt.QueriedAt = call.StartedAt
	}
	attempt.InDoubt = left
	attempt.Reached = attempt.Reached || len(ended) > 0 && answer != PhaseUnsent
	return ended
}

func (d *decision) answeredAfterRestore(out Outcome, by source) error {
	if out.State.isNoAnswer() {
		return nil
	}
	d.liftQuarantine()
	if out.State == PhaseAbsent {
		return nil
	}
	if err := d.catchUp(out); err != nil {
		return err
	}
	d.followWith(DecideNext{Input: caughtUp{out, source{name: by.name, current: true}}})
	return nil
}

// caughtUp applies a channel's answer to a restored order, once its funds have been reserved.
type caughtUp struct {
	outcome Outcome
	by      source
}

func (in caughtUp) applyTo(d *decision) error {
	d.honorForgottenAuthorization(in.outcome)
	d.planNextCall(d.DueAt, in.outcome.State)
	return d.applyOutcome(in.outcome, in.by)
}

// notSent follows a call that never left. If no send ever has, the order is as good as new.
func (d *decision) notSent(call CallChannel) error {
	if d.DueAt.IsZero() {
		return nil
	}
	d.holdBack()
	if call.Operation == Capture && d.Route.Phase == PhaseCapturing {
		d.Route.Phase = PhaseAuthorized
	}
	if call.Operation != Send || d.Status != Paying || d.Route.Phase != PhaseUnknown {
		return nil
	}
	if attempt := d.attemptAt(call.Channel); attempt.Reached || len(attempt.InDoubt) > 0 {
		return nil
	}
	d.Route.Phase = PhaseUnsent
	if d.closingAt(d.now) {
		return d.cancel(withdrawal)
	}
	d.failOver()
	return nil
}

// failOver hands the order to its next channel, and reports whether it has one. The present channel must be sure
// not to take the money: it has refused, or was never reached.
func (d *decision) failOver() bool {
	route := d.Route
	// A buyer who has been shown one way to pay is not sent down another.
	if len(route.Fallbacks) == 0 || route.NextAction != nil || d.WasAuthorized() || d.closingAt(d.now) {
		return false
	}
	route.Channel, route.Fallbacks = route.Fallbacks[0], route.Fallbacks[1:]
	route.Phase, route.Ref, d.Attention = PhaseUnsent, "", nil
	d.expectAnswer()
	d.lookAgain()
	d.announce("updated")
	return true
}
