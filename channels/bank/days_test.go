package bank_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/bank/banktest"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/reconcile"
	sm "github.com/payloom/payloom/statemachine"
)

// reconfigure gives the desk's bank another configuration, in which one text takes the place of another.
func (d *desk) reconfigure(old, now string) {
	require.Contains(d.T, configuration, old)
	registry, err := configure(strings.Replace(configuration, old, now, 1))
	require.NoError(d.T, err)
	d.reconcile = reconcile.NewService(d.DB, d.Orders, registry, wire.Links{})
}

// bringFile uploads and runs a bank's file as a user would: with no confirmation, and with a date that may be empty.
func (d *desk) bringFile(date, file string) (reconcile.Run, error) {
	ctx := d.T.Context()
	kept, err := d.reconcile.Upload(ctx, ordertest.Actor,
		reconcile.Upload{Channel: ordertest.Channel, Date: date, Content: strings.NewReader(file)})
	if err != nil {
		return reconcile.Run{}, err
	}
	run, err := d.reconcile.Accept(ctx, ordertest.Actor, nil,
		wire.NewReconciliation{Channel: ordertest.Channel, Date: date, Statement: kept.ID})
	require.NoError(d.T, err)
	if _, err = d.finish(run); err != nil {
		_, ended := d.reconcile.Finish(ctx, run.ID, err.Error())
		require.NoError(d.T, ended)
		return run, err
	}
	return d.reconcile.Load(ctx, run.ID)
}

// countsOf runs a file on the day of its upload, verifies the books, and returns its lines, matched and breaks.
func (d *desk) countsOf(file string) [3]int {
	d.T.Helper()
	run, err := d.bringFile(string(d.today), file)
	require.NoError(d.T, err)
	verifytest.RequireSound(d.T, d.DB)
	return [3]int{run.Lines, run.Matched, run.Breaks}
}

// feeOn is a charge of so many dollars, which its day and its amount tell from any other.
type feeOn struct{ day, dollars int }

func (d *desk) exportOf(fees ...feeOn) string {
	file := d.bankFile(0)
	for _, fee := range fees {
		file += fmt.Sprintf("%s,,%d.00,account fee,f%d-%[2]d\n", d.day(fee.day), fee.dollars, fee.day)
	}
	return file
}

// swiftOf is an MT940 statement of one day.
func (d *desk) swiftOf(day, opening int, fees ...feeOn) string {
	date := func(day int) string { return d.day(day).Start(time.UTC).Format("060102") }
	balance := func(dollars int) string {
		if dollars < 0 {
			return fmt.Sprintf("D%sUSD%d,", date(day), -dollars)
		}
		return fmt.Sprintf("C%sUSD%d,", date(day), dollars)
	}
	file := fmt.Sprintf(":20:S%d\n:25:%s\n:28C:1\n:60F:%s\n", day, ourIBAN, balance(opening))
	for _, fee := range fees {
		file += fmt.Sprintf(":61:%s%sD%d,NCHGNONREF//F%[3]d\n:86:account fee\n", date(fee.day), date(fee.day)[2:],
			fee.dollars)
		opening -= fee.dollars
	}
	return file + ":62F:" + balance(opening) + "\n"
}

// bookedByDay returns the bank account's movement in dollars on each accounting day that has one.
func (d *desk) bookedByDay() []string {
	return ordertest.Column[string](d.Books, `
		SELECT format('%s: %s', accounting_date - $1::date, (sum(e.amount) / 100)::int)
		FROM entries e JOIN transactions t ON t.id = transaction_id JOIN accounts a ON a.id = account_id
		WHERE role = 'bank' GROUP BY accounting_date HAVING sum(e.amount) <> 0 ORDER BY accounting_date`, d.day(0))
}

func TestEachLineOfAFileIsBookedToItsOwnDay(t *testing.T) {
	for name, date := range map[string]func(*desk) string{
		"its first day":         func(d *desk) string { return string(d.day(1)) },
		"the day of its upload": func(d *desk) string { return string(d.today) },
		"no day":                func(*desk) string { return "" },
	} {
		t.Run("given "+name, func(t *testing.T) {
			d := openDesk(t)
			payment := d.payment(d.Wallet())
			run, err := d.bringFile(date(d), d.exportOf(feeOn{1, 1}, feeOn{4, 4})+
				fmt.Sprintf("%s,100.00,,%s,b1\n%s,7.00,,unknown,b2\n", d.day(2), quoting(payment), d.day(3)))
			require.NoError(t, err)
			assert.Equal(t, []int{4, 3, 1}, []int{run.Lines, run.Matched, run.Breaks})
			assert.Equal(t, []string{"1: -1", "2: 100", "4: -4"}, d.bookedByDay())
			assert.Equal(t, sm.Settled, d.Get(payment).Status)
			assert.Equal(t, []string{string(d.day(3))},
				ordertest.Column[string](d.Books, `SELECT date::text FROM breaks`))
		})
	}
}

func TestRowsThatLookAlikeAreEachBookedOnce(t *testing.T) {
	d := openDesk(t)
	d.reconfigure("channel_ref: ref, ", "")
	file := fmt.Sprintf("day,text,out,in\n%[1]s,ACCOUNT FEE,3.50,\n%[1]s,ACCOUNT FEE,3.50,\n", d.day(1))
	for range 2 {
		assert.Equal(t, [3]int{2, 2, 0}, d.countsOf(file))
		assert.Equal(t, []string{"acme bank -700", "acme fees 700"}, d.accounts())
	}
	assert.Equal(t, [3]int{3, 3, 0}, d.countsOf(file+string(d.day(2))+",ACCOUNT FEE,3.50,\n"))
	assert.Equal(t, []string{"acme bank -1050", "acme fees 1050"}, d.accounts())
}

func TestOverlappingFilesComeInAnyOrder(t *testing.T) {
	for name, layout := range map[string]banktest.Layout{"camt.053": banktest.Camt053, "MT940": banktest.MT940} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t)
			bank := banktest.Open(banktest.Party{Name: "Shop Ltd", Account: ourIBAN}, ordertest.USD(0))
			for _, day := range []int{1, 2, 2, 4, 7, 8, 9} {
				bank.Charge(d.day(day), ordertest.USD(100), "account fee")
			}
			periods := [][2]int{{1, 4}, {2, 2}, {4, 8}, {7, 9}, {1, 4}, {9, 9}}
			rand.New(rand.NewPCG(uint64(len(name)), 1)).Shuffle(len(periods), func(a, b int) {
				periods[a], periods[b] = periods[b], periods[a]
			})
			for _, period := range periods {
				counts := d.countsOf(string(bank.Statement(layout, d.day(period[0]), d.day(period[1]))))
				assert.Equal(t, counts[0], counts[1], period)
			}
			assert.Equal(t, []string{"1: -1", "2: -2", "4: -1", "7: -1", "8: -1", "9: -1"}, d.bookedByDay())
			assert.Empty(t, d.OpenBreaks())
		})
	}
}

func TestAnExportReplacesOnlyTheDaysBetweenItsEnds(t *testing.T) {
	d := openDesk(t)
	d.countsOf(d.exportOf(feeOn{1, 1}, feeOn{1, 2}, feeOn{2, 4}, feeOn{2, 8}, feeOn{3, 16}, feeOn{3, 32}))
	assert.Equal(t, [3]int{3, 3, 0}, d.countsOf(d.exportOf(feeOn{1, 2}, feeOn{2, 4}, feeOn{3, 16})))
	want := []string{"1: -3", "2: -4", "3: -48"}
	assert.Equal(t, want, d.bookedByDay())

	// The schedule brings no file, and does not go back to an earlier one.
	for day := range 4 {
		d.run(ordertest.Channel, day, "")
	}
	_, err := d.bringFile("", d.exportOf(feeOn{1, 1}, feeOn{3, 16}))
	require.ErrorContains(t, err, "take back 1 of the day's 1 booked lines, on "+string(d.day(2)))
	assert.Equal(t, want, d.bookedByDay())
}

func TestAFileReplacesOnlyItsOwnCurrency(t *testing.T) {
	d := openDesk(t)
	d.countsOf(d.swiftOf(1, 0, feeOn{1, 1}))
	assert.Equal(t, [3]int{1, 1, 0}, d.countsOf(strings.ReplaceAll(d.swiftOf(1, 0, feeOn{1, 2}), "USD", "EUR")))
	assert.ElementsMatch(t, []string{"acme bank -100", "acme bank -200", "acme fees 100", "acme fees 200"},
		d.accounts())
}

func TestADaysStatementsAddUpAndEachCanBeCorrected(t *testing.T) {
	d := openDesk(t)
	morning, evening := d.swiftOf(1, 0, feeOn{1, 1}), d.swiftOf(1, -1, feeOn{1, 2}, feeOn{1, 4})
	for _, file := range []string{evening, morning, evening, morning} {
		d.countsOf(file)
	}
	assert.Equal(t, []string{"1: -7"}, d.bookedByDay())
	assert.Equal(t, [3]int{1, 1, 0}, d.countsOf(d.swiftOf(1, -1, feeOn{1, 2})))
	assert.Equal(t, [3]int{1, 1, 0}, d.countsOf(d.swiftOf(2, -3, feeOn{2, 8})))
	assert.Equal(t, []string{"1: -3", "2: -8"}, d.bookedByDay())
	assert.Empty(t, d.OpenBreaks())
}

func TestAReportFromWithinADayReplacesNothing(t *testing.T) {
	d := openDesk(t)
	bank := banktest.Open(banktest.Party{Name: "Shop Ltd", Account: ourIBAN}, ordertest.USD(0))
	bank.Charge(d.day(1), ordertest.USD(100), "account fee")
	atNoon := strings.NewReplacer("BkToCstmrStmt", "BkToCstmrAcctRpt", "Stmt>", "Rpt>", "camt.053", "camt.052").
		Replace(string(bank.Statement(banktest.Camt053, d.day(1), d.day(1))))
	bank.Charge(d.day(1), ordertest.USD(200), "account fee")
	for _, file := range []string{atNoon, string(bank.Statement(banktest.Camt053, d.day(1), d.day(1))), atNoon} {
		assert.Zero(t, d.countsOf(file)[2])
	}
	assert.Equal(t, []string{"1: -3"}, d.bookedByDay())
}

func TestALineThatIsDatedBackStaysWithItsStatement(t *testing.T) {
	d := openDesk(t)
	first, third := d.swiftOf(1, 0, feeOn{1, 1}), d.swiftOf(3, -1, feeOn{1, 2}, feeOn{3, 4})
	for _, file := range []string{first, third, first, third} {
		assert.Zero(t, d.countsOf(file)[2])
	}
	assert.Equal(t, []string{"1: -3", "3: -4"}, d.bookedByDay())

	d.run(ordertest.Channel, 3, d.swiftOf(3, -1, feeOn{3, 4}))
	assert.Equal(t, []string{"1: -1", "3: -4"}, d.bookedByDay())
	assert.Empty(t, d.OpenBreaks())
}

func TestRunsWhoseDaysOverlapTakeTurnsInOrder(t *testing.T) {
	d := openDesk(t)
	earlier := d.accept(ordertest.Channel, 3, d.exportOf(feeOn{1, 1}, feeOn{2, 2}, feeOn{3, 4}))
	corrected := d.accept(ordertest.Channel, 2, d.exportOf(feeOn{2, 8}))
	_, err := d.finish(corrected)
	require.ErrorIs(t, err, reconcile.ErrDayTaken)
	for _, run := range []reconcile.Run{earlier, corrected} {
		_, err = d.finish(run)
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"1: -1", "2: -8", "3: -4"}, d.bookedByDay())
}

func TestDaysBeforeTheFirstThatIsReconciledArePassedOver(t *testing.T) {
	d := openDesk(t)
	d.reconfigure("  type: bank\n", fmt.Sprintf("  type: bank\n  reconcile_from: %q\n", d.day(2)))
	_, err := d.bringFile("", d.swiftOf(1, 10, feeOn{1, 1}))
	require.ErrorContains(t, err, "before the channel's reconcile_from")
	d.countsOf(d.swiftOf(1, 10, feeOn{1, 1}) + d.swiftOf(2, 9, feeOn{2, 2}))
	assert.Equal(t, []string{"2: -2"}, d.bookedByDay())
	assert.Equal(t, []string{"balance_mismatch: 0.00 USD / 9.00 USD"}, d.OpenBreaks())
}

func TestFilesWhoseDaysCannotBeToldAreRefused(t *testing.T) {
	d := openDesk(t)
	_, err := d.bringFile("", d.exportOf())
	require.ErrorContains(t, err, "date: is needed")
	_, err = d.bringFile("", d.exportOf(feeOn{-4000, 1}, feeOn{1, 1}))
	require.ErrorContains(t, err, "may span at most 3660 days")
	_, err = d.reconcile.Upload(t.Context(), ordertest.Actor,
		reconcile.Upload{Channel: "cards", Content: strings.NewReader("type\n")})
	require.ErrorContains(t, err, "date")
}

func TestARunOfSeveralDaysGoesOnFromWhereItStopped(t *testing.T) {
	d := openDesk(t)
	d.countsOf(d.exportOf(feeOn{2, 5000}))
	var fees []feeOn
	for n := range 3300 {
		fees = append(fees, feeOn{1 + n%3, 1 + n})
	}
	run := d.accept(ordertest.Channel, 3, d.exportOf(fees...))
	ctx, stop := context.WithCancel(t.Context())
	_, err := d.reconcile.Import(ctx, run, reconcile.Download{}, func(int) { stop() })
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, []int{2}, d.completeDays())

	run, err = d.finish(run)
	require.NoError(t, err)
	assert.Equal(t, []int{3300, 3300, 0}, []int{run.Lines, run.Matched, run.Breaks})
	assert.Equal(t, []string{"1: -1814450", "2: -1815550", "3: -1816650"}, d.bookedByDay())
	assert.Equal(t, []int{1, 2, 3}, d.completeDays())
}

func TestUploadsOfTheReleaseStateTheirDays(t *testing.T) {
	d := openDesk(t)
	d.atBank(1, entry{ref: "b1", out: "1.00", text: "account fee"})
	d.atBank(2)
	d.run(ordertest.Channel, 3, "")
	d.atBank(30, entry{ref: "b2", out: "1.00", text: "account fee"})
	pgtest.Exec(t, d.DB, `TRUNCATE stated_days, bank_days`)

	paths, err := filepath.Glob("../../internal/infra/postgres/migrations/*_bank_days.sql")
	require.NoError(t, err)
	require.Len(t, paths, 1)
	migration, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	for _, insert := range strings.Split(string(migration), "\nINSERT INTO ")[1:] {
		pgtest.Exec(t, d.DB, "INSERT INTO "+insert)
	}
	assert.Equal(t, []int{1, 2}, d.completeDays())
	d.run(ordertest.Channel, 4, "")
	assert.Equal(t, []int{1, 2}, d.completeDays())
}

func TestALineThatTheReleaseFiledUnderAnotherDayMovesToItsOwn(t *testing.T) {
	d := openDesk(t)
	file := d.bankFile(2, entry{ref: "b1", in: "7.00", text: "unknown"})
	d.countsOf(file)
	pgtest.Exec(t, d.DB, `UPDATE statement_lines SET date = $1`, d.day(1))
	pgtest.Exec(t, d.DB, `UPDATE breaks SET date = $1`, d.day(1))

	assert.Equal(t, [3]int{1, 0, 1}, d.countsOf(file))
	assert.Equal(t, []string{"missing_in_platform: none / 7.00 USD"}, d.OpenBreaks())
	assert.Equal(t, []int{2}, ordertest.Column[int](d.Books, `SELECT date - $1::date FROM statement_lines`, d.day(0)))
}
