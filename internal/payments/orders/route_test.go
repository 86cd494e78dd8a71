package orders_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func openShopWithSpareChannel(t *testing.T) shop {
	s := openShop(t)
	s.Configure(ordertest.Routes{Fallbacks: []string{"spare"}}, ordertest.OpenGate)
	return s
}

func unreachable(context.Context, provider.Instruction) (provider.Outcome, error) {
	return provider.Outcome{}, provider.ErrNotSent
}

func TestPaymentFailsOverAfterARefusalOrBeforeAnythingWasSent(t *testing.T) {
	for name, first := range map[string]provider.Call{"refused": says(provider.Failed), "unreachable": unreachable} {
		t.Run(name, func(t *testing.T) {
			s := openShopWithSpareChannel(t)
			payment := s.newPayment()
			assert.Equal(t, "spare", s.Send(payment, first).Channel)
			assert.Equal(t, sm.Paid, s.Drive(payment, says(provider.Succeeded)).Status)
			assert.Equal(t, []string{"acme", "spare"},
				ordertest.Column[string](s.Books, `SELECT channel FROM exchanges ORDER BY id`))
			assert.Zero(t, s.ChannelBalance(wire.AccountRoleReceivable, "USD").Minor)
		})
	}
}

func TestPaymentFailsWhenItsLastChannelRefuses(t *testing.T) {
	s := openShopWithSpareChannel(t)
	assert.Equal(t, sm.ChannelDeclined, s.Drive(s.newPayment(), says(provider.Failed)).FailureCode)
}

func TestPaymentInDoubtStaysWithItsChannel(t *testing.T) {
	s := openShopWithSpareChannel(t)
	payment := s.newPayment()
	progress := s.Send(payment, lost)
	for _, answer := range []provider.Call{unreachable, says(provider.Absent), unreachable, says(provider.Failed)} {
		progress = s.Step(payment, progress, answer)
		require.Equal(t, ordertest.Channel, progress.Channel)
	}
	assert.Equal(t, "spare", s.Step(payment, progress, says(provider.Failed)).Channel,
		"its first send has expired, and was asked about")
}

func TestPaymentWithANamedChannelOrAPayPageDoesNotFailOver(t *testing.T) {
	s := openShopWithSpareChannel(t)
	named := s.AcceptPayment(wire.NewPayment{To: s.wallet, Amount: "1", Channel: ordertest.Channel})
	assert.Equal(t, sm.Failed, s.Send(named, says(provider.Failed)).Status)

	shown := s.newPayment()
	s.Send(shown, ordertest.Answers(provider.Outcome{
		State: provider.Pending, NextAction: &wire.NextAction{Type: "redirect", URL: "https://pay.example"},
	}))
	assert.Equal(t, sm.Failed, s.CallBack(shown, provider.Failed).Status)
}

func (s shop) flagged(kind sm.Kind) (found []id.Order) {
	page, err := s.Orders.List(s.T.Context(), actor, kind, listing.Filter{NeedsAttention: new(true), Limit: 10})
	require.NoError(s.T, err)
	for _, order := range page.Data {
		found = append(found, order.ID)
	}
	return found
}

func TestOrderThatStaysUnknownIsFlaggedAndNeverFailed(t *testing.T) {
	s := openShop(t)
	payout := s.newPayout(nil)
	progress := s.Send(payout, lost)
	assert.Empty(t, s.flagged(sm.Payout))

	s.Elapse(timing.FlagAfter + time.Second)
	progress = s.Step(payout, s.Step(payout, progress, lost), lost)
	assert.Equal(t, []id.Order{payout}, s.flagged(sm.Payout))
	assert.Equal(t, sm.AttentionOverdue, s.Get(payout).Attention.Reason)
	assert.Equal(t, []string{"payout.created", "payout.paying", "payout.needs_attention"}, s.Events(payout))
	s.assertWallet("50.00", "40.00")

	s.Step(payout, progress, says(provider.Succeeded))
	assert.Empty(t, s.flagged(sm.Payout))
}

func TestOrderIsFlaggedWhileItsChannelNeedsAPerson(t *testing.T) {
	s := openShop(t)
	refund := s.newRefund()
	progress := s.Send(refund,
		ordertest.Answers(provider.Outcome{State: provider.Pending, NeedsPerson: true, Reason: "the card is closed"}))
	assert.Equal(t, "the card is closed", s.Get(refund).Attention.Detail)
	s.assertWallet("10.00", "10.00")

	s.Step(refund, progress, says(provider.Pending))
	assert.Empty(t, s.flagged(sm.Refund))
}
