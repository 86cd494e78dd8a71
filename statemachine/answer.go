package statemachine

import (
	"fmt"
	"slices"
	"time"
)

// source is how an outcome reached us.
type source struct {
	name string
	// current marks the answer to a query during which the order did not change.
	// A callback can arrive out of order, and a send's answer speaks of one request only.
	current bool
}

func (in CalledBack) applyTo(d *decision) error {
	by := source{name: "callback"}
	switch {
	case d.Route == nil:
		d.applyAfterLeaving(in.Channel, in.Outcome)
		return nil
	case d.Status == Created:
		return ErrTooEarly
	case in.Channel != d.Route.Channel:
		return d.applyFromFormerChannel(in.Channel, in.Outcome, by)
	}
	return d.applyOutcome(in.Outcome, by)
}

func (in BankConfirmed) applyTo(d *decision) error {
	out := in.Outcome
	if d.Route == nil || out.Amount.Minor <= 0 || d.Outgoing() && !in.fits(d.State) {
		return nil
	}
	if d.Route.Quarantined {
		d.liftQuarantine()
		err := d.catchUp(out)
		d.followWith(DecideNext{Input: in})
		return err
	}
	if d.Outgoing() && out.State == PhaseReturned {
		d.returnByBank(in)
		return nil
	}
	if d.Status == Created || d.BookedAt != nil {
		return nil
	}
	if in.Late && d.awaitsTransfer() {
		if err := d.expireUnpaid(); err != nil {
			return err
		}
	}
	return d.applyOutcome(out, source{name: in.Source, current: true})
}

// applyOutcome acts on what the order's own channel reports.
func (d *decision) applyOutcome(out Outcome, by source) (err error) {
	// The name that a channel gives a payment once it is authorized is the one that its capture or its void must give.
	// The same goes for the name once it is taken, and its refunds.
	renames := out.State == PhaseSucceeded || out.State == PhaseAuthorized && !d.WasAuthorized()
	if out.ChannelRef != "" && (d.Route.Ref == "" || renames && d.BookedAt == nil) {
		d.Route.Ref = out.ChannelRef
	}
	defer d.keepMethod(out, by, len(d.effects))
	switch {
	case out.State == PhasePending:
		d.applyPending(out, by)
		return nil
	case out.State == PhaseAuthorized:
		err = d.applyAuthorized(out, by)
	case out.State == PhaseAbsent:
		err = d.applyAbsent()
	case out.State.isRefusal():
		err = d.applyRefusal(out, by)
	case d.Kind == Payment:
		d.applyPaymentTaken(out, by)
	default:
		d.applyOutflow(out, by)
	}
	// A younger order cannot have been given up on, which spares nearly all of them the search for a break.
	if d.Status != Paying && d.DueAt.IsZero() && d.now.Sub(d.CreatedAt) > d.Timing.GiveUpAfter {
		d.emit(ResolveBreak{Reason: noVerdict})
	}
	return err
}

func (d *decision) applyPending(out Outcome, by source) {
	if d.Status != Paying {
		return
	}
	if d.WasAuthorized() && !by.current && by.name != string(Capture) { // It may be from before the authorization.
		if by.name == string(Send) {
			d.restIfUncaptured()
		}
		return
	}
	d.Route.Phase = PhasePending
	if out.NextAction != nil && d.Route.NextAction == nil {
		d.Route.NextAction = out.NextAction
		d.expireWithAction(out.ActionLife)
		d.announce("updated")
	}
	d.expectAnswer()
	switch {
	case d.maySend(d.now) == accountFrozen:
		d.flagAsFrozen()
	case d.Conditions.Remittance.Stage != NoRemittanceDue:
		d.watchRemittance()
	case d.awaitsTransfer():
		d.waitForTransfer()
	case out.NeedsPerson:
		d.flag(AttentionChannelRequest, out.reason())
	case d.Attention != nil && by.current && d.now.Before(d.Route.AnswerBy):
		d.unflag(d.Attention.Reason)
	}
}

// expireWithAction has a payment expire when its buyer's way to pay lapses, if that is sooner.
func (d *decision) expireWithAction(life time.Duration) {
	lapse := d.now.Add(life)
	if life <= 0 || d.Payment == nil || d.expiredAt(lapse) {
		return
	}
	d.Payment.ExpiresAt = lapse
	if d.DueAt.After(lapse) {
		d.DueAt = lapse
	}
}

func (d *decision) applyAbsent() error {
	// A channel that has acknowledged the order and now denies it has told us nothing to rely on.
	if d.Status != Paying || d.Route.Phase == PhasePending || d.WasAuthorized() {
		return nil
	}
	if d.Route.Phase != PhaseUnsent {
		d.Route.Phase = PhaseAbsent
	}
	if !d.closingAt(d.now) {
		return nil
	}
	if until := d.inDoubtUntil(); !until.IsZero() {
		d.DueAt = until
		return nil
	}
	return d.cancel(withdrawal)
}

func (d *decision) applyRefusal(out Outcome, by source) error {
	if d.Status != Paying {
		// Some channels report a bounced refund or payout as failed. For anything else this is stale.
		switch {
		case d.keepsAuthorization():
			d.Route.Phase = out.State
		case !d.Outgoing() || d.BookedAt == nil || d.ReturnedAt != nil:
		case by.current:
			d.applyReturn(by)
		default:
			d.lookAgain()
		}
		return nil
	}
	if by.name == string(Send) && d.Route.Phase == PhasePending {
		d.DueAt = d.now // This refuses one request, while the channel has taken the order from another.
		return nil
	}
	if d.WasAuthorized() && !by.current && (by.name != string(Capture) || d.capturePending()) {
		d.DueAt = d.now // It may be from before the authorization, or refuse only the repeat of a capture.
		return nil
	}
	if d.waitForSendsInDoubt() {
		return nil
	}
	d.Route.Phase = out.State
	if out.State == PhaseClosed && !d.CancelRequested && (out.Lapsed || !d.Authorization().CaptureBefore.IsZero()) {
		return d.endAuthorization(out)
	}
	if out.State == PhaseClosed && d.Kind == Payment {
		return d.cancel(refusal)
	}
	if d.failOver() {
		return nil
	}
	d.adviseOn(out)
	return d.fail(refusal, ChannelDeclined, out.reason())
}

// waitForSendsInDoubt reports whether some send may yet take effect. While one may, no refusal is final:
// the channel is queried once that send has expired.
func (d *decision) waitForSendsInDoubt() bool {
	until := d.inDoubtUntil()
	if until.IsZero() {
		return false
	}
	d.DueAt = until
	if d.Route.Phase == PhaseAbsent {
		d.Route.Phase = PhaseUnknown // What follows the wait is a query, not another send.
	}
	return true
}

func (d *decision) applyPaymentTaken(out Outcome, by source) {
	if out.State == PhaseReturned {
		d.raise(paymentReturned, word(PhaseSucceeded), word(PhaseReturned),
			"the channel reports that the payment went back to the payer; it stays booked as taken")
	}
	switch {
	case d.BookedAt == nil:
		d.bookPayment(out, by)
	case out.Amount != d.Moved:
		d.raiseOtherAmount(d.Moved, out.Amount)
	}
	if out = d.withoutEarlierClaims(out); len(out.OutsideRefunds)+len(out.Disputes) > 0 {
		d.followWith(ApplyClaims{
			OutsideRefunds: returnedFirst(out.OutsideRefunds), Disputes: out.Disputes, Current: by.current,
		})
	}
}

func (d *decision) bookPayment(out Outcome, by source) {
	d.Route.Phase = PhaseSucceeded
	d.booked(out.Amount)
	d.endIfLost()
	if d.Status == Paying {
		d.followCapture(out.Amount)
	}
	if d.Status == Paying && out.Amount == d.ChannelAmount() {
		d.emit(Book{Entry: EntryPayment, Amount: out.Amount})
		d.move(Confirm, "confirmed by "+by.name)
		return
	}
	if d.holdsFunds() {
		d.emit(FreeFunds{})
	}
	d.emit(Book{Entry: EntryUnexpected, Amount: out.Amount})
	if out.Amount != d.ChannelAmount() {
		d.raiseOtherAmount(d.ChannelAmount(), out.Amount)
	}
	if d.Status == Paying {
		d.FailureCode = AmountMismatch
		d.FailureDetail = fmt.Sprintf("the channel took %s, which is in suspense", out.Amount)
		d.move(Fail, string(d.FailureCode)+": "+d.FailureDetail)
		return
	}
	d.announce("paid_late")
	d.emit(RefundUnexpected{Amount: d.Moved, Cause: "the payment was taken after it was " + string(d.Status)})
}

// returnedFirst puts the refunds that failed before the others, which may have been made with the same money since.
func returnedFirst(reports []RefundReport) []RefundReport {
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(reports), func(r RefundReport) bool { return !r.Returned }),
		slices.DeleteFunc(slices.Clone(reports), func(r RefundReport) bool { return r.Returned }))
}

// applyFromFormerChannel acts on a channel that a payment has failed over from. If it took the money first, it is
// the payment's channel again, and the later one is closed. If it took it second, that money goes back.
func (d *decision) applyFromFormerChannel(channel string, out Outcome, by source) error {
	if d.Kind == Payment && out.State == PhaseAuthorized {
		d.voidAtFormerChannel(channel, out, by)
	}
	if d.Kind != Payment || out.State != PhaseSucceeded {
		return nil
	}
	if d.BookedAt != nil {
		d.followWith(TrackDuplicate{
			Route: Route{Channel: channel, Phase: PhaseUnknown}, Amount: d.ChannelAmount(), Outcome: &out,
		})
		return nil
	}
	route := d.Route
	if route.Phase != PhaseUnsent && !route.Phase.isRefusal() {
		closeAt := d.now
		if until := d.inDoubtUntil(); until.After(closeAt) {
			closeAt = until // Closing it sooner would not stop a send that is on its way.
		}
		d.emit(TrackDuplicate{
			Route:  Route{Channel: route.Channel, Phase: route.Phase, Ref: route.Ref},
			Amount: d.ChannelAmount(), CloseAt: closeAt,
		})
	}
	route.Channel, route.Fallbacks, route.Ref = channel, nil, ""
	return d.applyOutcome(out, by)
}

// applyOutflow acts on the success or the return of a refund or a payout.
func (d *decision) applyOutflow(out Outcome, by source) {
	if d.BookedAt == nil {
		if d.Status != Paying && !by.current {
			d.lookAgain() // This may be from before the failure, and debiting by force takes a current answer.
			return
		}
		d.bookOutflow(out, by)
	}
	if out.State == PhaseReturned {
		d.applyReturn(by)
	}
}

func (d *decision) bookOutflow(out Outcome, by source) {
	d.Route.Phase = PhaseSucceeded
	sent := d.ChannelAmount()
	if out.Amount != sent {
		d.raiseOtherAmount(sent, out.Amount)
	}
	// Once a refund has ended, another may have given its sources their parts.
	d.emit(Book{Entry: EntryOutflow, Amount: sent, WithoutSources: len(d.Sources) > 0 && d.Status != Paying})
	d.booked(sent)
	if d.Status == Paying {
		d.move(Confirm, "confirmed by "+by.name)
		return
	}
	d.raise(wentOutAnyway, word(d.Status), word(PhaseSucceeded),
		fmt.Sprintf("the %s went out although it had %s, and was debited by force", d.Kind, d.Status))
	d.announce("paid_late")
	if d.fromSuspense() {
		d.emit(ResolveBreak{Reason: leftInSuspense})
	}
}

func (d *decision) applyReturn(by source) {
	if d.ReturnedAt != nil {
		return
	}
	d.Route.Phase, d.ReturnedAt = PhaseReturned, new(d.now)
	d.emit(Book{Entry: EntryReturn, Amount: d.CameBack(), WithoutSources: len(d.Sources) > 0})
	if d.Kind == Refund {
		d.emit(CountRefund{Minor: -d.Moved.Minor})
		d.emit(LiftClaims{})
	}
	if d.fromSuspense() {
		d.raise(leftInSuspense, word(Paid), word(PhaseReturned),
			"the refund came back, so "+d.Amount.String()+" is in suspense again")
	}
	if d.Status == Paid || d.Status == Settled {
		d.move(Return, "reported by "+by.name)
	} else {
		d.announce("updated")
	}
}

func (in RefundedAtChannel) applyTo(d *decision) error {
	if d.Status == Created {
		d.move(Start, "the channel has taken the money already")
	}
	out := Outcome{State: PhaseSucceeded, Amount: d.Amount}
	if in.Returned {
		out.State = PhaseReturned
	}
	d.applyOutflow(out, source{name: "the channel", current: true})
	return nil
}
