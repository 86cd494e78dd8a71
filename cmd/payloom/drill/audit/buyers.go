package audit

import "time"

// Source is an account that pays before the channel, and what its client has put there. Nobody else spends from it.
type Source struct {
	From ID
	Has  int64
}

// TopUp is a rule that charges a saved method while its account is below some amount. That has no other income.
type TopUp struct{ Below, Amount, DailyCap int64 }

// Method is a saved method as it is stored.
type Method struct {
	ID  ID
	Key string
}

// drawn returns what each source should give to a payment: all that it has, in its turn.
// Credit that expires may have done so first, and [auditor.checkCredit] tests that it then gives nothing.
func (a *auditor) drawn(payment Order) flow {
	parts, rest, moved := flow{}, payment.Amount, a.posted(payment.ID, "payment")
	for _, source := range a.asked[payment.ID].Sources {
		if a.asked[source.From].ExpiresAt == nil || moved[source.From] != 0 {
			parts.add(source.From, min(rest, source.Has))
			rest -= parts[source.From]
		}
	}
	return parts
}

// givenBack returns what a refund has credited to its payment's sources.
func (a *auditor) givenBack(refund Order) flow {
	parts, moved := flow{}, a.posted(refund.ID, "refund")
	for _, source := range a.asked[refund.Payment].Sources {
		parts.add(source.From, max(0, moved[source.From]))
	}
	return parts
}

// channelAmount returns what the sources leave of an order for the sandbox to move.
func (a *auditor) channelAmount(order Order) int64 {
	parts, amount := a.drawn(order), order.Amount
	if order.Kind == Refund {
		parts = a.givenBack(order)
	}
	for _, part := range parts {
		amount -= part
	}
	return amount
}

// checkSources tests that each refund is shared as its payment was, and that no source gets back more than it gave.
func (a *auditor) checkSources() {
	for _, payment := range a.Books.Orders {
		if !payment.happened() {
			continue
		}
		refunds := a.refunds[payment.ID]
		rounding := int64(len(refunds)) // Each refund can leave a unit to the next.
		for source, gave := range a.drawn(payment) {
			var back int64
			for _, refund := range refunds {
				got, due := a.givenBack(refund)[source], refund.Amount*gave/payment.Amount
				if back += got; refund.happened() && max(got-due, due-got) > rounding {
					a.report(ToEachSource, refund.ID, "%s got %d of it, and its part is %d", source, got, due)
				}
			}
			if back > gave || back < gave && a.refunded(payment.ID) == payment.Amount {
				a.report(ToEachSource, payment.ID, "%s gave %d, and got back %d", source, gave, back)
			}
		}
	}
}

// checkCredit tests that credit leaves its account only for a payment that was made in time, or for its issuer.
func (a *auditor) checkCredit() {
	for _, txn := range a.Books.Transactions {
		moved := a.flowOf(txn)
		for account, amount := range moved {
			switch op := a.asked[account]; {
			case amount > 0:
			case txn.Type == "expiry" && op.ExpiresAt == nil:
				a.report(StaysCredit, account, "it does not expire, and %s took %d", txn.ID, -amount)
			case txn.Type == "expiry":
				a.expect(StaysCredit, account, "its expiry", moved, flow{}.move(account, op.To, -amount))
			case op.Credit && txn.Type != "payment":
				a.report(StaysCredit, account, "the %s %s took %d of it", txn.Type, txn.ID, -amount)
			case op.ExpiresAt != nil && a.Books.Orders[txn.Order].CreatedAt.After(*op.ExpiresAt):
				a.report(StaysCredit, account, "%s was made after its expiry, and took %d", txn.Order, -amount)
			}
		}
	}
	for _, account := range a.Books.Accounts {
		// The drill is not at rest before its last credit has expired.
		if a.AtRest && a.asked[account.ID].ExpiresAt != nil && account.Balance != 0 {
			a.report(StaysCredit, account.ID, "it has expired, and still has %d", account.Balance)
		}
	}
}

// checkCharges tests that a saved method is charged only for its owner, and not once it is known to be removed.
func (a *auditor) checkCharges() {
	for _, payment := range a.Books.Orders {
		switch op := a.asked[payment.ID]; {
		case op.Method == "" || !payment.happened() && a.moved(payment.ID, "payment") == 0:
		case op.Owner != a.asked[op.Method].Owner:
			a.report(Consented, payment.ID, "it charged the method of %q for %q", a.asked[op.Method].Owner, op.Owner)
		case op.MethodRemoved:
			a.report(Consented, payment.ID, "it charged %s, which had been removed", op.Method)
		}
	}
}

// checkTopUps tests that the sandbox has taken for an account what that needed, as far as its cap allows.
func (a *auditor) checkTopUps() {
	for _, account := range a.Books.Accounts {
		rule := a.asked[account.ID].TopUp
		if rule.Amount == 0 {
			continue
		}
		var total int64
		byDay, failed := map[string]int64{}, false
		for _, payment := range a.Books.Orders {
			if payment.TopsUp == account.ID {
				taken := a.moved(payment.ID, "payment")
				byDay[payment.CreatedAt.UTC().Format(time.DateOnly)] += taken
				total, failed = total+taken, failed || payment.refused()
			}
		}
		for day, taken := range byDay {
			if taken > rule.DailyCap {
				a.report(Consented, account.ID, "its top-ups took %d on %s, with a cap of %d", taken, day,
					rule.DailyCap)
			}
		}
		if account.Balance >= rule.Below+rule.Amount {
			a.report(Consented, account.ID, "it has %d, so it was topped up when it was not low", account.Balance)
		}
		if account.Balance < rule.Below && total+rule.Amount <= rule.DailyCap && !failed {
			a.report(NothingStuck, account.ID, "it is low, and was not topped up")
		}
	}
}
