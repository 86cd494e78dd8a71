package reconcile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	sm "github.com/payloom/payloom/statemachine"
)

// oldNumber stands in for an order, so that a line has the number of [ordertest.Past].
const oldNumber = "shop-1001"

func TestLinesThatTheOpeningBalancesHaveBookNothing(t *testing.T) {
	d := openDesk(t)
	lines := []line{
		{ref: "pi_old"},
		{kind: statement.AlipayOtherFee, order: oldNumber, amount: "-0.60", fee: "0"},
		{kind: statement.Refund, ref: "pi_old/r1", amount: "-30.00", fee: "0", time: theDay + "T11:00:00Z"},
	}
	require.Equal(t, counts{lines: 3, breaks: 3}, d.reconcile(today, lines...), "before the import")

	d.Import(ordertest.Past(d.wallet))
	for range 2 {
		assert.Equal(t, counts{lines: 3}, d.reconcile(today, lines...))
	}
	assert.Empty(t, d.OpenBreaks())
	d.assertAccounts("USD", accounts{})
}

func TestLinesThatContradictAnImportAreBreaks(t *testing.T) {
	d := openDesk(t)
	d.Import(ordertest.Past(d.wallet))
	assert.Equal(t, counts{lines: 2, breaks: 2}, d.reconcile(today,
		line{order: oldNumber, amount: "99.00"},
		line{
			kind: statement.Refund, order: oldNumber, ref: "re_1", amount: "-31.00", fee: "0", time: theDay + "T11:00:00Z",
		}))
	assert.Contains(t, ordertest.Column[string](d.Books, `SELECT detail FROM breaks WHERE subject LIKE '%payment%'`)[0],
		"was imported as paid with 100.00 USD")
	d.assertAccounts("USD", accounts{})
}

func TestEarlierRefundsThatTogetherExceedAnImportAreBreaks(t *testing.T) {
	d := openDesk(t)
	d.Import(ordertest.Past(d.wallet))
	refund := func(ref, amount string) line {
		return line{kind: statement.Refund, ref: ref, amount: amount, fee: "0", time: theDay + "T11:00:00Z"}
	}
	for range 2 {
		d.reconcile(today, refund("pi_old/r1", "-30.00"), refund("pi_old/r2", "-20.00"))
		assert.Len(t, d.OpenBreaks(), 2)
	}
	d.assertAccounts("USD", accounts{})
}

func TestImportedPaymentIsDisputedByItsLine(t *testing.T) {
	d := openDesk(t)
	seller := d.Funded("70")
	payment := d.Import(ordertest.Past(seller))
	refund, run := d.Refund(payment, "10", provider.Succeeded), d.accept(today)
	lines := []line{
		{kind: statement.Refund, order: refund, amount: "-10.00", fee: "0"},
		{
			kind: statement.Dispute, order: oldNumber, ref: "dp", amount: "-20.00", fee: "15.00",
			time: theDay + "T13:00:00Z",
		},
	}
	require.NoError(t, d.download(run, csv(lines...)))
	pass, err := d.match(t.Context(), run, reconcile.Ask)
	require.NoError(t, err)
	require.Equal(t, 1, pass.Doubted)

	d.Drive(payment, ordertest.Answers(provider.Outcome{
		State: provider.Succeeded, Amount: ordertest.USD(100_00),
		Disputes: []provider.DisputeReport{{ChannelRef: "dp", Status: sm.DisputeOpen, Amount: ordertest.USD(20_00)}},
	}))
	_, err = d.conclude(run)
	require.NoError(t, err)
	assert.Equal(t, counts{lines: 2, matched: 2}, d.reconcile(today, lines...))
	assert.Equal(t, "40.00", d.Balance(seller))
	d.assertAccounts("USD", accounts{balance: -45_00, fees: 15_00})
}
