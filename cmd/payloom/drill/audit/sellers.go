package audit

// Terms are what the drill has asked for in a seller's plans. Its money is pending until its payment is settled, and
// its reserve outlasts the drill. It has no other income than whole payments, and only runs pay it.
type Terms struct {
	FeeTo                      ID
	FeePercent, ReservePercent int64
}

// Run is a payout run as it is stored.
type Run struct {
	ID          ID
	Key, Status string
}

// Item is one thing that the API says a payout was for.
type Item struct {
	Type  string
	Order ID
	Net   int64
}

// divide returns the parts of a payment to a seller. With no terms, all of it is free.
func (t Terms) divide(amount int64) (fee, reserve, free int64) {
	const half = 50
	fee = (amount*t.FeePercent + half) / 100
	reserve = ((amount-fee)*t.ReservePercent + half) / 100
	return fee, reserve, amount - fee - reserve
}

// checkRuns tests that only a run that was asked for pays, only its plan's sellers, and each of them once.
func (a *auditor) checkRuns() {
	for _, run := range a.Books.Runs {
		if run.Status == "failed" || a.AtRest && run.Status != "completed" {
			a.report(NothingStuck, run.ID, "the payout run is %s", run.Status)
		}
	}
	paid := map[[2]ID]bool{}
	for _, payout := range a.Books.Orders {
		if payout.Run == "" {
			continue
		}
		_, isSeller := a.Sellers[payout.From]
		if _, stored := a.Books.Runs[payout.Run]; !stored || !isSeller {
			a.report(SellersPaid, payout.ID, "%s had no reason to pay %s", payout.Run, payout.From)
		}
		if paid[[2]ID{payout.Run, payout.From}] {
			a.report(SellersPaid, payout.From, "%s has paid it more than once", payout.Run)
		}
		paid[[2]ID{payout.Run, payout.From}] = true
	}
}

// checkSellers tests, at each payout, that the sandbox has sent the seller no more than was free by then.
// The drill ends with a run, so in the end it has sent all of that.
func (a *auditor) checkSellers() {
	for seller, terms := range a.Sellers {
		sales, payouts := a.ordersOf(seller)
		var free, sent int64
		for _, sale := range sales {
			_, _, part := terms.divide(a.received(sale))
			free += part
		}
		for _, payout := range payouts {
			sent += a.moved(payout.ID, "payout")
			a.checkFreeBy(payout, terms, sales, payouts)
		}
		if sent != free {
			a.report(SellersPaid, seller, "the sandbox has sent it %d, and its sales less fees and reserves are %d",
				sent, free)
		}
		a.checkItems(terms, payouts)
	}
}

func (a *auditor) ordersOf(seller ID) (sales, payouts []Order) {
	for _, order := range a.Books.Orders {
		switch {
		case order.Kind == Payment && a.asked[order.ID].To == seller:
			sales = append(sales, order)
		case order.Kind == Payout && order.From == seller:
			payouts = append(payouts, order)
		}
	}
	return sales, payouts
}

// received returns what a payment has brought in, which for one through the sandbox is what that has taken.
func (a *auditor) received(payment Order) int64 {
	if !payment.ViaChannel && payment.happened() {
		return payment.Amount
	}
	return a.moved(payment.ID, "payment")
}

func (a *auditor) checkFreeBy(payout Order, terms Terms, sales, payouts []Order) {
	var free, sent int64
	for _, sale := range sales {
		if sale.SettledAt != nil && !sale.SettledAt.After(payout.CreatedAt) {
			_, _, part := terms.divide(a.received(sale))
			free += part
		}
	}
	for _, earlier := range payouts {
		if !earlier.CreatedAt.After(payout.CreatedAt) {
			sent += a.moved(earlier.ID, "payout")
		}
	}
	if sent > free {
		a.report(SellersPaid, payout.ID, "with it the sandbox has sent %d, and only %d was neither pending nor reserved",
			sent, free)
	}
}

// checkItems tests that a payout's items add up to what the sandbox sent, and list each payment once, at its worth.
func (a *auditor) checkItems(terms Terms, payouts []Order) {
	listed := map[ID]bool{}
	for _, payout := range payouts {
		if !payout.stands() {
			continue
		}
		var sum int64
		for _, item := range a.Items[payout.ID] {
			if sum += item.Net; item.Type != "payment" {
				continue
			}
			if _, reserve, free := terms.divide(a.received(a.Books.Orders[item.Order])); item.Net != reserve+free {
				a.report(SellersPaid, item.Order, "%s lists it as %d, and less its fee it is %d", payout.ID, item.Net,
					reserve+free)
			}
			if listed[item.Order] {
				a.report(SellersPaid, item.Order, "it is an item more than once")
			}
			listed[item.Order] = true
		}
		if sent := a.moved(payout.ID, "payout"); sum != sent {
			a.report(SellersPaid, payout.ID, "its items add up to %d, and the sandbox sent %d", sum, sent)
		}
	}
}
