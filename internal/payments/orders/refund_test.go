package orders_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

func TestRefundsAddUpToARefundedPayment(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	first := s.Refund(payment, "3", provider.Pending)
	s.assertWallet("10.00", "3.00")
	assert.Equal(t, "0.00", s.Get(payment).AmountRefunded)
	s.CallBack(first, provider.Succeeded)

	// Some channels speak of the payment again whenever it is refunded.
	assert.Equal(t, sm.Paid, s.CallBack(payment, provider.Succeeded).Status)
	assert.Equal(t, "7.00", s.Get(s.Refund(payment, "", provider.Succeeded)).Amount)
	assert.Equal(t, ordertest.Progress{Status: sm.Refunded, AtRest: true, Channel: ordertest.Channel},
		s.CallBack(payment, provider.Closed))

	assert.Equal(t, "10.00", s.Get(payment).AmountRefunded)
	assert.Equal(t, []string{"payment"}, s.Transactions(payment))
	s.assertWallet("0.00", "0.00")
}

func TestConcurrentRefundsNeverExceedThePayment(t *testing.T) {
	s := openShop(t)
	payment := s.Payment(s.wallet, "100", provider.Succeeded)
	for _, err := range race(8, func(int) error {
		_, err := s.Orders.AcceptRefund(t.Context(), actor, nil, wire.NewRefund{Payment: payment, Amount: "60"})
		return err
	}) {
		if err != nil {
			assertProblem(t, err, problem.RefundExceedsPayment, "amount")
		}
	}
	require.Len(t, s.RefundsOf(payment), 1)

	s.Sent(s.RefundsOf(payment)[0], provider.Pending)
	_, err := s.Orders.AcceptRefund(t.Context(), actor, nil, wire.NewRefund{Payment: payment, Amount: "40.01"})
	assertProblem(t, err, problem.RefundExceedsPayment, "amount")
}

func TestRefundSharesComeFromEachSplitsRemainder(t *testing.T) {
	s := openShop(t)
	partner := s.Wallet()
	payment := s.Sent(s.AcceptPayment(wire.NewPayment{
		To: s.wallet, Amount: "100", Splits: []wire.NewSplit{{To: partner, Amount: "40"}},
	}), provider.Succeeded)
	s.Sent(s.AcceptRefund(wire.NewRefund{Payment: payment, Splits: []wire.NewSplit{{To: partner, Amount: "25"}}}),
		provider.Pending)

	proRata := s.Refund(payment, "10", provider.Succeeded)
	assert.Equal(t, []wire.Split{{To: partner, Amount: "2.00"}, {To: s.wallet, Amount: "8.00"}}, s.Get(proRata).Splits)

	_, err := s.Orders.AcceptRefund(t.Context(), actor, nil,
		wire.NewRefund{Payment: payment, Splits: []wire.NewSplit{{To: partner, Amount: "13.01"}}})
	assertProblem(t, err, problem.RefundExceedsPayment, "splits")
	rest := s.Refund(payment, "", provider.Succeeded)
	assert.Equal(t, []wire.Split{{To: partner, Amount: "13.00"}, {To: s.wallet, Amount: "52.00"}}, s.Get(rest).Splits)
}

func TestRefundsOfOneCentNeverOverdrawASplit(t *testing.T) {
	s := openShop(t)
	partner := s.Wallet()
	payment := s.Sent(s.AcceptPayment(wire.NewPayment{
		To: s.wallet, Amount: "0.05", Splits: []wire.NewSplit{{To: partner, Amount: "0.02"}},
	}), provider.Succeeded)
	for range 5 {
		s.Refund(payment, "0.01", provider.Succeeded)
	}
	assert.Equal(t, sm.Refunded, s.Get(payment).Status)
	assert.Equal(t, "0.00", s.Balance(partner))
}

func TestRefundThatFailsLaterCanBeMadeAgain(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	afterPending := s.Refund(payment, "10", provider.Pending)
	s.CallBack(afterPending, provider.Failed)
	assert.Equal(t, []string{"refund.created", "refund.paying", "refund.failed"}, s.Events(afterPending))
	s.assertWallet("10.00", "0.00")

	afterSuccess := s.Refund(payment, "10", provider.Succeeded)
	assert.Equal(t, sm.Paid, s.CallBack(afterSuccess, provider.Failed).Status, "the callback may be stale")
	s.Drive(afterSuccess, says(provider.Failed))
	assert.Equal(t, []string{"refund.created", "refund.paying", "refund.paid", "refund.returned"},
		s.Events(afterSuccess))
	s.assertWallet("10.00", "0.00")

	assert.Equal(t, sm.Paid, s.Get(s.Refund(payment, "10", provider.Succeeded)).Status)
}

func TestReturnReversesOnceAndTakesARefundedPaymentBackToPaid(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Succeeded)
	payment := s.Get(refund).Payment
	require.Equal(t, sm.Refunded, s.Get(payment).Status)

	for _, state := range []provider.State{provider.Returned, provider.Returned, provider.Succeeded, provider.Failed} {
		assert.Equal(t, ordertest.Progress{Status: sm.Returned, AtRest: true, Channel: ordertest.Channel},
			s.CallBack(refund, state))
	}
	assert.Equal(t, sm.Paid, s.Get(payment).Status)
	assert.Equal(t, "0.00", s.Get(payment).AmountRefunded)
	s.assertWallet("10.00", "0.00")
	assert.Equal(t, []string{"return of refund"}, ordertest.Column[string](s.Books,
		`SELECT t.type || ' of ' || original.type FROM transactions t JOIN transactions original
			ON original.id = t.reverses`))
}

func TestReturnedWhilePayingAppliesPaidAndThenReturned(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Pending)
	s.CallBack(refund, provider.Returned)

	assert.Equal(t, []string{"refund.created", "refund.paying", "refund.paid", "refund.returned"}, s.Events(refund))
	assert.Equal(t, []string{"refund", "return"}, s.Transactions(refund))
	s.assertWallet("10.00", "0.00")
}

func TestFailedRefundThatGoesOutAnywayIsDebitedByForce(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Failed)
	s.Move(s.wallet, s.Wallet(), "8")
	s.CallBack(refund, provider.Succeeded)
	s.assertWallet("2.00", "0.00")

	assert.Equal(t, sm.Failed, s.Drive(refund, says(provider.Succeeded)).Status)
	s.assertWallet("-8.00", "0.00")
	assert.Equal(t, []string{"status_mismatch: failed / succeeded"}, s.OpenBreaks())
	assert.Contains(t, s.Events(refund), "refund.paid_late")
	_, err := s.Orders.AcceptRefund(t.Context(), actor, nil, wire.NewRefund{Payment: s.Get(refund).Payment})
	assertProblem(t, err, problem.RefundExceedsPayment, "amount")
}

func TestRefundOfAnotherAmountIsBookedAsAskedWithABreak(t *testing.T) {
	s := openShop(t)
	s.Send(s.newRefund(), ordertest.Answers(provider.Outcome{State: provider.Succeeded, Amount: usd(5_00)}))

	s.assertWallet("0.00", "0.00")
	assert.Equal(t, []string{"amount_mismatch: 10.00 USD / 5.00 USD"}, s.OpenBreaks())
}

func TestRefundCanBeCanceledOnlyUntilItIsAdmitted(t *testing.T) {
	s := openShop(t)
	assert.Equal(t, sm.Canceled, s.Cancel(s.newRefund()).Status)

	_, err := s.Orders.AskToCancel(t.Context(), actor, nil, sm.Refund, s.refund(provider.Pending), wire.Action{})
	assertProblem(t, err, problem.InvalidState, "")
}

func TestOrdersHoldIsUntouchable(t *testing.T) {
	s := openShop(t)
	refund := s.refund(provider.Pending)
	holds := ordertest.Column[id.Hold](s.Books, `SELECT id FROM holds WHERE order_id = $1 AND expires_at IS NULL`,
		refund)
	require.Len(t, holds, 1)

	_, err := s.Ledger.ReleaseHold(t.Context(), actor, nil, holds[0], wire.Release{})
	assert.True(t, problem.Is(err, problem.InvalidState), err)
	_, err = s.Ledger.CaptureHold(t.Context(), actor, nil, holds[0], wire.Capture{})
	assert.True(t, problem.Is(err, problem.InvalidState), err)
	_, err = ledger.ExpireHolds(t.Context(), s.DB, 10)
	require.NoError(t, err)
	s.assertWallet("10.00", "10.00")
}

func TestRefundsOfOnePaymentRaceToTheirEnds(t *testing.T) {
	s := openShop(t)
	payment := s.payment(provider.Succeeded)
	refunds := make([]id.Order, 5)
	for n := range refunds {
		refunds[n] = s.Refund(payment, "2", provider.Pending)
	}
	require.NoError(t, errors.Join(race(2*len(refunds), func(n int) error {
		_, err := s.Orders.CallChannel(t.Context(), refunds[n/2], sm.QueryChannel, says(provider.Succeeded))
		return err
	})...))

	assert.Equal(t, sm.Refunded, s.Get(payment).Status)
	s.assertWallet("0.00", "0.00")
}
