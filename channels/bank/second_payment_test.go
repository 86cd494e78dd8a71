package bank_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	sm "github.com/payloom/payloom/statemachine"
)

func TestAFileThatHasLeftIsVoidedOnlyOnTheBanksStatements(t *testing.T) {
	d := openTreasury(t)
	d.payOut("30")
	lost := d.remit()
	d.handOver(lost.ID)
	require.ErrorContains(t, d.voidAs(ordertest.Actor, lost.ID), "first reconcile its statements")
	require.ErrorContains(t, d.voidAs(d.Approved(), lost.ID), "first reconcile its statements")

	d.passDays(1)
	d.reconcileToYesterday()
	require.NoError(t, d.voidAs(ordertest.Actor, lost.ID))
	assert.Equal(t, "30.00", d.remit().Total)
}

func TestACSVFileThatTheBankHasIsNotDownloadedAgain(t *testing.T) {
	for name, tell := range map[string]func(*desk, entry){
		"one debit":    func(d *desk, _ entry) { d.atBank(1, entry{ref: "b1", out: "80.00"}) },
		"one transfer": func(d *desk, transfer entry) { d.atBank(1, transfer) },
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			file := d.takeFile(1, "30", "50")
			_, err := d.remittances.File(t.Context(), ordertest.Actor, file.id)
			require.NoError(t, err, "the first copy may have been lost")

			tell(d, entry{ref: "b1", out: "30.00", text: quoting(file.payouts[0])})
			d.requireAll(sm.Settled, file.payouts[0])
			_, err = d.remittances.File(t.Context(), ordertest.Actor, file.id)
			assert.ErrorContains(t, err, "would pay another copy too")
		})
	}
}

func TestRejectingEachTransferFreesNoFundsThatAForgottenFileMayHavePaid(t *testing.T) {
	d := openTreasury(t)
	first, second := d.payOut("30"), d.payOut("5")
	refused, _ := d.sendWaiting()
	backup := d.backUp()
	require.NoError(t, d.voidFile(refused))
	d.sendWaiting()
	d.Elapse(time.Minute)
	d.restore(backup)

	d.report(1, pain002(refused, "PART", "AC04", first))
	d.report(1, pain002(refused, "PART", "AC04", first, second))
	d.requireAll(sm.Paying, first, second)
	assert.Contains(t, d.openDetails(), "from before a restore")
}

func TestAfterARestoreARejectionCountsOnceTheBankHasPaidTheRestOfItsFile(t *testing.T) {
	d := openTreasury(t)
	rejected, paid := d.payOut("30"), d.payOut("5")
	file, _ := d.sendWaiting()
	backupAt, day := d.Now(), d.day(0).DaysUntil(d.date())
	d.passDays(2)
	d.noteRestore(backupAt)

	report := pain002(file, "PART", "AC04", rejected)
	d.report(day, report)
	d.requireAll(sm.Paying, rejected)
	d.atBank(day, entry{ref: "b1", out: "5.00"})
	d.report(day, report)
	assert.Equal(t, []sm.Status{sm.Failed, sm.Settled}, d.statusesOf(rejected, paid))
	assert.Empty(t, d.OpenBreaks())
}
