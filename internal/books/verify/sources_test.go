package verify_test

import (
	"fmt"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func init() {
	setSource := func(order, field, value string) string {
		return fmt.Sprintf(`UPDATE orders SET sources = jsonb_set(sources, '{0,%s}', '%s') WHERE id = '{%s}'`,
			field, value, order)
	}
	const paid, open, refund = "mixed payment", "open mixed payment", "mixed refund"
	corruptions = append(corruptions, []corruption{
		{"order_sources", "{" + paid + "}", "more than its limit", setSource(paid, "at_most", "1")},
		{"order_sources", "{" + refund + "}", "which is above 1000", setSource(refund, "minor", "1001")},
		{"order_sources", "{" + refund + "}", "leave 0 for the channel", setSource(refund, "minor", "1000")},
		{"order_holds", "{" + open + "}", "of 499 from", setSource(open, "minor", "499")},
		{"order_booked", "{" + paid + "}", "it is for 3001 USD, but moved 3000", setSource(paid, "minor", "1999")},
		{"source_refund_limit", "{" + paid + "}", "gets back 2001, but gave 2000", setSource(refund, "minor", "2001")},
		{"source_postings", "{" + paid + "}", "with 2000, not 1999", setSource(paid, "minor", "1999")},
		{
			"source_postings", "{" + refund + "}", "with -540, not -1",
			`UPDATE orders SET channel_part = jsonb_set(channel_part, '{shares,1,minor}', '1')
			WHERE id = '{mixed refund}'`,
		},
	}...)
}

// writeSources adds payments by a wallet and a card, and a refund whose channel's part came back.
func (b *books) writeSources() {
	b.open("stall", wire.AccountTypeWallet)
	b.open("purse", wire.AccountTypeWallet)
	b.open("courier", wire.AccountTypeWallet)
	pay := func(name string, request wire.NewPayment, want sm.Status, answer provider.State) id.Order {
		request.Channel, request.Currency = "mixed", "USD"
		return b.hear(b.admit(name, must(b.orders.AcceptPayment(b.ctx, actor, nil, request))), want, answer)
	}
	pay("purse's funding", wire.NewPayment{To: b.account("purse"), Amount: "25"}, sm.Paid, provider.Succeeded)
	sale := wire.NewPayment{
		To: b.account("stall"), Amount: "50", Splits: []wire.NewSplit{{To: b.account("courier"), Amount: "5"}},
		Sources: []wire.NewSource{{From: b.account("purse"), Amount: "20"}},
	}
	payment := pay("mixed payment", sale, sm.Paid, provider.Succeeded)
	pay("open mixed payment", sale, sm.Paying, provider.Pending)
	b.hear(b.refund("mixed refund", payment, "10"), sm.Returned, provider.Succeeded, provider.Returned)
}
