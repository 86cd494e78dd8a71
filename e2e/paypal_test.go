package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/channels/paypal/paypaltest"
	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

var payPal = realChannel{
	"paypal", "UTC", "USD",
	wire.Pairs{"email": paypaltest.Payee},
	func(t *testing.T, url string) channeltest.Simulator { return paypaltest.Start(t, url) },
}

func TestADayAtPayPalReconciles(t *testing.T) {
	m := payPal.start(t)
	simulator := m.provider.(*paypaltest.Simulator)
	sale, disputed := m.sell("100.00", "USD"), m.sell("20.00", "USD")
	refund := m.await(m.refund(wire.NewRefund{Payment: sale.ID, Amount: "30.00"}), "paid")

	// The payout's first send never arrives, and the answer to the second is lost.
	var sends atomic.Int32
	simulator.Intercept(func(w http.ResponseWriter, r *http.Request, provider http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/payouts") || sends.Add(1) > 2 {
			provider.ServeHTTP(w, r)
			return
		}
		if sends.Load() == 2 {
			provider.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	payout := m.await(m.payOut(wire.NewPayout{
		Amount: "50.00", Currency: "USD", From: sale.To, Channel: m.channel, Destination: payPal.payee,
	}), "paid")

	shipment := m.awaitBuyer(m.pay(wire.NewPayment{
		Amount: "40.00", Currency: "USD", To: sale.To, Capture: wire.CaptureModeManual, Owner: "ada", SaveMethod: true,
	}))
	simulator.Pay(channels.Order{OrderNo: shipment.OrderNo})
	eventually(t, "an authorization", func() (any, bool) {
		shipment = m.reload(shipment)
		return shipment, shipment.AuthorizedAt != nil
	})
	ok[wire.Order](m.post(pathOf(shipment)+"/capture", wire.PaymentCapture{Amount: "25.00"}))
	renewal := m.await(m.pay(wire.NewPayment{
		Amount: "5.00", Currency: "USD", To: sale.To, Owner: "ada",
		PaymentMethod: m.await(shipment, "paid").PaymentMethod,
	}), "paid")

	simulator.Dispute(channels.Order{OrderNo: disputed.OrderNo})
	m.awaitDispute(disputed, "open")
	simulator.Decide(channels.Order{OrderNo: disputed.OrderNo}, sm.DisputeLost)
	m.awaitDispute(disputed, "lost")

	m.reconcileCleanly(8)
	for _, order := range []wire.Order{sale, refund, payout, shipment, renewal} {
		assert.Equal(t, sm.Settled, m.reload(order).Status, order.Kind)
	}
	m.expectBalance(sale.To, "50.00")
	m.expectBalance(disputed.To, "0.00")
	assert.NotContains(t, m.channelBooks("USD"), wire.AccountRoleReceivable)
	assert.NotContains(t, m.channelBooks("USD"), wire.AccountRolePayable)
	assert.NotContains(t, m.log.String()+string(m.get(pathOf(payout)+"/timeline").body), paypaltest.Payee)
}
