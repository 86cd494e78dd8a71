package statemachine

func (in LineMatched) applyTo(d *decision) error {
	d.SettledAt = new(d.now)
	d.followPayment()
	if d.Status == Paid {
		d.move(Settle, in.Cause)
	} else {
		d.announce("updated")
	}
	return nil
}

func (in LineTakenBack) applyTo(d *decision) error {
	d.SettledAt = nil
	d.followPayment()
	if d.Status != Settled {
		d.announce("updated")
		return nil
	}
	d.move(Unsettle, in.Cause)
	if d.Payment != nil && d.refundedInFull() {
		d.move(RefundAll, "it was refunded in full while it was settled")
	}
	return nil
}

func (FeeBooked) applyTo(d *decision) error {
	d.announce("updated")
	return nil
}

func (in RefundCounted) applyTo(d *decision) error {
	d.Payment.Refunded += in.Minor
	d.followPayment()
	if d.FailureCode == AmountMismatch && d.Payment.Refunded >= d.Moved.Minor {
		d.emit(ResolveBreak{Reason: otherAmount})
	}
	switch {
	case d.Status == Paid && d.refundedInFull():
		d.move(RefundAll, "refunded in full by "+in.Refund.String())
	case d.Status != Refunded || d.refundedInFull():
		d.announce("updated")
	case d.SettledAt != nil:
		d.move(Settle, in.Refund.String()+" was returned")
	default:
		d.move(UndoRefund, in.Refund.String()+" was returned")
	}
	return nil
}

func (d *decision) refundedInFull() bool { return d.Payment.Refunded >= d.Amount.Minor }
