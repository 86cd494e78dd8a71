package audit

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// wrong is one way to spoil a sound day, and what the auditor must then say.
type wrong struct {
	name   string
	spoil  func(*day)
	object ID
	says   string
}

func catches(t *testing.T, rule Rule, wrongs []wrong) {
	t.Helper()
	for _, w := range wrongs {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			d := soundDay()
			w.spoil(d)
			findings := Check(d.Records)
			assert.True(t, slices.ContainsFunc(findings, func(f Finding) bool {
				return f.Rule == rule && f.Object == w.object && strings.Contains(f.Detail, w.says)
			}), "want %s: %s: %s\ngot %q", rule, w.object, w.says, findings)
		})
	}
}

func TestRecordsThatAgreeHaveNoFinding(t *testing.T) {
	t.Parallel()
	assert.Empty(t, Check(soundDay().Records))
}

func TestWorkUnderWayIsNoFindingBeforeRest(t *testing.T) {
	t.Parallel()
	d := soundDay()
	d.order("out_open", "paying", Operation{Kind: Payout, From: "ann", Amount: 100, Scenario: NoCallback})
	edit(d.Books.Orders, "out_open", func(o *Order) { o.Due = true })
	d.line("payout", "out_open", -100, 0)
	d.operation("txn_spent").Answers = nil
	clear(d.Webhooks)

	assert.NotEmpty(t, Check(d.Records))
	d.AtRest = false
	assert.Empty(t, Check(d.Records))
}

func TestADisputeMayTakeAWalletBelowItsLimit(t *testing.T) {
	t.Parallel()
	d := soundDay()
	d.order("pay_gone", "settled", Operation{Kind: Payment, To: "stall", Amount: 90, Scenario: DisputeLost})
	d.post("txn_gone", "payment", "pay_gone", Posting{ours(receivable), "stall", 90})
	d.settle("payment", "pay_gone", 90, 0)
	d.direct("txn_away", Posting{"stall", "bob", 90})
	d.Books.Disputes["dsp_gone"] = Dispute{ID: "dsp_gone", Payment: "pay_gone", Status: "lost", Amount: 90}
	d.post("txn_forced", "dispute", "pay_gone", Posting{"stall", ours(payable), 90})
	d.settle("dispute", "pay_gone", -90, 0)
	assert.Empty(t, Check(d.Records))
}

func TestAChangedAnswerIsCaught(t *testing.T) {
	t.Parallel()
	again := func(answer Answer) func(*day) {
		return func(d *day) { d.operation("txn_funds").Answers = append(d.operation("txn_funds").Answers, answer) }
	}
	catches(t, SameAnswer, []wrong{
		{
			"another object", again(Answer{HTTPStatus: http.StatusCreated, Object: "txn_other"}), "txn_funds",
			"and then 201 txn_other",
		},
		{"a refusal after an acknowledgement", again(declined), "txn_funds", "and then 422 insufficient_funds"},
		{"failed, then paid", func(d *day) {
			d.operation("out_paid").Answers[0].Status = "failed"
		}, "out_paid", "told that it was failed"},
		{"paid, then failed", func(d *day) {
			d.operation("out_failed").Answers[0].Status = "paid"
		}, "out_failed", "told that it was paid"},
		{"settled, then paid with no word", func(d *day) {
			d.operation("out_paid").Answers[0].Status = "settled"
			d.move("out_paid", "paid")
		}, "out_paid", "told that it was settled"},
	})
}

func TestWhatDidNotHappenExactlyOnceIsCaught(t *testing.T) {
	t.Parallel()
	postUnder := func(key string) func(*day) {
		return func(d *day) {
			d.post("txn_extra", "direct", "", Posting{"ann", "bob", 100})
			edit(d.Books.Transactions, "txn_extra", func(txn *Transaction) { txn.Key = key })
		}
	}
	catches(t, ExactlyOnce, []wrong{
		{"posted twice", postUnder("txn_mistake"), "txn_mistake", "made 2 times"},
		{"refused, and posted", postUnder("refused"), "refused", "refused with insufficient_funds, and made"},
		{"posted unasked", postUnder("nobody's"), "txn_extra", "no client asked"},
		{"an order made twice", func(d *day) {
			twin := d.Books.Orders["out_failed"]
			twin.ID = "out_twin"
			d.store(twin)
		}, "out_failed", "made 2 times"},
		{"an acknowledged transaction is lost", func(d *day) {
			d.tell(Operation{Kind: Post}, "txn_lost")
		}, "txn_lost", "the books do not have"},
		{"an acknowledged order is lost", func(d *day) {
			delete(d.Books.Orders, "out_failed")
		}, "out_failed", "the books do not have"},
		{"reversed twice", func(d *day) {
			d.reverse("txn_again", "txn_mistake")
		}, "txn_mistake", "reversed more than once"},
		{"a capture of no hold", func(d *day) {
			d.post("txn_extra", "capture", "", Posting{"ann", "bob", 300})
		}, "txn_extra", "nothing explains"},
		{"captured twice", func(d *day) {
			d.act(CaptureHold, "hld_captured", 300)
		}, "hld_captured", "2 clients were told"},
		{"captured and released", func(d *day) {
			d.act(ReleaseHold, "hld_captured", 0)
		}, "hld_captured", "had released it"},
		{"approved and rejected", func(d *day) {
			d.act(Reject, "out_paid", 0)
		}, "out_paid", "approved 1 times and rejected 1 times"},
		{"released unasked", func(d *day) {
			d.forget("hold release hld_released")
		}, "hld_released", "0 clients were told"},
	})
}

func TestWhatWasNotAsAskedIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, AsAsked, []wrong{
		{"a cent less", func(d *day) {
			d.operation("txn_spent").Postings = []Posting{{"stall", "bob", 51}}
		}, "txn_spent", "should have moved [bob:51 stall:-51]"},
		{"another account", func(d *day) {
			d.operation("txn_spent").Postings = []Posting{{"stall", "ann", 50}}
		}, "txn_spent", "should have moved [ann:50 stall:-50]"},
		{"a reversal of something else", func(d *day) {
			d.operation("txn_undo").Target = "txn_spent"
		}, "txn_undo", "the reversal moved"},
		{"a hold of another amount", func(d *day) {
			d.operation("hld_open").Amount++
		}, "hld_open", "asked to hold 501"},
		{"a capture of another amount", func(d *day) {
			d.operation("hold capture hld_captured").Amount = 0
		}, "hld_captured", "its capture moved"},
		{"an order of another amount", func(d *day) {
			d.operation("out_failed").Amount++
		}, "out_failed", "was asked for 351"},
		{"canceled unasked", func(d *day) { d.forget("cancellation trf_canceled") }, "trf_canceled", "no cancellation"},
		{"a transfer booked twice", func(d *day) {
			d.post("txn_again", "transfer", "trf_done", Posting{"ann", "bob", 400})
		}, "trf_done", "moved [ann:-800 bob:800]"},
		{"a failed payout booked", func(d *day) {
			d.post("txn_extra", "payout", "out_failed", Posting{"ann", ours(payable), 350})
		}, "out_failed", "should have moved nothing"},
		{"a settled transfer not booked", func(d *day) {
			d.move("trf_canceled", "settled")
		}, "trf_canceled", "moved nothing"},
		{"a return not booked", func(d *day) {
			d.move("out_paid", "returned")
		}, "out_paid", "its return moved nothing"},
		{"a share beyond rounding", func(d *day) {
			d.post("txn_extra", "payment", "pay_split", Posting{"shop", "revenue", 2})
		}, "pay_split", "revenue:102"},
		{"a fee left out", func(d *day) {
			d.operation("out_returned").Splits = []Split{{To: "revenue", Amount: 25}}
		}, "out_returned", "revenue:25"},
		{"a refund from a stranger", func(d *day) {
			d.post("txn_extra", "refund", "ref_part", Posting{"bob", "shop", 10})
		}, "ref_part", "bob:-10"},
		{"a refund from the wrong payee", func(d *day) {
			d.operation("ref_part").Splits = []Split{{To: "revenue", Amount: 300}}
		}, "ref_part", "revenue:-300"},
		{"a posting that is not its kind's", func(d *day) {
			d.post("txn_extra", "payout", "trf_done", Posting{"ann", "bob", 1})
		}, "trf_done", `of type "payout"`},
		{"a settlement into a wallet", func(d *day) {
			d.post("txn_extra", "settlement", "", Posting{ours(balance), "bob", 1})
		}, "txn_extra", "touches bob"},
		{"an advance that nobody offered", func(d *day) {
			d.operation("ref_lent").Lender = ""
		}, "ref_lent", "reserve advanced 50"},
		{"paid without its review", func(d *day) {
			d.forget("risk approval out_paid")
		}, "out_paid", "its review was never approved"},
		{"money in a closed account", func(d *day) {
			d.act(CloseAccount, "bob", 0)
		}, "bob", "it was closed, and has a balance of 750"},
		{"escrow freed early", func(d *day) {
			d.operation("pay_split").Escrow = true
		}, "pay_split", "its escrow moved nothing"},
		{"escrow kept after its release", func(d *day) {
			d.act(ReleaseEscrow, "pay_escrow", 0)
		}, "pay_escrow", "its escrow moved [shop:150]"},
	})
}

func TestRefundsOverTheLimitAreCaught(t *testing.T) {
	t.Parallel()
	catches(t, RefundLimit, []wrong{
		{"a cent over, in two", func(d *day) {
			d.refund("ref_more", 706)
		}, "pay_split", "1006 was refunded of a payment of 1005"},
		{"a cent over, at once", func(d *day) {
			d.refund("ref_more", 1006)
		}, "ref_more", "a refund of 1006 was accepted"},
		{"a cent over one share", func(d *day) {
			d.refund("ref_more", 606)
		}, "pay_split", "shop got 905 of it, and gave back 906"},
	})
}

func TestOverspendingIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, NoOverspend, []wrong{
		{"for a moment", func(d *day) {
			d.direct("txn_over", Posting{"stall", "bob", 1})
			d.direct("txn_cover", Posting{"cash", "stall", 100})
		}, "stall", "txn_over took it to -1"},
		{"under a limit that was never asked for", func(d *day) {
			edit(d.Books.Accounts, "stall", func(a *Account) { a.Overdraft = 100 })
			d.direct("txn_over", Posting{"stall", "bob", 1})
		}, "stall", "an overdraft limit of 0"},
		{"by a hold", func(d *day) {
			d.hold(Hold{ID: "hld_over", Status: "held", From: "stall", Amount: 1})
		}, "stall", "1 is on hold"},
	})
}

func TestWrongArithmeticIsCaught(t *testing.T) {
	t.Parallel()
	account := func(id ID, change func(*Account)) func(*day) {
		return func(d *day) { edit(d.Books.Accounts, id, change) }
	}
	catches(t, Arithmetic, []wrong{
		{"a balance", account("bob", func(a *Account) { a.Balance++ }), "bob", "its balance is 751"},
		{"what is held", account("ann", func(a *Account) { a.Held-- }), "ann", "499 as held"},
		{"what is owed", account("stall", func(a *Account) { a.Owed = 0 }), "stall", "0 as owed"},
		{
			"a currency", account("stall", func(a *Account) { a.Currency = "JPY" }), "txn_spent",
			"stall is no account in USD",
		},
		{"a one-sided entry", func(d *day) { d.enter("txn_spent", "bob", 1) }, "txn_spent", "add up to [USD:1]"},
		{"a gap in the entries", func(d *day) {
			d.Books.Transactions["txn_spent"].Entries[1].Sequence += 10
		}, "bob", "not numbered"},
		{"what is refunded", func(d *day) {
			edit(d.Books.Orders, "pay_split", func(o *Order) { o.Refunded = 0 })
		}, "pay_split", "0 as refunded"},
	})
}

func TestDisagreementWithTheSandboxIsCaught(t *testing.T) {
	t.Parallel()
	line := func(lineType string, order ID, amount int64) func(*day) {
		return func(d *day) { d.line(lineType, order, amount, 0) }
	}
	without := func(order ID) func(*day) {
		return func(d *day) {
			d.Statement = slices.DeleteFunc(d.Statement, func(l Line) bool { return l.Order == order })
		}
	}
	catches(t, AsTheChannel, []wrong{
		{
			"a failed payout went out", line("payout", "out_failed", -350), "out_failed",
			"is failed, and the sandbox sent 350",
		},
		{"a payout went out twice", line("payout", "out_paid", -200), "out_paid", "the sandbox sent 400"},
		{"a paid payout never left", without("out_paid"), "out_paid", "the sandbox sent 0"},
		{"a return was missed", line("return", "out_paid", 200), "out_paid", "returned 200"},
		{
			"a failed payment was taken", line("payment", "pay_declined", 800), "pay_declined",
			"is failed, and the sandbox took 800",
		},
		{"a paid payment was never taken", without("pay_split"), "pay_split", "the sandbox took 0"},
		{"an order that we do not have", line("payout", "out_stranger", -10), "out_stranger", "no such order"},
		{"a late payment was kept", func(d *day) { d.move("ref_late", "failed") }, "pay_late", "0 was given back"},
		{"money missing from suspense", func(d *day) {
			delete(d.Books.Transactions, "txn_short")
		}, "pay_short", "its booking to suspense moved nothing"},
		{"a dispute was missed", line("dispute", "pay_split", -100), "pay_split", "the books have 0 disputed"},
		{
			"a won dispute was missed", line("dispute_won", "pay_disputed", 600), "pay_disputed",
			"the sandbox 600 and 600",
		},
		{"a stranger bore a dispute", func(d *day) {
			d.post("txn_extra", "dispute_moved", "pay_disputed", Posting{"bob", "shop", 10})
		}, "pay_disputed", "its dispute moved"},
		{"a fee is a cent out", func(d *day) { d.Statement[0].Fee++ }, "the channel's accounts", "USD fees:-31"},
		{"a line is booked twice", func(d *day) {
			d.post("txn_again", "settlement", "", Posting{ours(payable), ours(balance), 200})
		}, "the channel's accounts", "USD payable:-200"},
		{"a break is missing", func(d *day) { clear(d.Books.Breaks) }, "pay_short", "no open break"},
		{"a break has no cause", func(d *day) {
			d.Books.Breaks["brk_odd"] = Break{ID: "brk_odd", Order: "out_paid"}
		}, "out_paid", "no scenario explains"},
	})
}

func TestWhatIsStuckIsCaught(t *testing.T) {
	t.Parallel()
	catches(t, NothingStuck, []wrong{
		{"open at rest", func(d *day) {
			edit(d.Books.Orders, "out_failed", func(o *Order) { o.Status, o.Due = "paying", true })
		}, "out_failed", "nothing will move it on"},
		{"open and forgotten", func(d *day) {
			d.move("out_failed", "created")
			d.AtRest = false
		}, "out_failed", "nothing will move it on"},
		{"never settled", func(d *day) { d.move("out_paid", "paid") }, "out_paid", "has not settled it"},
		{"funds still held", func(d *day) {
			d.hold(Hold{ID: "hld_kept", Status: "held", From: "ann", Amount: 350, Order: "out_failed"})
		}, "out_failed", "still holds 350"},
	})
}

func TestWrongEventsAreCaught(t *testing.T) {
	t.Parallel()
	never := func(event ID) func(*day) {
		return func(d *day) {
			delete(d.Books.Events, event)
			delete(d.Webhooks, event)
		}
	}
	catches(t, Delivered, []wrong{
		{"undelivered", func(d *day) {
			delete(d.Webhooks, "evt_out_paid")
		}, "evt_out_paid", "never reached the receiver"},
		{"delivered and rolled back", func(d *day) {
			delete(d.Books.Events, "evt_out_paid")
		}, "evt_out_paid", "the books do not have"},
		{"none for a transaction", never("evt_txn_spent"), "txn_spent", "0 transaction.posted"},
		{"two for a transaction", func(d *day) {
			d.Books.Events["evt_twin"] = Event{"evt_twin", "txn_spent", "transaction.posted"}
		}, "txn_spent", "2 transaction.posted"},
		{"none for an order", never("evt_out_paid"), "out_paid", "no payout.settled event"},
		{"none for a hold", never("evt_hld_released"), "hld_released", "no hold.released event"},
	})
}
