package sandbox

import (
	"cmp"
	"errors"
)

// pay completes or authorizes a waiting order. Paying again changes nothing.
func (p *Provider) pay(no orderNo) (*order, error) {
	return p.decide(no, statusSucceeded)
}

// decline fails a waiting order. Declining again changes nothing.
func (p *Provider) decline(no orderNo) (*order, error) {
	return p.decide(no, statusFailed)
}

func (p *Provider) decide(no orderNo, outcome status) (*order, error) {
	return p.store.updateOrder(no, func(t *txn, o *order) error {
		switch {
		case o.Status == outcome, o.Status == o.statusFor(outcome):
			return nil
		case o.Status != statusPending:
			return wrongStatus(o.Status)
		case o.expired():
			return errOrderExpired
		}
		return p.moveAndCallBack(t, o, o.statusFor(outcome))
	})
}

// giveBack returns the money of a refund or payout that has succeeded. Returning it again changes nothing.
func (p *Provider) giveBack(no orderNo) (*order, error) {
	return p.store.updateOrder(no, func(t *txn, o *order) error {
		switch {
		case o.Type == typePayment:
			return invalidState("only a refund or a payout can be returned")
		case o.Status == statusReturned:
			return nil
		case o.Status != statusSucceeded:
			return wrongStatus(o.Status)
		}
		return p.moveAndCallBack(t, o, statusReturned)
	})
}

// closePayment closes a pending payment or voids an authorized one, and leaves any other order as it stands.
func (p *Provider) closePayment(no orderNo) (*order, error) {
	return p.store.updateOrder(no, func(t *txn, o *order) error {
		if o.Type != typePayment || (o.Status != statusPending && o.Status != statusAuthorized) {
			return nil
		}
		return p.move(t, o, statusClosed)
	})
}

// query is the merchant's read of an order, which the order's scenario may fail.
func (p *Provider) query(no orderNo) (*order, error) {
	o, err := p.store.readOrder(no)
	if err != nil {
		return o, err
	}
	if o.QueriesToFail == 0 {
		return o, nil
	}
	// Another query may have used up the last failure since that read.
	fails := false
	o, err = p.store.updateOrder(no, func(t *txn, o *order) error {
		if fails = o.QueriesToFail > 0; !fails {
			return nil
		}
		o.QueriesToFail--
		return t.save(o)
	})
	if err == nil && fails {
		return nil, errQueryFailed
	}
	return o, err
}

func (p *Provider) moveAndCallBack(t *txn, o *order, to status) error {
	if err := p.move(t, o, to); err != nil {
		return err
	}
	return p.callBack(t, o)
}

func (p *Provider) callBack(t *txn, o *order) error {
	_, err := p.callbacks.add(t, 0, newCallback(p.viewOf(o)))
	return err
}

// move is the one way to change a status. With it go the refunded payment's totals, the statement line and
// the scenario's next step, so that none of them can disagree with the order.
func (p *Provider) move(t *txn, o *order, to status) error {
	if o.Type == typeRefund {
		if err := recountRefund(t, o, to); err != nil {
			return err
		}
	}
	o.Status = to
	if to == statusFailed {
		o.FailureCode = cmp.Or(o.FailureCode, o.script().failure, failureDeclined)
	}
	if to == statusAuthorized {
		o.CaptureBefore = p.captureDeadline(o)
	}
	if to == statusAuthorized || to == statusSucceeded {
		if err := p.saveMethod(t, o); err != nil {
			return err
		}
	}
	if l, moved := lineFor(o, p.cfg.Now()); moved {
		if err := t.addLine(l); err != nil {
			return err
		}
	}
	if next, owed := o.script().later[to]; owed {
		if err := p.owe(t, o, next); err != nil {
			return err
		}
	}
	return t.save(o)
}

// reserveRefund counts a new, pending refund against its payment, or refuses it.
func reserveRefund(t *txn, refund *order) error {
	payment, err := t.order(refund.PaymentNo)
	switch {
	case errors.Is(err, errOrderNotFound):
		return paymentNotRefundable("there is no payment with this number")
	case err != nil:
		return err
	case payment.Type != typePayment:
		return paymentNotRefundable("payment_no names a " + string(payment.Type))
	case payment.Status != statusSucceeded:
		return paymentNotRefundable("the payment's status is " + string(payment.Status))
	case payment.disputed() > 0 && payment.refundable() == 0:
		return paymentNotRefundable("nothing is left beside the payment's dispute, which is " +
			string(payment.Dispute.Status))
	case payment.Currency != refund.Currency:
		return paymentNotRefundable("the payment was taken in " + string(payment.Currency))
	case refund.Requested > payment.refundable():
		return refundExceedsPayment(payment.Currency.format(payment.refundable()))
	}
	payment.countRefund(statusPending, refund.Amount)
	return t.save(payment)
}

// recountRefund updates the payment's totals for a refund that is about to change its status.
func recountRefund(t *txn, refund *order, to status) error {
	payment, err := t.order(refund.PaymentNo)
	if err != nil {
		return err
	}
	payment.countRefund(refund.Status, -refund.Amount)
	payment.countRefund(to, refund.Amount)
	return t.save(payment)
}

// countRefund adds amount to the payment's total of the refunds that have the given status.
func (o *order) countRefund(refundStatus status, amount minorUnits) {
	switch refundStatus {
	case statusPending:
		o.Refunding += amount
	case statusSucceeded:
		o.Refunded += amount
	case statusAuthorized, statusFailed, statusClosed, statusReturned:
		// Such a refund leaves the money free to be refunded again.
	}
}
