package audit

import (
	"net/http"
	"slices"
)

// day builds records that agree. Its methods keep balances and events right, so that a test can
// make one thing wrong and leave the rest.
type day struct{ Records }

// soundDay has one of each thing that the auditor knows, all in USD.
func soundDay() *day {
	d := &day{Records{AtRest: true, Webhooks: map[ID]string{}, Books: Books{
		Accounts: map[ID]Account{}, Transactions: map[ID]Transaction{}, Holds: map[ID]Hold{}, Orders: map[ID]Order{},
		Disputes: map[ID]Dispute{}, Breaks: map[ID]Break{}, Events: map[ID]Event{},
		Proposals: map[ID]Proposal{}, Closes: map[ID]Close{}, Seals: map[ID]Seal{}, Remittances: map[ID]Remittance{},
	}}}
	for account, accountType := range map[ID]string{
		"cash": "asset", "revenue": "revenue", "ann": "wallet", "bob": "wallet", "shop": "wallet", "stall": "wallet",
		"reserve": "wallet",
	} {
		d.Books.Accounts[account] = Account{ID: account, Key: string(account), Type: accountType, Currency: "USD"}
		d.tell(Operation{Kind: OpenAccount}, account)
	}
	for role, accountType := range map[ID]string{
		receivable: "asset", payable: "liability", suspense: "liability", balance: "asset", fees: "expense",
	} {
		d.Books.Accounts[ours(role)] = Account{ID: ours(role), Role: role, Type: accountType, Currency: "USD"}
	}
	d.addLedger()
	d.addOrdersOnBooks()
	d.addPayments()
	d.addPayouts()
	d.addProposals()
	d.addClose()
	d.addBank()
	d.addSeller()
	d.addShop()
	return d
}

func ours(role ID) ID { return "acc_" + role }

func (d *day) addLedger() {
	d.direct("txn_funds", Posting{"cash", "ann", 10_000}, Posting{"cash", "reserve", 5000})
	d.direct("txn_mistake", Posting{"ann", "bob", 100})
	d.reverse("txn_undo", "txn_mistake")
	d.Operations = append(d.Operations,
		Operation{Key: "refused", Kind: Post, Postings: []Posting{{"ann", "bob", 99_999}}, Answers: []Answer{declined}})

	for hold, status := range map[ID]string{
		"hld_open": "held", "hld_captured": "captured", "hld_released": "released",
	} {
		d.hold(Hold{ID: hold, Key: string(hold), Status: status, From: "ann", To: "bob", Amount: 500})
		d.tell(Operation{Kind: PlaceHold, From: "ann", To: "bob", Amount: 500}, hold)
		d.announce(hold, "hold."+status)
	}
	d.act(ReleaseHold, "hld_released", 0)
	d.act(CaptureHold, "hld_captured", 300)
	d.post("txn_capture", "capture", "", Posting{"ann", "bob", 300})
	edit(d.Books.Holds, "hld_captured", func(h *Hold) { h.Transaction = "txn_capture" })
}

func (d *day) addOrdersOnBooks() {
	d.order("trf_done", "settled", Operation{Kind: Transfer, From: "ann", To: "bob", Amount: 400})
	d.post("txn_transfer", "transfer", "trf_done", Posting{"ann", "bob", 400})
	d.order("trf_canceled", "canceled", Operation{Kind: Transfer, From: "ann", To: "bob", Amount: 400})
	d.act(Cancel, "trf_canceled", 0)

	d.order("pay_escrow", "settled", Operation{Kind: Payment, From: "ann", To: "shop", Amount: 150, Escrow: true})
	d.post("txn_escrow", "payment", "pay_escrow", Posting{"ann", "shop", 150})
	d.hold(Hold{ID: "hld_escrow", Status: "held", From: "shop", Amount: 150, Order: "pay_escrow"})

	// The stall has spent 50 of what it must refund.
	d.order("pay_spent", "settled", Operation{Kind: Payment, From: "ann", To: "stall", Amount: 200})
	d.post("txn_sale", "payment", "pay_spent", Posting{"ann", "stall", 200})
	d.direct("txn_spent", Posting{"stall", "bob", 50})
	d.order("ref_lent", "settled", Operation{Kind: Refund, Target: "pay_spent", Amount: 200, Lender: "reserve"})
	d.post("txn_advance", "advance", "ref_lent", Posting{"reserve", "stall", 50})
	d.post("txn_lent", "refund", "ref_lent", Posting{"stall", "ann", 200})
	edit(d.Books.Accounts, "stall", func(a *Account) { a.Owed = 50 })
}

func (d *day) addPayments() {
	d.order("pay_split", "settled", Operation{
		Kind: Payment, To: "shop", Amount: 1005, Splits: []Split{{To: "revenue", Percent: 10}}, Scenario: Succeed,
	})
	d.post("txn_split", "payment", "pay_split", Posting{ours(receivable), "shop", 905},
		Posting{ours(receivable), "revenue", 100})
	d.settle("payment", "pay_split", 1005, 6)
	d.refund("ref_part", 300)

	d.order("pay_late", "canceled", Operation{Kind: Payment, To: "shop", Amount: 700, Scenario: PayAfterClose})
	d.post("txn_late", "unexpected", "pay_late", Posting{ours(receivable), ours(suspense), 700})
	d.settle("payment", "pay_late", 700, 4)
	d.store(Order{
		ID: "ref_late", Kind: Refund, Status: "settled", Currency: "USD", Amount: 700, Payment: "pay_late",
		Automatic: true, ViaChannel: true,
	})
	d.post("txn_late_back", "refund", "ref_late", Posting{ours(suspense), ours(payable), 700})
	d.settle("refund", "ref_late", -700, 0)

	d.order("pay_short", "failed", Operation{Kind: Payment, To: "shop", Amount: 500, Scenario: WrongAmount})
	d.post("txn_short", "unexpected", "pay_short", Posting{ours(receivable), ours(suspense), 499})
	d.settle("payment", "pay_short", 499, 3)
	d.Books.Breaks["brk_short"] = Break{ID: "brk_short", Order: "pay_short", Kind: "amount_mismatch"}

	d.order("pay_disputed", "settled", Operation{Kind: Payment, To: "shop", Amount: 600, Scenario: DisputeLost})
	d.post("txn_disputed", "payment", "pay_disputed", Posting{ours(receivable), "shop", 600})
	d.settle("payment", "pay_disputed", 600, 4)
	d.Books.Disputes["dsp_lost"] = Dispute{ID: "dsp_lost", Payment: "pay_disputed", Status: "lost", Amount: 600}
	d.post("txn_dispute", "dispute", "pay_disputed", Posting{"shop", ours(payable), 600})
	d.settle("dispute", "pay_disputed", -600, 0)

	d.order("pay_declined", "failed", Operation{Kind: Payment, To: "shop", Amount: 800, Scenario: Decline})
}

func (d *day) addPayouts() {
	d.order("out_paid", "settled", Operation{
		Kind: Payout, From: "ann", Amount: 200, Splits: []Split{{To: "revenue", Amount: 25}}, Scenario: Succeed,
		HeldFor: "review",
	})
	d.act(Approve, "out_paid", 0)
	d.post("txn_payout", "payout", "out_paid", Posting{"ann", ours(payable), 200}, Posting{"ann", "revenue", 25})
	d.settle("payout", "out_paid", -200, 1)

	d.order("out_returned", "returned", Operation{Kind: Payout, From: "ann", Amount: 250, Scenario: ReturnAfterSuccess})
	d.post("txn_out", "payout", "out_returned", Posting{"ann", ours(payable), 250})
	d.settle("payout", "out_returned", -250, 0)
	d.post("txn_back", "return", "out_returned", Posting{ours(payable), "ann", 250})
	d.settle("return", "out_returned", 250, 0)

	d.order("out_failed", "failed", Operation{Kind: Payout, From: "ann", Amount: 350, Scenario: Decline})
}

var declined = Answer{HTTPStatus: http.StatusUnprocessableEntity, Code: "insufficient_funds"}

// tell records a request that was acknowledged. Its key is the ID of what it made.
func (d *day) tell(op Operation, made ID) {
	op.Key, op.Currency, op.Answers = string(made), "USD", []Answer{{HTTPStatus: http.StatusCreated, Object: made}}
	d.Operations = append(d.Operations, op)
}

func (d *day) act(kind Kind, target ID, amount int64) {
	d.Operations = append(d.Operations, Operation{
		Key: string(kind) + " " + string(target), Kind: kind, Target: target, Amount: amount,
		Answers: []Answer{{HTTPStatus: http.StatusOK, Object: target}},
	})
}

func (d *day) operation(key string) *Operation {
	return &d.Operations[slices.IndexFunc(d.Operations, func(op Operation) bool { return op.Key == key })]
}

func (d *day) forget(key string) {
	d.Operations = slices.DeleteFunc(d.Operations, func(op Operation) bool { return op.Key == key })
}

func (d *day) announce(object ID, eventType string) {
	event := "evt_" + object
	d.Books.Events[event], d.Webhooks[event] = Event{event, object, eventType}, eventType
}

func (d *day) post(id ID, txnType string, order ID, postings ...Posting) {
	d.Books.Transactions[id] = Transaction{ID: id, Key: string(id), Type: txnType, Order: order, Date: "03-03"}
	for _, p := range postings {
		d.enter(id, p.From, -p.Amount)
		d.enter(id, p.To, p.Amount)
	}
	d.announce(id, "transaction.posted")
}

func (d *day) enter(id, account ID, credit int64) {
	entry := Entry{Account: account, Currency: "USD", Sequence: 1, Credit: credit}
	for _, txn := range d.Books.Transactions {
		for _, earlier := range txn.Entries {
			if earlier.Account == account {
				entry.Sequence++
			}
		}
	}
	edit(d.Books.Transactions, id, func(t *Transaction) { t.Entries = append(t.Entries, entry) })
	edit(d.Books.Accounts, account, func(a *Account) {
		if a.Type == "asset" || a.Type == "expense" {
			credit = -credit
		}
		a.Balance += credit
	})
}

func (d *day) direct(id ID, postings ...Posting) {
	d.tell(Operation{Kind: Post, Postings: postings}, id)
	d.post(id, "direct", "", postings...)
}

func (d *day) reverse(id, original ID) {
	d.tell(Operation{Kind: Reverse, Target: original}, id)
	p := d.operation(string(original)).Postings[0]
	d.post(id, "reversal", "", Posting{p.To, p.From, p.Amount})
}

func (d *day) hold(hold Hold) {
	if d.Books.Holds[hold.ID] = hold; hold.Status == "held" {
		edit(d.Books.Accounts, hold.From, func(a *Account) { a.Held += hold.Amount })
	}
}

func (d *day) order(id ID, status string, op Operation) {
	d.tell(op, id)
	d.store(Order{
		ID: id, Key: string(id), Kind: op.Kind, Status: status, Currency: "USD", Amount: op.Amount, Payment: op.Target,
		ViaChannel: op.Scenario != "",
	})
}

func (d *day) store(order Order) {
	d.Books.Orders[order.ID] = order
	d.announce(order.ID, string(order.Kind)+"."+order.Status)
	if order.Kind == Refund {
		edit(d.Books.Orders, order.Payment, func(payment *Order) { payment.Refunded += order.Amount })
	}
}

func (d *day) move(order ID, status string) {
	edit(d.Books.Orders, order, func(o *Order) { o.Status = status })
	d.announce(order, string(d.Books.Orders[order].Kind)+"."+status)
}

// refund gives back some of the shop's share of pay_split.
func (d *day) refund(id ID, amount int64) {
	d.order(id, "settled", Operation{Kind: Refund, Target: "pay_split", Amount: amount, Scenario: Succeed})
	d.post("txn_"+id, "refund", id, Posting{"shop", ours(payable), amount})
	d.settle("refund", id, -amount, 0)
}

func (d *day) line(lineType string, order ID, amount, fee int64) {
	d.Statement = append(d.Statement, Line{lineType, order, "USD", amount, fee})
}

// settle has the sandbox move money, and books its line.
func (d *day) settle(lineType string, order ID, amount, fee int64) {
	d.line(lineType, order, amount, fee)
	cleared := ours(payable)
	if lineType == "payment" {
		cleared = ours(receivable)
	}
	d.post("txn_line_"+ID(lineType)+"_"+order, "settlement", "", Posting{ours(balance), cleared, amount},
		Posting{ours(fees), ours(balance), fee})
}

func edit[Row any](table map[ID]Row, id ID, change func(*Row)) {
	row := table[id]
	change(&row)
	table[id] = row
}
