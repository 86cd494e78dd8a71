package restore

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/payees"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// sellers is a site with one wallet, whose payees all have the same destination.
type sellers struct {
	site
	payees *payees.Service
	wallet id.Account
}

var home = wire.Pairs{"account": "12345678"}

func openSellers(t *testing.T) sellers {
	s := openSite(t)
	return sellers{s, payees.NewService(s.DB, ordertest.Routes{}, s.Keyring, 0, s.Now), s.Funded("100")}
}

func (s sellers) add() id.Payee {
	payee, err := s.payees.Create(s.T.Context(), ordertest.Actor, nil,
		wire.NewPayee{Account: s.wallet, Channel: ordertest.Channel, Destination: home})
	require.NoError(s.T, err)
	return payee.ID
}

func (s sellers) patch(payee id.Payee, patch wire.PayeePatch) {
	_, err := s.payees.Update(s.T.Context(), ordertest.Actor, nil, payee, patch)
	require.NoError(s.T, err)
}

func (s sellers) blocked() []id.Payee {
	return ordertest.Column[id.Payee](s.Books, `SELECT id FROM payees WHERE status = 'blocked' ORDER BY id`)
}

func (s sellers) unconfirmed() (listed []id.Payee) {
	require.NoError(s.T, payees.EachUnconfirmed(s.T.Context(), s.DB, func(each payees.Unconfirmed) error {
		listed = append(listed, each.Payee.ID)
		return nil
	}))
	return listed
}

func TestAPayeeFromABackupIsNotPaidUntilItIsConfirmed(t *testing.T) {
	s := openSellers(t)
	stale, described, given := s.add(), s.add(), s.add()
	ticket, err := s.Orders.AcceptPayout(t.Context(), ordertest.Actor, nil,
		wire.NewPayout{From: s.wallet, Amount: "10", Currency: "USD", Payee: stale})
	require.NoError(t, err)
	payout := ticket.Order
	s.Admit(payout)
	s.beginRestore()
	s.add()
	s.patch(described, wire.PayeePatch{Description: new("This says nothing of its destination.")})
	s.patch(given, wire.PayeePatch{Destination: home})
	assert.ElementsMatch(t, []id.Payee{stale, described}, s.unconfirmed())

	_, err = s.restore.QueryOrders(t.Context())
	require.NoError(t, err)
	s.resume()
	assert.ElementsMatch(t, []id.Payee{stale, described}, s.blocked())
	s.Drive(payout, ordertest.Says(provider.Succeeded))
	assert.Equal(t, new(string(sm.PayeeChanged)), s.Get(payout).FailureCode)

	s.patch(described, wire.PayeePatch{Destination: home})
	assert.Equal(t, []id.Payee{stale}, s.blocked())
	assert.Equal(t, []id.Payee{stale}, s.unconfirmed())
}

func TestANewChannelDoesNotConfirmAPayeesDestination(t *testing.T) {
	s := openSellers(t)
	stale := s.add()
	s.beginRestore()
	s.resume()

	s.patch(stale, wire.PayeePatch{Channel: "another"})
	assert.Equal(t, []id.Payee{stale}, s.blocked())
	assert.Equal(t, []id.Payee{stale}, s.unconfirmed())
}

func TestConfirmingAllPayeesLiftsOnlyTheRestoresBlocks(t *testing.T) {
	s := openSellers(t)
	require.ErrorIs(t, s.restore.ConfirmPayees(t.Context(), "too soon"), ErrNone)
	s.add()
	bounced := s.add()
	s.beginRestore()
	s.resume()
	require.NoError(t, s.DB.InTx(t.Context(), func(tx pgx.Tx) error {
		return payees.Block(t.Context(), tx, s.Now(),
			[]payees.Bounce{{Payout: "out_1", Payee: bounced, Revision: 1, Reason: "it came back"}})
	}))
	require.Len(t, s.blocked(), 2)

	require.NoError(t, s.restore.ConfirmPayees(t.Context(), "compared with our records"))
	assert.Equal(t, []id.Payee{bounced}, s.blocked())
	left, err := s.restore.UnconfirmedPayees(t.Context())
	require.NoError(t, err)
	assert.Empty(t, left)
}
