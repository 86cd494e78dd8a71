package audit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var noon = time.Date(2026, time.March, 3, 12, 0, 0, 0, time.UTC)

// addShop pays an account of its own, and only with new money, so that other tests' balances stay as they are.
func (d *day) addShop() {
	d.AtSandbox, d.Books.Checkouts, d.Books.Methods = map[ID]SandboxOrder{}, map[ID]Checkout{}, map[ID]Method{}
	d.open("till", Operation{})
	d.addCaptures()
	d.addCheckout()
	d.addSources()
	d.addSavedMethod()

	d.order("pay_contested", "settled", Operation{Kind: Payment, To: "till", Amount: 100, Scenario: Succeed})
	d.take("pay_contested", "till", 100)
	d.Books.Disputes["dsp_open"] = Dispute{
		ID: "dsp_open", Payment: "pay_contested", Status: "open", Amount: 100, Submitted: true,
	}
	d.post("txn_contested", "dispute", "pay_contested", Posting{"till", ours(payable), 100})
	d.settle("dispute", "pay_contested", -100, 0)
	d.act(Contest, "dsp_open", 0)
	d.AtSandbox["pay_contested"] = SandboxOrder{Dispute: "open", Texts: []string{"dispute evidence dsp_open"}}
}

func (d *day) open(wallet ID, op Operation) {
	op.Kind = OpenAccount
	d.Books.Accounts[wallet] = Account{ID: wallet, Key: string(wallet), Type: "wallet", Currency: "USD"}
	d.tell(op, wallet)
}

// take books and settles what the sandbox has taken for a payment.
func (d *day) take(payment, to ID, amount int64) {
	d.post("txn_"+payment, "payment", payment, Posting{ours(receivable), to, amount})
	d.settle("payment", payment, amount, 0)
}

// unasked stores a payment that the platform has made by itself.
func (d *day) unasked(payment Order) {
	payment.Kind, payment.Currency, payment.ViaChannel, payment.CreatedAt = Payment, "USD", true, noon
	d.store(payment)
}

func (d *day) addCaptures() {
	sale := Operation{Kind: Payment, To: "till", Amount: 800, Scenario: Succeed, ManualCapture: true}
	d.order("pay_part", "settled", sale)
	d.act(CapturePayment, "pay_part", 500)
	edit(d.Books.Orders, "pay_part", func(o *Order) { o.Amount = 500 })
	d.take("pay_part", "till", 500)

	d.order("pay_void", "canceled", sale)
	d.act(Cancel, "pay_void", 0)
	d.order("pay_lapsed", "canceled", sale)
	d.act(CapturePayment, "pay_lapsed", 0)
	d.AtSandbox["pay_lapsed"] = SandboxOrder{Status: "closed", Lapsed: true}
}

func (d *day) addCheckout() {
	d.tell(Operation{Kind: OpenCheckout, To: "till", Amount: 240, Scenario: Manual}, "chk_cart")
	d.Books.Checkouts["chk_cart"] = Checkout{ID: "chk_cart", Key: "chk_cart", Status: "complete", Payment: "pay_won"}
	d.announce("chk_cart", "checkout.completed")
	d.unasked(Order{ID: "pay_won", Status: "settled", Amount: 240, Checkout: "chk_cart"})
	d.take("pay_won", "till", 240)

	d.unasked(Order{ID: "pay_extra", Status: "canceled", Amount: 240, Checkout: "chk_cart"})
	d.post("txn_extra_in", "unexpected", "pay_extra", Posting{ours(receivable), ours(suspense), 240})
	d.settle("payment", "pay_extra", 240, 0)
	d.store(Order{
		ID: "ref_extra", Kind: Refund, Status: "settled", Currency: "USD", Amount: 240, Payment: "pay_extra",
		Automatic: true, ViaChannel: true,
	})
	d.post("txn_extra_back", "refund", "ref_extra", Posting{ours(suspense), ours(payable), 240})
	d.settle("refund", "ref_extra", -240, 0)
}

// addSources pays 500 as 50 of credit, 150 from a wallet and 300 by card. A fifth is refunded, and the credit expires.
func (d *day) addSources() {
	d.open("issuer", Operation{})
	d.open("credit", Operation{Credit: true, ExpiresAt: &noon, To: "issuer"})
	d.open("purse", Operation{})
	d.direct("txn_grant", Posting{"cash", "credit", 50}, Posting{"cash", "purse", 150})
	d.order("pay_mixed", "settled", Operation{
		Kind: Payment, To: "till", Amount: 500, Scenario: Succeed, Sources: []Source{{"credit", 50}, {"purse", 150}},
	})
	d.post("txn_mixed", "payment", "pay_mixed", Posting{"credit", "till", 50}, Posting{"purse", "till", 150},
		Posting{ours(receivable), "till", 300})
	d.settle("payment", "pay_mixed", 300, 0)
	d.refundSources("ref_mixed", 10, 30, 60)
	d.post("txn_expiry", "expiry", "", Posting{"credit", "issuer", 10})
}

func (d *day) refundSources(id ID, credit, purse, card int64) {
	d.order(id, "settled",
		Operation{Kind: Refund, Target: "pay_mixed", Amount: credit + purse + card, Scenario: Succeed})
	d.post("txn_"+id, "refund", id, Posting{"till", "credit", credit}, Posting{"till", "purse", purse},
		Posting{"till", ours(payable), card})
	d.settle("refund", id, -card, 0)
}

func (d *day) addSavedMethod() {
	d.tell(Operation{Kind: SaveMethod, Owner: "dana"}, "pmt_card")
	d.Books.Methods["pmt_card"] = Method{ID: "pmt_card", Key: "pmt_card"}
	d.order("pay_saved", "settled", Operation{
		Kind: Payment, To: "till", Amount: 90, Scenario: Succeed, Method: "pmt_card", Owner: "dana",
	})
	d.take("pay_saved", "till", 90)
	d.open("meter", Operation{Method: "pmt_card", Owner: "dana", TopUp: TopUp{Below: 50, Amount: 100, DailyCap: 250}})
	d.topUp("pay_first")
}

func (d *day) topUp(id ID) {
	d.unasked(Order{ID: id, Status: "settled", Amount: 100, TopsUp: "meter"})
	d.take(id, "meter", 100)
}

func TestAWrongCaptureIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, Captured, []wrong{
		{"twice", func(d *day) { d.act(CapturePayment, "pay_part", 500) }, "pay_part", "after 2 captures"},
		{"after a void", func(d *day) { d.act(Cancel, "pay_part", 0) }, "pay_part", "and 1 voids"},
		{"unasked", func(d *day) { d.forget("payment capture pay_part") }, "pay_part", "no capture was accepted"},
		{"dropped", func(d *day) { delete(d.AtSandbox, "pay_lapsed") }, "pay_lapsed", "canceled for no reason"},
		{"never let go", func(d *day) {
			d.AtSandbox["pay_void"] = SandboxOrder{Status: "authorized"}
		}, "pay_void", "still has its authorization"},
	})
	catches(t, AsAsked, []wrong{{"of another amount", func(d *day) {
		d.operation("payment capture pay_part").Amount = 0
	}, "pay_part", "was asked for 800"}})
}

func TestACheckoutThatIsNotPaidOnceIsCaught(t *testing.T) {
	t.Parallel()
	reopen := func(d *day) { edit(d.Books.Checkouts, "chk_cart", func(c *Checkout) { c.Status = "open" }) }
	catches(t, OneWinner, []wrong{
		{"twice", func(d *day) { d.move("pay_extra", "settled") }, "chk_cart", "pay_extra is settled"},
		{"complete and unpaid", func(d *day) { d.move("pay_won", "failed") }, "chk_cart", `is "failed"`},
		{"paid and open", reopen, "chk_cart", "it is open"},
	})
	catches(t, NothingStuck, []wrong{{"open at rest", reopen, "chk_cart", "the checkout is open"}})
	catches(t, AsTheChannel, []wrong{
		{"the extra is kept", func(d *day) { d.move("ref_extra", "failed") }, "pay_extra", "0 was given back"},
	})
	catches(t, ExactlyOnce, []wrong{{"unasked", func(d *day) { d.forget("chk_cart") }, "chk_cart", "no client asked"}})
}

func TestWrongPartsOfSourcesAreCaught(t *testing.T) {
	t.Parallel()
	catches(t, ToEachSource, []wrong{
		{"credit as cash", func(d *day) { d.refundSources("ref_more", 0, 40, 60) }, "ref_more", "credit got 0"},
		{"more than it gave", func(d *day) { d.refundSources("ref_more", 41, 120, 239) }, "pay_mixed", "got back 51"},
		{"less in the end", func(d *day) { d.refundSources("ref_more", 39, 120, 241) }, "pay_mixed", "got back 49"},
	})
	catches(t, AsAsked, []wrong{
		{"not all was drawn", func(d *day) { d.operation("pay_mixed").Sources[1].Has++ }, "pay_mixed", "purse:-151"},
		{"still on hold", func(d *day) {
			d.hold(Hold{ID: "hld_source", Status: "held", From: "purse", Amount: 30, Order: "pay_mixed"})
		}, "pay_mixed", "[purse:30]"},
	})
	catches(t, AsTheChannel, []wrong{
		{"the card paid all", func(d *day) { d.line("payment", "pay_mixed", 200, 0) }, "pay_mixed", "took 500"},
		{"the card got all", func(d *day) { d.line("refund", "ref_mixed", -40, 0) }, "ref_mixed", "sent 100"},
	})
}

func TestCreditThatBecomesCashIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, StaysCredit, []wrong{
		{"moved to a wallet", func(d *day) {
			d.direct("txn_out", Posting{"credit", "purse", 1})
		}, "credit", "the direct txn_out"},
		{"spent too late", func(d *day) {
			edit(d.Books.Orders, "pay_mixed", func(o *Order) { o.CreatedAt = noon.Add(time.Second) })
		}, "credit", "after its expiry"},
		{"expired to a stranger", func(d *day) { d.operation("credit").To = "bob" }, "credit", "its expiry moved"},
		{"cash has expired", func(d *day) {
			d.post("txn_gone", "expiry", "", Posting{"purse", "issuer", 1})
		}, "purse", "does not expire"},
		{"a refund has stayed", func(d *day) { d.refundSources("ref_more", 10, 30, 60) }, "credit", "still has 10"},
	})
}

func TestAChargeThatWasNotAgreedIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, Consented, []wrong{
		{"for a stranger", func(d *day) { d.operation("pay_saved").Owner = "eve" }, "pay_saved", `for "eve"`},
		{"once removed", func(d *day) { d.operation("pay_saved").MethodRemoved = true }, "pay_saved", "been removed"},
		{"not low", func(d *day) { d.topUp("pay_second") }, "meter", "when it was not low"},
		{"over the cap", func(d *day) {
			d.topUp("pay_second")
			d.topUp("pay_third")
		}, "meter", "took 300 on 2026-03-03"},
	})
	catches(t, NothingStuck, []wrong{{"left low", func(d *day) {
		d.direct("txn_used", Posting{"meter", "till", 51})
	}, "meter", "was not topped up"}})
}

func TestAWrongResponseToADisputeIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, Answered, []wrong{
		{"two", func(d *day) { d.act(AcceptDispute, "dsp_open", 0) }, "dsp_open", "and accepted 1 times"},
		{"never sent", func(d *day) { delete(d.AtSandbox, "pay_contested") }, "dsp_open", "the sandbox has []"},
		{"sent unasked", func(d *day) { d.forget("dispute evidence dsp_open") }, "dsp_open", "its evidence is []"},
		{"not noted", func(d *day) {
			edit(d.Books.Disputes, "dsp_open", func(dispute *Dispute) { dispute.Submitted = false })
		}, "dsp_open", "differ on whether"},
		{"accepted only here", func(d *day) { d.act(AcceptDispute, "dsp_lost", 0) }, "dsp_lost", "it was accepted"},
	})
}

func TestTheSandboxsViewIsRead(t *testing.T) {
	t.Parallel()
	view, err := ReadSandboxOrder([]byte(`{"status": "closed", "lapsed": true, "dispute": {"status": "open"}}`),
		[]byte(`[{"kind": "uncategorized_text", "text": "Signed for"}]`))
	require.NoError(t, err)
	assert.Equal(t, SandboxOrder{Status: "closed", Lapsed: true, Dispute: "open", Texts: []string{"Signed for"}}, view)
}
