package reports_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	actor = ordertest.Actor
	usd   = ordertest.USD
)

type books struct {
	*ordertest.Books
	t       *testing.T
	service *reports.Service
}

func with(t *testing.T, open func(testing.TB) *ordertest.Books) books {
	t.Parallel()
	b := open(t)
	return books{b, t, reports.NewService(b.DB)}
}

func (b books) coded(kind wire.AccountType, code string) id.Account {
	return b.Account(wire.NewAccount{Currency: "USD", Type: kind, GLCode: code})
}

func (b books) post(date calendar.Date, from, to id.Account, amount money.Money) *ledger.Transaction {
	return dayclosetest.Post(b.t, b.DB, date, from, to, amount)
}

func (b books) close(date calendar.Date) {
	require.Empty(b.t, dayclosetest.Close(b.t, b.DB, pgtest.Tenant, date).Violations)
}

func (b books) trialBalance(from, to calendar.Date) wire.TrialBalance {
	balance, err := b.service.TrialBalance(b.t.Context(), actor, reports.Period{From: from, To: to})
	require.NoError(b.t, err)
	return balance
}

func (b books) day(date calendar.Date) wire.DayReport {
	report, err := b.service.Day(b.t.Context(), actor, date)
	require.NoError(b.t, err)
	return report
}

func asCSV(t *testing.T, tables ...tabular.Table) string {
	var file strings.Builder
	require.NoError(t, tabular.Write(&file, tabular.CSV, tables...))
	return file.String()
}

func TestEveryPeriodReadsTheSameOpenOrClosed(t *testing.T) {
	b := with(t, ordertest.Open)
	bank, ada, bob, sales := b.coded("asset", "1000"), b.coded("wallet", "2000"), b.coded("wallet", "2000"),
		b.coded("revenue", "4000")
	b.post("2024-03-01", bank, ada, usd(100_00))
	b.post("2024-03-02", ada, bob, usd(30_00))
	b.post("2024-03-04", bob, sales, usd(5_00))
	b.post("2024-03-02", ada, sales, usd(1_50))
	b.post("2024-03-05", ada, bank, usd(10_00))

	assert.Equal(t, `from,to,currency,gl_code,account_type,opening,debits,credits,closing
2024-03-02,2024-03-04,USD,1000,asset,100.00,0.00,0.00,100.00
2024-03-02,2024-03-04,USD,2000,wallet,-100.00,36.50,30.00,-93.50
2024-03-02,2024-03-04,USD,4000,revenue,0.00,0.00,6.50,-6.50
2024-03-02,2024-03-04,USD,,total,0.00,36.50,36.50,0.00
`, asCSV(t, reports.TrialBalanceTable(b.trialBalance("2024-03-02", "2024-03-04"))))

	everyPeriod := func(closedThrough calendar.Date) (all [][]wire.TrialBalanceRow) {
		for from := calendar.Date("2024-02-29"); from <= "2024-03-06"; from = from.AddDays(1) {
			for to := from; to <= "2024-03-06"; to = to.AddDays(1) {
				balance := b.trialBalance(from, to)
				assert.Equal(t, to <= closedThrough, balance.Closed)
				all = append(all, balance.Rows)
			}
		}
		return all
	}
	open := everyPeriod("")
	for _, date := range []calendar.Date{"2024-03-02", "2024-03-05"} {
		b.close(date)
		assert.Equal(t, open, everyPeriod(date), "closed through %s", date)
	}
}

func TestSumsGoBeyondSixtyFourBits(t *testing.T) {
	b := with(t, ordertest.Open)
	for range 3 {
		b.post("2024-03-01", b.coded("asset", ""), b.Wallet(), usd(money.MaxTotal))
	}
	b.close("2024-03-01")
	report := b.day("2024-03-01")
	assert.Equal(t, "120000000000000000.00", report.TrialBalance.Totals[0].Debits)
	assert.Equal(t, "120000000000000000.00", report.Coverage[0].CustomerBalances)
}

func TestLaterCodesShareARow(t *testing.T) {
	b := with(t, ordertest.OpenUnverified)
	pgtest.Exec(t, b.DB, `
		WITH opened AS (
			INSERT INTO accounts (id, tenant, type, currency, status, posted_at, name, gl_code, description,
				version, created_at)
			SELECT n, 'default', 'wallet', 'USD', 'normal', now(), '', n, '', 1, now()
				FROM generate_series(1, $1::int + 3) n RETURNING id)
		INSERT INTO account_totals SELECT 'default', id, '2024-03-01', 0, 1, 0 FROM opened`, reports.MaxCodes)
	rows := b.trialBalance("", "2024-03-01").Rows
	require.Len(t, rows, reports.MaxCodes+1)
	assert.Equal(t, wire.TrialBalanceRow{
		Currency: "USD", OtherCodes: true, Type: "wallet", Opening: "0.00", Debits: "0.00", Credits: "0.03",
		Closing: "-0.03", MoreAccounts: true,
	}, rows[reports.MaxCodes])
}

func TestBalancesNameEachAccountsOwner(t *testing.T) {
	b := with(t, ordertest.Open)
	bank, ada := b.coded("asset", "1000"),
		b.Account(wire.NewAccount{Currency: "USD", GLCode: "2000", Owner: "=ada", Reference: "c-1"})
	b.Wallet()
	b.post("2024-02-29", bank, ada, usd(5_00))
	b.post("2024-03-01", bank, ada, usd(2_00))
	b.post("2024-03-31", ada, bank, usd(50))
	b.post("2024-04-01", bank, ada, usd(9_00))
	march := func() string {
		var file strings.Builder
		require.NoError(t, b.service.WriteBalances(t.Context(), actor,
			reports.Period{From: "2024-03-01", To: "2024-03-31"}, tabular.CSV, &file))
		return file.String()
	}
	want := fmt.Sprintf(`from,to,currency,gl_code,account_type,account,name,owner,reference,channel,role,opening,debits,credits,closing,owed
2024-03-01,2024-03-31,USD,1000,asset,%s,,,,,,5.00,2.00,0.50,6.50,0.00
2024-03-01,2024-03-31,USD,2000,wallet,%s,,'=ada,c-1,,,-5.00,0.50,2.00,-6.50,0.00
`, bank, ada)

	assert.Equal(t, want, march())
	b.close("2024-03-15")
	assert.Equal(t, want, march(), "partly from sealed totals")
}

func TestTheJournal(t *testing.T) {
	b := with(t, ordertest.Open)
	bank, ada := b.coded("asset", "1000"), b.Account(wire.NewAccount{Currency: "USD", GLCode: "=2000", Name: "@ada"})
	b.post("2024-03-02", bank, ada, usd(2_00))
	first := b.post("2024-03-01", bank, ada, usd(1_00))
	b.post("2024-03-02", ada, bank, usd(50))
	b.post("2024-03-03", bank, ada, usd(9_00))
	journal := func(from, to calendar.Date, detail reports.Detail) (string, error) {
		var file strings.Builder
		err := b.service.WriteJournal(t.Context(), actor, reports.Period{From: from, To: to}, detail,
			tabular.CSV, &file)
		return file.String(), err
	}

	totals, err := journal("2024-03-01", "2024-03-02", reports.Totals)
	require.NoError(t, err)
	assert.Equal(t, `date,transaction_type,currency,gl_code,account_type,debit,credit
2024-03-01,direct,USD,1000,asset,1.00,
2024-03-01,direct,USD,'=2000,wallet,,1.00
2024-03-02,direct,USD,1000,asset,2.00,0.50
2024-03-02,direct,USD,'=2000,wallet,0.50,2.00
`, totals)

	entries, err := journal("2024-03-01", "2024-03-02", reports.Entries)
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(entries), "\n")
	require.Len(t, lines, 7)
	assert.Equal(t, fmt.Sprintf("2024-03-01,direct,USD,'=2000,wallet,,1.00,%s,'@ada,%s,%s,,%s,,,",
		ada, id.EntryOf(first.ID, 1), first.ID, first.CreatedAt.Format(time.RFC3339Nano)), lines[2])

	_, err = journal("2024-01-01", "2025-01-01", reports.Totals)
	assert.EqualError(t, err, "from: the period may be at most 366 days")
	_, err = journal("2024-03-02", "2024-03-01", reports.Totals)
	assert.ErrorContains(t, err, "from: must not be after")
}
