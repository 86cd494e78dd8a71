package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
)

const stepCapture = "Capture what is authorized"

// authorize returns a payment of 10.00 once it awaits its capture, or has lapsed already.
func (c client) authorize(to id.Account, play string) wire.Order {
	c.t.Helper()
	request := usd("10.00", to, play)
	request.Capture = wire.CaptureModeManual
	return c.awaitAuthorization(c.pay(request))
}

// authorizeFromWallet returns such a payment that no channel will call back about.
func (c client) authorizeFromWallet(to id.Account) wire.Order {
	c.t.Helper()
	return c.awaitAuthorization(c.pay(wire.NewPayment{
		Amount: "10.00", Currency: "USD", To: to, Capture: wire.CaptureModeManual,
		Sources: []wire.NewSource{{From: c.walletWith("10.00")}},
	}))
}

func (c client) awaitAuthorization(payment wire.Order) wire.Order {
	c.t.Helper()
	eventually(c.t, "an authorization", func() (any, bool) {
		payment = c.reload(payment)
		return payment, payment.AuthorizedAt != nil || payment.Status == "canceled"
	})
	return payment
}

func TestAuthorizingAndThenCapturingOrVoiding(t *testing.T) {
	t.Parallel()
	s := start(t)
	shop := s.wallet()
	lapsing := s.authorize(shop, "authorization_lapses")
	shipped, unanswered := s.authorize(shop, "succeed"), s.authorize(shop, "lost_capture_response")
	voided, declined := s.authorize(shop, "succeed"), s.authorize(shop, "capture_declined")
	capture := func(payment wire.Order, amount wire.Decimal, headers ...string) reply {
		return s.post(pathOf(payment)+"/capture", wire.PaymentCapture{Amount: amount}, headers...)
	}
	s.keep("payment_authorized", s.awaitStory(shipped.ID, stepSend))
	assert.Contains(t, s.ids("/v1/payments?awaits_capture=true"), shipped.ID.String())
	s.expectBalance(shop, "0.00")

	capture(shipped, "10.01").refused(http.StatusUnprocessableEntity, "capture_exceeds_authorization")
	for range 2 {
		ok[wire.Order](capture(shipped, "6.00", idempotencyKey, "shipment-1"))
	}
	capture(shipped, "4.00").refused(http.StatusConflict, "invalid_state")
	shipped = s.await(shipped, "paid")
	assert.Equal(t, []string{"10.00", "6.00"}, []string{shipped.Amount, shipped.AmountCaptured})
	s.keep("payment_captured", s.awaitStory(shipped.ID, stepCapture))
	s.await(s.refund(wire.NewRefund{Payment: shipped.ID, Amount: "1.00"}), "paid")

	ok[wire.Order](capture(unanswered, ""))
	s.await(unanswered, "paid")
	ok[wire.Order](capture(declined, ""))
	s.awaitFailure(declined, "channel_declined")

	s.await(s.ask(voided, "cancel"), "canceled")
	assert.Equal(t, "closed", s.sandbox.view(voided).Status)
	capture(voided, "").refused(http.StatusConflict, "invalid_state")

	assert.Equal(t, "authorization_lapsed", orZero(s.await(lapsing, "canceled").FailureCode))
	s.expectBalance(shop, "15.00")
	s.reconcileCleanly(3)
}
