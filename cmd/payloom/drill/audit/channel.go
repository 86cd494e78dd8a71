package audit

import (
	"cmp"
	"slices"
)

// moved returns how much the sandbox moved for an order in lines of one type, without the sign.
func (a *auditor) moved(order ID, lineType string) (sum int64) {
	for _, line := range a.lines[order] {
		if line.Type == lineType {
			sum += max(line.Amount, -line.Amount)
		}
	}
	return sum
}

// sentShort says that the sandbox, as its scenario has it, sent less of a refund or payout than was booked.
// Such a line is left to a person.
func (a *auditor) sentShort(order Order) bool {
	sent := a.moved(order.ID, string(order.Kind))
	return order.Kind != Payment && a.asked[order.ID].Scenario == WrongAmount && sent > 0 && sent < order.Amount
}

// checkChannel compares the books with the sandbox's statement: order by order, and then in total.
func (a *auditor) checkChannel() {
	for order, lines := range a.lines {
		if known := a.Books.Orders[order]; !known.ViaChannel || known.Currency != lines[0].Currency {
			a.report(AsTheChannel, order, "the sandbox moved %d %s, and the books have no such order with it",
				lines[0].Amount, lines[0].Currency)
		}
	}
	disputes := map[ID][]Dispute{}
	for _, dispute := range a.Books.Disputes {
		disputes[dispute.Payment] = append(disputes[dispute.Payment], dispute)
	}
	for _, order := range a.Books.Orders {
		switch {
		case !order.ViaChannel, a.isBank(order.Channel):
		case order.Kind == Payment:
			a.checkTaken(order)
			a.checkDispute(order, disputes[order.ID])
		default:
			a.checkSent(order)
		}
	}
	a.checkChannelTotals()
}

func (a *auditor) checkTaken(payment Order) {
	taken, scenario := a.moved(payment.ID, "payment"), a.asked[payment.ID].Scenario
	var unexpected int64
	switch {
	case payment.happened() && taken == a.channelAmount(payment), !payment.happened() && taken == 0:
	case payment.Status == "failed" && scenario == WrongAmount && taken < payment.Amount:
		unexpected = taken
	case payment.Status == "canceled" && (scenario == PayAfterClose || payment.Checkout != ""):
		unexpected = taken
		if back := a.refunded(payment.ID); back != taken {
			a.report(AsTheChannel, payment.ID, "the sandbox took %d after it was canceled, and %d was given back",
				taken, back)
		}
	default:
		a.report(AsTheChannel, payment.ID, "the payment of %d is %s, and the sandbox took %d", payment.Amount,
			payment.Status, taken)
		return
	}
	a.expect(AsTheChannel, payment.ID, "its booking to suspense", a.posted(payment.ID, "unexpected"),
		flow{}.move(receivable, suspense, unexpected))
}

func (a *auditor) checkSent(order Order) {
	sent, returned := a.moved(order.ID, string(order.Kind)), a.moved(order.ID, "return")
	var want, wantBack int64
	if order.happened() {
		want = a.channelAmount(order)
	}
	if order.Status == "returned" {
		wantBack = want
	}
	leftToAPerson := order.happened() && a.sentShort(order)
	if (sent != want && !leftToAPerson) || returned != wantBack {
		a.report(AsTheChannel, order.ID, "the %s of %d is %s, and the sandbox sent %d and returned %d", order.Kind,
			order.Amount, order.Status, sent, returned)
	}
}

// checkDispute tests that the payees bear a dispute as far as refunds have left them the money, and suspense the rest.
// Losing one moves nothing and has no line, so open and lost are the same here.
func (a *auditor) checkDispute(payment Order, disputes []Dispute) {
	opened, won := a.moved(payment.ID, "dispute"), a.moved(payment.ID, "dispute_won")
	var booked, bookedWon int64
	for _, dispute := range disputes {
		if booked += dispute.Amount; dispute.Status == "won" {
			bookedWon += dispute.Amount
		}
	}
	if booked != opened || bookedWon != won {
		a.report(AsTheChannel, payment.ID, "the books have %d disputed and %d won back, and the sandbox %d and %d",
			booked, bookedWon, opened, won)
	}
	moved := a.posted(payment.ID, "dispute", "dispute_moved", "dispute_won")
	want := flow{}.add(payable, opened-won).add(suspense, -a.uncovered(payment))
	for payee, share := range a.posted(payment.ID, "payment") {
		if share > 0 && opened > won {
			want.add(payee, min(moved[payee], 0))
		}
	}
	a.expect(AsTheChannel, payment.ID, "its dispute", moved, want)
}

// uncovered returns how much of a payment's dispute had been refunded already.
func (a *auditor) uncovered(payment Order) int64 {
	disputed := a.moved(payment.ID, "dispute") - a.moved(payment.ID, "dispute_won")
	return min(disputed, max(0, disputed+a.refunded(payment.ID)-payment.Amount))
}

// checkChannelTotals tests that the channel's accounts come to what the statement says that we have there.
func (a *auditor) checkChannelTotals() {
	got, want := flow{}, flow{}
	in := func(currency string, role ID) ID { return ID(currency) + " " + role }
	for _, line := range a.Statement {
		if order := a.Books.Orders[line.Order]; a.sentShort(order) {
			want.add(in(line.Currency, payable), order.Amount)
		} else {
			want.add(in(line.Currency, balance), line.Fee-line.Amount).add(in(line.Currency, fees), -line.Fee)
		}
	}
	for _, txn := range a.Books.Transactions {
		for _, entry := range txn.Entries {
			// What orders put into suspense is checked with each of them.
			if account := a.Books.Accounts[entry.Account]; account.Role != "" && !a.isBank(account.Channel) &&
				(account.Role != suspense || txn.Type == "settlement") {
				got.add(in(entry.Currency, account.Role), entry.Credit)
			}
		}
	}
	a.expect(AsTheChannel, "the channel's accounts", "all transactions", got, want)
}

// checkBreaks tests that a person is told of what the sandbox did wrong, and of nothing else.
func (a *auditor) checkBreaks() {
	needsOne := func(order Order) bool {
		short := a.asked[order.ID].Scenario == WrongAmount &&
			slices.ContainsFunc(a.lines[order.ID], func(line Line) bool {
				return line.Type == string(order.Kind) && max(line.Amount, -line.Amount) != order.Amount
			})
		return short || a.uncovered(order) > 0
	}
	raised := map[ID]bool{}
	for _, open := range a.Books.Breaks {
		if raised[open.Order] = true; !needsOne(a.Books.Orders[open.Order]) {
			a.report(AsTheChannel, cmp.Or(open.Order, open.ID), "it has an open %s break that no scenario explains: %s",
				open.Kind, open.Detail)
		}
	}
	for _, order := range a.Books.Orders {
		if needsOne(order) && !raised[order.ID] {
			a.report(AsTheChannel, order.ID, "its money needs a person, and it has no open break")
		}
	}
}
