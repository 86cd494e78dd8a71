package statemachine

import "time"

// Step is what an order's workflow does next. It is kept in workflow histories.
type Step string

// The steps.
const (
	Screen            Step = "screen"
	AwaitChallenge    Step = "await_challenge"
	AwaitReview       Step = "await_review"
	PostToLedger      Step = "post_to_ledger"
	SendToChannel     Step = "send_to_channel"
	AwaitBuyer        Step = "await_buyer"
	AwaitCapture      Step = "await_capture"
	CaptureAtChannel  Step = "capture_at_channel"
	QueryChannel      Step = "query_channel"
	CloseAtChannel    Step = "close_at_channel"
	ReleaseEscrow     Step = "release_escrow"
	AwaitRestoreCheck Step = "await_restore_check"
	AwaitOperator     Step = "await_operator"
	Rest              Step = "rest"
)

// Next says what the order's workflow does next, and when. The time is zero for [AwaitOperator] and [Rest],
// which only something new can end.
func Next(order State, now time.Time) (Step, time.Time) {
	if order.quarantined() {
		return AwaitRestoreCheck, now.Add(longestHoldBack)
	}
	step, at := ownNext(order, now)
	if inquiry, found := order.nextInquiry(); found && (at.IsZero() || !at.Before(inquiry.DueAt)) {
		step, _ = inquiry.call()
		return step, inquiry.DueAt
	}
	return step, at
}

// ownNext leaves out the channels that a payment has failed over from.
func ownNext(order State, now time.Time) (Step, time.Time) {
	if at, releasing := order.releaseAt(now); releasing {
		return ReleaseEscrow, at
	}
	at := order.DueAt
	switch {
	case at.IsZero() && order.Status == Paying:
		return AwaitOperator, at
	case at.IsZero():
		return Rest, at
	case order.Awaiting() == ChallengeHold:
		return AwaitChallenge, at
	case order.Awaiting() == ReviewHold:
		return AwaitReview, at
	case order.Status == Created:
		return Screen, at
	case order.awaitsCapture(now) && at.Equal(order.Authorization().restsUntil()):
		return AwaitCapture, at
	case order.Route == nil:
		return PostToLedger, at
	case order.awaitsBuyer(now):
		return AwaitBuyer, order.Payment.ExpiresAt
	case order.closingAt(now) || order.closingAt(at):
		return CloseAtChannel, at
	case order.captureDue():
		return CaptureAtChannel, at
	case order.Status == Paying && (order.Route.Phase == PhaseUnsent || order.Route.Phase == PhaseAbsent):
		return SendToChannel, at
	}
	return QueryChannel, at
}

// CallsChannel reports whether the step is a call to the order's channel.
func (s Step) CallsChannel() bool {
	return s == SendToChannel || s == QueryChannel || s == CloseAtChannel || s == CaptureAtChannel
}

// NeedsRun reports whether a workflow should stay open for the step. An authorization may wait for weeks, so its
// times are left to the sweeper.
func (s Step) NeedsRun() bool { return s != Rest && s != AwaitCapture }

// awaitsBuyer reports whether a payment lacks nothing but its buyer. One that is to be looked at again has no polls.
func (s State) awaitsBuyer(now time.Time) bool {
	return s.Kind == Payment && s.Status == Paying && s.Route.Phase == PhasePending && s.Route.NextAction != nil &&
		s.Attention == nil && !s.closingAt(now) && s.inDoubtUntil().IsZero() &&
		(s.Route.Polls > 0 || s.expiredAt(s.DueAt))
}

// PollAt returns from when the channel may be asked about a payment that awaits its buyer, or else zero.
// Such a query only makes up for a lost callback, and may be left out: closing the payment would tell the same.
func PollAt(order State, now time.Time) time.Time {
	if step, _ := Next(order, now); step != AwaitBuyer || order.expiredAt(order.DueAt) {
		return time.Time{}
	}
	return order.DueAt
}

// NeedsPerson reports whether the order waits for an operator.
func (s State) NeedsPerson() bool { return s.Attention != nil || s.Awaiting() == ReviewHold }

// releaseAt returns when a payment's escrow ends, if that comes before any other step.
func (s State) releaseAt(now time.Time) (at time.Time, releasing bool) {
	if !s.InEscrow() || s.Payment.ReleaseAt == nil {
		return at, false
	}
	at = *s.Payment.ReleaseAt
	if !at.After(now) && s.mayReleaseFunds(holdingEnded) != nil {
		at = now.Add(longestHoldBack)
	}
	return at, s.DueAt.IsZero() || at.Before(s.DueAt)
}

// Busy reports whether the order is about to change in a way that its caller would want to wait for.
func Busy(order State, now time.Time) bool {
	step, at := Next(order, now)
	switch step {
	case Screen, AwaitChallenge, AwaitReview:
		return !at.After(now)
	case PostToLedger, SendToChannel, QueryChannel, CloseAtChannel, CaptureAtChannel:
		waitsForSomebody := order.Attention != nil || order.Route != nil && order.Route.NextAction != nil
		return !waitsForSomebody || order.CancelRequested || !at.After(now)
	default:
		return false
	}
}
