package bank_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

func (d *desk) confirmedThrough() string {
	d.T.Helper()
	report, err := reports.NewService(d.DB).Day(d.T.Context(), ordertest.Actor, "")
	require.NoError(d.T, err)
	return report.Coverage[0].BankConfirmedThrough
}

// completeDays returns those that the bank is known to have told in full.
func (d *desk) completeDays() []int {
	return ordertest.Column[int](d.Books, `SELECT date - $1::date FROM bank_days ORDER BY 1`, d.day(0))
}

func (d *desk) capital() id.Account {
	return d.Account(wire.NewAccount{Currency: "USD", Type: wire.AccountTypeEquity})
}

func (d *desk) acceptBalance(account id.Account) {
	d.T.Helper()
	request := wire.BreakResolution{
		Remedy: wire.RemedyAccept, Account: account,
		Break: ordertest.Column[id.Break](d.Books, `SELECT min(id) FROM breaks WHERE status = 'open'`)[0],
	}
	summary, err := d.reconcile.CheckResolution(d.T.Context(), ordertest.Actor, request)
	require.NoError(d.T, err)
	require.NoError(d.T, d.reconcile.Resolve(d.T.Context(), d.Approved(), nil, request, summary, "as agreed"))
}

// adjustBank debits the bank account as two operators can, and lets the sweeper see it.
func (d *desk) adjustBank(amount wire.Decimal) {
	d.T.Helper()
	ctx := d.T.Context()
	change, err := ledger.Adjustment(d.Approved(), wire.NewTransaction{Postings: []wire.NewPosting{{
		From: ordertest.Column[id.Account](d.Books, `SELECT id FROM accounts WHERE role = 'bank'`)[0],
		To:   d.capital(), Amount: amount, Currency: "USD",
	}}})
	require.NoError(d.T, err)
	require.NoError(d.T, d.DB.InTx(ctx, func(tx pgx.Tx) error {
		_, err := ledger.Post(ctx, tx, []ledger.Change{change})
		return err
	}))
	require.NoError(d.T, d.reconcile.WatchBalances(ctx))
}

func TestTheFirstStatementProposesTheOpeningBalance(t *testing.T) {
	d := openDesk(t)
	capital := d.capital()
	assert.Equal(t, [3]int{1, 1, 1}, d.countsOf(d.swiftOf(2, 90, feeOn{2, 1})))
	assert.Zero(t, d.countsOf(d.swiftOf(3, 89, feeOn{3, 2}))[2])
	assert.Equal(t, []string{"balance_mismatch: 0.00 USD / 90.00 USD"}, d.OpenBreaks())
	assert.Empty(t, d.confirmedThrough())

	d.acceptBalance(capital)
	assert.Equal(t, []string{"acme bank 8700", "acme fees 300"}, d.accounts())
	assert.Equal(t, string(d.day(3)), d.confirmedThrough())

	// An earlier statement moves the beginning.
	d.countsOf(d.swiftOf(1, 100, feeOn{1, 10}))
	assert.Equal(t, "0.00", d.Balance(capital))
	assert.Equal(t, []string{"balance_mismatch: 0.00 USD / 100.00 USD"}, d.OpenBreaks())
	d.acceptBalance(capital)
	assert.Equal(t, []string{"acme bank 8700", "acme fees 1300"}, d.accounts())
	assert.Empty(t, d.OpenBreaks())
}

func TestAMissingStatementIsOneBreakUntilItComes(t *testing.T) {
	for _, accepted := range []bool{false, true} {
		t.Run(fmt.Sprint("accepted meanwhile: ", accepted), func(t *testing.T) {
			d := openDesk(t)
			d.countsOf(d.swiftOf(1, 0, feeOn{1, 1}))
			d.countsOf(d.swiftOf(3, -3, feeOn{3, 4}))
			d.countsOf(d.swiftOf(6, -7, feeOn{6, 8}))
			assert.Equal(t, []string{"balance_mismatch: -1.00 USD / -3.00 USD"}, d.OpenBreaks())
			assert.Equal(t, string(d.day(1)), d.confirmedThrough())
			assert.Subset(t, d.completeDays(), []int{4, 5, 6})
			if accepted {
				require.NoError(t, d.resolve(wire.RemedyWriteOff, ""))
				assert.Equal(t, string(d.day(6)), d.confirmedThrough())
			}
			assert.NotContains(t, d.completeDays(), 2)

			assert.Equal(t, [3]int{1, 1, 0}, d.countsOf(d.swiftOf(2, -1, feeOn{2, 2})))
			assert.Empty(t, d.OpenBreaks())
			assert.Equal(t, []string{"acme bank -1500", "acme fees 1500"}, d.accounts())
			assert.Equal(t, string(d.day(6)), d.confirmedThrough())
			assert.Equal(t, []int{1, 2, 3, 4, 5, 6}, d.completeDays())
		})
	}
}

func TestALineUnderItsOwnBreakIsNotToldTwice(t *testing.T) {
	d := openDesk(t)
	d.countsOf(d.swiftOf(1, 0, feeOn{1, 1}))
	d.countsOf(strings.Replace(d.swiftOf(2, -1, feeOn{2, 2}), "account fee", "unknown", 1))
	assert.Equal(t, []string{"missing_in_platform: none / -2.00 USD"}, d.OpenBreaks())
	assert.Equal(t, string(d.day(1)), d.confirmedThrough())

	// Once nobody means to book it, the balance differs.
	require.NoError(t, d.resolve(wire.RemedyDismiss, ""))
	assert.Equal(t, []string{"balance_mismatch: -1.00 USD / -3.00 USD"}, d.OpenBreaks())
	pgtest.Exec(t, d.DB, `UPDATE breaks SET status = 'open', resolution = NULL WHERE kind = 'missing_in_platform'`)
	require.NoError(t, d.resolve(wire.RemedyWriteOff, ""))
	assert.Empty(t, d.OpenBreaks())
	assert.Equal(t, []string{"acme bank -300", "acme fees 100", "acme write_off 200"}, d.accounts())
	assert.Equal(t, string(d.day(2)), d.confirmedThrough())
}

func TestAnAdjustmentIsTheOpeningBalanceOrElseADifference(t *testing.T) {
	d := openDesk(t)
	d.countsOf(d.swiftOf(1, 100, feeOn{1, 1}))
	d.adjustBank("100.00")
	assert.Empty(t, d.OpenBreaks())
	assert.Equal(t, string(d.day(1)), d.confirmedThrough())

	d.adjustBank("5.00")
	d.countsOf(d.swiftOf(2, 99, feeOn{2, 2}))
	assert.Equal(t, []string{"balance_mismatch: 104.00 USD / 99.00 USD"}, d.OpenBreaks())
	require.NoError(t, d.resolve(wire.RemedyWriteOff, ""))
	assert.Equal(t, []string{"acme bank 9700", "acme fees 300", "acme write_off 500"}, d.accounts())
	assert.Equal(t, string(d.day(2)), d.confirmedThrough())
}

func TestTheBalanceIsProvenOnDaysThatTheLedgerHasClosed(t *testing.T) {
	d := openDesk(t)
	d.countsOf(d.swiftOf(1, 0, feeOn{1, 1}))
	pgtest.Exec(t, d.DB, `UPDATE tenants SET closed_through = $1`, d.day(10))
	run, err := d.bringFile("", d.swiftOf(2, -1, feeOn{2, 2})+d.swiftOf(3, -3, feeOn{3, 4}))
	require.NoError(t, err)
	pgtest.Exec(t, d.DB, `UPDATE tenants SET closed_through = NULL`)
	assert.Zero(t, run.Breaks)
	assert.Equal(t, []string{"1: -1", "11: -6"}, d.bookedByDay())
	assert.Equal(t, string(d.day(3)), d.confirmedThrough())
}

func TestNoOperatorStatesADayAlone(t *testing.T) {
	d := openDesk(t)
	approved := d.Approved()
	uploader := access.Operator(pgtest.Tenant, id.Operator(approved.Name), wire.RoleApprover)
	for file, says := range map[string]string{
		d.swiftOf(1, 0): "Days that the file states for the bank: 1",
		d.swiftOf(2, 0, feeOn{2, 2}) + d.swiftOf(3, -2, feeOn{3, 4}): "Lines: 2 new",
	} {
		before := d.completeDays()
		kept, err := d.upload(uploader, ordertest.Channel, 30, file)
		require.NoError(t, err)
		run, err := d.reconcile.Accept(t.Context(), uploader, nil,
			wire.NewReconciliation{Channel: ordertest.Channel, Statement: kept.ID})
		require.NoError(t, err)
		_, err = d.finish(run)
		require.ErrorIs(t, err, reconcile.ErrNeedsApproval)
		assert.Equal(t, before, d.completeDays())
		summary, err := d.reconcile.CheckProposed(t.Context(), approved, run.ID)
		require.NoError(t, err)
		assert.Contains(t, summary, says)

		booking, err := d.reconcile.AcceptApproved(t.Context(), approved, nil, run.ID)
		require.NoError(t, err)
		run, err = d.reconcile.Load(t.Context(), booking)
		require.NoError(t, err)
		_, err = d.finish(run)
		require.NoError(t, err)
	}
	assert.Empty(t, d.Breaks(wire.BreakStatusResolved), "the rehearsal's postings count before they are posted")
	assert.Empty(t, d.OpenBreaks())
	assert.Equal(t, string(d.day(3)), d.confirmedThrough())
}
