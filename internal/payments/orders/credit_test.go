package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// grantCredit gives ann 20 dollars of credit that expires tomorrow.
func grantCredit(b *ordertest.Books) (credit, issuer id.Account) {
	issuer = b.Reserve("20")
	credit = b.Account(wire.NewAccount{
		Currency: "USD", Owner: "ann", Withdrawable: new(false),
		ExpiresAt: new(time.Now().Add(24 * time.Hour)), ExpiresTo: issuer,
	})
	b.Move(issuer, credit, "20")
	return credit, issuer
}

func TestCreditPaysOthersAndIsNeitherTransferredNorPaidOut(t *testing.T) {
	s := openShop(t)
	credit, _ := grantCredit(s.Books)
	own := s.Account(wire.NewAccount{Currency: "USD", Owner: "ann"})
	for _, order := range []id.Order{
		s.AcceptTransfer(wire.NewTransfer{From: credit, To: s.wallet, Amount: "1"}),
		s.AcceptPayout(wire.NewPayout{From: credit, Amount: "1"}),
	} {
		assert.EqualValues(t, problem.NotWithdrawable, s.Drive(order, s.noCall).FailureCode)
	}
	for field, payment := range map[string]wire.NewPayment{
		"from": {From: credit, To: own},
		"sources[0].from": {
			Sources: []wire.NewSource{{From: credit}}, To: s.wallet, Splits: []wire.NewSplit{{To: own, Amount: "1"}},
		},
	} {
		payment.Amount, payment.Currency = "30", "USD"
		_, err := s.Orders.AcceptPayment(t.Context(), ordertest.Actor, nil, payment)
		assertProblem(t, err, problem.NotWithdrawable, field)
	}

	payment := s.AcceptPayment(wire.NewPayment{From: credit, To: s.wallet, Amount: "15"})
	assert.Equal(t, sm.Settled, s.Drive(payment, s.noCall).Status)
	s.Drive(s.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "5"}), s.noCall)
	assert.Equal(t, "10.00", s.Balance(credit))
}

func TestCreditThatExpiresUnderAPaymentStillPaysItAndItsRefundGoesToTheIssuer(t *testing.T) {
	s := openShop(t)
	s.SetClock(time.Now().Add(time.Hour))
	credit, issuer := grantCredit(s.Books)
	request := wire.NewPayment{To: s.wallet, Amount: "30", Sources: []wire.NewSource{{From: credit, Amount: "15"}}}
	payment := s.Sent(s.AcceptPayment(request), provider.Pending)
	pgtest.Exec(t, s.DB, `UPDATE accounts SET credit_expires_at = $2 WHERE id = $1`, credit, postgres.Now())
	pgtest.Exec(t, s.DB, `UPDATE expiring_credit SET due_at = $1`, postgres.Now())

	late := s.AcceptPayment(wire.NewPayment{From: credit, To: s.wallet, Amount: "1"})
	assert.EqualValues(t, problem.CreditExpired, s.Drive(late, s.noCall).FailureCode)
	assert.Equal(t, "30.00", s.Get(s.Sent(s.AcceptPayment(request), provider.Pending)).ChannelAmount)
	_, err := s.Orders.AcceptPayment(t.Context(), ordertest.Actor, nil,
		wire.NewPayment{To: credit, Amount: "1", Currency: "USD"})
	assertProblem(t, err, problem.CreditExpired, "to")

	expire := func() string {
		_, err := ledger.ExpireCredit(t.Context(), s.DB, 10)
		require.NoError(t, err)
		return s.Balance(issuer)
	}
	assert.Equal(t, "5.00", expire())
	assert.Equal(t, sm.Paid, s.Exchange(payment, provider.Query, ordertest.Says(provider.Succeeded)).Status)
	s.Refund(payment, "30", provider.Succeeded)
	assert.Equal(t, "20.00", expire())
	assert.Equal(t, "0.00", s.Balance(credit))
}
