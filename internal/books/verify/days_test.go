package verify_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/verify"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// closeDays seals four days long past, of which the third is empty, and leaves the rest of the books open.
func (b *books) closeDays() {
	b.open("old bank", wire.AccountTypeAsset)
	b.open("old wallet", wire.AccountTypeWallet)
	for _, date := range []calendar.Date{"2024-03-01", "2024-03-02", "2024-03-04"} {
		b.names[string(date)] = dayclosetest.Post(b.t, b.db, date, b.account("old bank"), b.account("old wallet"),
			money.Currency("USD").Of(5)).ID.String()
	}
	run := must(dayclosetest.Service(b.db).Accept(b.ctx, actor, once("close"), wire.NewDayClose{Date: "2024-03-04"}))
	require.Equal(b.t, 4, dayclosetest.Drive(b.t, b.db, run.ID).DaysClosed)
	b.names["close"] = run.ID.String()
}

func init() {
	const second = "default/2024-03-02"
	corruptions = append(corruptions, []corruption{
		{
			"day_seal", second, "sealed with 1 transactions, but has 0",
			`DELETE FROM transactions WHERE id = '{2024-03-02}'`,
		},
		{
			"day_seal", "default/2024-03-03", "sealed with 0 transactions, but has 1",
			`UPDATE transactions SET accounting_date = '2024-03-03' WHERE id = '{funding}'`,
		},
		{
			"day_seal", "default/2024-01-01", "no seal",
			`UPDATE transactions SET accounting_date = '2024-01-01' WHERE id = '{funding}'`,
		},
		{"day_seal", second, "not those", `DELETE FROM entries WHERE transaction_id = '{2024-03-02}'`},
		{
			"day_seal", second, "not those that",
			`UPDATE entries SET transaction_id = '{2024-03-02}', position = position + 2
				WHERE transaction_id = '{funding}'`,
		},
		{
			"day_seal", second, "were sealed",
			`UPDATE transactions SET actor = 'sys', business_line = 'tem' WHERE id = '{2024-03-02}'`,
		},
		{
			"day_chain", "default/2024-03-04", "before it is 2024-03-02",
			`DELETE FROM closed_days WHERE date = '2024-03-03'`,
		},
		{"day_chain", second, "the day before has NULL", `DELETE FROM closed_days WHERE date = '2024-03-01'`},
		{
			"day_chain", "default/2024-03-03", "the day before has 'new'",
			`UPDATE closed_days SET hash = 'new' WHERE date = '2024-03-02'`,
		},
		{
			"close_days", "{close}", "closed 4 days, but 3",
			`DELETE FROM closed_days WHERE date = '2024-03-04'; UPDATE tenants SET closed_through = '2024-03-03'`,
		},
		{"day_signature", second, "has no signature", `DELETE FROM seal_signatures`},
		{"day_signature", second, "the seal key is gone", `DELETE FROM seal_key`},
		{"day_signature", second, "not for this seal", `UPDATE closed_days SET hash = 'new' WHERE date = '2024-03-02'`},
		{"day_signature", second, "is not for this", `UPDATE seal_key SET public_key = sha256(public_key)`},
		{"closed_through", "default", "last closed day is NULL", `DELETE FROM closed_days`},
		{"closed_through", "default", "no postings through NULL", `UPDATE tenants SET closed_through = NULL`},
		{
			"account_totals", "{old bank}", "stored as (11,0,0), but its entries give (10,0,0)",
			`UPDATE account_totals SET debits = 11 WHERE debits = 10`,
		},
		{"account_totals", "{old wallet}", "stored as (,,)", `DELETE FROM account_totals WHERE date = '2024-03-02'`},
	}...)
}

// The columns come from the catalog, so a new one that the seal leaves out fails this test.
func TestEveryColumnOfAClosedDayIsSealed(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.closeDays()
	tx := unguarded(t, b)
	edits := map[string]string{
		"text": `coalesce(%s, '') || 'x'`, "bigint": `%s + 10`, "smallint": `%s + 10`, "date": `%s - 100`,
		"timestamp with time zone": `%s + interval '1 microsecond'`, "jsonb": `coalesce(%s, '{}') || '{"a": "b"}'`,
		"json": `(%s::text || ' ')::json`,
	}
	for table, row := range map[string]string{
		"transactions": `id = '{2024-03-02}'`, "entries": `transaction_id = '{2024-03-02}' AND position = 0`,
		"closed_days": `date = '2024-03-02'`,
	} {
		type column struct{ Name, Kind string }
		columns := must(postgres.All(t.Context(), tx, pgx.RowToStructByPos[column],
			`SELECT column_name::text, data_type::text FROM information_schema.columns WHERE table_name = $1`, table))
		require.NotEmpty(t, columns)
		for _, c := range columns {
			found := afterRunning(t, tx, b.expand(fmt.Sprintf(`UPDATE %s SET %s = %s WHERE %s`, table, c.Name,
				fmt.Sprintf(edits[c.Kind], c.Name), row)))
			assert.True(t, slices.ContainsFunc(found, func(v verify.Violation) bool {
				return strings.HasPrefix(v.Rule, "day_")
			}), "%s.%s", table, c.Name)
		}
	}
}

func TestBooksOfEverySortPassForEachTenantAndOnceClosed(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.writeLedger()
	b.writeOrders()
	b.writeMarketplace()
	for _, tenant := range []id.Tenant{pgtest.Tenant, "other"} {
		run := dayclosetest.Close(t, b.db, tenant, calendar.DateOf(time.Now(), time.UTC))
		assert.Empty(t, run.Violations, tenant)
		assert.Equal(t, len(verify.RuleNames()), run.Checks)
	}
	assert.Empty(t, must(verify.Books(t.Context(), b.db)).Violations)
}

// Without its condition in ownRows, such a table would show one tenant's rows to the check of another.
func TestEveryTableThatRulesReadIsNarrowedToATenant(t *testing.T) {
	t.Parallel()
	shared := must(postgres.All(t.Context(), pgtest.Open(t), pgx.RowTo[string], `
		SELECT table_name::text FROM information_schema.columns WHERE table_schema = current_schema GROUP BY 1
			HAVING NOT bool_or(column_name = 'tenant')`))
	require.Contains(t, shared, "debts")
	for _, table := range shared {
		if regexp.MustCompile(`(FROM|JOIN) ` + table + `\b`).MatchString(verify.Queries()) {
			assert.Contains(t, verify.OwnRows, table)
		}
	}
}
