package orders_test

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func (s shop) setStatus(account id.Account, status wire.AccountStatus) {
	_, err := s.DB.Exec(s.T.Context(), `UPDATE accounts SET status = $2 WHERE id = $1`, account, status)
	require.NoError(s.T, err)
}

func TestNothingLeavesAnAccountThatWasFrozenAfterItsFundsWereReserved(t *testing.T) {
	s := openShop(t)
	wallet := s.Funded("10")
	payout := func() id.Order { return s.AcceptPayout(wire.NewPayout{From: wallet, Amount: "5"}) }
	canceled, unfrozen, refund := payout(), payout(), s.newRefund()
	for _, order := range []id.Order{canceled, unfrozen, refund} {
		s.Admit(order)
	}
	s.setStatus(wallet, wire.AccountStatusFrozen)
	s.setStatus(s.wallet, wire.AccountStatusFrozen)

	for _, order := range []id.Order{canceled, unfrozen, refund} {
		require.Equal(t, sm.Paying, s.Exchange(order, provider.Send, s.noCall).Status)
		require.NotNil(t, s.Get(order).Attention)
		assert.EqualValues(t, "account_frozen", s.Get(order).Attention.Reason)
	}
	assert.Equal(t, sm.Canceled, s.Cancel(canceled).Status)
	s.setStatus(wallet, wire.AccountStatusNormal)
	s.Exchange(unfrozen, provider.Send, says(provider.Pending))
	assert.Nil(t, s.Get(unfrozen).Attention)
	assert.Equal(t, "5.00", s.Standing(wallet).Held)
}

const fallback = "other"

// failedOver returns a payment that its first channel has refused, and its second has answered with that state.
func (s shop) failedOver(second provider.State) id.Order {
	s.Configure(ordertest.Routes{Fallbacks: []string{fallback}}, ordertest.OpenGate)
	payment := s.payment(provider.Failed)
	require.Equal(s.T, fallback, s.Exchange(payment, provider.Send, says(second)).Channel)
	return payment
}

func (s shop) takenAt(channel string, payment id.Order) {
	taken := provider.Outcome{State: provider.Succeeded, Amount: usd(10_00), ChannelRef: channel + "-1"}
	callback := provider.Callback{EventID: rand.Text(), OrderNo: id.NumberOf(payment), Outcome: taken}
	_, err := s.Orders.StoreCallback(s.T.Context(), pgtest.Tenant, channel, callback, nil)
	require.NoError(s.T, err)
	s.Refresh(payment)
}

func (s shop) duplicateOf(payment id.Order) id.Order {
	others := ordertest.Column[id.Order](s.Books, `SELECT id FROM orders WHERE kind = 'payment' AND id <> $1`, payment)
	require.Len(s.T, others, 1)
	return others[0]
}

// expect is a channel that must be asked about that payment, or about its refund.
func (s shop) expect(channel string, payment id.Order, answer provider.State) provider.Call {
	return func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		about := order
		if order.Payment != nil {
			about = *order.Payment
			assert.Equal(s.T, channel+"-1", about.ChannelRef)
		}
		assert.Equal(s.T, channel, order.Channel)
		assert.Equal(s.T, id.NumberOf(payment), about.OrderNo)
		return says(answer)(ctx, order)
	}
}

func TestAPaymentThatItsFirstChannelTakesAfterAllIsBookedAndClosedAtTheSecond(t *testing.T) {
	s := openShop(t)
	payment := s.failedOver(provider.Pending)
	s.takenAt(ordertest.Channel, payment)

	require.Equal(t, sm.Paid, s.Get(payment).Status)
	assert.Equal(t, ordertest.Channel, s.Get(payment).Channel)
	duplicate := s.duplicateOf(payment)
	assert.Equal(t, provider.Close, ordertest.NextCall(s.Refresh(duplicate)))
	assert.Equal(t, sm.Canceled, s.Drive(duplicate, s.expect(fallback, payment, provider.Closed)).Status)
	s.assertWallet("10.00", "0.00")
	assert.Empty(t, s.RefundsOf(duplicate))
	assert.Empty(t, s.OpenBreaks())
}

func TestAPaymentThatBothChannelsTakeIsBookedOnceAndTheExtraGoesBack(t *testing.T) {
	for name, channels := range map[string][2]string{
		"the first channel is late":  {fallback, ordertest.Channel},
		"the second channel is late": {ordertest.Channel, fallback},
	} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			payment := s.failedOver(provider.Pending)
			for _, channel := range []string{channels[0], channels[1], channels[1], channels[0]} {
				s.takenAt(channel, payment)
			}

			refunds := s.RefundsOf(s.duplicateOf(payment))
			require.Len(t, refunds, 1)
			assert.Equal(t, sm.Paid, s.Drive(refunds[0], s.expect(channels[1], payment, provider.Succeeded)).Status)
			assert.Equal(t, channels[0], s.Get(payment).Channel)
			assert.Equal(t, "0.00", s.Get(payment).AmountRefunded)
			s.assertWallet("10.00", "0.00")
			assert.Equal(t, "0.00", s.suspense())
			assert.Empty(t, s.OpenBreaks())
		})
	}
}

func TestOperatorsCannotFailAnOrderWhileASendIsUnanswered(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	s.Send(refund, lost)
	s.Elapse(timing.FlagAfter + time.Second)
	s.Exchange(refund, provider.Query, says(provider.Absent))
	require.NotNil(t, s.Get(refund).Attention)
	abandon := func() error { return s.Orders.Abandon(t.Context(), s.Approved(), nil, refund, "they never got it") }

	s.Exchange(refund, provider.Send, meanwhile(func() {
		assert.True(t, problem.Is(abandon(), problem.InvalidState), "while it is on its way")
	}, lost))
	s.Elapse(inDoubt)
	require.ErrorContains(t, abandon(), "is unanswered")
	s.assertWallet("10.00", "10.00")

	s.Exchange(refund, provider.Query, lost)
	require.NoError(t, abandon())
	s.assertWallet("10.00", "0.00")
}

func TestEscrowHoldsExactlyTheShareAfterAForcedRefundIsReturned(t *testing.T) {
	s := openShop(t)
	payment := s.Sent(s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: "10", Escrow: new(true)}),
		provider.Succeeded)
	s.Move(s.Funded("50"), s.wallet, "50")
	forced := s.Refund(payment, "6", provider.Failed)
	s.Refund(payment, "7", provider.Succeeded)
	s.assertWallet("53.00", "3.00")

	s.CallBack(forced, provider.Succeeded)
	s.Drive(forced, says(provider.Succeeded))
	s.assertWallet("47.00", "0.00")
	s.CallBack(forced, provider.Returned)
	s.assertWallet("53.00", "3.00")
}

func TestAStepTakesManyOrdersInOneTransaction(t *testing.T) {
	s := openShop(t)
	paid := s.payment(provider.Succeeded)
	unfunded := s.AcceptPayout(wire.NewPayout{From: s.Wallet(), Amount: "1"})
	all := []id.Order{
		s.newPayment(), unfunded, s.AcceptRefund(wire.NewRefund{Payment: paid, Amount: "4"}), paid,
		s.AcceptRefund(wire.NewRefund{Payment: paid, Amount: "6"}),
	}

	progress := s.Share(says(provider.Succeeded), all...)

	for n, want := range map[int]sm.Status{0: sm.Paid, 1: sm.Failed, 2: sm.Paid, 4: sm.Paid} {
		assert.Equal(t, want, progress[n].Status, n)
	}
	assert.Equal(t, sm.Refunded, s.Get(paid).Status)
	assert.Len(t, ordertest.Column[time.Time](s.Books,
		`SELECT DISTINCT created_at FROM order_history WHERE to_status = 'paying' AND order_id <> $1`, paid), 1)
}

func TestAFrozenPayoutWhoseSendIsInDoubtIsQueriedAndCanThenBeCanceled(t *testing.T) {
	s := openShop(t)
	wallet := s.Funded("10")
	payout := s.AcceptPayout(wire.NewPayout{From: wallet, Amount: "10"})
	s.Step(payout, s.Send(payout, lost), says(provider.Absent))
	s.setStatus(wallet, wire.AccountStatusFrozen)

	progress := s.Exchange(payout, provider.Send, s.noCall)
	require.Equal(t, sm.QueryChannel, progress.Step)
	s.Step(payout, progress, says(provider.Absent))
	assert.Equal(t, sm.Canceled, s.Cancel(payout).Status)
}

func TestAQueryWithNoAnswerDoesNotLetAStaleRefusalFreeFunds(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	s.Send(refund, lost)
	s.Elapse(inDoubt)
	s.Exchange(refund, provider.Query, lost)

	assert.Equal(t, sm.Paying, s.CallBack(refund, provider.Failed).Status)
	assert.Equal(t, sm.Paid, s.Drive(refund, says(provider.Succeeded)).Status)
}

func TestOperatorsCanFailAnOrderWhoseChannelIsGone(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	s.Send(refund, lost)
	s.Elapse(timing.FlagAfter + time.Second)
	s.Exchange(refund, provider.Query, func(context.Context, provider.Instruction) (provider.Outcome, error) {
		return provider.Outcome{}, provider.ErrNotSent
	})

	require.NoError(t, s.Orders.Abandon(t.Context(), s.Approved(), nil, refund, "the provider has closed down"))
	s.assertWallet("10.00", "0.00")
}

func TestAPaymentThatFailsOverAsItIsSentHeedsTheNextChannelsPause(t *testing.T) {
	s := openShop(t)
	s.Configure(ordertest.Routes{Fallbacks: []string{fallback}}, ordertest.OpenGate)
	payment := s.payment(provider.Pending)
	pgtest.Exec(t, s.DB, `INSERT INTO switches (tenant, positions) VALUES ($1, $2)`,
		pgtest.Tenant, wire.Switches{PausedChannels: []string{fallback}})
	s.Store(s.Callback(payment, provider.Failed))

	for range 2 {
		assert.Equal(t, fallback, s.Exchange(payment, provider.Send, s.noCall).Channel)
	}
}

func TestMoneyThatAFormerChannelHasGivenBackPaysNothing(t *testing.T) {
	s := openShop(t)
	payment := s.failedOver(provider.Pending)
	assert.Equal(t, sm.Paying, s.CallBack(payment, provider.Returned).Status)
	s.assertWallet("0.00", "0.00")
}
