package orders_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// newPayout funds the wallet with 50.00, and returns a created payout of 40.00 from it.
func (s shop) newPayout(fee *wire.NewSplit) id.Order {
	s.Move(s.Funded("50"), s.wallet, "50")
	return s.AcceptPayout(wire.NewPayout{From: s.wallet, Amount: "40", PlatformFee: fee})
}

func TestPayoutOfUnknownOutcomeKeepsItsHold(t *testing.T) {
	s := openShop(t)
	payout := s.newPayout(nil)
	progress := s.Send(payout, lost)
	for range 3 {
		progress = s.Step(payout, progress, lost)
	}
	s.assertWallet("50.00", "40.00")
	assert.EqualValues(t, problem.InsufficientFunds,
		s.Admit(s.AcceptPayout(wire.NewPayout{From: s.wallet, Amount: "40"})).FailureCode)

	assert.Equal(t, sm.Paid, s.Step(payout, progress, says(provider.Succeeded)).Status)
	s.assertWallet("10.00", "0.00")
	assert.Equal(t, usd(40_00), s.ChannelBalance(wire.AccountRolePayable, "USD"))
}

func TestPayoutsFeeGoesWithItAndComesBackOnce(t *testing.T) {
	s := openShop(t)
	revenue := s.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeRevenue})
	payout := s.Sent(s.newPayout(&wire.NewSplit{To: revenue, Percent: "2.5"}), provider.Pending)
	s.assertWallet("50.00", "41.00")
	assert.Equal(t, &wire.PlatformFee{To: revenue, Amount: "1.00"}, s.Get(payout).PlatformFee)

	s.CallBack(payout, provider.Succeeded)
	s.assertWallet("9.00", "0.00")
	assert.Equal(t, "1.00", s.Balance(revenue))

	for range 2 {
		assert.Equal(t, sm.Returned, s.CallBack(payout, provider.Returned).Status)
	}
	s.assertWallet("50.00", "0.00")
	assert.Equal(t, "0.00", s.Balance(revenue))
	assert.Equal(t, []string{"payout", "return"}, s.Transactions(payout))
}

func TestRefusedPayoutFreesItsHoldAndIsForcedIfItLeavesAnyway(t *testing.T) {
	s := openShop(t)
	payout := s.Sent(s.newPayout(nil), provider.Failed)
	s.assertWallet("50.00", "0.00")
	s.Move(s.wallet, s.Wallet(), "50")

	s.CallBack(payout, provider.Succeeded)
	assert.Equal(t, sm.Failed, s.Drive(payout, says(provider.Succeeded)).Status)
	s.assertWallet("-40.00", "0.00")
	assert.Equal(t, []string{"status_mismatch: failed / succeeded"}, s.OpenBreaks())
}

func TestPayoutNeverDrawsOnAnOverdraft(t *testing.T) {
	s := openShop(t)
	wallet := s.Account(wire.NewAccount{Currency: "USD", OverdraftLimit: "100"})
	s.Move(s.Funded("10"), wallet, "10")
	withFee := wire.NewPayout{From: wallet, Amount: "10", PlatformFee: &wire.NewSplit{To: s.wallet, Amount: "0.01"}}

	refused := s.AcceptPayout(withFee)
	assert.EqualValues(t, problem.InsufficientFunds, s.Admit(refused).FailureCode)
	assert.Contains(t, s.Get(refused).FailureDetail, "can spend 10.00 USD, and this takes at least 10.01 USD")
	assert.Equal(t, sm.Paying, s.Admit(s.AcceptPayout(wire.NewPayout{From: wallet, Amount: "10"})).Status)
}

func TestPayoutCanBeCanceledOnlyBeforeItLeaves(t *testing.T) {
	s := openShop(t)
	unsent := s.newPayout(nil)
	s.Admit(unsent)
	s.Cancel(unsent)
	assert.Equal(t, sm.Canceled, s.Drive(unsent, s.noCall).Status)
	s.assertWallet("50.00", "0.00")

	_, err := s.Orders.AskToCancel(t.Context(), actor, nil, sm.Payout, s.Sent(s.newPayout(nil), provider.Pending),
		wire.Action{})
	assertProblem(t, err, problem.InvalidState, "")
}

func TestPayeeIsStoredEncryptedAndShownMasked(t *testing.T) {
	s := openShop(t)
	payee := wire.Pairs{"account": "6222020200112233", "name": "Ada"}
	payout := s.AcceptPayout(wire.NewPayout{From: s.Funded("1"), Amount: "1", Destination: payee})
	s.Send(payout, func(ctx context.Context, order provider.Instruction) (provider.Outcome, error) {
		assert.Equal(t, payee, order.Destination)
		return says(provider.Succeeded)(ctx, order)
	})

	assert.Equal(t, wire.Pairs{"account": "****2233", "name": "****"}, s.Get(payout).Destination)
	for _, table := range []string{"orders", "events", "exchanges", "order_history"} {
		for _, row := range ordertest.Column[string](s.Books, `SELECT t::text FROM `+table+` t`) {
			assert.NotContains(t, row, payee["account"], table)
		}
	}
}

func TestPayoutThatNeverReachesItsChannelExpiresAndFreesItsHold(t *testing.T) {
	s := openShop(t)
	payout := s.newPayout(nil)
	progress := s.Send(payout, unreachable)
	require.Equal(t, sm.SendToChannel, progress.Step)

	s.Elapse(timing.GiveUpAfter)
	progress = s.Step(payout, progress, unreachable)
	assert.Equal(t, sm.Canceled, progress.Status)
	assert.Equal(t, sm.Expired, progress.FailureCode)
	assert.Equal(t, "0.00", s.Standing(s.wallet).Held)
	assert.Empty(t, s.OpenBreaks())
}

func TestPayoutWaitsUnsentWhileItsKeyIsMissing(t *testing.T) {
	s := openShop(t)
	payout, keyring := s.newPayout(nil), s.Keyring
	s.Keyring = secrets.Keyring{}
	s.Configure(ordertest.Routes{}, ordertest.OpenGate)
	require.Equal(t, sm.SendToChannel, s.Send(payout, s.noCall).Step)
	_, err := s.Orders.AcceptPayout(t.Context(), actor, nil,
		wire.NewPayout{
			From: s.wallet, Amount: "1", Currency: "USD", Channel: ordertest.Channel,
			Destination: wire.Pairs{"account": "1"},
		})
	assertProblem(t, err, problem.InvalidRequest, "destination")

	s.Keyring = keyring
	s.Configure(ordertest.Routes{}, ordertest.OpenGate)
	assert.Equal(t, sm.Paid, s.Drive(payout, says(provider.Succeeded)).Status)
}
