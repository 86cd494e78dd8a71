package verify_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	sm "github.com/payloom/payloom/statemachine"
)

// channel is a configuration that has every channel.
type channel struct{ ordertest.Routes }

func (channel) Terms(string) (reconcile.Terms, bool) {
	return reconcile.Terms{Tenant: pgtest.Tenant, Zone: time.UTC}, true
}

func (b *books) order(name string) id.Order { return id.Order(b.names[name]) }

// admit names an accepted order and takes it to paying.
func (b *books) admit(name string, ticket orders.Ticket) id.Order {
	b.names[name] = ticket.Order.String()
	must(b.orders.TakeStep(b.ctx, ticket.Order, sm.Screen))
	return ticket.Order
}

func (b *books) payment(name, to string, amount wire.Decimal, splits ...wire.NewSplit) id.Order {
	return b.admit(name, must(b.orders.AcceptPayment(b.ctx, actor, once(name), wire.NewPayment{
		Channel: "acme", To: b.account(to), Amount: amount, Currency: "USD", Splits: splits,
	})))
}

func (b *books) refund(name string, payment id.Order, amount wire.Decimal) id.Order {
	return b.admit(name,
		must(b.orders.AcceptRefund(b.ctx, actor, once(name), wire.NewRefund{Payment: payment, Amount: amount})))
}

// hear has the channel give one answer after another on an order, and expects the status that they lead to.
func (b *books) hear(order id.Order, want sm.Status, answers ...provider.State) id.Order {
	var progress orders.Progress
	for _, state := range answers {
		progress = b.ask(order, func(asked money.Money) provider.Outcome {
			return provider.Outcome{State: state, Amount: asked}
		})
	}
	require.Equal(b.t, want, progress.Status)
	return order
}

func (b *books) ask(order id.Order, answer func(asked money.Money) provider.Outcome) orders.Progress {
	// This is how a statement line prompts a query. Unlike a caller's retry, it does so for a declined order too.
	pgtest.Exec(b.t, b.db, `
		INSERT INTO inbox (tenant, kind, channel, order_id, actor, request_id, reason, received_at, due_at)
		SELECT tenant, 'retry', channel, id, 'system', '', '', now(), now() FROM orders WHERE id = $1`, order)
	step := sm.QueryChannel
	if must(b.orders.Refresh(b.ctx, order)).Step == sm.SendToChannel {
		step = sm.SendToChannel
	}
	return must(b.orders.CallChannel(b.ctx, order, step,
		func(_ context.Context, sent provider.Instruction) (provider.Outcome, error) {
			return answer(sent.Amount), nil
		}))
}

func (b *books) writeOrders() {
	for _, name := range []string{"shop", "spender", "leaver"} {
		b.open(name, wire.AccountTypeWallet)
	}
	b.writeOrdersOnBooks()
	b.writeChannelOrders()
	b.writeSurprises()
	b.writeStatement()
	b.writeHeldParts()
	for _, role := range []string{"receivable", "payable", "suspense", "fees", "balance"} {
		b.names[role] = pgtest.Value[string](b.t, b.db,
			`SELECT id FROM accounts WHERE channel = 'acme' AND role = $1 AND currency = 'USD'`, role)
	}
}

func (b *books) writeOrdersOnBooks() {
	transfer := func(name string, amount wire.Decimal) orders.Ticket {
		return must(b.orders.AcceptTransfer(b.ctx, actor, once(name),
			wire.NewTransfer{From: b.account("alice"), To: b.account("bob"), Amount: amount, Currency: "USD"}))
	}
	book := func(order id.Order, want sm.Status) {
		require.Equal(b.t, want, must(b.orders.TakeStep(b.ctx, order, sm.PostToLedger)).Status)
	}
	b.names["created transfer"] = transfer("created transfer", "1").Order.String()
	book(b.admit("transfer", transfer("transfer", "2")), sm.Settled)
	book(b.admit("failed transfer", transfer("failed transfer", "99999")), sm.Failed)
	book(b.admit("balance payment", must(b.orders.AcceptPayment(b.ctx, actor, nil, wire.NewPayment{
		From: b.account("alice"), To: b.account("shop"), Amount: "20", Currency: "USD",
		Splits: []wire.NewSplit{{To: b.account("revenue"), Percent: "5"}},
	}))), sm.Settled)
	book(b.refund("balance refund", b.order("balance payment"), "10"), sm.Settled)
}

func (b *books) writeChannelOrders() {
	split := b.hear(b.payment("settled payment", "shop", "100", wire.NewSplit{To: b.account("revenue"), Percent: "10"}),
		sm.Paid, provider.Succeeded)
	b.hear(b.refund("settled refund", split, "10"), sm.Paid, provider.Succeeded)
	b.hear(b.refund("paid refund", split, "11"), sm.Paid, provider.Succeeded)
	b.hear(b.refund("returned refund", split, "12"), sm.Returned, provider.Succeeded, provider.Returned)
	b.hear(b.refund("failed refund", split, "13"), sm.Failed, provider.Failed)
	b.hear(b.refund("paying refund", split, "14"), sm.Paying, provider.Pending)
	b.hear(b.payment("paying payment", "shop", "30"), sm.Paying, provider.Pending)
	b.hear(b.payment("paid payment", "shop", "40"), sm.Paid, provider.Succeeded)
}

// writeSurprises adds the orders whose channel did what nobody expected.
func (b *books) writeSurprises() {
	late := b.hear(b.payment("late payment", "shop", "50"), sm.Canceled, provider.Closed, provider.Succeeded)
	givenBack := pgtest.Value[id.Order](b.t, b.db, `SELECT id FROM orders WHERE payment_id = $1`, late)
	b.hear(b.admit("refund from suspense", orders.Ticket{Order: givenBack}), sm.Paid, provider.Succeeded)

	b.ask(b.payment("payment in euros", "shop", "60"), func(money.Money) provider.Outcome {
		return provider.Outcome{State: provider.Succeeded, Amount: money.Currency("EUR").Of(3000)}
	})

	// A failed refund goes out after a second one has given everything back, and leaves a deficit.
	twice := b.hear(b.payment("payment refunded twice", "spender", "70"), sm.Paid, provider.Succeeded)
	forced := b.hear(b.refund("forced refund", twice, "70"), sm.Failed, provider.Failed)
	b.hear(b.refund("second refund", twice, "70"), sm.Paid, provider.Succeeded)
	b.hear(forced, sm.Failed, provider.Succeeded)

	// A refund comes back to an account that has been closed, and so to suspense.
	last := b.hear(b.payment("leaver's payment", "leaver", "80"), sm.Paid, provider.Succeeded)
	diverted := b.hear(b.refund("diverted refund", last, "80"), sm.Paid, provider.Succeeded)
	b.close("leaver")
	b.hear(diverted, sm.Returned, provider.Returned)
}

func (b *books) writeStatement() {
	now := postgres.Now()
	file := "type,order_no,channel_ref,amount,fee,currency,time\n"
	for _, line := range [][4]string{
		{"payment", "settled payment", "100.00", "0.60"},
		{"payment", "late payment", "50.00", "0.30"},
		{"payment", "paid payment", "39.00", "0.24"}, // The wrong amount: it stays unbooked.
		{"refund", "settled refund", "-10.00", "-0.06"},
		{"refund", "returned refund", "-12.00", "0.00"},
		{"return", "returned refund", "12.00", "0.25"},
	} {
		file += fmt.Sprintf("%s,%s,%s,%s,%s,USD,%s\n", line[0], id.NumberOf(b.order(line[1])), line[1], line[2],
			line[3], now.Format(time.RFC3339))
	}
	require.Equal(b.t, 5, b.match("acme", file, now))
	b.names["statement"] = pgtest.Value[string](b.t, b.db, `SELECT id FROM statements WHERE channel = 'acme'`)
	b.names["settlement"] = pgtest.Value[string](b.t, b.db,
		`SELECT transaction_id FROM statement_lines WHERE type = 'return'`)
}

// match takes in a channel's statement, and returns how many of its lines were booked.
func (b *books) match(channel, file string, now time.Time) int {
	run := must(b.reconcile.Accept(b.ctx, actor, once(channel),
		wire.NewReconciliation{Channel: channel, Date: now.Format(time.DateOnly)}))
	must(b.reconcile.Import(b.ctx, run, reconcile.Download{
		Parts:   []statement.Part{{Layout: statement.Layout{Format: statement.CSV}, Content: strings.NewReader(file)}},
		AskedAt: now,
	}, func(int) {}))
	must(b.reconcile.MatchChunk(b.ctx, reconcile.Pass{Run: run.ID, OnDoubt: reconcile.Raise}))
	return pgtest.Value[int](b.t, b.db, `SELECT count(transaction_id) FROM statement_lines WHERE channel = $1`, channel)
}
