package bank_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/payments/remittance"
	sm "github.com/payloom/payloom/statemachine"
)

const returningBank = `
- name: acme
  type: bank
  tenant: default
  statement: {format: camt053}
  settings:
    account: {name: Shop Inc, number: "123456789", bank_code: "091000019"}
    currencies: [USD]
    remittance_format: nacha
    company_id: "1234567890"
    bank_name: First Bank
`

// sentByACH has a bank take a file of three payouts on that day, and return the first two.
func sentByACH(t *testing.T, day int) (d *desk, bank *banktest.Bank, payouts []id.Order, returns string) {
	d = openDesk(t)
	registry, err := configure(returningBank)
	require.NoError(t, err)
	d.Configure(registry, ordertest.OpenGate)
	d.registry, d.reconcile = registry, reconcile.NewService(d.DB, d.Orders, registry, wire.Links{})
	d.remittances = remittance.NewService(d.DB, d.Orders, registry, func(context.Context) error { return nil })
	d.SetClock(d.day(day).Start(d.Now().Location()))

	bank = banktest.Open(banktest.Party{Account: "123456789", BankCode: "091000019"}, ordertest.USD(0))
	wallet := d.Funded("90")
	for _, account := range []string{"1001", "1002", "1003"} {
		payouts = append(payouts, d.payout(wire.NewPayout{
			From: wallet, Destination: wire.Pairs{"name": "Erika", "number": account, "bank_code": "021000021"},
		}))
	}
	bank.CloseAccount("1001")
	bank.CloseAccount("1002")
	_, content := d.sendWaiting()
	report, err := bank.Take(d.day(day), content)
	require.NoError(t, err)
	return d, bank, payouts, string(report)
}

func TestACHReturnsFindTheirPayoutsAndTheirCredit(t *testing.T) {
	for name, reportFirst := range map[string]bool{"the report first": true, "the statement first": false} {
		t.Run(name, func(t *testing.T) {
			d, bank, payouts, returns := sentByACH(t, 1)
			stated := string(bank.Statement(banktest.Camt053, d.day(1), d.day(2)))
			if !reportFirst {
				d.run(ordertest.Channel, 2, stated)
			}
			for range 2 {
				assert.Equal(t, []int{2, 2, 0}, d.report(1, returns))
				assert.Equal(t, []sm.Status{sm.Returned, sm.Returned}, d.statusesOf(payouts[:2]...))
				d.run(ordertest.Channel, 1, "")
				assert.Empty(t, d.OpenBreaks())
				d.run(ordertest.Channel, 2, stated)
			}
			assert.Equal(t, sm.Settled, d.Get(payouts[2]).Status)
			assert.Equal(t, "the bank returned it: the account is closed (R02)", d.Get(payouts[0]).FailureDetail)
			assert.Equal(t, []string{"acme bank -3000"}, d.accounts())
			assert.Empty(t, d.OpenBreaks())
		})
	}
}

func TestAnACHReturnThatIsNeverCreditedIsABreak(t *testing.T) {
	d, _, _, returns := sentByACH(t, 1)
	d.report(1, returns)
	silent := banktest.Open(banktest.Party{Account: "123456789"}, ordertest.USD(0))
	silent.Credit(d.day(1), ordertest.USD(-9000), banktest.Party{}, "ACH ORIGINATION")
	d.run(ordertest.Channel, 5, string(silent.Statement(banktest.Camt053, d.day(1), d.day(5))))
	assert.Empty(t, d.OpenBreaks())

	silent.Credit(d.day(8), ordertest.USD(6000), banktest.Party{}, "ACH RETURNS")
	d.run(ordertest.Channel, 7, string(silent.Statement(banktest.Camt053, d.day(6), d.day(7))))
	assert.Equal(t, []string{"missing_in_statement: 30.00 USD / none", "missing_in_statement: 30.00 USD / none"},
		d.OpenBreaks())
	d.run(ordertest.Channel, 8, string(silent.Statement(banktest.Camt053, d.day(8), d.day(8))))
	assert.Empty(t, d.OpenBreaks())
	assert.Equal(t, []string{"acme bank -3000"}, d.accounts())
}
