package orders_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestImportedPaymentPostsNothingAndIsRefundedUpToWhatIsLeft(t *testing.T) {
	t.Parallel()
	b := ordertest.Open(t)
	seller, platform := b.Funded("63"), b.Funded("7")
	past := ordertest.Past(seller)
	past.Splits = []wire.NewSplit{{To: platform, Amount: "10"}}
	payment := b.Import(past)

	shown := b.Get(payment)
	assert.True(t, shown.Imported)
	assert.Equal(t, sm.Settled, shown.Status)
	assert.Equal(t, "30.00", shown.AmountRefunded)
	assert.Equal(t, past.OrderNo, shown.OrderNo)
	assert.True(t, past.PaidAt.Equal(*shown.PaidAt))
	assert.Empty(t, b.Transactions(payment))
	assert.Empty(t, b.Events(payment))
	b.Elapse(time.Hour)
	assert.Empty(t, b.Due())
	headline, err := b.Orders.Headline(t.Context(), ordertest.Actor, payment)
	require.NoError(t, err)
	assert.Contains(t, headline.Text, "It was imported")

	_, err = b.Orders.AcceptRefund(t.Context(), ordertest.Actor, nil, wire.NewRefund{Payment: payment, Amount: "70.01"})
	require.ErrorContains(t, err, "70.00 USD of the payment is left")
	b.Refund(payment, "20", provider.Succeeded)
	assert.Equal(t, []string{"45.00", "5.00"}, []string{b.Balance(seller), b.Balance(platform)})
	b.Refund(payment, "", provider.Succeeded)
	assert.Equal(t, []string{"0.00", "0.00"}, []string{b.Balance(seller), b.Balance(platform)})
	assert.Equal(t, "100.00", b.Get(payment).AmountRefunded)

	assert.Equal(t, []orders.PastVerdict{{Payment: payment, Present: true}}, b.TryImport(past))
}

func TestPastPaymentIsRefusedForItsField(t *testing.T) {
	t.Parallel()
	b := ordertest.Open(t)
	seller, euros := b.Wallet(), b.Account(wire.NewAccount{Currency: "EUR"})
	first := ordertest.Past(seller)
	first.Reference = "order-1"
	b.Import(first)
	own := b.AcceptPayment(wire.NewPayment{To: seller, Amount: "1", Currency: "USD", Channel: ordertest.Channel})
	b.Drive(own, ordertest.Answers(
		provider.Outcome{State: provider.Succeeded, Amount: ordertest.USD(1_00), ChannelRef: "pi_ours"}))

	for says, change := range map[string]func(*orders.PastPayment){
		"amount: must be more than zero":     func(p *orders.PastPayment) { p.Amount.Minor, p.Refunded = 0, 0 },
		"refunded: must be from 0":           func(p *orders.PastPayment) { p.Refunded = 100_01 },
		"paid_at: must be after 1970":        func(p *orders.PastPayment) { p.PaidAt = ordertest.Noon.Add(time.Hour) },
		"order_no: is a number that Payloom": func(p *orders.PastPayment) { p.OrderNo = id.NumberOf(own) },
		"order_no: is also the number":       func(p *orders.PastPayment) { p.OrderNo = first.OrderNo },
		"reference: ":                        func(p *orders.PastPayment) { p.Reference = first.Reference },
		"to: ":                               func(p *orders.PastPayment) { p.To = euros },
		"channel: balance could not refund":  func(p *orders.PastPayment) { p.Channel = orders.BalanceChannel },
		"channel_ref: is that of pay_":       func(p *orders.PastPayment) { p.ChannelRef = "pi_ours" },
		"refunded: differs":                  func(p *orders.PastPayment) { *p = first; p.Refunded = 0 },
	} {
		past := ordertest.Past(seller)
		past.ChannelRef, past.OrderNo = "pi_other", "shop-1002"
		change(&past)
		refusal := b.TryImport(past)[0].Refusal
		require.NotNil(t, refusal, says)
		assert.Contains(t, refusal.Field+": "+refusal.Detail, says)
	}
	assert.Len(t, ordertest.Column[string](b, `SELECT id FROM orders`), 2)
}

func TestOnlyClaimsSinceTheImportAreBooked(t *testing.T) {
	t.Parallel()
	b := ordertest.Open(t)
	seller := b.Funded("70")
	payment := b.Import(ordertest.Past(seller))
	before, after := ordertest.Noon.Add(-time.Hour), ordertest.Noon.Add(time.Hour)
	outcome := provider.Outcome{
		State: provider.Succeeded, Amount: ordertest.USD(100_00),
		OutsideRefunds: []provider.RefundReport{
			{ChannelRef: "re_old", Amount: ordertest.USD(20_00), MadeAt: before},
			{ChannelRef: "re_failed", Amount: ordertest.USD(50_00), MadeAt: before, Returned: true},
			{ChannelRef: "re_new", Amount: ordertest.USD(5_00), MadeAt: after},
		},
		Disputes: []provider.DisputeReport{
			{ChannelRef: "dp_old", Amount: ordertest.USD(10_00), Status: sm.DisputeLost, TakenAt: before},
			{ChannelRef: "dp_new", Amount: ordertest.USD(15_00), Status: sm.DisputeOpen, TakenAt: after},
		},
	}
	tell := func(event string, number id.OrderNo) {
		ticket := b.Store(provider.Callback{EventID: event, OrderNo: number, Outcome: outcome, OnlyIfImported: true})
		require.Equal(t, payment, ticket.Order)
		b.Refresh(payment)
	}
	tell("by its reference", "pi_old")
	tell("by its number", "shop-1001")
	assert.Equal(t, "50.00", b.Balance(seller))
	assert.Len(t, b.RefundsOf(payment), 1)
	assert.Equal(t, "15.00", b.Get(payment).AmountDisputed)
	assert.Empty(t, b.OpenBreaks())

	outcome.OutsideRefunds = append(outcome.OutsideRefunds,
		provider.RefundReport{ChannelRef: "re_missed", Amount: ordertest.USD(1_00), MadeAt: before})
	tell("with a refund that the file lacked", "pi_old")
	assert.Equal(t, []string{"amount_mismatch: 30.00 USD / 31.00 USD"}, b.OpenBreaks())
	assert.Equal(t, "50.00", b.Balance(seller))

	assert.Nil(t, b.Store(provider.Callback{EventID: "e", OrderNo: "pi_else", Outcome: outcome, OnlyIfImported: true}))
	assert.Empty(t, ordertest.Column[int64](b, `SELECT id FROM inbox WHERE order_id IS NULL`))
}

func TestEarlierBuildCannotTouchAnImportedPayment(t *testing.T) {
	t.Parallel()
	b := ordertest.Open(t)
	payment := b.Import(ordertest.Past(b.Funded("70")))
	refund := b.AcceptRefund(wire.NewRefund{Payment: payment})
	for _, order := range []id.Order{payment, refund} {
		err := b.DB.InTx(t.Context(), func(tx pgx.Tx) error {
			_, err := tx.Exec(t.Context(), `SET LOCAL payloom.knows_imported_payments = '';
				UPDATE orders SET version = version WHERE id = '`+order.String()+`'`)
			return err
		})
		assert.ErrorContains(t, err, "needs a newer Payloom")
	}
}
