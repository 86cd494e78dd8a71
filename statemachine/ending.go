package statemachine

import (
	"slices"

	"github.com/payloom/payloom/internal/base/id"
)

// FailureCode says why an order failed or was canceled. The ledger's decline codes are among them.
type FailureCode string

// The failure codes that orders add.
const (
	RiskDenied       FailureCode = "risk_denied"
	ChannelDeclined  FailureCode = "channel_declined"
	AmountMismatch   FailureCode = "amount_mismatch"
	Expired          FailureCode = "expired"
	PaymentDisputed  FailureCode = "payment_disputed"
	PayeeChanged     FailureCode = "payee_changed"
	ReviewExpired    FailureCode = "review_expired"
	ChallengeFailed  FailureCode = "challenge_failed"
	ChallengeExpired FailureCode = "challenge_expired"
	FailedByOperator FailureCode = "failed_by_operator"
	Duplicate        FailureCode = "duplicate"

	AuthorizationLapsed FailureCode = "authorization_lapsed"
	AuthorizationVoided FailureCode = "authorization_voided"
)

func (d *decision) fail(on grounds, code FailureCode, detail string) error {
	d.FailureCode, d.FailureDetail = code, detail
	return d.giveUp(on, Fail, string(code)+": "+detail)
}

func (d *decision) failAsDisputed() error {
	return d.fail(withdrawal, PaymentDisputed, "a dispute has taken the money that was to be refunded")
}

func (d *decision) failAsPayeeChanged() error {
	return d.fail(withdrawal, PayeeChanged, "its payee was changed, blocked or removed before it left")
}

func (d *decision) cancel(on grounds) error {
	if d.lostCheckout() {
		return d.giveUp(on, Cancel, d.causeOfLoss())
	}
	if d.CancelRequested {
		return d.giveUp(on, Cancel, "canceled on request")
	}
	d.FailureCode = Expired
	return d.giveUp(on, Cancel, "it was not paid in time")
}

// giveUp is the one way to end an order that has moved no money.
func (d *decision) giveUp(on grounds, event Event, cause string) error {
	if err := d.mayReleaseFunds(on); err != nil {
		return err
	}
	if d.holdsFunds() {
		d.emit(FreeFunds{})
	}
	d.move(event, cause)
	d.voidWhatIsLeft()
	if d.fromSuspense() {
		d.raise(leftInSuspense, word(Paid), word(d.Status),
			"the refund did not go out, so "+d.Amount.String()+" stays in suspense")
	}
	if d.Kind == Refund {
		d.emit(LiftClaims{})
	}
	return nil
}

// A request is stored before it is decided, so it may no longer be possible. Then it does nothing.
func (CancelRequested) applyTo(d *decision) error {
	if possible := d.CheckCancel() == nil; !possible {
		return nil
	}
	d.CancelRequested = true
	if d.Outgoing() || d.Phase() == PhaseUnsent {
		return d.cancel(withdrawal)
	}
	if d.WasAuthorized() {
		d.expectAnswer()
	}
	d.lookAgain() // Only the channel knows whether the buyer was quicker.
	return nil
}

func (in RetryRequested) applyTo(d *decision) error {
	d.inquireOf(in.Channel)
	if d.Phase() != PhaseUnsent {
		d.lookAgain()
	}
	return nil
}

// Should the money move after all, that is booked like any other late success.
func (in FailedByOperators) applyTo(d *decision) error {
	if err := d.CheckFailByOperators(); err != nil {
		return err
	}
	return d.fail(operatorsWord, FailedByOperator, in.Reason)
}

func (in Superseded) applyTo(d *decision) error {
	d.FailureCode = Duplicate
	if err := d.giveUp(refusal, Cancel,
		d.Payment.DuplicateOf.String()+" was taken through another channel"); err != nil {
		return err
	}
	d.DueAt = in.CloseAt
	return nil
}

func (d *decision) releaseEscrowIfDue() error {
	if !d.InEscrow() || d.Payment.ReleaseAt == nil || d.now.Before(*d.Payment.ReleaseAt) {
		return nil
	}
	if allowed := d.mayReleaseFunds(holdingEnded) == nil; !allowed {
		return nil
	}
	return ReleaseRequested{}.applyTo(d)
}

func (in ReleaseRequested) applyTo(d *decision) error {
	if !d.Credited() {
		return invalid("the payment is %s, so nothing is held", d.Status)
	}
	if err := d.mayReleaseFunds(holdingEnded); err != nil {
		return err
	}
	var released []id.Account
	d.Payment.Escrowed = slices.DeleteFunc(slices.Clone(d.Payment.Escrowed), func(payee id.Account) bool {
		chosen := in.Payee == "" || in.Payee == payee
		if chosen {
			released = append(released, payee)
		}
		return chosen
	})
	if len(released) > 0 {
		d.emit(FreeEscrow{Payees: released})
		d.announce("released")
	}
	return nil
}
