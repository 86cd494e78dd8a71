package app

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/staff/identity/keys"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestLimitsAreSharedWhileKeyLookupsFillTheirPool(t *testing.T) {
	noTemporal := httptest.NewServer(http.NotFoundHandler())
	defer noTemporal.Close()
	p, err := Open(t.Context(), Options{
		DatabaseURL: pgtest.URL(t), TemporalAddress: noTemporal.Listener.Addr().String(), Log: zap.NewNop(),
	})
	require.NoError(t, err)
	defer p.Close()
	var lookups sync.WaitGroup
	defer lookups.Wait()
	blocker := pgtest.Begin(t, p.DB)
	pgtest.Exec(t, blocker, `LOCK api_keys`)
	for _, unknown := range []keys.Secret{"first", "second"} {
		lookups.Go(func() { _, _ = p.Keys.Authenticate(t.Context(), unknown) })
	}
	pgtest.AwaitBlocked(t, p.DB, controlConnections)

	require.True(t, p.api.Limiter.Allow(t.Context(), "key", 10))
	require.Eventually(t, func() bool {
		return pgtest.Value[bool](t, p.DB, `SELECT EXISTS (SELECT FROM limit_reports)`)
	}, pgtest.Patience, pgtest.Poll)
	assert.Equal(t, controlConnections, pgtest.Value[int](t, p.DB, `
		SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`),
		"the report did not wait for the lookups to give up")
	require.NoError(t, blocker.Rollback(t.Context()))
}
