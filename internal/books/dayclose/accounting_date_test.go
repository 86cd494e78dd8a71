package dayclose_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/dayclose/dayclosetest"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/verify/verifytest"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/idempotency"
)

func TestACallerMayChooseAnyOpenDay(t *testing.T) {
	t.Parallel()
	ctx, db, caller := t.Context(), pgtest.Open(t), access.CommandLine(pgtest.Tenant)
	committer := ledger.NewCommitter(db, ledger.DefaultBatching)
	t.Cleanup(committer.Close)
	service, today := ledger.NewService(db, committer, nil), calendar.DateOf(time.Now(), time.UTC)
	open := func(kind wire.AccountType) id.Account {
		opened, err := service.OpenAccount(ctx, caller, nil, wire.NewAccount{Currency: "USD", Type: kind})
		require.NoError(t, err)
		return opened.ID
	}
	bank, wallet, revenue := open(wire.AccountTypeAsset), open(wire.AccountTypeWallet), open(wire.AccountTypeRevenue)
	post := func(key string, from, to id.Account, amount wire.Decimal, day calendar.Date) (wire.Transaction, error) {
		once, err := idempotency.NewRequest(idempotency.Key{Tenant: pgtest.Tenant, Name: key}, "post", []byte(`{}`))
		require.NoError(t, err)
		return service.PostTransaction(ctx, caller, once, wire.NewTransaction{
			AccountingDate: string(day),
			Postings:       []wire.NewPosting{{From: from, To: to, Amount: amount, Currency: "USD"}},
		})
	}
	sealed := func(account id.Account, day calendar.Date) int {
		return pgtest.Value[int](t, db, `SELECT (credits - debits)::int FROM account_totals
			WHERE account_id = $1 AND date <= $2 ORDER BY date DESC LIMIT 1`, account, day)
	}
	for _, day := range []calendar.Date{today.AddDays(2), today.AddDays(-400), "2026-02-30"} {
		_, err := post("refused", bank, wallet, "10", day)
		assert.True(t, problem.Is(err, problem.InvalidRequest), "%s: %v", day, err)
		assert.ErrorContains(t, err, "accounting_date")
	}

	_, err := post("funding", bank, wallet, "10", "")
	require.NoError(t, err)
	earlier := today.AddDays(-3)
	sale, err := post("sale", wallet, revenue, "4", earlier)
	require.NoError(t, err)
	assert.Equal(t, string(earlier), sale.AccountingDate)
	require.Empty(t, dayclosetest.Close(t, db, pgtest.Tenant, earlier).Violations)
	assert.Equal(t, 400, sealed(revenue, earlier))

	_, err = post("late", wallet, revenue, "1", earlier)
	assert.True(t, problem.Is(err, problem.InvalidState), err)
	repeated, err := post("sale", wallet, revenue, "4", earlier)
	require.NoError(t, err)
	assert.Equal(t, sale.ID, repeated.ID)
	_, err = post("next", wallet, revenue, "1", earlier.AddDays(1))
	require.NoError(t, err)
	reversal, err := service.ReverseTransaction(ctx, caller, nil, sale.ID, wire.Reversal{})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, reversal.AccountingDate, string(today))

	require.Empty(t, dayclosetest.Close(t, db, pgtest.Tenant, today.AddDays(-1)).Violations)
	require.Empty(t, dayclosetest.Close(t, db, pgtest.Tenant, today.AddDays(1)).Violations)
	assert.Equal(t, []int{400, 500, 100},
		[]int{sealed(revenue, earlier), sealed(revenue, today.AddDays(-1)), sealed(revenue, today.AddDays(1))})
	verifytest.AssertSound(t, db)
}
