package limits

import (
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	floodPause, mostPauses = 200 * time.Millisecond, 10
	// A refusal takes about a quarter of the CPU of the work itself, so refusals get a sixth of the whole at most.
	refusalsPerFinished = 0.75
)

// NewFloodGate returns a gate for work that can arrive faster than it can even be refused. Room goes to
// whoever comes next, so a flood builds no queue. Up to line callers that find none stand aside, and try again.
func NewFloodGate(capacity, line int) *Gate {
	g := NewGate(capacity, line)
	g.flood = &flood{mostSaved: float64(line)}
	return g
}

// flood paces refusals by the work that gets done. Callers who are refused at once come straight back,
// and Go's scheduler would give each of them as many turns as the commit that all the admitted wait for.
type flood struct {
	mostSaved float64

	mu       sync.Mutex
	refusals float64 // earned, and not yet made
}

// standAside reports whether room was found.
func (f *flood) standAside(room *semaphore.Weighted) bool {
	for range mostPauses {
		time.Sleep(floodPause)
		if room.TryAcquire(1) {
			return true
		}
		if f.mayRefuse() {
			break
		}
	}
	return false
}

func (f *flood) finished() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusals = min(f.refusals+refusalsPerFinished, f.mostSaved)
}

func (f *flood) mayRefuse() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusals < 1 {
		return false
	}
	f.refusals--
	return true
}
