package audit

import (
	"cmp"
	"slices"
)

// mayPost lists the types of transaction that each kind of order can cause.
var mayPost = map[Kind][]string{
	Payment:  {"payment", "unexpected", "dispute", "dispute_moved", "dispute_won", "settlement"},
	Refund:   {"refund", "advance", "return", "settlement"},
	Payout:   {"payout", "return", "settlement"},
	Transfer: {"transfer"},
}

// checkOrders compares what each order posted with what its client asked for, given its status.
func (a *auditor) checkOrders() {
	for _, order := range a.Books.Orders {
		for _, txn := range a.postedBy[order.ID] {
			if !slices.Contains(mayPost[order.Kind], txn.Type) && txn.Resolves == "" {
				a.report(AsAsked, order.ID, "a %s has posted a transaction of type %q", order.Kind, txn.Type)
			}
		}
		op, asked := a.asked[order.ID]
		if !asked && !order.Automatic {
			continue
		}
		if asked && (order.Currency != op.Currency || order.Amount != cmp.Or(op.Amount, order.Amount) ||
			order.Payment != op.Target) {
			a.report(AsAsked, order.ID, "it is for %d %s, and was asked for %d %s", order.Amount, order.Currency,
				op.Amount, op.Currency)
		}
		if a.AtRest && order.Status == "canceled" && order.Kind != Payment && len(a.actionsOn(order.ID, Cancel)) == 0 {
			a.report(AsAsked, order.ID, "it is canceled, and no cancellation was acknowledged")
		}
		if op.HeldFor != "" {
			a.checkVerdict(order, op.HeldFor)
		}

		moved, want, wantBack := a.posted(order.ID, string(order.Kind)), flow{}, flow{}
		if order.happened() {
			want = a.wanted(order, op, moved)
		}
		if order.Status == "returned" {
			wantBack = want.reversed().move(op.From, payable, a.Banks[order.Channel].Kept[order.ID])
		}
		a.expect(AsAsked, order.ID, "the "+order.Status+" "+string(order.Kind), moved, want)
		a.expect(AsAsked, order.ID, "its return", a.posted(order.ID, "return"), wantBack)
		if order.Kind == Payment {
			a.checkTakenBack(order)
		}
	}
}

// checkVerdict tests that an order which risk held back gets one verdict, and goes on only if that approves it.
func (a *auditor) checkVerdict(order Order, heldFor string) {
	approvals, rejections := len(a.actionsOn(order.ID, Approve)), len(a.actionsOn(order.ID, Reject))
	if approvals+rejections > 1 {
		a.report(ExactlyOnce, order.ID, "its %s was approved %d times and rejected %d times", heldFor,
			approvals, rejections)
	}
	if order.happened() && approvals == 0 && (a.AtRest || rejections > 0) {
		a.report(AsAsked, order.ID, "it is %s, and its %s was never approved", order.Status, heldFor)
	}
}

// wanted returns what an order should move. Where the request leaves the platform a choice, what it
// did move is accepted if it lies within that choice.
func (a *auditor) wanted(order Order, op Operation, moved flow) flow {
	want := flow{}
	switch {
	case order.Kind == Transfer:
		want.move(op.From, op.To, op.Amount)
	case order.Kind == Payout:
		want.move(op.From, payable, op.Amount)
		for _, fee := range op.Splits {
			want.move(op.From, fee.To, fee.Amount)
		}
	case order.Kind == Payment:
		want.move(cmp.Or(op.From, receivable), op.To, op.Amount)
		for source, part := range a.drawn(order) {
			want.move(source, receivable, part)
		}
		fee, _, _ := a.Sellers[op.To].divide(op.Amount)
		want.move(op.To, a.Sellers[op.To].FeeTo, fee)
		for _, split := range op.Splits {
			down, up := op.Amount*split.Percent/100, (op.Amount*split.Percent+99)/100
			want.move(op.To, split.To, split.Amount+min(max(moved[split.To], down), up))
		}
	case order.Automatic:
		want.move(suspense, payable, order.Amount)
	default:
		want = a.wantedOfRefund(order, op, moved)
	}
	return want
}

// wantedOfRefund has the payees named, or else any of the payment's, give the amount back to where it came from.
func (a *auditor) wantedOfRefund(refund Order, op Operation, moved flow) flow {
	want := flow{}.add(cmp.Or(a.asked[refund.Payment].From, payable), a.channelAmount(refund)).plus(a.givenBack(refund))
	for _, split := range op.Splits {
		want.add(split.To, -split.Amount)
	}
	if len(op.Splits) > 0 {
		return want
	}
	for payee, share := range a.posted(refund.Payment, "payment") {
		if share > 0 {
			want.add(payee, min(moved[payee], 0))
		}
	}
	return want
}

// checkTakenBack tests that refunds never exceed a payment, nor refunds and disputes a payee's share.
func (a *auditor) checkTakenBack(payment Order) {
	for _, refund := range a.refunds[payment.ID] {
		if refund.Amount > payment.Amount {
			a.report(RefundLimit, refund.ID, "a refund of %d was accepted for a payment of %d", refund.Amount,
				payment.Amount)
		}
	}
	refunded := a.refunded(payment.ID)
	if refunded > payment.Amount {
		a.report(RefundLimit, payment.ID, "%d was refunded of a payment of %d", refunded, payment.Amount)
	}
	if refunded != payment.Refunded {
		a.report(Arithmetic, payment.ID, "it shows %d as refunded, and its refunds add up to %d",
			payment.Refunded, refunded)
	}
	shares := a.posted(payment.ID, "payment")
	for account, net := range a.leftOf(payment.ID) {
		if _, isPayee := a.Books.Accounts[account]; isPayee && shares[account] >= 0 && net < 0 {
			a.report(RefundLimit, payment.ID, "%s got %d of it, and gave back %d", account, shares[account],
				shares[account]-net)
		}
	}
}

// leftOf returns what a payment has moved, net of its disputes and refunds.
func (a *auditor) leftOf(payment ID) flow {
	left := a.posted(payment, "payment", "dispute", "dispute_moved", "dispute_won")
	for _, refund := range a.refunds[payment] {
		left.plus(a.posted(refund.ID, "refund", "return"))
	}
	return left
}

func (a *auditor) refunded(payment ID) (sum int64) {
	for _, refund := range a.refunds[payment] {
		if refund.stands() {
			sum += refund.Amount
		}
	}
	return sum
}

// checkStuck tests that every order has ended or will be looked at, and that an ended one has let go of its funds.
func (a *auditor) checkStuck() {
	for _, order := range a.Books.Orders {
		switch {
		// Nothing is due for an order that waits for a bank's statement.
		case order.open() && (a.AtRest || !order.Due && !a.isBank(order.Channel)):
			a.report(NothingStuck, order.ID, "it is %s, and nothing will move it on", order.Status)
		case a.AtRest && order.Status == "paid" && !a.sentShort(order):
			a.report(NothingStuck, order.ID, "it is paid, and reconciliation has not settled it")
		}
	}
	escrowed := map[ID]flow{}
	for _, hold := range a.Books.Holds {
		order, isOrders := a.Books.Orders[hold.Order]
		if !isOrders || hold.Status != "held" || order.open() {
			continue
		}
		if order.Kind != Payment {
			a.report(NothingStuck, order.ID, "it is %s, and still holds %d of %s", order.Status, hold.Amount, hold.From)
		}
		escrowed[order.ID] = flow{}.plus(escrowed[order.ID]).add(hold.From, hold.Amount)
	}
	for _, order := range a.Books.Orders {
		if a.AtRest && order.Kind == Payment {
			a.expect(AsAsked, order.ID, "its escrow", escrowed[order.ID], a.wantedInEscrow(order))
		}
	}
}

// wantedInEscrow returns what the payees have left of a payment in escrow that was never released,
// or a seller's reserve.
func (a *auditor) wantedInEscrow(payment Order) flow {
	op, want := a.asked[payment.ID], flow{}
	if terms, isSeller := a.Sellers[op.To]; isSeller {
		_, reserve, _ := terms.divide(a.received(payment))
		return want.add(op.To, reserve)
	}
	if !op.Escrow || op.Delayed || len(a.actionsOn(payment.ID, ReleaseEscrow)) > 0 {
		return want
	}
	left := a.leftOf(payment.ID)
	for payee, share := range a.posted(payment.ID, "payment") {
		if share > 0 {
			want.add(payee, left[payee])
		}
	}
	return want
}
