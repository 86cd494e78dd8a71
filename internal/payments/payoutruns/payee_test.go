package payoutruns_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func (m *market) payeeOf(account id.Account) wire.Payee {
	payee, err := m.payees.Get(m.t.Context(), actor, m.Standing(account).Payee)
	require.NoError(m.t, err)
	return payee
}

// runAnswered makes a run for one seller, whose channel gives that answer.
func (m *market) runAnswered(answer provider.State) id.Order {
	payout := m.sellers(m.run().ID)[0].Payout
	require.NotEmpty(m.t, payout)
	m.Share(ordertest.Says(answer), payout)
	return payout
}

func TestThirdDeclineInARowBlocksThePayee(t *testing.T) {
	m := openMarket(t, nil)
	m.prove(100_00)
	seller := m.seller("10.00")
	m.runAnswered(provider.Failed)
	m.runAnswered(provider.Failed)
	m.runAnswered(provider.Succeeded)
	m.credit(seller, "20.00")
	m.runAnswered(provider.Failed)
	m.runAnswered(provider.Failed)
	third := m.runAnswered(provider.Failed)
	require.Equal(t, third, m.payeeOf(seller).BlockedBy)
	assert.Equal(t, []string{"20.00 payee_blocked"}, fates(m.sellers(m.run().ID)))

	_, err := m.payees.Update(t.Context(), actor, nil, m.Standing(seller).Payee,
		wire.PayeePatch{Destination: wire.Pairs{"account": "87654321"}})
	require.NoError(t, err)
	m.Elapse(25 * time.Hour)
	m.runAnswered(provider.Failed)
	assert.Equal(t, wire.PayeeStatusActive, m.payeeOf(seller).Status, "a new destination starts afresh")
}

func TestThirdDenialInARowBlocksThePayee(t *testing.T) {
	m := openMarket(t, nil)
	m.prove(100_00)
	seller := m.seller("10.00")
	m.screenWith(ordertest.FixedGate{Verdict: wire.DecisionDeny, Reason: "too new"})
	for range 3 {
		require.Equal(t, 1, m.run().Payouts)
	}
	assert.Equal(t, []string{"10.00 payee_blocked"}, fates(m.sellers(m.run().ID)))
	assert.Equal(t, "3 payouts in a row were refused, the last as risk_denied: too new",
		m.payeeOf(seller).BlockedReason)
}

func TestNextRunDoesNotOverruleAReviewer(t *testing.T) {
	m := openMarket(t, nil)
	m.prove(100_00)
	m.seller("10.00")
	m.screenWith(ordertest.FixedGate{Verdict: wire.DecisionReview, Wait: time.Hour})
	payout := m.sellers(m.run().ID)[0].Payout
	_, err := m.Orders.Review(t.Context(), access.CommandLine(actor.Tenant), nil, sm.Payout, payout,
		wire.Verdict{Approve: new(false), Reason: "Fraud"})
	require.NoError(t, err)
	require.Equal(t, sm.RiskDenied, m.Refresh(payout).FailureCode)
	m.screenWith(ordertest.OpenGate)
	assert.Equal(t, []string{"10.00 payee_blocked"}, fates(m.sellers(m.run().ID)))
}

func TestRunsPayoutDoesNotLeaveForAPayeeThatWasReplaced(t *testing.T) {
	m := openMarket(t, nil)
	m.prove(100_00)
	seller := m.seller("10.00")
	payout := m.sellers(m.run().ID)[0].Payout
	other, err := m.payees.Create(t.Context(), actor, nil,
		wire.NewPayee{Account: seller, Channel: ordertest.Channel, Destination: wire.Pairs{"account": "87654321"}})
	require.NoError(t, err)
	_, err = m.Ledger.UpdateAccount(t.Context(), actor, nil, seller, wire.AccountPatch{Payee: &other.ID})
	require.NoError(t, err)

	sent := m.Exchange(payout, provider.Send, ordertest.Says(provider.Succeeded))
	assert.Equal(t, sm.PayeeChanged, sent.FailureCode)
	assert.Equal(t, "10.00", m.Standing(seller).Available)
}
