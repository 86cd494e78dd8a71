package up

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/dev/devstack"
)

func TestOnlyTheAPIsOwnAddressesAreForwarded(t *testing.T) {
	const was, now, page = "http://127.0.0.1:8080", "http://127.0.0.1:9000", "/checkout/abcdefghijklmnopqrstuvwxyz/2"
	l := &Local{Env: Env{URL: now}}
	for _, path := range []string{page, "/callbacks/sandbox"} {
		assert.Equal(t, now+path, l.forward(was+path))
	}
	for _, other := range []string{"", was + "/thanks", was + "/checkout/done", "https://shop.example" + page} {
		assert.Equal(t, other, l.forward(other))
	}
}

func TestTheSandboxKeepsItsPort(t *testing.T) {
	stack, err := devstack.OpenTemp(nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stack.Close()) })
	listen := func() string {
		listener, err := (&Local{stack: stack}).listenForSandbox()
		require.NoError(t, err)
		require.NoError(t, listener.Close())
		return listener.Addr().String()
	}
	first := listen()
	assert.Equal(t, first, listen())
}
