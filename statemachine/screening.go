package statemachine

import "cmp"

// Verdict is what risk decides of an order.
type Verdict string

// The verdicts that are no [RiskHold].
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
)

// RiskHold is the verdict that an order must pass something before it goes on.
type RiskHold = Verdict

// What an order may have to pass.
const (
	ReviewHold    RiskHold = "review"
	ChallengeHold RiskHold = "challenge"
)

// Review is how an order's review or challenge stands. It is empty if there was none.
type Review string

// How one can stand.
const (
	ReviewPending  Review = "pending"
	ReviewApproved Review = "approved"
	ReviewRejected Review = "rejected"
)

var (
	rejections = map[RiskHold]FailureCode{ReviewHold: RiskDenied, ChallengeHold: ChallengeFailed}
	lapses     = map[RiskHold]FailureCode{ReviewHold: ReviewExpired, ChallengeHold: ChallengeExpired}
)

// Passed reports whether the order has been approved in that review or challenge.
func (s State) Passed(hold RiskHold) bool {
	if hold == ReviewHold {
		return s.Review == ReviewApproved
	}
	return s.Challenge == ReviewApproved
}

// Awaiting returns what the order waits to pass, if anything.
func (s State) Awaiting() RiskHold {
	switch {
	case s.Challenge == ReviewPending:
		return ChallengeHold
	case s.Review == ReviewPending:
		return ReviewHold
	}
	return ""
}

func (d *decision) setReview(hold RiskHold, review Review) {
	if hold == ReviewHold {
		d.Review = review
	} else {
		d.Challenge = review
	}
}

func (in Accepted) applyTo(d *decision) error {
	d.Status, d.Moved = Created, d.Amount.Currency.Of(0)
	d.CreatedAt, d.DueAt = d.now, d.now
	if d.Transfer != nil && d.Transfer.ExecuteAt != nil && d.Transfer.ExecuteAt.After(d.now) {
		d.DueAt = *d.Transfer.ExecuteAt
	}
	if d.Route != nil {
		d.Route.Phase = cmp.Or(d.Route.Phase, PhaseUnsent)
		d.renewPatience()
		d.expectAnswer()
	}
	d.publish(Publish{Event: string(Created), Cause: in.Cause})
	return nil
}

func (d *decision) screen() error {
	if d.Status != Created || d.now.Before(d.DueAt) {
		return nil
	}
	if d.expiredAt(d.now) {
		return d.cancel(withdrawal)
	}
	if hold := d.Awaiting(); hold != "" {
		d.setReview(hold, ReviewRejected)
		return d.fail(refusal, lapses[hold], "nobody answered the "+string(hold)+" in time")
	}
	if d.fromSuspense() {
		return d.admit() // Giving back money that was never ours to keep is not risk's to stop.
	}
	d.followWith(AskRisk{})
	return nil
}

func (in RiskDecided) applyTo(d *decision) error {
	switch in.Verdict {
	case Allow:
		return d.admit()
	case Deny:
		return d.fail(refusal, RiskDenied, in.Reason)
	default:
		d.setReview(in.Verdict, ReviewPending)
		d.DueAt = d.now.Add(in.Wait)
		if d.expiredAt(d.DueAt) {
			d.DueAt = d.Payment.ExpiresAt
		}
		d.announce(string(in.Verdict) + "_requested")
		return nil
	}
}

func (in HoldAnswered) applyTo(d *decision) error {
	if d.Awaiting() != in.Hold || !d.now.Before(d.DueAt) {
		return invalid("the %s does not wait for a %s", d.Kind, in.Hold)
	}
	if !in.Approved {
		d.setReview(in.Hold, ReviewRejected)
		return d.fail(refusal, rejections[in.Hold], cmp.Or(in.Reason, "it did not pass its "+string(in.Hold)))
	}
	d.setReview(in.Hold, ReviewApproved)
	d.lookAgain()
	d.announce("updated")
	return nil
}

func (d *decision) admit() error {
	if d.Conditions.Disputed {
		return d.failAsDisputed()
	}
	if d.Conditions.PayeeChanged {
		return d.failAsPayeeChanged()
	}
	return d.reserveAndStart(CountSources{Cause: "allowed by risk"})
}

func (d *decision) reserveAndStart(count CountSources) error {
	switch {
	case d.Outgoing():
		d.followWith(ReserveFunds{Cause: count.Cause})
	case d.drawsOnSources():
		d.followWith(count)
	default:
		return FundsReserved{count.Cause}.applyTo(d)
	}
	return nil
}

func (in FundsReserved) applyTo(d *decision) error {
	if d.Route != nil {
		d.expectAnswer()
	}
	d.move(Start, in.Cause)
	if d.Route == nil && d.CapturedOnRequest() {
		d.authorizeSources()
	}
	return nil
}

func (in LedgerRefused) applyTo(d *decision) error { return d.fail(refusal, in.Code, in.Detail) }

// catchUp takes a restored order that its channel has to where it must have been when it was sent. Risk allowed it
// then, and is not asked again. If its funds are missing it fails, and what has left is debited by force.
func (d *decision) catchUp(known Outcome) error {
	if d.Route.Phase == PhaseUnsent {
		d.Route.Phase = PhaseUnknown
	}
	if d.Status != Created {
		return nil
	}
	if hold := d.Awaiting(); hold != "" {
		d.setReview(hold, ReviewApproved)
	}
	sent := known.Amount
	if d.CapturedOnRequest() && known.State == PhaseSucceeded {
		sent.Minor = 0 // A capture may be for less than the channel was asked for.
	}
	return d.reserveAndStart(CountSources{Cause: "its channel has had it since the backup was made", sent: &sent})
}

func (d *decision) liftQuarantine() {
	d.Route.Quarantined = false
	d.emit(LiftQuarantine{})
}
