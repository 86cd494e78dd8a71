package bank_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	sm "github.com/payloom/payloom/statemachine"
)

func TestADebitForMoreThanAFileKeepsItsFundsHeld(t *testing.T) {
	d := openTreasury(t)
	payout := d.payOut("30")
	made := d.remit()
	d.handOver(made.ID)
	d.bank.Charge(d.date(), ordertest.USD(30_50), "bulk with our fee")
	d.passDays(7)
	d.reconcileToYesterday()
	require.ErrorContains(t, d.voidAs(ordertest.Actor, made.ID), "resolve that line's break first")
	require.ErrorContains(t, d.failByHand(payout), "resolve that line's break first")
}

func TestARejectedFileIsNotDownloadedAgain(t *testing.T) {
	for _, acknowledged := range []bool{false, true} {
		t.Run(fmt.Sprint("acknowledged ", acknowledged), func(t *testing.T) {
			d := openDesk(t)
			_, _, _, file := d.sentPair()
			if acknowledged {
				d.report(1, pain002(file, "ACTC", ""))
			}
			d.report(1, pain002(file, "RJCT", "AM04"))
			_, err := d.remittances.File(t.Context(), ordertest.Actor, file)
			require.ErrorContains(t, err, "the bank has rejected")
		})
	}
}

func TestRejectingTheSecondFileFailsNothingThatTheFirstPays(t *testing.T) {
	d := openDesk(t)
	_, first, second, voided := d.sentPair()
	require.NoError(t, d.voidFile(voided))
	successor, _ := d.sendWaiting()
	d.report(1, pain002(voided, "ACSP", ""))
	d.report(1, pain002(successor, "RJCT", "DS02", first))
	d.requireAll(sm.Paying, first, second)

	d.atBank(2, entry{ref: "b1", out: "80.00", text: payfile.MessageID(voided)})
	d.requireAll(sm.Settled, first, second)
}

func TestTheRejectionOfAVoidedFileFailsNoneOfTheTransfersThatItLists(t *testing.T) {
	d := openDesk(t)
	_, first, second, voided := d.sentPair()
	require.NoError(t, d.voidFile(voided))
	d.report(1, pain002(voided, "RJCT", "FF01", first, second))
	d.requireAll(sm.Paying, first, second)
	assert.Empty(t, d.OpenBreaks())
}

func TestARejectionFreesNoFundsThatAForgottenFileMayHavePaid(t *testing.T) {
	d := openTreasury(t)
	listed, unlisted := d.payOut("30"), d.payOut("5")
	refused, _ := d.sendWaiting()
	backup := d.backUp()
	require.NoError(t, d.voidFile(refused))
	d.sendWaiting()
	d.Elapse(time.Minute)
	d.restore(backup)

	d.report(1, pain002(refused, "RJCT", "FF01", listed))
	d.requireAll(sm.Paying, listed, unlisted)
	assert.Contains(t, d.openDetails(), "from before a restore")
}

func TestAGrossDebitLeavesARejectedPayoutsWalletAlone(t *testing.T) {
	for name, byHand := range map[string]bool{"by its amount": false, "by hand": true} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			file := d.takeFile(1, "30", "20")
			if byHand {
				d.takeFile(1, "50")
			}
			rejected := file.payouts[1]
			d.report(2, pain002(file.id, "PART", "AC04", rejected))
			d.atBank(2, entry{ref: "b1", out: "50.00"})
			if byHand {
				_, err := d.matchFile(file.id)
				require.NoError(t, err)
			}
			assert.Equal(t, "70.00", d.Balance(file.wallet))
			assert.Contains(t, d.openDetails(), "closes when the credit comes")

			d.atBank(3, entry{ref: "b2", in: "20.00"})
			assert.Equal(t, []sm.Status{sm.Settled, sm.Failed}, d.statusesOf(file.payouts...))
			assert.NotContains(t, d.Events(rejected), "payout.paid_late")
			assert.Equal(t, []string{"acme bank -3000"}, d.accounts())
			assert.Empty(t, d.OpenBreaks())
		})
	}
}

func TestARejectedPayoutThatIsNeverCreditedIsChargedByStaff(t *testing.T) {
	d := openDesk(t)
	file := d.takeFile(1, "30", "20")
	d.report(2, pain002(file.id, "PART", "AC04", file.payouts[1]))
	d.atBank(2, entry{ref: "b1", out: "50.00"})
	charge := wire.BreakResolution{
		Remedy: wire.RemedyAccept, Account: file.wallet,
		Break: ordertest.Column[id.Break](d.Books, `SELECT id FROM breaks WHERE status = 'open'`)[0],
	}
	summary, err := d.reconcile.CheckResolution(t.Context(), d.Approved(), charge)
	require.NoError(t, err)
	require.NoError(t, d.reconcile.Resolve(t.Context(), d.Approved(), nil, charge, summary, "the bank paid it"))
	assert.Equal(t, "50.00", d.Balance(file.wallet))

	d.atBank(3, entry{ref: "b2", in: "20.00"})
	assert.Equal(t, "70.00", d.Balance(file.wallet))
	assert.Equal(t, []string{"acme bank -3000"}, d.accounts())
}

func TestTheDebitOfAFileThatWasRejectedWholeIsTakenFromItsWallets(t *testing.T) {
	d := openDesk(t)
	file := d.takeFile(1, "30", "20")
	d.report(2, pain002(file.id, "RJCT", "AM04"))
	d.atBank(2, entry{ref: "b1", out: "50.00", text: payfile.MessageID(file.id)})
	assert.Equal(t, "50.00", d.Balance(file.wallet))
}

func TestOneDebitConfirmsAFilesRefundsAndPayouts(t *testing.T) {
	d := openTill(t)
	payment := d.ask(wire.NewPayment{Amount: "100"})
	d.bank.Credit(d.day(1), ordertest.USD(10000), payer, quoting(payment))
	d.state(1, 1)
	inFile := []id.Order{
		d.send(d.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "40"})),
		d.send(d.AcceptRefund(wire.NewRefund{Payment: payment, Amount: "15"})),
		d.payout(wire.NewPayout{From: d.wallet}),
	}
	for _, order := range inFile {
		busy, err := d.Orders.Busy(t.Context(), order)
		require.NoError(t, err)
		assert.False(t, busy, "nobody should wait for an order that waits for a file")
	}
	d.sendWaiting()

	assert.Equal(t, 1, d.atBank(2, entry{ref: "b1", out: "85.00"}))
	d.requireAll(sm.Settled, inFile...)
	assert.Equal(t, "15.00", d.Balance(d.wallet))
	assert.Empty(t, d.OpenBreaks())
}

func TestAFileThatTheBankAcknowledgedAndNeverPaidIsNotDownloadedAgain(t *testing.T) {
	d := openTreasury(t)
	payout := d.payOut("30")
	file, _ := d.sendWaiting()
	d.noteAccepted(file)
	d.passDays(7)
	d.reconcileToYesterday()
	require.NoError(t, d.failByHand(payout))
	require.ErrorContains(t, d.tryToDownload(file), "has been failed by hand")
}
