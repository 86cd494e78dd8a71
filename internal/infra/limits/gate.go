package limits

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const longestWait = 5 * time.Second

// Gate bounds the work in flight, and the line in front of it.
type Gate struct {
	room     *semaphore.Weighted
	heaviest int64
	line     int64
	waiting  atomic.Int64
	flood    *flood // nil if callers wait in order
}

// NewGate returns a gate that admits work up to a total weight, and lets line more callers wait.
func NewGate(capacity, line int) *Gate {
	// No one caller takes more than half, so that a large request is not shed by a few small ones.
	return &Gate{room: semaphore.NewWeighted(int64(capacity)), heaviest: int64(max(1, capacity/2)), line: int64(line)}
}

// Pass is room at a gate. The zero value has none, and needs none.
type Pass struct {
	gate   *Gate
	weight int64
}

// Enter returns a pass of weight one, and whether there was room for it in time.
func (g *Gate) Enter(ctx context.Context) (Pass, bool) {
	if !g.room.TryAcquire(1) && !g.wait(ctx) {
		return Pass{}, false
	}
	return Pass{gate: g, weight: 1}, true
}

func (g *Gate) wait(ctx context.Context) bool {
	defer g.waiting.Add(-1)
	if g.waiting.Add(1) > g.line {
		return false
	}
	if g.flood != nil {
		return g.flood.standAside(g.room)
	}
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	return g.room.Acquire(ctx, 1) == nil
}

// Grow makes the pass that heavy, and reports whether there was room. It never waits,
// because passes that wait for more while they hold some could block each other.
func (p *Pass) Grow(weight int64) bool {
	if p.gate == nil {
		return true
	}
	more := min(weight, p.gate.heaviest) - p.weight
	if more > 0 && !p.gate.room.TryAcquire(more) {
		return false
	}
	p.weight += max(0, more)
	return true
}

// Leave gives the room back.
func (p *Pass) Leave() {
	if p.gate != nil {
		p.gate.room.Release(p.weight)
		if p.gate.flood != nil {
			p.gate.flood.finished()
		}
	}
	*p = Pass{}
}
