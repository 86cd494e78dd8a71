package limits

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func standAside(t *testing.T, gate *Gate, callers int) <-chan bool {
	entered := make(chan bool, callers)
	for range callers {
		go func() { entered <- admits(t.Context(), gate) }()
	}
	synctest.Wait()
	return entered
}

func TestAFloodGateBuildsNoQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, opened := NewFloodGate(1, 1), time.Now()
		first, _ := gate.Enter(t.Context())
		entered := standAside(t, gate, 1)
		assert.False(t, admits(t.Context(), gate), "the line is full")

		first.Leave()
		newest, admitted := gate.Enter(t.Context())
		assert.True(t, admitted)
		assert.Zero(t, time.Since(opened))

		newest.Leave()
		assert.True(t, <-entered)
	})
}

func TestAFloodGateRefusesAtThePaceOfItsWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, opened := NewFloodGate(1, 10), time.Now()
		working, _ := gate.Enter(t.Context())
		entered := standAside(t, gate, 10)
		for range 4 {
			working.Leave()
			working, _ = gate.Enter(t.Context())
		}

		refusedAfter := map[time.Duration]int{}
		for range 10 {
			assert.False(t, <-entered)
			refusedAfter[time.Since(opened)]++
		}
		assert.Equal(t, map[time.Duration]int{floodPause: 3, mostPauses * floodPause: 7}, refusedAfter)
	})
}
