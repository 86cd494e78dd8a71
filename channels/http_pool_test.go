package channels_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/channels"
)

func TestASecondBurstOfCallsReusesTheConnectionsOfTheFirst(t *testing.T) {
	t.Parallel()
	const calls = 200
	var arrived sync.WaitGroup
	var dialed atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived.Done()
		arrived.Wait()
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			dialed.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	client := channels.NewHTTPClient()
	call := func() {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		if !assert.NoError(t, err) {
			return
		}
		if response, err := client.Do(request); assert.NoError(t, err) {
			assert.NoError(t, response.Body.Close())
		}
	}

	for range 2 {
		arrived.Add(calls)
		var burst sync.WaitGroup
		for range calls {
			burst.Go(call)
		}
		burst.Wait()
	}

	assert.EqualValues(t, calls, dialed.Load())
}
