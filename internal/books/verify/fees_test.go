package verify_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/plans"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func init() {
	setFee := func(order, field, value string) string {
		return fmt.Sprintf(`UPDATE orders SET plan_fees = jsonb_set(plan_fees, '{0,%s}', '%s') WHERE id = '{%s}'`,
			field, value, order)
	}
	const payment = "{priced payment}"
	corruptions = append(corruptions, []corruption{
		{"plan_fee", payment, "by no version", setFee("priced payment", "version", "2")},
		{"plan_fee", payment, "does not have the terms", setFee("priced payment", "kept", "true")},
		{"plan_fee", payment, "is 900, but", setFee("priced payment", "minor", "900")},
		{"fee_refund_limit", payment, "gets back 1001", setFee("priced refund", "minor", "1001")},
		{"channel_fee_passed", payment, "bear 61 of a fee of 60", setFee("priced payment", "channel_fee", "61")},
		{"channel_fee_postings", payment, "the ledger has 60", setFee("priced payment", "channel_fee", "59")},
	}...)
}

// writeFees adds a payment under a fee plan that passes the channel's fee on, and a refund of a part of it.
func (b *books) writeFees() {
	b.open("commission", wire.AccountTypeRevenue)
	plan := must((&plans.Service{DB: b.db}).CreateFee(b.ctx, actor, nil, wire.NewFeePlan{
		Name: "Commission", Currency: "USD", To: b.account("commission"), Percent: "10",
		ChannelFee: wire.ChannelFeeBearerPayee,
	}))
	seller := must(b.ledger.OpenAccount(b.ctx, actor, nil, wire.NewAccount{Currency: "USD", FeePlan: plan.ID}))
	sale := wire.NewPayment{Channel: "priced", To: seller.ID, Amount: "100", Currency: "USD"}
	payment := b.hear(b.admit("priced payment", must(b.orders.AcceptPayment(b.ctx, actor, nil, sale))), sm.Paid,
		provider.Succeeded)
	b.hear(b.admit("priced refund", must(b.orders.AcceptRefund(b.ctx, actor, nil,
		wire.NewRefund{Payment: payment, Amount: "20"}))), sm.Paid, provider.Succeeded)

	now := postgres.Now()
	require.Equal(b.t, 1, b.match("priced", fmt.Sprintf(
		"type,order_no,channel_ref,amount,fee,currency,time\npayment,%s,ch,100.00,0.60,USD,%s\n",
		id.NumberOf(payment), now.Format(time.RFC3339)), now))
}
