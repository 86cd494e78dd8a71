package reports_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

// asAClose runs a statement that the triggers take for a close's.
func (b books) asAClose(sql string) {
	pgtest.Exec(b.t, b.DB, `BEGIN; SET LOCAL payloom.closing = 'on'; `+sql+`; COMMIT`)
}

// Amounts are small, so that accounts often come back to zero, and cancel each other out.
func TestStoredTurnoverIsWhatEveryAccountGives(t *testing.T) {
	b := with(t, ordertest.Open)
	random := rand.New(rand.NewPCG(3, 4))
	var accounts []id.Account
	for _, kind := range []wire.AccountType{"asset", "asset", "wallet", "wallet", "wallet", "revenue"} {
		accounts = append(accounts, b.coded(kind, "0"))
	}
	pgtest.Exec(t, b.DB, `UPDATE accounts SET overdraft_limit = 1000`)
	const first = calendar.Date("2024-03-01")
	for n := range 10 {
		date := first.AddDays(n)
		for _, day := range []calendar.Date{date, date.AddDays(1)} {
			pair := random.Perm(len(accounts))
			b.post(day, accounts[pair[0]], accounts[pair[1]], usd(1))
		}
		b.close(date)
		if n == 5 { // An earlier release has sealed this day.
			b.asAClose(`DELETE FROM day_turnover WHERE date = '2024-03-06';
				UPDATE day_positions SET has_turnover = false`)
			continue
		}
		require.True(t, pgtest.Value[bool](t, b.DB, `SELECT bool_and(has_turnover) FROM day_positions`))
		for range random.IntN(4) {
			pgtest.Exec(t, b.DB, `UPDATE accounts SET gl_code = $2 WHERE id = $1`, accounts[random.IntN(len(accounts))],
				strconv.Itoa(random.IntN(3)))
		}
		periods := func() (all []wire.TrialBalance) {
			for from := first; from <= date; from = from.AddDays(2) {
				all = append(all, b.trialBalance(from, from), b.trialBalance(from, date.AddDays(1)))
			}
			return all
		}
		stored := periods()
		b.asAClose(`UPDATE day_positions SET has_turnover = false`)
		require.Equal(t, periods(), stored, "closed through %s", date)
		b.asAClose(`UPDATE day_positions SET has_turnover = true`)
	}
}

// manyWallets credits each of so many wallets on the first of March, with a code that SQL makes of their number n.
func (b books) manyWallets(wallets int, code string) {
	pgtest.Exec(b.t, b.DB, `
		WITH opened AS (
			INSERT INTO accounts (id, tenant, type, currency, status, posted_at, name, gl_code, description,
				version, created_at)
			SELECT n, 'default', 'wallet', 'USD', 'normal', now(), '', `+code+`, '', 1, now()
			FROM generate_series(1, $1::int) n RETURNING id)
		INSERT INTO account_totals SELECT 'default', id, '2024-03-01', 0, 1, 0 FROM opened`, wallets)
	// They have no entries, so no close could verify them.
	pgtest.Exec(b.t, b.DB, `DELETE FROM unverified_changes`)
}

func (b books) carryForward(date calendar.Date) {
	tx := pgtest.Begin(b.t, b.DB)
	_, err := reports.CarryForward(b.t.Context(), tx, pgtest.Tenant, date)
	require.NoError(b.t, err)
	require.NoError(b.t, tx.Commit(b.t.Context()))
}

func TestATrialBalanceOfClosedDaysReadsNoAccounts(t *testing.T) {
	pgtest.WantUnused(t)
	b := with(t, ordertest.OpenUnverified)
	b.post("2024-02-29", b.coded("asset", "3000"), b.coded("revenue", "4000"), usd(1))
	b.close("2024-03-02")
	const wallets = 3000
	b.manyWallets(wallets, `'2000'`)
	b.carryForward("2024-03-02")
	pgtest.Exec(t, b.DB, `ANALYZE accounts, account_totals`)
	assert.Less(t, pgtest.Reads(t, b.DB, func() {
		assert.Equal(t, "30.00", b.trialBalance("2024-03-01", "2024-03-31").Rows[0].Credits)
	}), wallets/2)
}

func TestBooksWithACodeForEachWalletStoreNoTurnover(t *testing.T) {
	b := with(t, ordertest.OpenUnverified)
	b.manyWallets(1001, `n`)
	b.carryForward("2024-03-02")
	b.carryForward("2024-03-03")
	assert.Zero(t, pgtest.Value[int](t, b.DB, `SELECT count(*) FROM day_turnover`))
	assert.False(t, pgtest.Value[bool](t, b.DB, `SELECT bool_or(has_turnover) FROM day_positions`))
}

func TestATrialBalanceIsNeverMadeOfTurnoverThatWasRewritten(t *testing.T) {
	b := with(t, ordertest.Open)
	b.post("2024-03-01", b.coded("asset", "1000"), b.coded("wallet", "2000"), usd(5_00))
	b.close("2024-03-01")
	want := b.trialBalance("", "2024-03-01")
	for n, edit := range []string{`UPDATE day_turnover SET debits = debits + 1`, `TRUNCATE day_turnover`} {
		pgtest.Exec(t, b.DB, edit)
		assert.Equal(t, want, b.trialBalance("", "2024-03-01"), edit)
		b.close(calendar.Date("2024-03-02").AddDays(n))
		assert.Equal(t, want, b.trialBalance("", "2024-03-01"), "made anew after %s", edit)
	}
}
