package imports_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/ops/imports"
)

func today() calendar.Date { return calendar.DateOf(time.Now(), time.UTC) }

func TestBalancesOfEverySignTypeAndUnit(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	pgtest.Exec(t, m.db, `INSERT INTO units (code, decimals) VALUES ('MILES', 0)`)
	m.must(m.accounts(accountsHeader +
		"owes,,USD,,50\nrich,,USD,,\nempty,,EUR,,\ntill,,USD,asset,\nflyer,,MILES,,\nmiles,,MILES,expense,\n"))
	m.from, m.date = []string{m.account("opening").ID.String(), "miles"}, today().AddDays(-1)
	m.request.Expected = imports.Expected{Rows: new(5), Totals: []string{"USD=1000.5", "EUR=0", "miles=700"}}
	// The first rows would overdraw the source, were they loaded first.
	const file = balancesHeader +
		"owes,(30.00),USD\ntill,20,USD\nrich,\"$1,010.50\",USD\nempty,0,EUR\nflyer,700,MILES\nTotal,1000.50,USD\n"

	assert.Equal(t, 5, m.must(m.balances(file)).Loaded)
	for reference, balance := range map[string]string{
		"owes": "-30.00", "rich": "1010.50", "empty": "0.00", "till": "20.00", "opening": "960.50", "flyer": "700",
		"miles": "700",
	} {
		assert.Equal(t, balance, m.account(reference).Balance, reference)
	}
	assert.Equal(t, 4, m.count("transactions WHERE accounting_date = '"+string(m.date)+"'"))
	assert.Zero(t, m.count("events WHERE type = 'transaction.posted'"))
	require.Empty(t, dayclosetest.Close(t, m.db, pgtest.Tenant, m.date).Violations)

	assert.Zero(t, m.must(m.balances(file)).New, "after its day has closed")
	m.request.Expected = imports.Expected{}
	_, err := m.balances(balancesHeader + "empty,1,EUR\nrich,1010.51,USD\n")
	assert.ErrorContains(t, err, `row 2, column reference: "empty" was loaded by`)
	assert.ErrorContains(t, err, `row 3, column reference: "rich" was loaded by`)

	mistake := pgtest.Value[id.Transaction](t, m.db, `SELECT object_id FROM imported_rows
		WHERE kind = 'balances' AND key = 'flyer'`)
	_, err = m.ledger.ReverseTransaction(m.ctx, commandLine, nil, mistake, wire.Reversal{})
	require.NoError(t, err)
	assert.Zero(t, m.must(m.balances(file)).New, "after a reversal")
	assert.Equal(t, "0", m.account("flyer").Balance)
	verifytest.AssertSound(t, m.db)
}

func TestBalancesThatCannotAllBePostedPostNothing(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	m.must(m.accounts(accountsHeader + "a,,USD,,\nb,,USD,,\neuros,,EUR,,\ngone,,USD,,\ncapital,,USD,equity,5\n"))
	_, err := m.ledger.CloseAccount(m.ctx, commandLine, nil, m.account("gone").ID, wire.Action{})
	require.NoError(t, err)
	require.Empty(t, dayclosetest.Close(t, m.db, pgtest.Tenant, today().AddDays(-1)).Violations)

	for _, c := range []struct {
		row, fault string
		change     func(*mover)
	}{
		{row: "nobody,1,USD", fault: `row 3, column reference: no account has the reference "nobody"`},
		{row: "b,1,EUR", fault: `account "b" holds USD, not EUR`},
		{row: "euros,1,EUR", fault: "no --from account holds EUR"},
		{row: "opening,1,USD", fault: "is the --from account"},
		{row: "gone,1,USD", fault: "is closed"},
		{row: "b,-1,USD", fault: "needs an overdraft_limit"},
		{row: "b,1.005,USD", fault: "row 3, column amount"},
		{row: "b,,USD", fault: "row 3, column amount: is empty"},
		{row: "b,1.234,USD", fault: `"1.234" is ambiguous`},
		{row: "b,1.234,USD", fault: "; set --decimal-mark"},
		{row: "b,1.25E+03,USD", fault: "may have lost digits"},
		{row: "Total,5,USD", fault: "the total is 5.00, but the rows come to 4.00"},
		{"b,2,USD", "is 1.00 USD short", func(m *mover) { m.from = []string{"capital"} }},
		{"b,1,USD", `no account with the ID or the reference "x"`, func(m *mover) { m.from = []string{"x"} }},
		{"b,1,USD", "one account for each currency", func(m *mover) { m.from = []string{"opening", "capital"} }},
		{"b,1,USD", "--accounting-date: the books are closed", func(m *mover) { m.date = today().AddDays(-1) }},
		{"b,1,USD", "--accounting-date: must not be in the future", func(m *mover) { m.date = today().AddDays(2) }},
		{"b,1,USD", "has 2 rows, and --expect-rows is 3", func(m *mover) { m.request.Expected.Rows = new(3) }},
		{"b,1,USD", "come to 5.00, and", func(m *mover) { m.request.Expected.Totals = []string{"5.01"} }},
		{"b,1,USD", "such as USD=1250.00", func(m *mover) { m.request.Expected.Totals = []string{"USD=5,00"} }},
		{"euros,0,EUR", "also has 0.00 EUR", func(m *mover) { m.request.Expected.Totals = []string{"USD=4"} }},
	} {
		changed := m
		if c.change != nil {
			c.change(&changed)
		}
		_, err := changed.balances(balancesHeader + "a,4,USD\n" + c.row + "\n")
		assert.ErrorContains(t, err, c.fault)
	}
	_, err = m.balances("reference,currency,amount\na,USD,4.00\nb,USD,12.5")
	assert.ErrorContains(t, err, "may be cut short")
	assert.Zero(t, m.count("transactions"))
}
