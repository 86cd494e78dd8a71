package statemachine

import (
	"fmt"
	"time"
)

// Attention is why an order needs a person.
type Attention struct {
	Detail string          `json:"detail"`
	Reason AttentionReason `json:"reason"`
	Since  time.Time       `json:"since"`
}

// AttentionReason is the kind of trouble that an order is in.
type AttentionReason string

// The reasons.
const (
	AttentionOverdue        AttentionReason = "overdue"
	AttentionChannelRequest AttentionReason = "channel_request"
	AttentionAccountFrozen  AttentionReason = "account_frozen"
	AttentionUnfitForFile   AttentionReason = "unfit_for_file"
)

// An order that is kept from its channel tries at least this often, so it goes out soon after that ends.
const longestHoldBack = 30 * time.Second

func (d *decision) flag(reason AttentionReason, detail string) {
	if d.Attention == nil || d.Attention.Reason != reason {
		d.Attention = &Attention{Reason: reason, Detail: detail, Since: d.now}
		d.announce("needs_attention")
	}
}

func (d *decision) unflag(reason AttentionReason) {
	if d.Attention != nil && d.Attention.Reason == reason {
		d.Attention = nil
		if d.DueAt.IsZero() {
			d.lookAgain() // It had been left to a person, and no longer is.
		}
		d.announce("updated")
	}
}

func (d *decision) flagAsFrozen() {
	d.renewPatience()
	d.expectAnswer()
	d.flag(AttentionAccountFrozen,
		"its money would leave a frozen account: unfreeze that, or cancel the "+string(d.Kind))
}

// expectAnswer gives the channel some time from now to say where the order stands.
// Past its expiry a payment needs a verdict, and being pending earns it no more time.
func (d *decision) expectAnswer() {
	from := d.now
	if d.expiredAt(from) && !d.capturePending() {
		from = d.Payment.ExpiresAt
	}
	d.Route.AnswerBy = from.Add(d.Timing.FlagAfter)
}

// renewPatience sets how long the channel is asked from now, if it never decides.
func (d *decision) renewPatience() {
	from := d.now
	if d.Payment != nil && d.Payment.ExpiresAt.After(from) {
		from = d.Payment.ExpiresAt
	}
	d.Route.GiveUpAt = from.Add(d.Timing.GiveUpAfter)
}

// lookAgain makes the next step due now, with all the patience of a new order.
func (d *decision) lookAgain() {
	d.DueAt = d.now
	if d.Route != nil {
		d.Route.Polls = 0
		d.renewPatience()
	}
}

// planNextCall says when the channel is asked again, unless acting on its answer decides otherwise.
// An order that has ended is only asked about for a second look, which it takes a verdict to end.
func (d *decision) planNextCall(wasDueAt time.Time, answer Phase) {
	switch {
	case d.Status == Paying:
		d.schedulePoll(answer)
	case d.DueAt.IsZero() || !d.DueAt.Equal(wasDueAt):
		// It has come to rest since the call left, or wants a later look than this one.
	case answer == PhaseUnknown || answer == PhasePending || answer == PhaseAuthorized:
		d.schedulePoll(answer)
	default:
		d.DueAt = time.Time{}
	}
}

// schedulePoll sets the next call, at a growing distance.
func (d *decision) schedulePoll(last Phase) {
	const enoughDoublings = 20
	wait := d.Timing.FirstRetry
	if last == PhasePending && !d.closingAt(d.now) {
		wait = d.Timing.FirstQuery
	}
	wait = min(wait<<min(d.Route.Polls, enoughDoublings), d.Timing.LongestWait)
	if until := d.inDoubtUntil(); until.After(d.now) {
		wait = min(wait, until.Sub(d.now)) // Until it has been queried, nobody can cancel or fail it.
	}
	d.Route.Polls++
	d.waitFor(wait)
}

// holdBack has the order try again after about as long as it has waited. The nanoseconds of its creation
// shorten that by up to a quarter, so that a backlog does not move in step.
func (d *decision) holdBack() {
	wait := min(max(d.now.Sub(d.UpdatedAt), d.Timing.FirstRetry), longestHoldBack)
	spread := time.Duration(float64(wait/4) * float64(d.CreatedAt.Nanosecond()) / float64(time.Second))
	d.waitFor((wait - spread).Truncate(time.Microsecond))
}

// waitFor makes the next step due after that long, or at the payment's expiry if that is sooner.
func (d *decision) waitFor(wait time.Duration) {
	d.DueAt = d.now.Add(wait)
	if d.Status == Paying && !d.expiredAt(d.now) && d.expiredAt(d.DueAt) {
		d.DueAt, d.Route.Polls = d.Payment.ExpiresAt, 0
	}
}

func (in TimePassed) applyTo(d *decision) error {
	if d.Route == nil || d.Status == Created || d.awaitsTransfer() {
		return nil
	}
	d.warnOfLapse()
	if !d.DueAt.IsZero() && d.now.After(d.Route.GiveUpAt) {
		if d.Status == Paying && d.Route.Phase == PhaseUnsent {
			return d.cancel(withdrawal) // Nothing ever left, so there is no verdict to wait for.
		}
		d.DueAt = time.Time{}
		d.raise(noVerdict, word(d.Status), word(in.LastAnswer),
			"the channel has given no verdict and is no longer asked; any funds stay reserved, and a retry asks again")
	}
	if d.Status == Paying && d.Attention == nil && (d.now.After(d.Route.AnswerBy) || d.DueAt.IsZero()) {
		d.flag(AttentionOverdue, fmt.Sprintf("%s has given no verdict in %s; the order is %s there",
			d.Route.Channel, d.now.Sub(d.CreatedAt).Round(time.Second), d.Route.Phase))
	}
	return nil
}
