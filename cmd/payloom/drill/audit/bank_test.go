package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const house = "house"

func atHouse(role ID) ID { return "acc_house_" + role }

// addBank has an opening balance, a payment with its refund, a payout, and one that came back 15 short.
func (d *day) addBank() {
	for role, accountType := range map[ID]string{
		receivable: "asset", payable: "liability", BankAccount: "asset", WriteOff: "expense",
	} {
		d.Books.Accounts[atHouse(role)] = Account{
			ID: atHouse(role), Channel: house, Role: role, Type: accountType, Currency: "USD",
		}
	}
	d.Banks = map[string]Bank{house: {
		Balance:  1000 + 400 - 100 - 200 - 15,
		Paid:     map[ID][]BankTransfer{"out_wired": {{"ann's", 200}}, "ref_wired": {{"payer's", 100}}},
		Received: map[ID]BankTransfer{"pay_wired": {"payer's", 400}},
		Kept:     map[ID]int64{"out_short": 15},
	}}
	d.resolve("opening", Posting{atHouse(BankAccount), "revenue", 1000}, Posting{BankAccount, "revenue", 1000})

	d.atBank("pay_wired", "settled", Operation{Kind: Payment, To: "shop", Amount: 400})
	d.post("txn_wired_in", "payment", "pay_wired", Posting{atHouse(receivable), "shop", 400})
	d.atBank("ref_wired", "settled", Operation{Kind: Refund, Target: "pay_wired", Amount: 100})
	d.post("txn_wired_back", "refund", "ref_wired", Posting{"shop", atHouse(payable), 100})
	d.atBank("out_wired", "settled", Operation{Kind: Payout, From: "ann", Amount: 200, Destination: "ann's"})
	d.post("txn_wired_out", "payout", "out_wired", Posting{"ann", atHouse(payable), 200})
	d.atBank("out_short", "returned", Operation{Kind: Payout, From: "ann", Amount: 300, Destination: "ann's"})
	d.post("txn_short_out", "payout", "out_short", Posting{"ann", atHouse(payable), 300})
	d.post("txn_short_back", "return", "out_short", Posting{atHouse(payable), "ann", 285})
	d.resolve("kept", Posting{atHouse(WriteOff), "ann", 15}, Posting{WriteOff, "ann", 15})
	d.post("txn_house_lines", "settlement", "", Posting{atHouse(BankAccount), atHouse(receivable), 400},
		Posting{atHouse(payable), atHouse(BankAccount), 100 + 200 + 15})

	d.tell(Operation{Kind: Gather}, "rmt_sent")
	d.Books.Remittances["rmt_sent"] = Remittance{"rmt_sent", "rmt_sent"}
	d.download("rmt_sent", "a")
}

func (d *day) atBank(order ID, status string, op Operation) {
	d.order(order, status, op)
	edit(d.Books.Orders, order, func(o *Order) { o.Channel, o.ViaChannel = house, true })
}

func (d *day) resolve(name ID, posted, meant Posting) {
	d.propose("apr_"+name, "executed", Operation{Kind: Resolve, Target: "brk_" + name, Postings: []Posting{meant}}, "")
	d.post("txn_"+name, "adjustment", "", posted)
	edit(d.Books.Transactions, "txn_"+name, func(txn *Transaction) { txn.Resolves = "brk_" + name })
}

func (d *day) download(file ID, hash string) {
	d.act(Download, file, 0)
	d.Operations[len(d.Operations)-1].Answers[0].Hash = hash
}

func bankPays(order ID, transfers ...BankTransfer) func(*day) {
	return func(d *day) { d.Banks[house].Paid[order] = transfers }
}

func TestWhoeverABankPaidTwiceIsCaughtEvenBeforeRest(t *testing.T) {
	t.Parallel()
	beforeRest := func(spoil func(*day)) func(*day) {
		return func(d *day) {
			d.AtRest = false
			spoil(d)
		}
	}
	paid := BankTransfer{"ann's", 200}
	catches(t, PaidOnce, []wrong{
		{"in two files", beforeRest(bankPays("out_wired", paid, paid)), "out_wired", "paid it 2 times"},
		{"failed as well", beforeRest(func(d *day) { d.move("out_wired", "failed") }), "out_wired", "it is failed"},
		{"canceled as well", beforeRest(func(d *day) { d.move("out_wired", "canceled") }), "out_wired", "is canceled"},
		{"paid again after its return", beforeRest(bankPays("out_short", paid)), "out_short", "it is returned"},
		{"forgotten", beforeRest(bankPays("out_stranger", paid)), "out_stranger", "no such order"},
	})
}

func TestDisagreementWithABankIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, AsTheBank, []wrong{
		{"never paid", func(d *day) { delete(d.Banks[house].Paid, "out_wired") }, "out_wired", "has paid nothing"},
		{"a cent more", bankPays("out_wired", BankTransfer{"ann's", 201}), "out_wired", "should have paid 200"},
		{"another payee", bankPays("out_wired", BankTransfer{"bob's", 200}), "out_wired", "200 to ann's"},
		{"refunded to a stranger", bankPays("ref_wired", BankTransfer{"bob's", 100}), "ref_wired", "100 to payer's"},
		{"never received", func(d *day) { clear(d.Banks[house].Received) }, "pay_wired", "has received 0"},
		{"a late payment was kept", func(d *day) { d.move("pay_wired", "canceled") }, "pay_wired", "100 was given"},
		{"a line is booked twice", func(d *day) {
			d.post("txn_again", "settlement", "", Posting{atHouse(payable), atHouse(BankAccount), 200})
		}, house, "the bank's balance is 1085, and the books have 885"},
		{"a line is not booked", func(d *day) {
			delete(d.Books.Accounts, atHouse(BankAccount))
			d.post("txn_extra", "payout", "out_wired", Posting{"ann", atHouse(payable), 200})
		}, house, "200 is left in its payable"},
	})
	catches(t, AsAsked, []wrong{
		{"more came back than the bank got", func(d *day) {
			d.Banks[house].Kept["out_short"]++
		}, "out_short", "should have moved [ann:284 payable:-284]"},
		{"a write-off that leaves the wallet short", func(d *day) {
			delete(d.Books.Transactions, "txn_kept")
		}, "brk_kept", "its resolution moved nothing"},
	})
	catches(t, SameAnswer, []wrong{
		{"a file that changed", func(d *day) { d.download("rmt_sent", "b") }, "rmt_sent", "different files"},
	})
}

func TestOnlyARestoreMayForgetARequest(t *testing.T) {
	t.Parallel()
	d := soundDay()
	delete(d.Books.Remittances, "rmt_sent")
	assert.NotEmpty(t, Check(d.Records))
	d.operation("rmt_sent").Forgotten = true
	assert.Empty(t, Check(d.Records))
}
