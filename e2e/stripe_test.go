package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/stripe/stripetest"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	sm "github.com/payloom/payloom/statemachine"
)

func TestAShopAtStripeCapturesAtShipmentAndChargesTheCardAgain(t *testing.T) {
	m := stripe.start(t)
	bank, shop := m.provider.(*stripetest.Simulator), m.wallet()
	first := m.awaitBuyer(m.pay(wire.NewPayment{
		Amount: "100.00", Currency: "USD", To: shop, Capture: wire.CaptureModeManual, Owner: "ada", SaveMethod: true,
	}))
	require.True(t, bank.Pay(channels.Order{OrderNo: first.OrderNo}))
	eventually(t, "an authorization", func() (any, bool) {
		first = m.reload(first)
		return first, first.AuthorizedAt != nil
	})
	m.expectBalance(shop, "0.00")
	ok[wire.Order](m.post(pathOf(first)+"/capture", wire.PaymentCapture{Amount: "60.00"}))
	first = m.await(first, "paid")
	assert.Equal(t, "4242", m.awaitMethod(first.PaymentMethod, "active").Last4)

	charge := func() wire.Order {
		return m.pay(wire.NewPayment{
			Amount: "10.00", Currency: "USD", To: shop, Owner: "ada", PaymentMethod: first.PaymentMethod,
		})
	}
	m.awaitTimeline(m.await(charge(), "paid"), "callback", "succeeded")
	bank.DeclineNextCharge("insufficient_funds", "")
	assert.Equal(t, wire.RetryAdviceTryLater, m.await(charge(), "failed").RetryAdvice)
	bank.DeclineNextCharge("authentication_required", "")
	challenged := m.awaitBuyer(charge())
	assert.Equal(t, sm.ActionRedirect, challenged.NextAction.Type)
	bank.Authenticate(channels.Order{OrderNo: challenged.OrderNo})
	m.await(challenged, "paid")
	m.expectBalance(shop, "80.00")
	m.reconcileCleanly(3)

	token := bank.SavedCards()[0]
	bank.DeleteCustomers()
	m.awaitMethod(first.PaymentMethod, "removed")
	assert.NotContains(t, m.log.String(), token)
	for _, table := range []string{"orders", "exchanges", "events", "inbox", "payment_methods"} {
		assert.Zero(t, pgtest.Value[int](t, m.DB, `SELECT count(*) FROM `+table+` t
			WHERE strpos(t::text, $1) + strpos(t::text, encode(convert_to($1, 'UTF8'), 'hex')) > 0`, token), table)
	}
}
