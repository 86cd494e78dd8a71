package reports_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/books/reports"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
)

func TestAPageOfBalancesReadsNoFurtherThanItMust(t *testing.T) {
	pgtest.WantUnused(t)
	b := with(t, ordertest.OpenUnverified)
	const accounts = 12_000
	pgtest.Exec(t, b.DB, `
		WITH opened AS (
			INSERT INTO accounts (id, tenant, type, currency, status, posted_at, name, gl_code, description,
				version, created_at)
			SELECT 'acc_' || lpad(n::text, 26, '0'), 'default', 'wallet', 'USD', 'normal', now(), n, '', '', 1, now()
				FROM generate_series(1, $1::int) n RETURNING id, name::int)
		INSERT INTO account_totals SELECT 'default', id, '2024-03-01', 0, 1, 0 FROM opened WHERE name IN (1, 2, $1)`,
		accounts)
	pgtest.Exec(t, b.DB, `ANALYZE accounts, account_totals`)
	read := func(limit, want int, more bool) int {
		return pgtest.Reads(t, b.DB, func() {
			page, err := b.service.Balances(t.Context(), actor, reports.BalancesQuery{Limit: limit})
			require.NoError(t, err)
			assert.Len(t, page.Rows, want)
			assert.Equal(t, more, page.HasMore)
		})
	}
	assert.Less(t, 2*read(1, 1, true), read(3, 3, false))
	read(2, 2, true)
}
