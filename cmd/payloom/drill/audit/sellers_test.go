package audit

import (
	"testing"
	"time"
)

func atHour(hour int) time.Time { return time.Date(2026, time.March, 3, hour, 0, 0, 0, time.UTC) }

// addSeller has two sales of 1000, each with a fee of 30 and a reserve of 97, and a run after each.
func (d *day) addSeller() {
	d.Books.Accounts["maker"] = Account{ID: "maker", Key: "maker", Type: "wallet", Currency: "USD"}
	d.tell(Operation{Kind: OpenAccount}, "maker")
	d.Sellers = map[ID]Terms{"maker": {FeeTo: "revenue", FeePercent: 3, ReservePercent: 10}}
	d.Books.Runs, d.Items = map[ID]Run{}, map[ID][]Item{}
	for n, name := range []ID{"early", "later"} {
		sale, run, payout := "pay_"+name+"_sale", "run_"+name, "out_"+name
		d.order(sale, "settled", Operation{Kind: Payment, To: "maker", Amount: 1000, Scenario: Succeed})
		edit(d.Books.Orders, sale, func(o *Order) { o.SettledAt = new(atHour(2 * n)) })
		d.post("txn_"+sale, "payment", sale, Posting{ours(receivable), "maker", 970},
			Posting{ours(receivable), "revenue", 30})
		d.hold(Hold{ID: "hld_" + name, Status: "held", From: "maker", Amount: 97, Order: sale})
		d.settle("payment", sale, 1000, 6)

		d.tell(Operation{Kind: PayoutRun}, run)
		d.Books.Runs[run] = Run{run, string(run), "completed"}
		d.announce(run, "payout_run.completed")
		d.store(Order{
			ID: payout, Kind: Payout, Status: "settled", Currency: "USD", Amount: 873, ViaChannel: true,
			From: "maker", Run: run, CreatedAt: atHour(2*n + 1),
		})
		d.post("txn_"+payout, "payout", payout, Posting{"maker", ours(payable), 873})
		d.settle("payout", payout, -873, 0)
		d.Items[payout] = []Item{{"payment", sale, 970}, {"reserve_held", sale, -97}}
	}
}

func TestASellerWhoIsPaidWronglyIsCaught(t *testing.T) {
	t.Parallel()
	payout := func(change func(*Order)) func(*day) {
		return func(d *day) { edit(d.Books.Orders, "out_later", change) }
	}
	sends := func(amount int64) func(*day) { return func(d *day) { d.line("payout", "out_later", -amount, 0) } }
	catches(t, SellersPaid, []wrong{
		{"twice by one run", payout(func(o *Order) { o.Run = "run_early" }), "maker", "more than once"},
		{"twice by the sandbox", sends(873), "maker", "has sent it 2619"},
		{"by no run", payout(func(o *Order) { o.Run = "run_unknown" }), "out_later", "no reason"},
		{"with no plan", payout(func(o *Order) { o.From = "ann" }), "out_later", "no reason"},
		{"from the reserve", sends(97), "out_later", "sent 1843, and only 1746"},
		{"from pending money", func(d *day) {
			edit(d.Books.Orders, "pay_early_sale", func(o *Order) { o.SettledAt = new(atHour(2)) })
		}, "out_early", "sent 873, and only 0"},
		{"not at all", func(d *day) { delete(d.Books.Orders, "out_later") }, "maker", "has sent it 873"},
		{"an item is missing", func(d *day) {
			d.Items["out_later"] = d.Items["out_later"][:1]
		}, "out_later", "add up to 970"},
		{"an item has no fee", func(d *day) { d.Items["out_later"][0].Net = 1000 }, "pay_later_sale", "as 1000"},
		{"an item is in two payouts", func(d *day) {
			d.Items["out_later"] = d.Items["out_early"]
		}, "pay_early_sale", "more than once"},
	})
	catches(t, AsAsked, []wrong{
		{"a reserve was let go", func(d *day) { delete(d.Books.Holds, "hld_early") }, "pay_early_sale", "maker:97"},
	})
	catches(t, NothingStuck, []wrong{
		{"a run never ends", func(d *day) {
			edit(d.Books.Runs, "run_later", func(r *Run) { r.Status = "running" })
		}, "run_later", "is running"},
	})
	catches(t, ExactlyOnce, []wrong{
		{"nobody asked for a run", func(d *day) { d.forget("run_later") }, "run_later", "no client asked"},
	})
}
