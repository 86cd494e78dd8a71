package reconcile_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	sm "github.com/payloom/payloom/statemachine"
)

func TestMatchedPaymentSettlesWithItsFee(t *testing.T) {
	d := openDesk(t)
	payment := d.paid()

	assert.Equal(t, counts{lines: 1, matched: 1}, d.reconcile(today, line{order: payment}))
	settled := d.Get(payment)
	assert.Equal(t, sm.Settled, settled.Status)
	assert.Equal(t, new("0.60"), settled.Fee)
	assert.NotNil(t, settled.SettledAt)
	assert.Equal(t, "100.00", d.Balance(d.wallet))
	d.assertAccounts("USD", accounts{balance: 99_40, fees: 60})
}

func TestFeesOfEitherSignAreBooked(t *testing.T) {
	d := openDesk(t)
	payment := d.paid()
	refund := d.Refund(payment, "100", provider.Succeeded)

	assert.Equal(t, counts{lines: 2, matched: 2}, d.reconcile(today, line{order: payment},
		line{order: refund, kind: statement.Refund, amount: "-100", fee: "-0.60"}))
	assert.Equal(t, new("-0.60"), d.Get(refund).Fee)
	assert.Equal(t, []int64{-60, 60}, ordertest.Column[int64](d.Books,
		`SELECT e.amount FROM entries e JOIN accounts a ON a.id = e.account_id WHERE a.role = 'fees'
			ORDER BY e.sequence`))
	d.assertAccounts("USD", accounts{})
}

func TestEachCurrencyIsBookedApart(t *testing.T) {
	d := openDesk(t)
	lines := []line{
		{order: d.paid()},
		{amount: "2000", fee: "12", currency: "JPY"},
		{amount: "1.250", fee: "0.008", currency: "KWD"},
	}
	for n, l := range lines[1:] {
		wallet := d.Account(wire.NewAccount{Currency: l.currency})
		lines[n+1].order = d.Sent(d.AcceptPayment(wire.NewPayment{
			To: wallet, Amount: wire.Decimal(l.amount), Currency: l.currency,
		}), provider.Succeeded)
	}

	assert.Equal(t, counts{lines: 3, matched: 3}, d.reconcile(today, lines...))
	d.assertAccounts("USD", accounts{balance: 99_40, fees: 60})
	d.assertAccounts("JPY", accounts{balance: 1988, fees: 12})
	d.assertAccounts("KWD", accounts{balance: 1_242, fees: 8})
}

func TestMoreOrdersAndLinesThanOneChunk(t *testing.T) {
	d := openDesk(t)
	const count = 2*reconcile.SmallChunk + 1
	d.service = d.service.WithSmallChunks()
	var lines []line
	for range count {
		lines = append(lines, line{order: id.NewOrder("pay")}, line{order: d.paid()})
	}
	assert.Equal(t, counts{breaks: count}, d.reconcile(today), "every order is missing")

	repeat := lines[1]
	assert.Equal(t, counts{lines: 2*count + 1, matched: count, breaks: count + 1},
		d.reconcile(today, append(lines, repeat)...))
	assert.Len(t, d.Breaks(wire.BreakStatusResolved), count)
	d.assertAccounts("USD", accounts{balance: count * 99_40, fees: count * 60})
}

func TestLineIsFoundBehindChunksOfOthersThatMatchNothing(t *testing.T) {
	d := openDesk(t)
	lines := make([]line, 4100)
	for n := range lines {
		lines[n] = line{kind: "other", ref: fmt.Sprint(n), amount: "-5"}
	}
	lines[len(lines)-1] = line{order: d.paid()}

	assert.Equal(t, counts{lines: len(lines), matched: 1, breaks: len(lines) - 1}, d.reconcile(today, lines...))
}

func TestDayRunAgainPicksUpNewLinesAndBooksNothingTwice(t *testing.T) {
	d := openDesk(t)
	lines := []line{{order: d.paid(), fee: "0.70"}, {order: id.NewOrder("pay")}}
	require.Equal(t, counts{lines: 2, matched: 1, breaks: 2}, d.reconcile(today, lines...))

	lines = append(lines, line{order: d.paid()})
	for range 2 {
		assert.Equal(t, counts{lines: 3, matched: 2, breaks: 2}, d.reconcile(today, lines...))
	}
	assert.Equal(t, []string{"payment.created", "payment.paying", "payment.paid", "payment.settled"},
		d.Events(lines[0].order))
	d.assertAccounts("USD", accounts{balance: 198_70, fees: 1_30})
}

func TestRunsAtOnceBookEachLineOnceWhileRefundsGoOut(t *testing.T) {
	d := openDesk(t)
	d.service = d.service.WithSmallChunks()
	const count = 2 * reconcile.SmallChunk
	lines := []line{{order: id.NewOrder("pay")}}
	var work []func() error
	for range count {
		payment := d.paid()
		refund := d.Refund(payment, "100", provider.Pending)
		lines = append(lines, line{order: payment})
		work = append(work, func() error {
			_, err := d.Orders.CallChannel(t.Context(), refund, ordertest.StepOf(provider.Query),
				ordertest.Says(provider.Succeeded))
			return err
		})
	}
	d.SetClock(tomorrow.Start(d.terms.Zone))
	first, second := d.accept(today), d.accept(today)
	for _, run := range []reconcile.Run{first, first, second} {
		work = append(work, func() error {
			downloaded := reconcile.ErrDayTaken
			for deadline := time.Now().Add(pgtest.Patience); errors.Is(downloaded, reconcile.ErrDayTaken) &&
				time.Now().Before(deadline); {
				downloaded = d.download(run, csv(lines...))
			}
			_, concluded := d.conclude(run)
			return errors.Join(downloaded, concluded)
		})
	}
	var running sync.WaitGroup
	for _, each := range work {
		running.Go(func() { assert.NoError(t, each()) })
	}
	running.Wait()

	d.assertAccounts("USD", accounts{payable: count * 100_00, balance: count * 99_40, fees: count * 60})
	assert.Equal(t, []string{"missing_in_platform: none / 100.00 USD"}, d.OpenBreaks())
	assert.Len(t, ordertest.Column[string](d.Books, `SELECT id FROM events WHERE type = 'reconciliation.completed'`), 2)
}

func TestRefundedPaymentMeetsItsLineAndSettlesOnceTheRefundReturns(t *testing.T) {
	d := openDesk(t)
	payment := d.paid()
	refund := d.Refund(payment, "100", provider.Succeeded)
	lines := []line{{order: payment}, {order: refund, kind: statement.Refund, amount: "-100", fee: "0.10"}}
	d.reconcile(today, lines...)
	refunded := d.Get(payment)
	assert.Equal(t, sm.Refunded, refunded.Status)
	assert.Equal(t, new("0.60"), refunded.Fee)
	assert.NotNil(t, refunded.SettledAt)
	assert.Equal(t, sm.Settled, d.Get(refund).Status)

	assert.Equal(t, sm.Returned, d.CallBack(refund, provider.Returned).Status)
	assert.Equal(t, sm.Settled, d.Get(payment).Status)
	assert.Equal(t, counts{lines: 2, matched: 2, breaks: 1}, d.reconcile(today, lines...), "the return has no line yet")

	assert.Equal(t, counts{lines: 3, matched: 3},
		d.reconcile(today, append(lines, line{order: refund, kind: statement.Return, fee: "0.20"})...))
	assert.Equal(t, new("0.30"), d.Get(refund).Fee)
	d.assertAccounts("USD", accounts{balance: 99_10, fees: 90})
}

func TestReturnedRefundMeetsBothItsLinesInEitherOrder(t *testing.T) {
	d := openDesk(t)
	payment := d.paid()
	refund := d.Refund(payment, "30", provider.Returned)

	assert.Equal(t, counts{lines: 3, matched: 3},
		d.reconcile(today, line{order: refund, kind: statement.Return, amount: "30", fee: "0"},
			line{order: refund, kind: statement.Refund, amount: "-30", fee: "0"}, line{order: payment}))
	assert.Equal(t, sm.Returned, d.Get(refund).Status)
	d.assertAccounts("USD", accounts{balance: 99_40, fees: 60})
}

func TestSettledPaymentStaysSettledWhenRefunded(t *testing.T) {
	d := openDesk(t)
	payment := d.paid()
	d.reconcile(today, line{order: payment})
	d.Refund(payment, "100", provider.Succeeded)

	assert.Equal(t, sm.Settled, d.Get(payment).Status)
	assert.Equal(t, "100.00", d.Get(payment).AmountRefunded)
}

func TestLatePaymentAndItsRefundClearTheChannelsAccounts(t *testing.T) {
	d := openDesk(t)
	payment := d.Payment(d.wallet, "100", provider.Closed)
	d.CallBack(payment, provider.Succeeded)
	refund := d.Sent(d.RefundsOf(payment)[0], provider.Succeeded)

	assert.Equal(t, counts{lines: 2, matched: 2},
		d.reconcile(today, line{order: payment}, line{order: refund, kind: statement.Refund, amount: "-100", fee: "0"}))
	assert.Equal(t, sm.Canceled, d.Get(payment).Status)
	d.assertAccounts("USD", accounts{balance: -60, fees: 60})
}

func TestWrongAmountPaymentClearsTheReceivableAndKeepsItsBreak(t *testing.T) {
	d := openDesk(t)
	payment := d.AcceptPayment(wire.NewPayment{To: d.wallet, Amount: "100"})
	d.Send(payment, ordertest.Answers(provider.Outcome{State: provider.Succeeded, Amount: ordertest.USD(50_00)}))

	assert.Equal(t, counts{lines: 1, matched: 1, breaks: 1},
		d.reconcile(today, line{order: payment, amount: "50", fee: "0.30"}))
	assert.Equal(t, sm.Failed, d.Get(payment).Status)
	assert.Equal(t, []string{"amount_mismatch: 100.00 USD / 50.00 USD"}, d.OpenBreaks())
	d.assertAccounts("USD", accounts{balance: 49_70, fees: 30, suspense: 50_00})
}
