package verify_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// writeMarketplace adds escrow, a dispute, a payout, an advance and a converted line, on a channel of their own.
func (b *books) writeMarketplace() {
	for _, name := range []string{"seller", "debtor"} {
		b.open(name, wire.AccountTypeWallet)
	}
	b.open("lender", wire.AccountTypeExpense)
	pay := func(name, to string, escrow bool) id.Order {
		request := wire.NewPayment{
			Channel: "market", To: b.account(to), Amount: "100", Currency: "USD", Escrow: &escrow,
		}
		return b.hear(b.admit(name, must(b.orders.AcceptPayment(b.ctx, actor, once(name), request))), sm.Paid,
			provider.Succeeded)
	}
	escrowed := pay("escrowed payment", "seller", true)
	b.ask(escrowed, func(asked money.Money) provider.Outcome {
		return provider.Outcome{State: provider.Succeeded, Amount: asked, Disputes: []provider.DisputeReport{
			{ChannelRef: "dp", Status: sm.DisputeOpen, Amount: asked.Currency.Of(30_00)},
		}}
	})
	b.names["dispute"] = pgtest.Value[string](b.t, b.db, `SELECT id FROM disputes`)

	withdrawn := pay("withdrawn payment", "debtor", false)
	b.hear(b.admit("payout", must(b.orders.AcceptPayout(b.ctx, actor, once("payout"), wire.NewPayout{
		Channel: "market", From: b.account("debtor"), Amount: "90", Currency: "USD",
		Destination: wire.Pairs{"account": "1"},
		PlatformFee: &wire.NewSplit{To: b.account("revenue"), Amount: "1"},
	}))), sm.Paid, provider.Succeeded)
	b.hear(b.admit("advanced refund", must(b.orders.AcceptRefund(b.ctx, actor, nil, wire.NewRefund{
		Payment: withdrawn, Amount: "20", ShortfallFrom: b.account("lender"),
	}))), sm.Paid, provider.Succeeded)

	now := postgres.Now()
	require.Equal(b.t, 2, b.match("market",
		fmt.Sprintf(`type,order_no,channel_ref,amount,fee,currency,time,settled_amount,settled_currency
payment,%[1]s,ch,100.00,1.00,USD,%[2]s,80.00,GBP
dispute,%[1]s,dp,-30.00,15.00,USD,%[2]s,,
`, id.NumberOf(escrowed), now.Format(time.RFC3339)), now))
	b.writeFees()
}
