package orders_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

// till is a shop with a buyer, who has 5.00 of credit and 15.00 in a wallet.
type till struct {
	shop
	credit, purse id.Account
}

func openTill(t *testing.T) till {
	t.Helper()
	s := till{shop: openShop(t)}
	s.credit = s.Account(wire.NewAccount{Currency: "USD", Owner: "ada", Withdrawable: new(false)})
	s.purse = s.Account(wire.NewAccount{Currency: "USD", Owner: "ada"})
	s.Move(s.Reserve("5"), s.credit, "5")
	s.Move(s.Reserve("15"), s.purse, "15")
	return s
}

func (s till) sale(amount wire.Decimal) wire.NewPayment {
	return wire.NewPayment{
		To: s.wallet, Amount: amount, Currency: "USD", Sources: []wire.NewSource{{From: s.credit}, {From: s.purse}},
	}
}

// parts returns what each source has of an order, and then its channel.
func (s till) parts(order id.Order) []string {
	found := s.Get(order)
	return append(slicex.Map(found.Sources, func(each wire.Source) string { return each.Amount }), found.ChannelAmount)
}

// assertAvailable checks the buyer's credit and wallet, and the shop's wallet.
func (s till) assertAvailable(want ...string) {
	s.T.Helper()
	assert.Equal(s.T, want, slicex.Map([]id.Account{s.credit, s.purse, s.wallet},
		func(account id.Account) string { return s.Standing(account).Available }))
}

func TestSourcesAreHeldWhileTheChannelAnswersAndBookedWithIt(t *testing.T) {
	s := openTill(t)
	courier, sale := s.Wallet(), s.sale("50")
	sale.Splits = []wire.NewSplit{{To: courier, Amount: "7"}}
	payment := s.AcceptPayment(sale)
	s.assertAvailable("5.00", "15.00", "0.00")

	s.Send(payment, func(ctx context.Context, sent provider.Instruction) (provider.Outcome, error) {
		assert.Equal(t, usd(30_00), sent.Amount)
		s.assertAvailable("0.00", "0.00", "0.00")
		return lost(ctx, sent)
	})
	assert.Equal(t, []string{"5.00", "15.00", "30.00"}, s.parts(payment))
	assert.Equal(t, []string{"5.00", "15.00"}, s.BalancesOf(s.credit, s.purse))

	assert.Equal(t, sm.Paid, s.Drive(payment, says(provider.Succeeded)).Status)
	assert.Equal(t, []string{"0.00", "0.00", "43.00", "7.00"}, s.BalancesOf(s.credit, s.purse, s.wallet, courier))
	assert.Equal(t, usd(30_00), s.ChannelBalance(wire.AccountRoleReceivable, "USD"))
	assert.Equal(t, []string{"payment"}, s.Transactions(payment))
}

func TestSourcesAreFreedHoweverThePaymentEnds(t *testing.T) {
	s := openTill(t)
	for name, end := range map[string]func(id.Order){
		"declined": func(payment id.Order) { s.Drive(payment, says(provider.Failed)) },
		"canceled": func(payment id.Order) { s.Cancel(payment); s.Drive(payment, says(provider.Closed)) },
		"expired":  func(payment id.Order) { s.Elapse(time.Hour); s.Drive(payment, says(provider.Closed)) },
		"taken for the whole amount": func(payment id.Order) {
			s.Drive(payment, ordertest.Answers(provider.Outcome{State: provider.Succeeded, Amount: usd(50_00)}))
		},
	} {
		payment := s.Sent(s.AcceptPayment(s.sale("50")), provider.Pending)
		s.assertAvailable("0.00", "0.00", "0.00")
		end(payment)
		assert.Contains(t, []sm.Status{sm.Failed, sm.Canceled}, s.Get(payment).Status, name)
		s.assertAvailable("5.00", "15.00", "0.00")
	}
}

func TestALateSuccessGivesBackOnlyTheChannelsPart(t *testing.T) {
	s := openTill(t)
	payment := s.Sent(s.AcceptPayment(s.sale("50")), provider.Closed)
	s.CallBack(payment, provider.Succeeded)

	refund := s.Get(s.Sent(s.RefundsOf(payment)[0], provider.Succeeded))
	assert.Equal(t, "30.00", refund.Amount)
	assert.Empty(t, refund.Sources)
	assert.Empty(t, s.OpenBreaks())
	s.assertAvailable("5.00", "15.00", "0.00")
}

func TestSourcesThatCoverAllCallNoChannel(t *testing.T) {
	s := openTill(t)
	seller, sale := s.PricedSeller(wire.NewFeePlan{Percent: "10"}), s.sale("12")
	sale.To, sale.Escrow = seller.Wallet, new(true)
	payment := s.AcceptPayment(sale)

	done := s.Drive(payment, s.noCall)
	assert.Equal(t, ordertest.Progress{Status: sm.Settled, Channel: orders.BalanceChannel, AtRest: true}, done)
	assert.Equal(t, []string{"5.00", "7.00", "0.00"}, s.parts(payment))
	assert.Equal(t, []string{"10.80", "1.20"}, s.BalancesOf(seller.Wallet, seller.Revenue))

	assert.Equal(t, sm.Settled, s.Drive(s.AcceptRefund(wire.NewRefund{Payment: payment}), s.noCall).Status)
	s.assertAvailable("5.00", "15.00", "0.00")
}

func TestASourceGivesOnlyItsOwnFreeMoneyUpToItsLimit(t *testing.T) {
	s := openTill(t)
	overdrawable, frozen := s.Account(wire.NewAccount{Currency: "USD", OverdraftLimit: "100"}), s.Funded("9")
	_, err := s.Ledger.FreezeAccount(t.Context(), actor, nil, frozen, wire.Action{})
	require.NoError(t, err)
	sale := s.sale("50")
	sale.Sources = []wire.NewSource{
		{From: overdrawable}, {From: frozen}, {From: s.purse, Amount: "4"}, {From: s.credit},
	}

	payment := s.Sent(s.AcceptPayment(sale), provider.Succeeded)
	assert.Equal(t, []string{"0.00", "0.00", "4.00", "5.00", "41.00"}, s.parts(payment))
}

func TestRacingPaymentsDrawEachCentOnce(t *testing.T) {
	s := openTill(t)
	payments := make([]id.Order, 8)
	for n := range payments {
		payments[n] = s.AcceptPayment(s.sale("7"))
	}
	require.NoError(t, errors.Join(race(4, func(n int) error {
		_, err := s.Orders.CallChannels(t.Context(), payments[2*n:2*n+2], func(provider.Operation) provider.Call {
			return says(provider.Succeeded)
		})
		return err
	})...))
	for _, payment := range payments {
		s.Drive(payment, says(provider.Succeeded))
	}
	s.assertAvailable("0.00", "0.00", "56.00")
	assert.Equal(t, usd(36_00), s.ChannelBalance(wire.AccountRoleReceivable, "USD"))
}

// choosyRoutes has a minimum for each of its channels, which it offers in the order of their names.
type choosyRoutes struct {
	ordertest.Routes
	minimums map[string]int64
}

func (r choosyRoutes) Route(_ id.Tenant, order provider.Instruction) (names []string, err error) {
	err = problem.Invalid("channel", "the tenant has no channel")
	for name, minimum := range r.minimums {
		if order.Channel != "" && order.Channel != name {
			continue
		}
		if err = problem.Invalid("amount", "is below the minimum"); order.Amount.Minor >= minimum {
			names = append(names, name)
		}
	}
	if slices.Sort(names); len(names) > 0 {
		return names, nil
	}
	return nil, err
}

func TestARestThatNoChannelCanTakeFailsWithNothingHeld(t *testing.T) {
	s := openTill(t)
	s.Configure(choosyRoutes{}, ordertest.OpenGate)
	assert.Equal(t, sm.SourcesFallShort, s.Drive(s.AcceptPayment(s.sale("20.01")), s.noCall).FailureCode)

	s.Configure(choosyRoutes{minimums: map[string]int64{"acme": 50}}, ordertest.OpenGate)
	assert.Equal(t, sm.ChannelAmountRefused, s.Drive(s.AcceptPayment(s.sale("20.01")), s.noCall).FailureCode)
	s.assertAvailable("5.00", "15.00", "0.00")

	s.Configure(choosyRoutes{minimums: map[string]int64{"acme": 50, "spare": 1}}, ordertest.OpenGate)
	payment := s.AcceptPayment(s.sale("21"))
	s.Move(s.Reserve("1"), s.purse, "0.99")
	done := s.Drive(payment, says(provider.Succeeded))
	assert.Equal(t, ordertest.Progress{Status: sm.Paid, Channel: "spare", AtRest: true}, done)
}

func TestBadSourcesAreRefusedAtIntake(t *testing.T) {
	s := openTill(t)
	seller := s.PricedSeller(wire.NewFeePlan{Percent: "10"})
	second := func(account id.Account) func(*wire.NewPayment) {
		return func(p *wire.NewPayment) { p.Sources[1].From = account }
	}
	const field = "sources[1].from"
	for name, c := range map[string]struct {
		spoil func(*wire.NewPayment)
		code  problem.Code
		field string
	}{
		"another currency": {second(s.Account(wire.NewAccount{Currency: "EUR"})), problem.CurrencyMismatch, field},
		"unknown":          {second(id.New[id.Account]()), problem.NotFound, field},
		"twice":            {second(s.credit), problem.InvalidRequest, field},
		"a payee":          {second(s.wallet), problem.InvalidRequest, field},
		"an asset": {
			second(s.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeAsset})),
			problem.InvalidRequest, field,
		},
		"earns a fee": {
			func(p *wire.NewPayment) { p.To, p.Sources[1].From = seller.Wallet, seller.Revenue },
			problem.InvalidRequest, field,
		},
		"another owner's": {func(p *wire.NewPayment) { p.Owner = "bob" }, problem.InvalidRequest, "sources[0].from"},
		"with from":       {func(p *wire.NewPayment) { p.From = s.Wallet() }, problem.InvalidRequest, "from"},
		"a limit of zero": {
			func(p *wire.NewPayment) { p.Sources[0].Amount = "0" }, problem.InvalidRequest, "sources[0].amount",
		},
		"too many": {
			func(p *wire.NewPayment) { p.Sources = make([]wire.NewSource, 11) }, problem.InvalidRequest, "sources",
		},
		"credit to its owner's wallet": {
			func(p *wire.NewPayment) {
				p.Splits = []wire.NewSplit{{To: s.Account(wire.NewAccount{Currency: "USD", Owner: "ada"}), Amount: "1"}}
			},
			problem.NotWithdrawable, "sources[0].from",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sale := s.sale("50")
			c.spoil(&sale)
			_, err := s.Orders.AcceptPayment(t.Context(), actor, nil, sale)
			assertProblem(t, err, c.code, c.field)
		})
	}
}

func TestARestoredPaymentDrawsWhatItDrewBefore(t *testing.T) {
	s := openTill(t)
	same, dearer := s.AcceptPayment(s.sale("50")), s.AcceptPayment(s.sale("50"))
	require.NoError(t, s.DB.InTx(t.Context(), func(tx pgx.Tx) error {
		return orders.QuarantineAfterRestore(t.Context(), tx)
	}))
	for _, payment := range []id.Order{same, dearer} {
		_, err := s.Orders.Confirm(t.Context(), payment,
			ordertest.Answers(provider.Outcome{State: provider.Succeeded, Amount: usd(38_00)}))
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"5.00", "7.00", "38.00"}, s.parts(same))
	assert.Equal(t, sm.Failed, s.Get(dearer).Status)
	assert.Equal(t, "38.00", s.Get(s.RefundsOf(dearer)[0]).Amount)
	s.assertAvailable("0.00", "8.00", "50.00")
}
