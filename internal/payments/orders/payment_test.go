package orders_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestPaymentWaitsForTheBuyerAndThenCreditsItsSplits(t *testing.T) {
	s := openShop(t)
	partner := s.Wallet()
	payment := s.AcceptPayment(wire.NewPayment{
		To: s.wallet, Amount: "100", Splits: []wire.NewSplit{{To: partner, Percent: "12.5"}},
	})
	page := &wire.NextAction{Type: sm.ActionRedirect, URL: "https://pay.example/1"}

	waiting := s.Send(payment,
		ordertest.Answers(provider.Outcome{State: provider.Pending, ChannelRef: "theirs", NextAction: page}))
	waiting.Wait = waiting.Wait.Round(time.Second)
	assert.Equal(t, ordertest.Progress{
		Status: sm.Paying, Wait: 30 * time.Minute, Channel: ordertest.Channel, Step: sm.AwaitBuyer,
	}, waiting)
	assert.Equal(t, page, s.Get(payment).NextAction)
	s.assertWallet("0.00", "0.00")

	assert.Equal(t, ordertest.Progress{Status: sm.Paid, AtRest: true, Channel: ordertest.Channel},
		s.CallBack(payment, provider.Succeeded))
	s.assertWallet("87.50", "0.00")
	assert.Equal(t, "12.50", s.Balance(partner))
	assert.Equal(t, usd(100_00), s.ChannelBalance(wire.AccountRoleReceivable, "USD"))
	assert.Nil(t, s.Get(payment).NextAction)
	assert.Equal(t, "theirs", s.Get(payment).ChannelRef)
	assert.Equal(t, []string{"payment.created", "payment.paying", "payment.updated", "payment.paid"}, s.Events(payment))
}

func TestUnpaidPaymentIsQueriedAtGrowingIntervalsAndClosedAtExpiry(t *testing.T) {
	s := openShop(t)
	payment := s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: "10", ExpiresIn: new(int64(60))})
	progress := s.Send(payment, says(provider.Pending))
	for _, wait := range []time.Duration{5 * time.Second, 10 * time.Second, 20 * time.Second} {
		require.Equal(t, ordertest.Progress{
			Status: sm.Paying, Wait: wait, Channel: ordertest.Channel, Step: sm.QueryChannel,
		}, progress)
		progress = s.Step(payment, progress, says(provider.Pending))
	}
	assert.Equal(t, 25*time.Second, progress.Wait.Round(time.Second))
	require.Equal(t, sm.CloseAtChannel, progress.Step)

	assert.Equal(t, ordertest.Progress{
		Status: sm.Canceled, FailureCode: sm.Expired, AtRest: true, Channel: ordertest.Channel,
	}, s.Step(payment, progress, says(provider.Closed)))
}

func TestPaymentThatWasNeverSentEndsWithNoCall(t *testing.T) {
	s := openShop(t)
	created, admitted := s.newPayment(), s.newPayment()
	s.Admit(admitted)
	assert.Equal(t, sm.Canceled, s.Cancel(created).Status)
	assert.Equal(t, sm.Canceled, s.Cancel(admitted).Status)
	assert.True(t, s.Exchange(admitted, provider.Send, s.noCall).AtRest)

	created, admitted = s.newPayment(), s.newPayment()
	s.Admit(admitted)
	s.Elapse(time.Hour)
	assert.Equal(t, sm.Expired, s.Admit(created).FailureCode)
	assert.Equal(t, sm.Expired, s.Exchange(admitted, provider.Send, s.noCall).FailureCode)
}

func TestCancelLosesToABuyerWhoWasQuicker(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Pending)
	require.Equal(t, ordertest.Progress{Status: sm.Paying, Step: sm.CloseAtChannel, Channel: ordertest.Channel},
		s.Cancel(payment))

	assert.Equal(t, sm.Paid, s.Exchange(payment, provider.Close, says(provider.Succeeded)).Status)
	s.assertWallet("10.00", "0.00")
	_, err := s.Orders.AskToCancel(t.Context(), actor, nil, sm.Payment, payment, wire.Action{})
	assertProblem(t, err, problem.InvalidState, "")
}

func TestCanceledPaymentTakenAnywayIsRefundedFromSuspenseOnce(t *testing.T) {
	s := openShop(t)
	payment := s.canceledPayment()
	s.CallBack(payment, provider.Succeeded)

	assert.Equal(t, ordertest.Progress{Status: sm.Canceled, AtRest: true, Channel: ordertest.Channel},
		s.CallBack(payment, provider.Succeeded))
	assert.Equal(t, "10.00", s.suspense())
	assert.Equal(t, []string{"payment.created", "payment.paying", "payment.canceled", "payment.paid_late"},
		s.Events(payment))
	refunds := s.RefundsOf(payment)
	require.Len(t, refunds, 1)
	assert.Equal(t, refunds, s.Due(), "the sweeper starts the refund")

	assert.Equal(t, sm.Paid, s.Drive(refunds[0], says(provider.Succeeded)).Status)
	assert.Equal(t, "0.00", s.suspense())
	assert.Equal(t, "10.00", s.Get(payment).AmountRefunded)
	s.assertWallet("0.00", "0.00")
	assert.Empty(t, s.OpenBreaks())
}

var denyAll = ordertest.FixedGate{Verdict: wire.DecisionDeny, Reason: "on a list"}

func TestFailedPaymentTakenAnywayIsRefundedWhateverRiskSays(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Failed)
	s.Configure(ordertest.Routes{}, denyAll)

	assert.Equal(t, ordertest.Progress{
		Status: sm.Failed, FailureCode: sm.ChannelDeclined, AtRest: true, Channel: ordertest.Channel,
	}, s.CallBack(payment, provider.Succeeded))
	assert.Equal(t, sm.Paid, s.Drive(s.RefundsOf(payment)[0], says(provider.Succeeded)).Status)
	assert.Equal(t, "0.00", s.suspense())
}

func TestRiskDeniesBeforeAnythingIsReservedOrSent(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	s.Configure(ordertest.Routes{}, denyAll)

	assert.Equal(t, sm.RiskDenied, s.Drive(refund, s.noCall).FailureCode)
	assert.Equal(t, "on a list", s.Get(refund).FailureDetail)
	s.assertWallet("10.00", "0.00")
}

func TestLateMoneyThatCannotBeGivenBackHasABreakUntilItIs(t *testing.T) {
	s := openShop(t)
	payment := s.canceledPayment()
	s.CallBack(payment, provider.Succeeded)
	refund := s.Sent(s.RefundsOf(payment)[0], provider.Failed)
	assert.Equal(t, "10.00", s.suspense())
	assert.Equal(t, []string{"status_mismatch: paid / failed"}, s.OpenBreaks())

	s.CallBack(refund, provider.Succeeded)
	s.Drive(refund, says(provider.Succeeded))
	assert.Equal(t, "0.00", s.suspense())
	assert.Equal(t, []string{"status_mismatch: failed / succeeded"}, s.OpenBreaks())

	s.CallBack(refund, provider.Returned)
	assert.Equal(t, "10.00", s.suspense())
	assert.Equal(t, []string{"status_mismatch: failed / succeeded", "status_mismatch: paid / returned"}, s.OpenBreaks())
}

func TestAnotherAmountOrCurrencyFailsThePaymentAndGoesToSuspense(t *testing.T) {
	s := openShop(t)
	for _, taken := range []money.Money{usd(1_00), {Minor: 10_00, Currency: "CNY"}} {
		payment := s.payment(provider.Pending)
		for range 2 {
			callback := s.Callback(payment, provider.Succeeded)
			callback.Outcome.Amount = taken
			s.Store(callback)
			assert.Equal(t, ordertest.Progress{
				Status: sm.Failed, FailureCode: sm.AmountMismatch, AtRest: true, Channel: ordertest.Channel,
			}, s.Refresh(payment))
		}
		assert.Equal(t, taken, s.ChannelBalance(wire.AccountRoleSuspense, taken.Currency))
		assert.Empty(t, s.RefundsOf(payment))
	}
	s.assertWallet("0.00", "0.00")
	assert.Equal(t, []string{"amount_mismatch: 10.00 USD / 1.00 USD", "amount_mismatch: 10.00 USD / 10.00 CNY"},
		s.OpenBreaks())
}

func TestLatePaymentOfAnotherAmountIsRefundedAsItWasTaken(t *testing.T) {
	s := openShop(t)
	payment := s.canceledPayment()
	s.Retry(payment)
	s.Drive(payment, ordertest.Answers(provider.Outcome{State: provider.Succeeded, Amount: usd(4_00)}))

	s.Drive(s.RefundsOf(payment)[0], func(ctx context.Context, refund provider.Instruction) (provider.Outcome, error) {
		assert.Equal(t, usd(4_00), refund.Amount)
		assert.Equal(t, usd(4_00), refund.Payment.Amount)
		return says(provider.Succeeded)(ctx, refund)
	})
	assert.Equal(t, "0.00", s.suspense())
	assert.Equal(t, []string{"amount_mismatch: 10.00 USD / 4.00 USD"}, s.OpenBreaks())
}

func TestWordThatChangesAPaidPaymentRaisesABreak(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	other := s.Callback(payment, provider.Succeeded)
	other.Outcome.Amount = usd(12_00)
	s.Store(other)

	assert.Equal(t, sm.Paid, s.CallBack(payment, provider.Returned).Status)
	s.assertWallet("10.00", "0.00")
	assert.Equal(t, []string{"amount_mismatch: 10.00 USD / 12.00 USD", "status_mismatch: succeeded / returned"},
		s.OpenBreaks())
}
