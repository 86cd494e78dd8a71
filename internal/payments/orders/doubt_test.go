package orders_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestSendStillInFlightHoldsOffACancelUntilItIsAnswered(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()
	s.Send(payment, meanwhile(func() {
		s.Cancel(payment)
		assert.Equal(t, sm.Paying, s.Exchange(payment, provider.Close, says(provider.Absent)).Status)
		s.Exchange(payment, provider.Send, s.noCall)
	}, says(provider.Succeeded)))

	assert.Equal(t, sm.Paid, s.Get(payment).Status)
	s.assertWallet("10.00", "0.00")
}

func TestSendStillInFlightKeepsFundsUntilItHasExpiredAndBeenQueried(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	s.Send(refund, lost)

	progress := s.Exchange(refund, provider.Query, says(provider.Failed))
	assert.Equal(t, inDoubt, progress.Wait.Round(time.Second))
	s.assertWallet("10.00", "10.00")

	progress = s.Exchange(refund, provider.Query, meanwhile(func() { s.Elapse(inDoubt) }, says(provider.Failed)))
	assert.Equal(t, sm.Paying, progress.Status, "the query left before the send expired")
	assert.Equal(t, sm.Paying, s.CallBack(refund, provider.Failed).Status, "a callback is no query")
	assert.Equal(t, sm.Paying, s.Exchange(refund, provider.Query, lost).Status)
	s.assertWallet("10.00", "10.00")

	assert.Equal(t, sm.Failed, s.Exchange(refund, provider.Query, says(provider.Failed)).Status)
	s.assertWallet("10.00", "0.00")
}

func TestRefusalAfterAnUnknownSendIsNotFinal(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	progress := s.Step(refund, s.Send(refund, lost), says(provider.Absent))
	require.Equal(t, sm.SendToChannel, progress.Step)

	progress = s.Step(refund, progress, says(provider.Failed))
	assert.Equal(t, provider.Query, ordertest.NextCall(progress))
	s.assertWallet("10.00", "10.00")

	assert.Equal(t, sm.Paid, s.Step(refund, progress, says(provider.Succeeded)).Status)
	assert.Empty(t, s.OpenBreaks())
}

func TestRefusalOfASecondSendIsNotFinalOnceTheFirstWasTaken(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	s.Step(refund, s.Send(refund, lost), says(provider.Absent))
	s.Elapse(inDoubt)

	progress := s.Exchange(refund, provider.Send, meanwhile(func() {
		s.Exchange(refund, provider.Query, says(provider.Pending))
	}, says(provider.Failed)))
	assert.Equal(t, ordertest.Progress{Status: sm.Paying, Channel: ordertest.Channel, Step: sm.QueryChannel}, progress)
	s.assertWallet("10.00", "10.00")
}

func TestRefusalByCallbackYieldsToTheQueryThatFollowsIt(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	s.Step(refund, s.Send(refund, lost), says(provider.Absent))

	progress := s.CallBack(refund, provider.Failed)
	require.Equal(t, provider.Query, ordertest.NextCall(progress))
	assert.Equal(t, sm.Paying, s.Step(refund, progress, says(provider.Pending)).Status)
	s.assertWallet("10.00", "10.00")
}

func TestProcessThatDiesBeforeItsCallLeavesTheOrderToBeSentAgain(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	s.Admit(refund)
	var first provider.Instruction
	ctx, die := context.WithCancel(t.Context())
	defer die()
	_, err := s.Orders.CallChannel(ctx, refund, ordertest.StepOf(provider.Send),
		func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
			first = order
			die()
			return lost(ctx, order)
		})
	require.ErrorIs(t, err, context.Canceled)

	progress := s.Step(refund, s.Exchange(refund, provider.Send, s.noCall), says(provider.Absent))
	require.Equal(t, sm.SendToChannel, progress.Step)
	s.Step(refund, progress, func(ctx context.Context, again provider.Instruction) (provider.Outcome, error) {
		assert.Equal(t, first, again)
		return says(provider.Succeeded)(ctx, again)
	})
	s.assertWallet("0.00", "0.00")
}

func TestCallEndsByADeadlineThatRunsFromItsStoredStart(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()
	s.Send(payment, func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		deadline, _ := ctx.Deadline()
		started := ordertest.Column[time.Time](s.Books, `SELECT started_at FROM exchanges WHERE order_id = $1`, payment)
		assert.Equal(t, []time.Time{deadline.Add(-timing.CallTimeout)}, started)
		return lost(ctx, order)
	})
}

func TestUnknownIsNotFailed(t *testing.T) {
	s := openShop(t)
	payment := s.Payment(s.wallet, "50", provider.Succeeded)
	refund := s.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "40"})
	progress := s.Send(refund, lost)
	for _, wait := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		require.Equal(t, ordertest.Progress{
			Status: sm.Paying, Wait: wait, Channel: ordertest.Channel, Step: sm.QueryChannel,
		}, progress)
		progress = s.Step(refund, progress, lost)
	}
	other := s.AcceptTransfer(wire.NewTransfer{From: s.wallet, To: s.Wallet(), Amount: "40"})
	assert.EqualValues(t, problem.InsufficientFunds, s.Drive(other, s.noCall).FailureCode)

	assert.Equal(t, sm.Paid, s.Step(refund, progress, says(provider.Succeeded)).Status)
	s.assertWallet("10.00", "0.00")
	assert.Equal(t, []string{"send", "query", "query", "query", "query"},
		ordertest.Column[string](s.Books, `SELECT operation FROM exchanges WHERE order_id = $1 ORDER BY id`, refund))
}

func TestAnswerThatCannotBeActedOnIsUnknown(t *testing.T) {
	s := openShop(t)
	for name, answer := range map[string]provider.Outcome{
		"no state":         {},
		"our own state":    {State: provider.Unsent},
		"no amount":        {State: provider.Succeeded},
		"no currency":      {State: provider.Succeeded, Amount: money.Money{Minor: 10_00}},
		"too large":        {State: provider.Succeeded, Amount: usd(money.MaxAmount + 1)},
		"a NUL in its URL": {State: provider.Pending, NextAction: &wire.NextAction{URL: "https://pay.example/\x00"}},
	} {
		assert.Equal(t, ordertest.Progress{
			Status: sm.Paying, Wait: timing.FirstRetry, Channel: ordertest.Channel, Step: sm.QueryChannel,
		}, s.Send(s.newPayment(), ordertest.Answers(answer)), name)
	}
	assert.Equal(t, "0.00", s.suspense())
}

func TestChannelThatDeniesAnOrderItAcknowledgedIsNotBelieved(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Pending)
	assert.NotEqual(t, sm.SendToChannel, s.Exchange(payment, provider.Query, says(provider.Absent)).Step)
	assert.Equal(t, sm.Paying, s.Step(payment, s.Cancel(payment), says(provider.Absent)).Status)
}

func TestSlowSuccessDoesNotDebitARefundThatHasSinceBounced(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Pending)
	progress := s.Exchange(refund, provider.Query,
		meanwhile(func() { s.CallBack(refund, provider.Failed) }, says(provider.Succeeded)))

	assert.True(t, s.Step(refund, progress, says(provider.Failed)).AtRest)
	assert.Empty(t, s.Transactions(refund))
	assert.Empty(t, s.OpenBreaks())
}

func TestSlowFailureDoesNotReturnARefundThatHasSinceGoneOut(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Pending)
	progress := s.Exchange(refund, provider.Query,
		meanwhile(func() { s.CallBack(refund, provider.Succeeded) }, says(provider.Failed)))

	assert.Equal(t, ordertest.Progress{Status: sm.Paid, AtRest: true, Channel: ordertest.Channel},
		s.Step(refund, progress, says(provider.Succeeded)))
	s.assertWallet("0.00", "0.00")
}

func TestSlowAnswerDoesNotEndALookThatWasAskedForAfterIt(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Succeeded)
	s.Retry(refund)
	progress := s.Exchange(refund, provider.Query,
		meanwhile(func() { s.CallBack(refund, provider.Failed) }, says(provider.Succeeded)))

	assert.Equal(t, sm.Returned, s.Step(refund, progress, says(provider.Failed)).Status)
}

func TestSecondLookGoesOnUntilTheChannelGivesAVerdict(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Failed)
	progress := s.CallBack(refund, provider.Succeeded)
	for _, answer := range []provider.Call{lost, says(provider.Pending)} {
		progress = s.Step(refund, progress, answer)
		require.Positive(t, progress.Wait)
	}
	assert.True(t, s.Step(refund, progress, says(provider.Succeeded)).AtRest)
	s.assertWallet("0.00", "0.00")
}

// abandonedRefund returns a refund about which the channel has said nothing, ever.
func (s shop) abandonedRefund() id.Order {
	refund := s.newRefund()
	s.Send(refund, lost)
	s.Elapse(timing.GiveUpAfter)
	require.Equal(s.T, ordertest.Progress{Status: sm.Paying, AtRest: true, Channel: ordertest.Channel},
		s.Exchange(refund, provider.Query, lost))
	return refund
}

func TestGivingUpRaisesABreakAndKeepsFundsReserved(t *testing.T) {
	s := openShop(t)
	refund := s.abandonedRefund()
	s.Elapse(time.Hour)
	assert.Empty(t, s.Due())
	s.assertWallet("10.00", "10.00")
	assert.Equal(t, []string{"status_mismatch: paying / unknown"}, s.OpenBreaks())

	progress := s.Step(refund, s.Retry(refund), lost)
	assert.Equal(t, timing.FirstRetry, progress.Wait, "a retry renews the patience")
	assert.Equal(t, sm.Paid, s.Step(refund, progress, says(provider.Succeeded)).Status)
	assert.Empty(t, s.OpenBreaks())
}

func TestRefusalByCallbackRevivesAnOrderThatWasGivenUp(t *testing.T) {
	s := openShop(t)
	refund := s.abandonedRefund()

	assert.Equal(t, sm.Failed, s.Step(refund, s.CallBack(refund, provider.Failed), says(provider.Failed)).Status)
	s.assertWallet("10.00", "0.00")
	assert.Empty(t, s.OpenBreaks())
}

func TestCallbackDuringACallIsAppliedByThatCallAndWakesNobody(t *testing.T) {
	s := openShop(t)
	payment := s.newPayment()
	progress := s.Send(payment, meanwhile(func() {
		assert.Nil(t, s.Store(s.Callback(payment, provider.Succeeded)))
	}, says(provider.Pending)))
	assert.Equal(t, sm.Paid, progress.Status)

	later := s.newPayment()
	s.Send(later, says(provider.Pending))
	assert.NotNil(t, s.Store(s.Callback(later, provider.Succeeded)), "no call is under way to find it")
}
