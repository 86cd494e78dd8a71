package audit

import "cmp"

// Bank is what a bank has done with the account that we have there.
type Bank struct {
	Balance int64
	// Paid has the transfers that have reached their payees and stayed there, by refund or payout.
	Paid map[ID][]BankTransfer
	// Received has what payers have sent, by the payment that they meant.
	Received map[ID]BankTransfer
	// Kept has what banks on the way have kept of each payout that came back short.
	Kept map[ID]int64
}

// BankTransfer is money that went to somebody else's account, or came from it.
type BankTransfer struct {
	Account string
	Amount  int64
}

// Remittance is a file of transfers for a bank.
type Remittance struct {
	ID  ID
	Key string
}

func (a *auditor) isBank(channel string) bool {
	_, is := a.Banks[channel]
	return is
}

// checkDownloads tests that a file never changes, since a bank knows a second copy only then.
func (a *auditor) checkDownloads() {
	hashes := map[ID]string{}
	for _, op := range a.Operations {
		answer, acknowledged := op.Acknowledged()
		if op.Kind != Download || !acknowledged {
			continue
		}
		if hashes[op.Target] = cmp.Or(hashes[op.Target], answer.Hash); hashes[op.Target] != answer.Hash {
			a.report(SameAnswer, op.Target, "two downloads gave different files")
		}
	}
}

// checkPaidOnce tests that a bank has paid nobody twice, nor anybody who has the money in their wallet as well.
func (a *auditor) checkPaidOnce() {
	for channel, bank := range a.Banks {
		for paid, transfers := range bank.Paid {
			switch order := a.Books.Orders[paid]; {
			case len(transfers) > 1:
				a.report(PaidOnce, paid, "the bank has paid it %d times", len(transfers))
			case order.Channel != channel:
				a.report(PaidOnce, paid, "the bank has paid %d, and the books have no such order with it",
					transfers[0].Amount)
			case order.refused() || order.Status == "returned":
				a.report(PaidOnce, paid, "it is %s, and the bank has paid %d", order.Status, transfers[0].Amount)
			}
		}
	}
}

// checkBanks compares the books with each bank: order by order, and then the balance.
func (a *auditor) checkBanks() {
	for _, order := range a.Books.Orders {
		switch bank, isBank := a.Banks[order.Channel]; {
		case !isBank:
		case order.Kind == Payment:
			a.checkReceived(order, bank.Received[order.ID].Amount)
		case order.stands():
			a.checkPaid(order, bank)
		}
	}
	for channel, bank := range a.Banks {
		left := flow{}
		for _, account := range a.Books.Accounts {
			if account.Channel == channel {
				left.add(account.Role, account.Balance)
			}
		}
		if left[BankAccount] != bank.Balance {
			a.report(AsTheBank, ID(channel), "the bank's balance is %d, and the books have %d", bank.Balance,
				left[BankAccount])
		}
		for _, role := range []ID{receivable, payable, suspense} {
			if left[role] != 0 {
				a.report(AsTheBank, ID(channel), "%d is left in its %s", left[role], role)
			}
		}
	}
}

func (a *auditor) checkReceived(payment Order, received int64) {
	switch {
	case payment.happened() && received != payment.Amount:
		a.report(AsTheBank, payment.ID, "the payment of %d is %s, and the bank has received %d", payment.Amount,
			payment.Status, received)
	case !payment.happened() && received != a.refunded(payment.ID):
		a.report(AsTheBank, payment.ID, "it is %s, the bank has received %d, and %d was given back", payment.Status,
			received, a.refunded(payment.ID))
	}
}

// checkPaid tests that a payout has reached the account that it named, and a refund the one that the money came from.
func (a *auditor) checkPaid(order Order, bank Bank) {
	want := BankTransfer{cmp.Or(bank.Received[order.Payment].Account, a.asked[order.ID].Destination), order.Amount}
	switch paid := bank.Paid[order.ID]; {
	case len(paid) == 0:
		a.report(AsTheBank, order.ID, "it is %s, and the bank has paid nothing", order.Status)
	case paid[0] != want:
		a.report(AsTheBank, order.ID, "the bank has paid %d to %s, and should have paid %d to %s", paid[0].Amount,
			paid[0].Account, want.Amount, want.Account)
	}
}
