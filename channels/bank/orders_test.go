package bank_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	sm "github.com/payloom/payloom/statemachine"
)

func TestATransferConfirmsItsPaymentOnce(t *testing.T) {
	d := openDesk(t)
	wallet := d.Wallet()
	payment := d.payment(wallet)
	assert.Equal(t, &wire.NextAction{
		Type:   sm.ActionBankTransfer,
		Params: map[string]string{"name": "Shop Ltd", "iban": ourIBAN, "reference": string(id.NumberOf(payment))},
	}, d.Get(payment).NextAction)

	// The payer's words do not make it a channel's money.
	transfer := entry{ref: "b1", in: "100.00", text: "Card Co " + quoting(payment)}
	assert.Equal(t, 1, d.atBank(1, transfer, entry{ref: "b2", in: "100.00", text: quoting(payment)}))
	assert.Equal(t, sm.Settled, d.Get(payment).Status)
	assert.Equal(t, []string{"duplicate_line: none / 100.00 USD"}, d.OpenBreaks())

	d.atBank(1)
	assert.Equal(t, []string{"missing_in_statement: 100.00 USD / none"}, d.OpenBreaks())
	assert.Equal(t, []string{"acme receivable 10000"}, d.accounts())
	d.atBank(1, transfer)
	assert.Empty(t, d.OpenBreaks())
	assert.Equal(t, []string{"acme bank 10000"}, d.accounts())
	assert.Equal(t, "100.00", d.Balance(wallet))

	_, err := d.Orders.AcceptRefund(t.Context(), ordertest.Actor, nil, wire.NewRefund{Payment: payment})
	assert.ErrorContains(t, err, "by a payout")
}

func TestAShortOrLateTransferGoesToSuspense(t *testing.T) {
	d := openDesk(t)
	wallet := d.Wallet()
	short, late := d.payment(wallet), d.payment(wallet)
	d.Cancel(late)
	d.drive(late, provider.Close)

	assert.Equal(t, 2, d.atBank(1, entry{ref: "b1", in: "95.00", text: quoting(short)},
		entry{ref: "b2", in: "100.00", text: quoting(late)}))
	assert.Empty(t, d.RefundsOf(late), "the statement names no account to send it to")
	assert.Equal(t, []sm.Status{sm.Failed, sm.Canceled}, []sm.Status{d.Get(short).Status, d.Get(late).Status})
	assert.Equal(t, []string{"acme bank 19500", "acme suspense 19500"}, d.accounts())
	assert.Equal(t, []string{"amount_mismatch: 100.00 USD / 95.00 USD", "status_mismatch: refunded / canceled"},
		d.OpenBreaks())
	assert.Equal(t, "0.00", d.Balance(wallet))
}

func TestAPayoutIsConfirmedAndReturned(t *testing.T) {
	d := openDesk(t)
	wallet := d.Funded("100")
	slow, quick := d.payout(wire.NewPayout{From: wallet}), d.payout(wire.NewPayout{From: wallet})
	file := d.remit()

	assert.Equal(t, 3, d.atBank(1,
		entry{ref: "b1", in: "30.00", text: "Returned " + quoting(quick)},
		entry{ref: "b2", out: "30.00", text: quoting(quick)},
		entry{ref: "b3", out: "30.00", text: quoting(slow) + " account fee"}))
	assert.Equal(t, []sm.Status{sm.Settled, sm.Returned}, []sm.Status{d.Get(slow).Status, d.Get(quick).Status})
	assert.Equal(t, "70.00", d.Balance(wallet))
	assert.Equal(t, []string{"acme bank -3000"}, d.accounts())
	now, err := d.remittances.Get(t.Context(), ordertest.Actor, file.ID)
	require.NoError(t, err)
	assert.Equal(t, []int{2, 0}, []int{file.Outstanding, now.Outstanding})

	d.atBank(4, entry{ref: "b4", in: "30.00", text: quoting(slow)})
	assert.Equal(t, "100.00", d.Balance(wallet))
	assert.Empty(t, d.accounts())
	assert.Empty(t, d.OpenBreaks())
}

func TestLinesThatCannotBeAnOrdersOwnConfirmNothing(t *testing.T) {
	d := openDesk(t)
	wallet := d.Funded("100")
	payout, payment := d.payout(wire.NewPayout{From: wallet}), d.payment(wallet)
	elsewhere := d.Sent(d.AcceptPayment(wire.NewPayment{To: wallet, Amount: "100", Channel: "cards"}), provider.Pending)

	assert.Zero(t, d.atBank(1,
		entry{ref: "b1", out: "2.50", text: "Charge for " + quoting(payout)},
		entry{ref: "b2", in: "30.00", text: quoting(payout)},
		entry{ref: "b3", out: "100.00", text: quoting(payment)},
		entry{ref: "b4", in: "100.00", text: quoting(elsewhere)},
		entry{ref: "b5", in: "7.00", text: quoting(id.NewOrder("pay"))},
		entry{ref: "b6", out: "60.00", text: "account fee " + quoting(payout) + " " + quoting(id.NewOrder("out"))}))
	assert.Zero(t, d.run(ordertest.Channel, 2, d.bankFile(39, entry{ref: "b7", in: "100.00", text: quoting(payment)})))
	assert.Equal(t, []string{
		"amount_mismatch: -30.00 USD / -2.50 USD", "status_mismatch: paying / returned",
		"missing_in_platform: none / -100.00 USD",
		"missing_in_platform: none / 100.00 USD", "missing_in_platform: none / 7.00 USD",
		"missing_in_platform: none / -60.00 USD",
		fmt.Sprintf("status_mismatch: %s / %s", d.day(2), d.day(39)),
	}, d.OpenBreaks())
	for _, order := range []id.Order{payout, payment, elsewhere} {
		assert.Equal(t, sm.Paying, d.Get(order).Status)
	}
	assert.Empty(t, d.accounts())
}

func TestALineWithSeveralBrokenNumbersIsNoCharge(t *testing.T) {
	d := openDesk(t)
	broken := func() string {
		number := string(id.NumberOf(id.NewOrder("out")))
		return number[:9] + " " + number[9:]
	}
	assert.Zero(t, d.atBank(1, entry{ref: "b1", out: "60.00", text: broken() + " account fee " + broken()}))
	assert.Equal(t, []string{"missing_in_platform: none / -60.00 USD"}, d.OpenBreaks())
}

func TestAPayoutThatNoStatementHasNeedsAPerson(t *testing.T) {
	d := openDesk(t)
	wallet := d.Funded("100")
	fresh := d.payout(wire.NewPayout{From: wallet})
	d.Elapse(-6 * 24 * time.Hour)
	old := d.payout(wire.NewPayout{From: wallet})
	d.SetClock(time.Now())
	d.drive(fresh, provider.Query)
	d.drive(old, provider.Query)
	assert.Nil(t, d.Get(fresh).Attention)
	require.NotNil(t, d.Get(old).Attention)

	pair := access.Approved(pgtest.Tenant, id.New[id.Operator](), id.New[id.Approval]())
	require.NoError(t, d.Orders.Abandon(t.Context(), pair, nil, old, "the bank rejected its row"))
	assert.Equal(t, 1, d.remit().Payouts)

	d.atBank(1, entry{ref: "b1", out: "30.00", text: quoting(old)})
	assert.Equal(t, []string{"status_mismatch: failed / succeeded"}, d.OpenBreaks())
	assert.Equal(t, "70.00", d.Balance(wallet))
}

func TestClosingDoesNotCallAPayoutBack(t *testing.T) {
	t.Parallel()
	registry, err := configure(configuration)
	require.NoError(t, err)
	outcome, err := registry.All()[0].Close(t.Context(),
		channels.Order{Kind: sm.Payout, Acknowledged: true, CreatedAt: time.Now()})
	require.NoError(t, err)
	assert.Equal(t, provider.Pending, outcome.State)
}

func TestMT940IsReadForOurAccountOnly(t *testing.T) {
	d := openDesk(t)
	payment := d.payment(d.Wallet())
	d.withdraw("cards", 1, "w1 -500.00")
	number, day := id.NumberOf(payment), d.day(2).Start(time.UTC).Format("060102")
	file := fmt.Sprintf(":20:S1\n:25:%[1]s\n:28C:1\n:60F:C%[2]sUSD0,\n:61:%[2]sC100,NTRFNONREF//B1\n:86:%[3]s\n%[4]s\n"+
		":61:%[2]sC500,NTRFNONREF//B2\n:86:CARD\n CO\n:62F:C%[2]sUSD600,\n", ourIBAN, day, number[:9], number[9:])

	_, err := d.reconcile.Upload(t.Context(), ordertest.Actor, reconcile.Upload{
		Channel: ordertest.Channel, Date: string(d.day(2)), Format: statement.MT940,
		Content: strings.NewReader(strings.Replace(file, ourIBAN, payeeIBAN, 1)),
	})
	require.ErrorContains(t, err, "set statement_account")
	assert.Equal(t, 2, d.run(ordertest.Channel, 2, file))
	assert.Equal(t, []string{"acme bank 60000", "cards balance -50000"}, d.accounts())
}

func TestNobodyBooksABankStatementAloneButTheTreasury(t *testing.T) {
	d := openDesk(t)
	writer := access.Actor{Tenant: pgtest.Tenant, Name: "key_1", Scopes: []wire.Scope{wire.ScopeRead, wire.ScopeWrite}}
	_, err := d.upload(writer, ordertest.Channel, 1, d.bankFile(1))
	assert.True(t, problem.Is(err, problem.Forbidden), err)

	wallet := d.Wallet()
	file := d.bankFile(1, entry{ref: "B1", in: "100.00", text: quoting(d.payment(wallet))})
	approved := d.Approved()
	uploader := access.Operator(pgtest.Tenant, id.Operator(approved.Name), wire.RoleApprover)
	kept, err := d.upload(uploader, ordertest.Channel, 1, file)
	require.NoError(t, err)
	request := wire.NewReconciliation{Channel: ordertest.Channel, Date: kept.Date, Statement: kept.ID}
	_, err = d.reconcile.Accept(t.Context(), writer, nil, request)
	assert.True(t, problem.Is(err, problem.Forbidden), err)

	var run reconcile.Run
	for _, actor := range []access.Actor{operator(wire.RoleApprover), uploader} {
		run, err = d.reconcile.Accept(t.Context(), actor, nil, request)
		require.NoError(t, err)
		_, err = d.finish(run)
		require.ErrorIs(t, err, reconcile.ErrNeedsApproval)
		assert.Equal(t, "0.00", d.Balance(wallet))
		assert.Empty(t, d.accounts())
	}
	summary, err := d.reconcile.CheckProposed(t.Context(), approved, run.ID)
	require.NoError(t, err)
	assert.Contains(t, summary, "100.00 USD (debit acme receivable, credit "+wallet.String()+")")

	booking, err := d.reconcile.AcceptApproved(t.Context(), approved, nil, run.ID)
	require.NoError(t, err)
	run, err = d.reconcile.Load(t.Context(), booking)
	require.NoError(t, err)
	_, err = d.finish(run)
	require.NoError(t, err)
	assert.Equal(t, "100.00", d.Balance(wallet))
	assert.Equal(t, []string{"acme bank 10000"}, d.accounts())
}

func operator(role wire.Role) access.Actor {
	return access.Operator(pgtest.Tenant, id.New[id.Operator](), role)
}

func TestOrdersThatABankCannotCarry(t *testing.T) {
	t.Parallel()
	registry, err := configure(configuration)
	require.NoError(t, err)
	account := registry.All()[0]
	payout := func(details wire.Pairs) channels.Order {
		return channels.Order{Kind: sm.Payout, Amount: ordertest.USD(1), Destination: details}
	}
	payment := func(method string, life time.Duration) channels.Order {
		return channels.Order{
			Kind: sm.Payment, Amount: ordertest.USD(1), Method: method, ExpiresAt: new(time.Now().Add(life)),
		}
	}
	for says, order := range map[string]channels.Order{
		"typing error":             payout(wire.Pairs{"name": "Erika", "iban": "GB82WEST12345698765423"}),
		"destination.bic":          payout(wire.Pairs{"name": "Erika", "iban": payeeIBAN, "bic": "=1+1"}),
		"destination.name: is req": payout(wire.Pairs{"iban": payeeIBAN}),
		"must not begin with":      payout(wire.Pairs{"name": "\t=Erika()", "iban": payeeIBAN}),
		"an order's number": payout(wire.Pairs{
			"name": "Erika " + quoting(id.NewOrder("out")), "iban": payeeIBAN,
		}),
		"bank_code: must not contain": payout(wire.Pairs{
			"name": "Erika", "number": "12345678", "bank_code": string(id.NumberOf(id.NewOrder("out"))),
		}),
		"number: must not contain": payout(wire.Pairs{
			"name": "Erika", "number": string(id.NumberOf(id.NewOrder("out"))), "bank_code": "12345678",
		}),
		"a number and a bank_code":    payout(wire.Pairs{"name": "Erika", "number": "12345678"}),
		"takes name with iban":        payout(wire.Pairs{"name": "Erika", "iban": payeeIBAN, "number": "12345678"}),
		"holds only [USD]":            {Kind: sm.Payout},
		"takes only bank_transfer":    payment("", 48*time.Hour),
		"expires_in: must be at leas": payment("bank_transfer", 30*time.Minute),
	} {
		err := account.Check(order)
		require.ErrorContains(t, err, says)
		assert.NotRegexp(t, "Erika|12345", err.Error())
	}
	assert.NoError(t, account.Check(payment("bank_transfer", 24*time.Hour)))
	assert.NoError(t, account.Check(payout(wire.Pairs{"name": "收款人", "number": "0012 3456", "bank_code": "20-00-00"})))
}

func TestWrongSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"0130 00}", "0130 01}", "account.iban"},
		{"currencies: [USD]", "currencies: []", "currencies must"},
		{"currencies: [USD]", "currencies: [USD]\n    overdue_days: 14", "overdue_days"},
		{"[WALLETPAY]", "[cardco europe]", "could be from wallets or from cards"},
		{"[WALLETPAY]", "[]", "must list the words"},
		{"[account fee]", `[" "]`, "fewer than 3"},
		{"wallets: [", "purses: [", `"purses" is not another channel`},
		{
			"wallets, type: sandbox, tenant: default", "wallets, type: sandbox, tenant: other",
			`"wallets" is not another channel`,
		},
	} {
		_, err := configure(strings.Replace(configuration, c[0], c[1], 1))
		assert.ErrorContains(t, err, c[2])
	}
}
