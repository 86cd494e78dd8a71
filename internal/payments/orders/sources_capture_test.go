package orders_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func (s till) authorizedSale(amount wire.Decimal) id.Order {
	sale := s.sale(amount)
	sale.Capture = wire.CaptureModeManual
	return s.Sent(s.AcceptPayment(sale), sm.PhaseAuthorized)
}

func (s till) captureSale(payment id.Order, amount wire.Decimal) {
	s.T.Helper()
	_, err := s.Orders.Capture(s.T.Context(), actor, nil, sm.Payment, payment, wire.PaymentCapture{Amount: amount})
	require.NoError(s.T, err)
}

func TestAPartialCaptureCutsTheChannelsPartFirst(t *testing.T) {
	s := openTill(t)
	payment := s.authorizedSale("50")
	s.captureSale(payment, "26")
	s.Drive(payment, func(_ context.Context, sent provider.Instruction) (provider.Outcome, error) {
		assert.Equal(t, []int64{30_00, 6_00}, []int64{sent.Amount.Minor, sent.Capture.Minor})
		return provider.Outcome{State: provider.Succeeded, Amount: sent.Capture}, nil
	})
	assert.Equal(t, []string{"5.00", "15.00", "6.00"}, s.parts(payment))
	s.assertAvailable("0.00", "0.00", "26.00")
}

func TestACaptureWithinTheSourcesVoidsTheCard(t *testing.T) {
	s := openTill(t)
	payment := s.authorizedSale("50")
	s.Retry(payment)
	s.Exchange(payment, provider.Query, meanwhile(func() { s.captureSale(payment, "4") }, says(sm.PhaseAuthorized)))
	paid := s.Get(payment)
	assert.Equal(t, []string{"settled", "50.00", "4.00", orders.BalanceChannel},
		[]string{string(paid.Status), paid.Amount, paid.AmountCaptured, paid.Channel})
	s.assertAvailable("1.00", "15.00", "4.00")

	card := ordertest.Column[id.Order](s.Books, `SELECT id FROM orders WHERE duplicate_of = $1`, payment)[0]
	assert.Equal(t, sm.CloseAtChannel, s.Refresh(card).Step)
	s.Drive(card, func(_ context.Context, sent provider.Instruction) (provider.Outcome, error) {
		assert.Equal(t, paid.OrderNo, sent.OrderNo)
		assert.Equal(t, usd(30_00), sent.Amount)
		return provider.Outcome{State: provider.Closed}, nil
	})

	// Should the channel take it after all, that goes back.
	taken := s.Callback(payment, provider.Pending)
	taken.Outcome = provider.Outcome{State: provider.Succeeded, Amount: usd(30_00)}
	s.Store(taken)
	s.Refresh(payment)
	assert.Equal(t, "30.00", s.Get(s.RefundsOf(card)[0]).Amount)
	s.assertAvailable("1.00", "15.00", "4.00")
}

func TestSourcesThatCoverAllWaitForTheirCapture(t *testing.T) {
	s := openTill(t)
	captured, lapsed := s.authorizedSale("8"), s.authorizedSale("8")
	assert.Equal(t, sm.Paying, s.Book(captured).Status)
	s.assertAvailable("0.00", "4.00", "0.00")

	s.captureSale(captured, "6")
	assert.Equal(t, []string{"5.00", "1.00", "0.00"}, s.parts(captured))

	s.Elapse(6 * 24 * time.Hour)
	assert.Equal(t, sm.AuthorizationLapsed, s.Drive(lapsed, s.noCall).FailureCode)
	assert.Equal(t, []string{
		"payment.created", "payment.paying", "payment.authorized", "payment.authorization_expiring", "payment.canceled",
	}, s.Events(lapsed))
	s.assertAvailable("0.00", "14.00", "6.00")
}

func TestACaptureFromAFrozenSourceIsRefusedAndCanBeRepeated(t *testing.T) {
	s := openTill(t)
	payment := s.authorizedSale("50")
	_, err := s.Ledger.FreezeAccount(t.Context(), actor, nil, s.purse, wire.Action{})
	require.NoError(t, err)
	for _, amount := range []wire.Decimal{"50", "6"} {
		_, err = s.Orders.Capture(t.Context(), actor, nil, sm.Payment, payment, wire.PaymentCapture{Amount: amount})
		assertProblem(t, err, problem.AccountFrozen, "")
		assert.Equal(t, sm.AwaitCapture, s.Refresh(payment).Step)
	}
	s.captureSale(payment, "5")
	s.assertAvailable("0.00", "15.00", "5.00")
}
