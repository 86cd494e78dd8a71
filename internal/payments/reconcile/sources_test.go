package reconcile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func (d *desk) saleFrom(purse id.Account, amount wire.Decimal) wire.NewPayment {
	return wire.NewPayment{To: d.wallet, Amount: amount, Sources: []wire.NewSource{{From: purse}}}
}

func takes(cents int64) provider.Call {
	return ordertest.Answers(provider.Outcome{State: provider.Succeeded, Amount: ordertest.USD(cents)})
}

func TestAPartialCaptureThatIsListedEarlyIsCarriedUntilItIsDecided(t *testing.T) {
	for name, ends := range map[string]sm.Status{"it clears": sm.Settled, "it fails": sm.Failed} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			d.terms.EarlyPayments = true
			sale := d.saleFrom(d.Funded("20"), "200")
			sale.Capture = wire.CaptureModeManual
			payment := d.Sent(d.AcceptPayment(sale), provider.Authorized)
			_, err := d.Orders.Capture(t.Context(), ordertest.Actor, nil, sm.Payment, payment,
				wire.PaymentCapture{Amount: "120"})
			require.NoError(t, err)
			d.Exchange(payment, provider.Capture, ordertest.Says(provider.Pending))
			listed, failed := debitLines(payment)
			require.Equal(t, counts{lines: 1}, d.reconcile(today, listed))

			d.SetClock(ordertest.Noon.AddDate(0, 0, 1))
			if ends == sm.Failed {
				d.Exchange(payment, provider.Query, ordertest.Says(provider.Failed))
				d.reconcile(tomorrow, failed)
			} else {
				d.Exchange(payment, provider.Query, takes(100_00))
				d.reconcile(tomorrow)
			}
			assert.Empty(t, d.OpenBreaks())
			assert.Equal(t, ends, d.Get(payment).Status)
		})
	}
}

func TestAnAcceptedPaymentWithSourcesIsForWhatItsChannelTook(t *testing.T) {
	d := openDesk(t)
	purse := d.Funded("20")
	payment := d.AcceptPayment(d.saleFrom(purse, "130"))
	d.Send(payment, takes(100_00))
	require.Equal(t, new(string(sm.AmountMismatch)), d.Get(payment).FailureCode)

	d.resolve(wire.BreakKindAmountMismatch, accept)
	assert.Equal(t, []string{"20.00", "100.00"}, d.BalancesOf(purse, d.wallet))
	assert.Equal(t, counts{lines: 1, matched: 1}, d.reconcile(today, line{order: payment}))

	assert.Empty(t, d.Get(d.Refund(payment, "", provider.Succeeded)).Sources)
	assert.Equal(t, []string{"20.00", "0.00"}, d.BalancesOf(purse, d.wallet))
}
