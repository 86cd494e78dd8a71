package bank_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	sm "github.com/payloom/payloom/statemachine"
)

func camtMoney(amount int) string {
	if amount < 0 {
		return fmt.Sprintf(`<Amt Ccy="USD">%d</Amt><CdtDbtInd>DBIT</CdtDbtInd>`, -amount)
	}
	return fmt.Sprintf(`<Amt Ccy="USD">%d</Amt><CdtDbtInd>CRDT</CdtDbtInd>`, amount)
}

func camtTransfer(order id.Order, amount int) string {
	return fmt.Sprintf(`<TxDtls><Refs><EndToEndId>%s</EndToEndId></Refs>%s</TxDtls>`, id.NumberOf(order),
		camtMoney(amount))
}

func camtBatchOf(count int) string { return fmt.Sprintf(`<Btch><NbOfTxs>%d</NbOfTxs></Btch>`, count) }

func (d *desk) camtEntry(ref string, amount int, details ...string) string {
	return fmt.Sprintf(`<Ntry>%s<Sts>BOOK</Sts><BookgDt><Dt>%s</Dt></BookgDt><AcctSvcrRef>%s</AcctSvcrRef>
		<NtryDtls>%s</NtryDtls></Ntry>`, camtMoney(amount), d.day(2), ref, strings.Join(details, ""))
}

const camtOurAccount = `<Acct><Id><IBAN>` + ourIBAN + `</IBAN></Id><Ccy>USD</Ccy></Acct>`

// camtStatement is that of day 2, which opens with nothing.
func (d *desk) camtStatement(closing int, entries ...string) string {
	const balance = `<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp>%s<Dt><Dt>%s</Dt></Dt></Bal>`
	return `<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.04"><BkToCstmrStmt><Stmt><Id>s</Id>` +
		camtOurAccount +
		fmt.Sprintf(balance+balance, "OPBD", camtMoney(0), d.day(2), "CLBD", camtMoney(closing), d.day(2)) +
		strings.Join(entries, "") + `</Stmt></BkToCstmrStmt></Document>`
}

func camtNotification(entries ...string) string {
	return `<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.054.001.04"><BkToCstmrDbtCdtNtfctn><Ntfctn>` +
		`<Id>n</Id>` + camtOurAccount + strings.Join(entries, "") + `</Ntfctn></BkToCstmrDbtCdtNtfctn></Document>`
}

// bringAsIs runs a file without confirming a replacement.
func (d *desk) bringAsIs(file string) (matched int, err error) {
	kept, err := d.upload(ordertest.Actor, ordertest.Channel, 2, file)
	require.NoError(d.T, err)
	run, err := d.reconcile.Accept(d.T.Context(), ordertest.Actor, nil,
		wire.NewReconciliation{Channel: ordertest.Channel, Statement: kept.ID})
	require.NoError(d.T, err)
	if run, err = d.finish(run); err != nil {
		_, failed := d.reconcile.Finish(d.T.Context(), run.ID, err.Error())
		require.NoError(d.T, failed)
	}
	return run.Matched, err
}

func TestANotificationAndItsStatementBookTheMoneyOnce(t *testing.T) {
	const separate = ""
	for name, c := range map[string]struct{ ref, batch string }{
		"the statement's reference":   {"b1", camtBatchOf(2)},
		"another reference, unmarked": {"n1", ""},
		"an entry for each":           {separate, camtBatchOf(2)},
	} {
		for _, kind := range []sm.Kind{sm.Payment, sm.Payout} {
			for first := range 2 {
				t.Run(fmt.Sprint(name, " ", kind, " ", first), func(t *testing.T) {
					d := openDesk(t)
					each, paid := 100, []id.Order{d.payment(d.Wallet()), d.payment(d.Wallet())}
					if kind == sm.Payout {
						each, paid = -30, d.takeFile(1, "30", "30").payouts
					}
					one, two := camtTransfer(paid[0], each), camtTransfer(paid[1], each)
					listing := d.camtEntry(c.ref, 2*each, one, two)
					if c.ref == separate {
						listing = d.camtEntry("n1", each, one) + d.camtEntry("n2", each, two)
					}
					summed := d.camtEntry("b1", 2*each, c.batch)
					files := []string{d.camtStatement(2*each, summed), camtNotification(listing)}
					for n := range 4 {
						file := (first + n) % 2
						matched, err := d.bringAsIs(files[file])
						require.NoError(t, err)
						if n > 0 {
							assert.Equal(t, file+1, matched)
							d.requireBookedOnce(2*each, paid...)
						}
					}
				})
			}
		}
	}
}

func (d *desk) requireBookedOnce(sum int, paid ...id.Order) {
	d.T.Helper()
	d.requireAll(sm.Settled, paid...)
	require.Equal(d.T, []string{fmt.Sprint("acme bank ", 100*sum)}, d.accounts())
	require.Equal(d.T, 100*sum, ordertest.Column[int](d.Books, `SELECT sum(amount)::int FROM statement_lines`)[0])
	require.Empty(d.T, d.OpenBreaks())
	require.Zero(d.T, d.corrections())
	verifytest.RequireSound(d.T, d.DB)
}

func TestANotificationExplainsASingleEntryThatWasAccepted(t *testing.T) {
	d := openDesk(t)
	payment := d.payment(d.Wallet())
	bare := d.camtStatement(100, d.camtEntry("b1", 100))
	d.run(ordertest.Channel, 2, bare)
	require.NoError(t, d.resolve(wire.RemedyAccept, ""))
	for _, file := range []string{camtNotification(d.camtEntry("b1", 100, camtTransfer(payment, 100))), bare} {
		_, err := d.bringAsIs(file)
		require.NoError(t, err)
		d.requireBookedOnce(100, payment)
	}
}

func TestANotificationThatContradictsItsStatementIsRefused(t *testing.T) {
	d := openDesk(t)
	first, second := d.payment(d.Wallet()), d.payment(d.Wallet())
	d.run(ordertest.Channel, 2, d.camtStatement(200, d.camtEntry("b1", 200, camtBatchOf(3))))

	_, err := d.bringAsIs(camtNotification(d.camtEntry("b1", 200, camtTransfer(first, 100), camtTransfer(second, 100))))
	require.ErrorContains(t, err, `lists 2 transactions for the entry "b1"`)
	_, err = d.bringAsIs(camtNotification(d.camtEntry("b1", 150, camtTransfer(first, 100), camtTransfer(second, 50))))
	require.ErrorContains(t, err, "comes to 150.00 USD, but the statement has it with 200.00 USD")
	d.requireAll(sm.Paying, first, second)
	assert.Empty(t, d.accounts())
}

func TestSeparateEntriesThatAddUpToAnotherAreNotTakenForIt(t *testing.T) {
	d := openDesk(t)
	first, second := d.payment(d.Wallet()), d.payment(d.Wallet())
	both := d.camtEntry("b1", 100, camtTransfer(first, 100)) + d.camtEntry("b2", 100, camtTransfer(second, 100))
	day := d.camtStatement(400, both, d.camtEntry("b3", 200))
	for _, file := range []string{day, camtNotification(both), day} {
		_, err := d.bringAsIs(file)
		require.NoError(t, err)
		assert.Equal(t, []string{"missing_in_platform: none / 200.00 USD"}, d.OpenBreaks())
	}
}
