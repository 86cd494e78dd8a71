package channels_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels"
)

func TestBaseURLIsOneThatAPathCanFollow(t *testing.T) {
	t.Parallel()
	base, err := channels.BaseURL("url", "https://pay.example/api/")
	require.NoError(t, err)
	assert.Equal(t, "https://pay.example/api", base)

	for _, address := range []string{
		"pay.example", "https://pay.example/gateway.do?token=hunter2", "https://pay.example/?",
		"https://pay.example#hunter2",
	} {
		_, err := channels.BaseURL("url", address)
		require.ErrorContains(t, err, "settings.url", address)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestABurstOfCallsLeavesItsConnectionsToTheNext(t *testing.T) {
	t.Parallel()
	const calls = 200
	var opened atomic.Int64
	var arrived atomic.Pointer[sync.WaitGroup]
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		burst := arrived.Load()
		burst.Done()
		burst.Wait()
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	client := channels.NewHTTPClient()
	for range 2 {
		var burst, callers sync.WaitGroup
		burst.Add(calls)
		arrived.Store(&burst)
		for range calls {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
			require.NoError(t, err)
			callers.Go(func() {
				if response, err := client.Do(request); assert.NoError(t, err) {
					response.Body.Close()
				}
			})
		}
		callers.Wait()
	}
	assert.EqualValues(t, calls, opened.Load())
}
