package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/api/apitest"
	"github.com/payloom/payloom/internal/base/wire"
)

func TestAFlipChangesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	s := start(t)
	patches := []string{
		`{"async_orders": true}`, `{"pause_payouts": true}`, `{"limits": {"per_account": 7}}`,
		fmt.Sprintf(`{"paused_channels": [%q, %[1]q]}`, channel),
	}
	flip := func(n int) apitest.Reply {
		return s.Do(http.MethodPatch, "/v1/switches", patches[n], idempotencyKey, patches[n])
	}
	require.Equal(t, map[int]int{http.StatusOK: len(patches)}, apitest.Tally(apitest.AtOnce(len(patches), flip)))
	want := wire.Switches{
		AsyncOrders: true, PausePayouts: true, Limits: wire.Limits{PerAccount: 7}, PausedChannels: []string{channel},
	}
	want.Version = len(patches)
	assert.Equal(t, want, apitest.OK[wire.Switches](s.Get("/v1/switches")))

	want.AsyncOrders, want.Version = false, want.Version+1
	assert.Equal(t, want, apitest.OK[wire.Switches](s.Do(http.MethodPatch, "/v1/switches", `{"async_orders": false}`)))
	repeat := flip(0)
	assert.Equal(t, want, apitest.OK[wire.Switches](repeat), "a repeat flips nothing back")
	assert.Equal(t, "true", repeat.Header.Get(replayed))
	assert.Len(t, s.IDs("/v1/audit?type=switches.flipped"), len(patches)+1)
}
