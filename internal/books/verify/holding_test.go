package verify_test

import (
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// writeHeldParts adds a payment with 70.00 pending and 10.00 reserved, after a refund, on a channel of its own.
func (b *books) writeHeldParts() {
	plan := must((&plans.Service{DB: b.db}).CreateSettlement(b.ctx, actor, nil,
		wire.NewSettlementPlan{Name: "Cautious", Reserve: &wire.Reserve{Percent: "10", Days: 30}}))
	seller := must(b.ledger.OpenAccount(b.ctx, actor, nil, wire.NewAccount{Currency: "USD", SettlementPlan: plan.ID}))
	b.names["waiting seller"] = seller.ID.String()
	payment := b.admit("pending payment", must(b.orders.AcceptPayment(b.ctx, actor, nil,
		wire.NewPayment{Channel: "slow", To: seller.ID, Amount: "100", Currency: "USD"})))
	b.hear(payment, sm.Paid, provider.Succeeded)
	b.hear(b.refund("refund from pending", payment, "20"), sm.Paid, provider.Succeeded)
}

func init() {
	const seller, payment = "{waiting seller}", "{pending payment}"
	set := func(path, value string) string {
		return `UPDATE orders SET shares = jsonb_set(shares, '{0,` + path + `}', '` + value + `')
			WHERE id = '` + payment + `'`
	}
	corruptions = append(corruptions, []corruption{
		{"account_parts", seller, "sum to 7000", `UPDATE accounts SET pending = 0 WHERE id = '` + seller + `'`},
		{"account_parts", seller, "sum to 1000", `UPDATE accounts SET reserved = 0 WHERE id = '` + seller + `'`},
		{"part_holds", payment, "is to be freed at", `UPDATE holds SET release_at = now() WHERE purpose = 'pending'`},
		{"part_holds", payment, "part of 1000", `UPDATE holds SET status = 'released' WHERE purpose = 'reserve'`},
		{"share_held", payment, "is not settled", set("holding,stage", `"freed"`)},
		{"share_held", payment, "waits for no line", set("holding,on_paid", `true`)},
		{"share_held", payment, "has 1 held", set("held", `1`)},
		{"share_taken", payment, "leave 8000", set("holding,taken", `1`)},
	}...)
}
