package bank_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/reconcile"
	sm "github.com/payloom/payloom/statemachine"
)

// takenFile is a file that is with the bank.
type takenFile struct {
	id      id.Remittance
	wallet  id.Account
	payouts []id.Order
}

// takeFile hands over a file of payouts on a day. Their wallet has 100.00.
func (d *desk) takeFile(day int, amounts ...wire.Decimal) takenFile {
	d.T.Helper()
	d.SetClock(d.day(day).Start(time.UTC).Add(9 * time.Hour))
	file := takenFile{wallet: d.Funded("100")}
	for _, amount := range amounts {
		file.payouts = append(file.payouts, d.payout(wire.NewPayout{From: file.wallet, Amount: amount}))
	}
	file.id = d.remit().ID
	_, err := d.remittances.File(d.T.Context(), ordertest.Actor, file.id)
	require.NoError(d.T, err)
	return file
}

func (d *desk) requireAll(status sm.Status, payouts ...id.Order) {
	d.T.Helper()
	for _, payout := range payouts {
		require.Equal(d.T, status, d.Get(payout).Status)
	}
}

func (d *desk) openDetails() string {
	return strings.Join(ordertest.Column[string](d.Books, `SELECT detail FROM breaks WHERE status = 'open'`), "\n")
}

func (d *desk) corrections() int {
	return ordertest.Column[int](d.Books, `SELECT count(*) FROM corrected_lines`)[0]
}

// matchFile gives the oldest open break's line to a file, and returns what the two operators are shown.
func (d *desk) matchFile(file id.Remittance) (summary string, err error) {
	request := wire.BreakResolution{
		Remedy: wire.RemedyMatch, Remittance: file,
		Break: ordertest.Column[id.Break](d.Books, `SELECT min(id) FROM breaks WHERE status = 'open'`)[0],
	}
	if summary, err = d.reconcile.CheckResolution(d.T.Context(), ordertest.Actor, request); err != nil {
		return "", err
	}
	require.NoError(d.T, d.reconcile.Resolve(d.T.Context(), d.Approved(), nil, request, summary, "as agreed"))
	verifytest.RequireSound(d.T, d.DB)
	return summary, nil
}

func TestOneDebitConfirmsItsFileUntilItIsCorrected(t *testing.T) {
	d := openDesk(t)
	file := d.takeFile(1, "30", "20")
	debit := entry{ref: "007", out: "50.00", text: "BULK " + strings.ToUpper(payfile.MessageID(file.id))}
	assert.Equal(t, 1, d.atBank(2, debit))
	d.requireAll(sm.Settled, file.payouts...)
	assert.True(t, pgtest.Value[bool](t, d.DB, `SELECT accepted_at IS NOT NULL FROM remittance_files`))

	debit.ref = "7"
	again, err := d.bringFile(string(d.day(2)), d.bankFile(2, debit))
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 0, 0}, []int{again.Lines, again.Matched, again.Breaks, d.corrections()})
	assert.Equal(t, 1, d.run(ordertest.Channel, 2, ""))
	assert.Equal(t, []string{"acme bank -5000"}, d.accounts())

	changed := debit
	changed.out = "45.00"
	assert.Zero(t, d.atBank(2, changed))
	d.requireAll(sm.Paid, file.payouts...)
	assert.Contains(t, d.OpenBreaks(), "amount_mismatch: -50.00 USD / -45.00 USD")
	assert.Equal(t, []string{"acme payable 5000"}, d.accounts())

	assert.Equal(t, 1, d.atBank(2, debit))
	d.requireAll(sm.Settled, file.payouts...)
	assert.Empty(t, d.OpenBreaks())

	debit.ref = "b2"
	d.atBank(3, debit)
	assert.Contains(t, d.openDetails(), "ask whether it paid them twice")
	assert.Equal(t, "50.00", d.Balance(file.wallet))
}

func TestAnAmountConfirmsOnlyAFileThatWasWithTheBank(t *testing.T) {
	d := openDesk(t)
	file := d.takeFile(5, "30", "20")
	d.atBank(4, entry{ref: "early", out: "50.00"})
	d.atBank(25, entry{ref: "late", out: "50.00"})
	d.atBank(6, entry{ref: "other", out: "49.00"})
	d.requireAll(sm.Paying, file.payouts...)
	assert.Contains(t, d.openDetails(), "fits no file that is with the bank: 50.00 USD for "+file.id.String())

	assert.Equal(t, 1, d.atBank(7, entry{ref: "b1", out: "50.00", text: "SAMMLER"}))
	d.requireAll(sm.Settled, file.payouts...)
	assert.Len(t, d.OpenBreaks(), 3)
}

func TestADebitThatFitsTwoFilesIsMatchedByHand(t *testing.T) {
	d := openDesk(t)
	first, second := d.takeFile(1, "30", "20"), d.takeFile(1, "25", "25")
	debit := entry{ref: "b1", out: "50.00"}
	d.atBank(2, debit)
	assert.Contains(t, d.openDetails(), fmt.Sprintf("fits 2 files (%s, %s)", first.id, second.id))

	_, err := d.matchFile(id.New[id.Remittance]())
	require.ErrorContains(t, err, "acme has no remittance")
	summary, err := d.matchFile(second.id)
	require.NoError(t, err)
	assert.Contains(t, summary, "2 of the 2 transfers")
	assert.Equal(t, 1, d.atBank(2, debit))
	d.requireAll(sm.Settled, second.payouts...)
	d.requireAll(sm.Paying, first.payouts...)
	assert.Empty(t, d.OpenBreaks())
}

func TestADebitForMoreThanAFileLeavesTheRestAsABreak(t *testing.T) {
	d := openDesk(t)
	first, second, large := d.takeFile(1, "30", "20"), d.takeFile(1, "10"), d.takeFile(1, "90")
	debit := entry{ref: "b1", out: "60.50"}
	d.atBank(2, debit)
	_, err := d.matchFile(large.id)
	require.ErrorContains(t, err, "the debit is of only 60.50 USD")
	for _, file := range []takenFile{first, second} {
		_, err := d.matchFile(file.id)
		require.NoError(t, err)
		d.requireAll(sm.Settled, file.payouts...)
	}
	assert.Equal(t, []string{"missing_in_platform: none / -0.50 USD"}, d.OpenBreaks())
	require.NoError(t, d.resolve(wire.RemedyWriteOff, ""))

	d.atBank(2, debit)
	assert.Equal(t, []string{"acme bank -6050", "acme write_off 50"}, d.accounts())
	assert.Empty(t, d.OpenBreaks())
}

func TestADebitAndARejectionComeInEitherOrder(t *testing.T) {
	for _, steps := range []string{"report net", "net report", "report gross credit", "gross report credit"} {
		t.Run(steps, func(t *testing.T) {
			d := openDesk(t)
			file := d.takeFile(1, "30", "20")
			for step := range strings.FieldsSeq(steps) {
				switch step {
				case "report":
					d.report(2, pain002(file.id, "PART", "AC04", file.payouts[1]))
				case "net":
					d.atBank(2, entry{ref: "b1", out: "30.00"})
				case "gross":
					d.atBank(2, entry{ref: "b1", out: "50.00"})
				case "credit":
					d.atBank(3, entry{ref: "b2", in: "20.00", text: quoting(file.payouts[1])})
				}
			}
			d.requireAll(sm.Settled, file.payouts[0])
			assert.Equal(t, "70.00", d.Balance(file.wallet))
			assert.Equal(t, []string{"acme bank -3000"}, d.accounts())
			assert.Empty(t, d.OpenBreaks())
		})
	}
}

func TestTheDebitOfAVoidedFileConfirmsItsPayouts(t *testing.T) {
	d := openDesk(t)
	file := d.takeFile(1, "30", "20")
	require.NoError(t, d.voidFile(file.id))
	next := d.remit()
	assert.Equal(t, 1, d.atBank(2, entry{ref: "b1", out: "50.00"}))
	d.requireAll(sm.Settled, file.payouts...)
	_, err := d.remittances.File(t.Context(), ordertest.Actor, next.ID)
	require.ErrorContains(t, err, "voided")
}

func TestAFileThatWasNeverTakenFitsByAmountOnlyAfterARestore(t *testing.T) {
	d := openDesk(t)
	d.SetClock(d.day(1).Start(time.UTC))
	payout := d.payout(wire.NewPayout{From: d.Funded("30")})
	d.remit()
	d.atBank(2, entry{ref: "b1", out: "30.00"})
	d.requireAll(sm.Paying, payout)

	_, err := d.DB.Exec(t.Context(), `INSERT INTO restores (backup_at, began_at, resumed_at) VALUES ($1, $2, $2)`,
		d.Now(), d.day(3).Start(time.UTC))
	require.NoError(t, err)
	d.run(ordertest.Channel, 3, "")
	d.requireAll(sm.Settled, payout)
}

func TestAnOperatorAloneDoesNotConfirmAFile(t *testing.T) {
	d := openDesk(t)
	file, clerk := d.takeFile(1, "30", "20"), operator(wire.RoleApprover)
	kept, err := d.upload(clerk, ordertest.Channel, 2, d.bankFile(2, entry{ref: "b1", out: "50.00"}))
	require.NoError(t, err)
	run, err := d.reconcile.Accept(t.Context(), clerk, nil,
		wire.NewReconciliation{Channel: ordertest.Channel, Statement: kept.ID})
	require.NoError(t, err)
	_, err = d.finish(run)
	require.ErrorIs(t, err, reconcile.ErrNeedsApproval)
	d.requireAll(sm.Paying, file.payouts...)

	run, err = d.reconcile.Load(t.Context(), run.ID)
	require.NoError(t, err)
	assert.Equal(t, 1, run.Effect.NewLines)
	assert.Contains(t, fmt.Sprint(run.Effect.Entries), "50.00")
}
