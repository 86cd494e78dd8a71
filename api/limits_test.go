package api_test

import (
	"crypto/rand"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/config"
)

func withLimits(limits config.Limits) func(*app.Options) {
	return func(o *app.Options) { o.Config.Limits = limits }
}

// awaitLimit repeats a call until it is over a limit, and returns what it was told.
func awaitLimit(t *testing.T, call func() apitest.Reply) (detail string) {
	t.Helper()
	r := awaitStatus(t, http.StatusTooManyRequests, call)
	assert.Equal(t, "1", r.Header.Get("Retry-After"))
	return r.Refused(http.StatusTooManyRequests, "rate_limited").Detail
}

// A limit's first request always passes, however slow the machine, so that is what shows two limits to be apart.
func TestRateLimits(t *testing.T) {
	t.Parallel()
	s := start(t)
	stranger := s.newKey("other", access.AllScopes...)

	t.Run("for each key", func(t *testing.T) {
		s := s.in(t)
		limited, colleague := s.startPeer(withLimits(config.Limits{PerKey: 1})), s.newKey(pgtest.Tenant, "read")
		assert.Contains(t, awaitLimit(t, func() apitest.Reply { return limited.Get("/v1/accounts") }), "this key")
		assert.Equal(t, http.StatusOK, colleague.At(limited.URL).Get("/v1/accounts").Status)
		for range 3 {
			apitest.OK[wire.Switches](limited.Get("/v1/switches"))
			apitest.OK[wire.Health](limited.Get("/readyz"))
		}
	})

	t.Run("for each route of a tenant", func(t *testing.T) {
		s := s.in(t)
		limited := s.startPeer(withLimits(config.Limits{PerRoute: map[string]int{"listAccounts": 1}}))
		assert.Contains(t, awaitLimit(t, func() apitest.Reply { return limited.Get("/v1/accounts") }), "this route")
		assert.Equal(t, http.StatusOK, stranger.At(limited.URL).Get("/v1/accounts").Status)
		assert.Equal(t, http.StatusOK, limited.Get("/v1/holds").Status)
		awaitLimit(t, func() apitest.Reply { // Keys share it.
			limited.Get("/v1/accounts")
			return s.newKey(pgtest.Tenant, "read").At(limited.URL).Get("/v1/accounts")
		})
	})

	t.Run("for each debited account", func(t *testing.T) {
		s := s.in(t)
		limited, hot, shop := s.startPeer(withLimits(config.Limits{PerAccount: 1})), s.WalletWith("1000.00"),
			s.WalletWith("1.00")
		stranger.At(limited.URL).Move(hot, shop, "1").Refused(http.StatusNotFound, "not_found")
		apitest.Created[wire.Transaction](limited.Move(hot, shop, "1"))
		apitest.Created[wire.Transaction](limited.Move(shop, hot, "1"))

		var key string
		debit := func() apitest.Reply {
			return limited.Post("/v1/transactions", apitest.Posting(hot, shop, "1"), idempotencyKey, key)
		}
		assert.Contains(t, awaitLimit(t, func() apitest.Reply { key = rand.Text(); return debit() }), hot.String())
		assert.Empty(t, awaitStatus(t, http.StatusCreated, debit).Header.Get(replayed), "the refusal is not remembered")

		awaitLimit(t, func() apitest.Reply { return limited.Post("/v1/holds", hold(hot, shop, "1")) })
		awaitLimit(t, func() apitest.Reply {
			return limited.Post("/v1/transfers", wire.NewTransfer{From: hot, To: shop, Amount: "1", Currency: "USD"})
		})
		awaitLimit(t, func() apitest.Reply {
			return limited.Post("/v1/payments", wire.NewPayment{From: hot, To: shop, Amount: "1", Currency: "USD"})
		})
		apitest.Eventually(t, "an item of a batch to be limited alone", func() (any, bool) {
			got := outcomes(limited.batch(s.items(apitest.Posting(hot, shop, "1"), apitest.Posting(hot, shop, "1"),
				apitest.Posting(s.WalletWith("1"), shop, "1"))...))
			require.Equal(t, "posted", got[2])
			return got, got[1] == "rate_limited"
		})
	})
}

func TestAFullClassIsShedAndLeavesRoomForTheOthers(t *testing.T) {
	t.Parallel()
	s := start(t)
	stuck, free, shop := s.WalletWith("10.00"), s.WalletWith("10.00"), s.Wallet()
	small := s.startPeer(func(o *app.Options) { o.Capacity.Ledger = 1 })
	lock := pgtest.Begin(t, s.DB)
	pgtest.Exec(t, lock, `SELECT FROM accounts WHERE id = $1 FOR UPDATE`, stuck)
	blocked := make(chan apitest.Reply, 1)
	go func() { blocked <- small.Post("/v1/holds", hold(stuck, shop, "1.00")) }()
	pgtest.AwaitBlocked(t, s.DB, 1)
	move := func() apitest.Reply {
		return small.Post("/v1/transactions", apitest.Posting(free, shop, "1.00"), idempotencyKey, "shed")
	}

	shed := move()

	shed.Refused(http.StatusServiceUnavailable, "unavailable")
	assert.Equal(t, "1", shed.Header.Get("Retry-After"))
	small.ExpectBalance(free, "10.00")
	require.NoError(t, lock.Rollback(t.Context()))
	apitest.Created[wire.Hold](<-blocked)
	assert.Empty(t, awaitStatus(t, http.StatusCreated, move).Header.Get(replayed), "being shed is not remembered")
	small.ExpectBalance(free, "9.00")
}
