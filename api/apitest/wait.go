package apitest

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. Only a failing test uses it up.
const Patience = 2 * time.Minute

// Eventually polls until the condition holds, and fails with what it last saw if that takes too long.
// Unlike testify's, it runs the condition on the test's goroutine, where it may use require.
func Eventually(t *testing.T, what string, condition func() (seen any, holds bool)) {
	t.Helper()
	const firstPause, longestPause = 20 * time.Millisecond, 400 * time.Millisecond
	deadline := time.Now().Add(Patience)
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		seen, holds := condition()
		if holds {
			return
		}
		if time.Now().After(deadline) {
			require.FailNow(t, "gave up waiting for "+what, "last seen: %+v", seen)
		}
		<-time.After(pause)
	}
}

// AtOnce makes calls side by side. They run on other goroutines, and so must not use require.
func AtOnce[T any](calls int, call func(n int) T) []T {
	results := make([]T, calls)
	var group sync.WaitGroup
	for n := range results {
		group.Go(func() { results[n] = call(n) })
	}
	group.Wait()
	return results
}
