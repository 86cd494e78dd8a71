package bank_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/provider"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/internal/payments/remittance"
	sm "github.com/payloom/payloom/statemachine"
)

const nachaSettings = `account: {name: Shop Ltd, number: "123456789", bank_code: "231380104"}
    remittance_format: nacha
    company_id: "1234567890"
    bank_name: First Bank`

// treasury is a desk whose clock begins at noon on a Monday some weeks ago, with a pretend bank.
type treasury struct {
	*desk
	t      *testing.T
	bank   *banktest.Bank
	wallet id.Account
	monday calendar.Date
}

func openTreasury(t *testing.T) *treasury {
	t.Helper()
	d := openDesk(t)
	monday := d.day(0)
	for monday.Start(time.UTC).Weekday() != time.Monday {
		monday = monday.AddDays(-1)
	}
	d.SetClock(monday.Start(time.UTC).Add(12 * time.Hour))
	return &treasury{
		desk: d, t: t, wallet: d.Funded("1000"), monday: monday,
		bank: banktest.Open(banktest.Party{Name: "Shop Ltd", Account: ourIBAN}, ordertest.USD(0)),
	}
}

// changeToNACHA restarts the platform with another format.
func (d *treasury) changeToNACHA() {
	d.restartWith(strings.Replace(configuration, "account: {name: Shop Ltd, iban: DE89 3704 0044 0532 0130 00}",
		nachaSettings, 1))
	d.bank = banktest.Open(banktest.Party{Name: "Shop Ltd", Account: "123456789"}, ordertest.USD(0))
}

func (d *treasury) restartWith(channels string) {
	registry, err := configure(channels)
	require.NoError(d.T, err)
	d.Configure(registry, ordertest.OpenGate)
	d.registry, d.reconcile = registry, reconcile.NewService(d.DB, d.Orders, registry, wire.Links{})
	d.remittances = remittance.NewService(d.DB, d.Orders, registry, func(context.Context) error { return nil })
}

func (d *treasury) date() calendar.Date { return calendar.DateOf(d.Now(), time.UTC) }

func (d *treasury) passDays(days int) { d.Elapse(time.Duration(days) * 24 * time.Hour) }

func (d *treasury) payOut(amount wire.Decimal) id.Order {
	return d.payout(wire.NewPayout{From: d.wallet, Amount: amount, Destination: wire.Pairs{
		"name": "Erika Beispiel", "number": "987654321", "bank_code": "121042882",
	}})
}

func (d *treasury) tryToDownload(file id.Remittance) error {
	_, err := d.remittances.File(d.T.Context(), ordertest.Actor, file)
	return err
}

func (d *treasury) handOver(file id.Remittance) []byte {
	d.T.Helper()
	content, err := d.remittances.File(d.T.Context(), ordertest.Actor, file)
	require.NoError(d.T, err)
	return content
}

func (d *treasury) voidAs(actor access.Actor, file id.Remittance) error {
	_, err := d.remittances.Void(d.T.Context(), actor, nil, file, wire.Action{Reason: "it was not taken"})
	return err
}

func (d *treasury) fileAsItStands(file id.Remittance) wire.Remittance {
	found, err := d.remittances.Get(d.T.Context(), ordertest.Actor, file)
	require.NoError(d.T, err)
	return found
}

func (d *treasury) failByHand(payout id.Order) error {
	d.drive(payout, provider.Query)
	return d.Orders.Abandon(d.T.Context(), d.Approved(), nil, payout, "the bank never had it")
}

// reconcileToYesterday reads the bank's statement of every day that is over.
func (d *treasury) reconcileToYesterday() {
	yesterday := d.date().AddDays(-1)
	statement := d.bank.Statement(banktest.Camt053, d.monday.AddDays(-1), yesterday)
	d.run(ordertest.Channel, d.day(0).DaysUntil(yesterday), string(statement))
}

func (d *treasury) noteAccepted(file id.Remittance) {
	ctx := d.T.Context()
	require.NoError(d.T, d.DB.InTx(ctx, func(tx pgx.Tx) error { return remittance.NoteAccepted(ctx, tx, file) }))
}

func (d *treasury) noteRestore(backupAt time.Time) {
	pgtest.Exec(d.t, d.DB, `INSERT INTO restores (began_at, backup_at, resumed_at) VALUES ($1, $2, $1)`, d.Now(),
		backupAt)
}

func TestAFileIsReadyHandedOverAndDone(t *testing.T) {
	d := openTreasury(t)
	payout := d.payOut("30")
	made := d.remit()
	assert.Equal(t, wire.RemittanceStatusReady, made.Status)
	assert.Equal(t, string(d.monday), made.ExecutionDate)

	first := d.handOver(made.ID)
	taken := d.fileAsItStands(made.ID)
	assert.Equal(t, wire.RemittanceStatusHandedOver, taken.Status)
	bank := d.bank
	d.changeToNACHA()
	d.bank = bank
	second, err := d.remittances.File(t.Context(), operator(wire.RoleApprover), made.ID)
	require.NoError(t, err)
	assert.Equal(t, first, second)

	_, err = d.bank.Take(d.date(), first)
	require.NoError(t, err)
	d.passDays(1)
	d.restartWith(configuration)
	d.reconcileToYesterday()
	assert.Equal(t, sm.Settled, d.Get(payout).Status)
	done := d.fileAsItStands(made.ID)
	assert.Equal(t, []any{wire.RemittanceStatusDone, 2, ordertest.Actor.Name.String(), taken.HandedOverAt},
		[]any{done.Status, done.Downloads, done.HandedOverBy, done.HandedOverAt})
	require.ErrorContains(t, d.voidAs(ordertest.Actor, made.ID), "the bank has taken this file")
	assert.Equal(t, []string{"remittance.created", "remittance.handed_over"},
		ordertest.Column[string](d.Books, `SELECT type FROM events WHERE type ^@ 'remittance' ORDER BY id`))
}

func TestAVoidedFilesPayoutsWaitForTheNext(t *testing.T) {
	d := openTreasury(t)
	kept, unwanted := d.payOut("30"), d.payOut("5")
	first := d.remit()
	require.ErrorContains(t, d.askToCancel(unwanted), "void the remittance first")
	require.ErrorContains(t, d.voidAs(operator(wire.RoleOperator), first.ID), "role approver")
	require.NoError(t, d.voidAs(operator(wire.RoleApprover), first.ID))
	require.ErrorContains(t, d.tryToDownload(first.ID), "must not go to the bank")
	assert.Equal(t, sm.Canceled, d.Cancel(unwanted).Status)

	second := d.remit()
	assert.Equal(t, "30.00", second.Total)
	d.handOver(second.ID)
	require.ErrorIs(t, d.voidAs(operator(wire.RoleApprover), second.ID), access.ErrAlone)
	d.passDays(1)
	d.reconcileToYesterday()
	require.NoError(t, d.voidAs(d.Approved(), second.ID))
	require.NoError(t, d.voidAs(ordertest.Actor, second.ID), "a repeat changes nothing")
	d.remit()

	had, err := d.remittances.ListOrders(t.Context(), ordertest.Actor, first.ID, listing.Filter{})
	require.NoError(t, err)
	assert.Len(t, had.Data, 2)
	voided, err := d.remittances.List(t.Context(), ordertest.Actor, listing.Filter{Order: kept, Status: "voided"})
	require.NoError(t, err)
	assert.Len(t, voided.Data, 2)
	assert.Equal(t, []int{4}, ordertest.Column[int](d.Books, `SELECT sequence FROM remitted_payouts`))
	_, err = d.DB.Exec(t.Context(), `DELETE FROM remitted_payouts`)
	assert.ErrorContains(t, err, "append-only")
}

func TestTheOverdueClockStartsAtTheHandOver(t *testing.T) {
	d := openTreasury(t)
	payout := d.payOut("30")
	d.passDays(7)
	d.drive(payout, provider.Query)
	assert.Contains(t, d.Get(payout).Attention.Detail, "in no remittance")

	made := d.remit()
	assert.Nil(t, d.Get(payout).Attention)
	d.passDays(7)
	require.ErrorContains(t, d.failByHand(payout), "void that, and cancel")
	d.handOver(made.ID)
	d.passDays(4)
	require.ErrorContains(t, d.failByHand(payout), "only an order that needs attention")
	assert.Empty(t, d.OpenBreaks(), "it is 18 days old, and has not been given up on")

	d.reconcileToYesterday()
	d.passDays(3)
	require.ErrorContains(t, d.failByHand(payout), "through "+string(d.monday.AddDays(18)))
	d.reconcileToYesterday()
	require.NoError(t, d.failByHand(payout))
	assert.ErrorContains(t, d.tryToDownload(made.ID), "has been failed by hand")
}

func TestADebitThatCouldBeTheFileKeepsItsFundsHeld(t *testing.T) {
	d := openTreasury(t)
	small, large := d.payOut("10"), d.payOut("30")
	made := d.remit()
	d.handOver(made.ID)
	d.bank.Charge(d.date(), ordertest.USD(12_00), "bulk")
	d.passDays(7)
	require.ErrorContains(t, d.voidAs(ordertest.Actor, made.ID), "first reconcile its statements")

	d.reconcileToYesterday()
	require.ErrorContains(t, d.voidAs(ordertest.Actor, made.ID), "resolve that line's break first")
	require.ErrorContains(t, d.failByHand(small), "resolve that line's break first")
	require.NoError(t, d.failByHand(large), "the debit is too small to be it")

	unexplained := pgtest.Value[id.Break](t, d.DB, `SELECT id FROM breaks WHERE kind = 'missing_in_platform'`)
	resolution := wire.BreakResolution{Break: unexplained, Remedy: wire.RemedyWriteOff}
	summary, err := d.reconcile.CheckResolution(t.Context(), d.Approved(), resolution)
	require.NoError(t, err)
	require.NoError(t, d.reconcile.Resolve(t.Context(), d.Approved(), nil, resolution, summary, "it was the rent"))
	require.NoError(t, d.voidAs(ordertest.Actor, made.ID))
	assert.Equal(t, "10.00", d.remit().Total)
}

func TestAFileIsNotHandedOverWithAFrozenPayout(t *testing.T) {
	d := openTreasury(t)
	d.payOut("30")
	made := d.remit()
	pgtest.Exec(t, d.DB, `UPDATE accounts SET status = 'frozen' WHERE id = $1`, d.wallet)
	require.ErrorContains(t, d.tryToDownload(made.ID), "would leave a frozen account")
	assert.Equal(t, wire.RemittanceStatusReady, d.fileAsItStands(made.ID).Status)
	pgtest.Exec(t, d.DB, `UPDATE accounts SET status = 'normal' WHERE id = $1`, d.wallet)
	d.handOver(made.ID)
}

func TestAStaleFileMakesWayForTheNext(t *testing.T) {
	d := openTreasury(t)
	unfit := d.payout(wire.NewPayout{From: d.wallet})
	d.changeToNACHA()
	require.ErrorIs(t, d.tryToRemit(), remittance.ErrNoneWaiting)
	d.drive(unfit, provider.Query)
	assert.Equal(t, sm.AttentionUnfitForFile, d.Get(unfit).Attention.Reason)

	d.payOut("7")
	first := d.remit()
	d.passDays(7)
	require.ErrorContains(t, d.tryToDownload(first.ID), "has been voided, because its execution date")
	second := d.remit()
	d.passDays(7)
	third := d.remit()
	assert.Equal(t, wire.RemittanceStatusVoided, d.fileAsItStands(second.ID).Status)
	assert.Equal(t, "7.00", third.Total)
	d.handOver(third.ID)
}

func TestAVoidedFileThatTheBankTookIsNotPaidAgain(t *testing.T) {
	d := openTreasury(t)
	payout := d.payOut("30")
	first := d.remit()
	d.handOver(first.ID)
	require.NoError(t, d.voidFile(first.ID))
	d.payOut("5")
	second := d.remit()

	d.noteAccepted(first.ID)
	assert.Equal(t, wire.RemittanceStatusVoided, d.fileAsItStands(second.ID).Status)
	require.ErrorContains(t, d.askToCancel(payout), "cannot be canceled")
	third := d.remit()
	assert.Equal(t, "5.00", third.Total)
	d.noteAccepted(third.ID)
	assert.ErrorContains(t, d.voidAs(ordertest.Actor, third.ID), "the bank has taken this file")
}

func TestAReadyFileWhosePayoutWasPaidIsNotHandedOver(t *testing.T) {
	d := openTreasury(t)
	d.payOut("30")
	first := d.remit()
	_, err := d.bank.Take(d.date(), d.handOver(first.ID))
	require.NoError(t, err)
	require.NoError(t, d.voidFile(first.ID))
	d.payOut("5")
	second := d.remit()
	d.passDays(1)
	d.reconcileToYesterday()

	require.ErrorContains(t, d.tryToDownload(second.ID), "voided")
	assert.Equal(t, "5.00", d.remit().Total)
}

func TestAVoidWaitsForTheHandOverAndThenNeedsTwo(t *testing.T) {
	d := openTreasury(t)
	d.payOut("30")
	made := d.remit()

	stall := d.stallFiles(t)
	var taking, voiding errgroup.Group
	taking.Go(func() error { return d.tryToDownload(made.ID) })
	pgtest.AwaitBlocked(t, d.DB, 1)
	voiding.Go(func() error { return d.voidAs(operator(wire.RoleApprover), made.ID) })
	pgtest.AwaitBlocked(t, d.DB, 2)
	require.NoError(t, stall.Rollback(t.Context()))

	require.NoError(t, taking.Wait())
	require.ErrorIs(t, voiding.Wait(), access.ErrAlone)
	assert.ErrorContains(t, d.remittances.HandOver(t.Context(), ordertest.Actor, made.ID, nil), "handed over already")
}

func TestAFileFromBeforeARestoreWaitsForTheStatements(t *testing.T) {
	d := openTreasury(t)
	payout := d.payOut("30")
	made := d.remit()
	d.noteRestore(d.Now())
	require.ErrorContains(t, d.tryToDownload(made.ID), "from before a restore")
	require.ErrorContains(t, d.voidAs(ordertest.Actor, made.ID), "first reconcile its statements")
	require.ErrorContains(t, d.askToCancel(payout), "cannot be canceled")

	d.passDays(1)
	d.reconcileToYesterday()
	require.NoError(t, d.voidAs(ordertest.Actor, made.ID))
	d.bank.Charge(d.date(), ordertest.USD(45_00), "bulk")
	d.passDays(1)
	d.reconcileToYesterday()
	_, err := d.gather(ordertest.Actor, wire.RestoredPayoutsInclude)
	assert.ErrorContains(t, err, "may be a forgotten file")
}

func TestADebitAfterARestoreDoesNotFreeAFileForDownload(t *testing.T) {
	d := openTreasury(t)
	d.payOut("30")
	made := d.remit()
	d.noteRestore(d.Now())
	d.noteAccepted(made.ID)
	assert.ErrorContains(t, d.tryToDownload(made.ID), "from before a restore")
}

func TestARestoreDoesNotRepeatAForgottenFilesIdentity(t *testing.T) {
	d := openTreasury(t)
	d.changeToNACHA()
	backup := d.backUp()
	d.payOut("30")
	_, err := d.bank.Take(d.date(), d.handOver(d.remit().ID))
	require.NoError(t, err)

	d.restore(backup)
	d.payOut("5")
	_, err = d.bank.Take(d.date(), d.handOver(d.remit().ID))
	assert.NoError(t, err)
}

func TestTheReleasesFileCountsAsHandedOver(t *testing.T) {
	d := openTreasury(t)
	payout := d.payOut("30")
	made := d.remit()
	want := d.handOver(made.ID)
	pgtest.Exec(t, d.DB, `DELETE FROM remittance_contents; DELETE FROM remittance_files`)

	assert.Equal(t, wire.RemittanceStatusHandedOver, d.fileAsItStands(made.ID).Status)
	d.passDays(7)
	require.ErrorContains(t, d.failByHand(payout), "first reconcile its statements")
	require.ErrorIs(t, d.voidAs(operator(wire.RoleApprover), made.ID), access.ErrAlone)
	assert.Equal(t, want, d.handOver(made.ID))
	assert.Equal(t, made.CreatedAt, *d.fileAsItStands(made.ID).HandedOverAt)
}
