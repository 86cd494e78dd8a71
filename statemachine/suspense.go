package statemachine

import "fmt"

// HasRemedies reports whether staff can resolve a break of that reason by accepting or refunding a payment's money.
func (s State) HasRemedies(reason BreakReason) (accept, refund bool) {
	mismatched := s.FailureCode == AmountMismatch
	refund = reason == leftInSuspense || reason == otherAmount && mismatched
	return refund && mismatched, refund
}

// checkInSuspense refuses a remedy unless some of the payment is in suspense, and nobody else has a claim on it.
func (d *decision) checkInSuspense(unclaimed int64) error {
	switch {
	case d.Conditions.Restoring:
		return ErrRestoring
	case d.Payment == nil || d.BookedAt == nil || d.Credited():
		return invalid("the %s is %s, so nothing of it is in suspense: dismiss the break", d.Kind, d.Status)
	case d.Payment.Disputed > 0:
		return invalid("%s of the payment is disputed: propose it again if the dispute is won, "+
			"or else dismiss the break and move any rest with an adjustment", d.Moved.Currency.Of(d.Payment.Disputed))
	case unclaimed == 0:
		return invalid("the payment is refunded or being refunded, so nothing of it is in suspense: dismiss the break")
	}
	return nil
}

func (in RefundApproved) applyTo(d *decision) error {
	if err := d.checkInSuspense(in.Unclaimed); err != nil {
		return err
	}
	d.emit(RefundUnexpected{Amount: d.Moved.Currency.Of(in.Unclaimed), Cause: in.Cause, Approved: true})
	return nil
}

// The payment becomes one of the amount that was taken, so that its refunds and disputes need no rules of their own.
func (in AcceptanceApproved) applyTo(d *decision) error {
	if err := d.checkInSuspense(in.Unclaimed); err != nil {
		return err
	}
	switch {
	case d.lostCheckout():
		return invalid("its checkout is paid by another payment or has expired, so it cannot be accepted: refund it")
	case d.FailureCode != AmountMismatch:
		return invalid("the payment had ended before it was taken, so it cannot be accepted: refund it")
	case d.Moved.Currency != d.Amount.Currency:
		return invalid("the channel took %s, and the payees' accounts are in %s: refund it, "+
			"or dismiss the break and move the money with an adjustment", d.Moved, d.Amount.Currency)
	case in.Unclaimed < d.Moved.Minor:
		return invalid("%s of the payment is refunded or being refunded, so it cannot be accepted: refund the rest, "+
			"or dismiss the break and move it with an adjustment", d.Moved.Currency.Of(d.Moved.Minor-in.Unclaimed))
	}
	cause := fmt.Sprintf("%s for %s, %s", d.Moved, d.Amount, in.Cause)
	d.Amount, d.FailureCode, d.FailureDetail = d.Moved, "", ""
	d.forgetSources()
	d.emit(CreditFromSuspense{})
	d.move(Accept, cause)
	if d.SettledAt != nil {
		d.move(Settle, "its statement line was matched before")
	}
	return nil
}
