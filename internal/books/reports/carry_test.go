package reports_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

// Amounts are small, so that accounts often come back to zero, fall into debt, and cancel each other out.
func TestASealedReportIsWhatEveryAccountGives(t *testing.T) {
	b := with(t, ordertest.Open)
	random := rand.New(rand.NewPCG(1, 2))
	var accounts []id.Account
	for _, kind := range []wire.AccountType{"asset", "asset", "wallet", "wallet", "wallet", "revenue"} {
		accounts = append(accounts, b.coded(kind, "0"))
	}
	pgtest.Exec(t, b.DB, `UPDATE accounts SET overdraft_limit = 1000`)
	for n := range 20 {
		date := calendar.Date("2024-03-01").AddDays(n)
		for range 1 + random.IntN(2) {
			pair := random.Perm(len(accounts))
			b.post(date, accounts[pair[0]], accounts[pair[1]], usd(1))
		}
		recoded := accounts[random.IntN(len(accounts))]
		for range random.IntN(3) {
			pgtest.Exec(t, b.DB, `UPDATE accounts SET gl_code = $2 WHERE id = $1`, recoded,
				strconv.Itoa(random.IntN(3)))
		}
		if n == 12 { // An earlier release's seal leaves no positions.
			pgtest.Exec(t, b.DB, `UPDATE day_positions SET date = date - 1`)
		}
		open, later := b.day(date), b.trialBalance(date.AddDays(1), date.AddDays(2))
		b.close(date)
		open.TrialBalance.Closed = true
		require.Equal(t, open, b.day(date), "%s, built on the last seal while it was open", date)
		require.Equal(t, later, b.trialBalance(date.AddDays(1), date.AddDays(2)), date)

		fresh, err := json.Marshal(b.day(date))
		require.NoError(t, err)
		require.JSONEq(t, string(fresh),
			pgtest.Value[string](t, b.DB, `SELECT report::text FROM closed_days WHERE date = $1`, date), date)
	}
}

func TestAnOpenDayReadsOnlyTheAccountsThatMoved(t *testing.T) {
	pgtest.WantUnused(t)
	b := with(t, ordertest.Open)
	const idle = 3000
	pgtest.Exec(t, b.DB, `
		INSERT INTO accounts (id, tenant, type, currency, status, posted_at, name, gl_code, description, version,
			created_at)
		SELECT n, 'default', 'wallet', 'USD', 'normal', now(), '', '', '', 1, now() FROM generate_series(1, $1::int) n`,
		idle)
	bank, ada := b.coded("asset", "1000"), b.coded("wallet", "2000")
	b.post("2024-03-01", bank, ada, usd(5_00))
	b.close("2024-03-01")
	b.post("2024-03-02", bank, ada, usd(1_00))
	require.Less(t, pgtest.Reads(t, b.DB, func() {
		require.Equal(t, "6.00", b.trialBalance("", "2024-03-02").Rows[0].Closing)
	}), idle/2)
}

func TestAnOpenDayIsNeverBuiltOnPositionsThatWereRewritten(t *testing.T) {
	b := with(t, ordertest.Open)
	b.post("2024-03-01", b.coded("asset", "1000"), b.coded("wallet", "2000"), usd(5_00))
	b.close("2024-03-01")
	want := b.trialBalance("", "2024-03-02")

	pgtest.Exec(t, b.DB, `UPDATE day_positions SET opening = opening + 1`)
	require.Equal(t, want, b.trialBalance("", "2024-03-02"))
	_, err := verify.ForgetChanges(t.Context(), b.DB, 1000)
	require.NoError(t, err)
	require.Equal(t, want, b.trialBalance("", "2024-03-02"), "after the notes are pruned")
	b.close("2024-03-02")
}
