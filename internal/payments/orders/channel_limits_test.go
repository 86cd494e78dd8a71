package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

type spacedRoutes struct{ ordertest.Routes }

func (spacedRoutes) RefundGap(string) time.Duration { return time.Minute }

func TestRefundsOfOnePaymentKeepTheChannelsGap(t *testing.T) {
	s := openShop(t)
	s.Configure(spacedRoutes{}, ordertest.OpenGate)
	payment := s.payment(provider.Succeeded)
	s.Refund(payment, "1", provider.Succeeded)
	assert.Equal(t, sm.Paid, s.Get(s.refund(provider.Succeeded)).Status, "another payment's refund does not wait")

	second := s.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "2"})
	progress := s.Send(second, s.noCall)
	assert.GreaterOrEqual(t, progress.Wait, time.Minute)
	s.assertWallet("9.00", "2.00")
	assert.Equal(t, sm.Paid, s.Step(second, progress, says(provider.Succeeded)).Status)
}

func TestPaymentExpiresWithItsWayToPay(t *testing.T) {
	s := openShop(t)
	link := &wire.NextAction{Type: sm.ActionRedirect, URL: "https://pay.example/1"}
	for life, want := range map[time.Duration]time.Duration{
		5 * time.Minute: 5 * time.Minute, time.Hour: 30 * time.Minute,
	} {
		payment := s.newPayment()
		s.Send(payment,
			ordertest.Answers(provider.Outcome{State: provider.Pending, NextAction: link, ActionLife: life}))
		require.WithinDuration(t, s.Now().Add(want), *s.Get(payment).ExpiresAt, time.Second)
		s.Elapse(want)
		assert.Equal(t, sm.CloseAtChannel, s.Refresh(payment).Step)
	}
}
