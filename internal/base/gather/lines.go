package gather

import (
	"context"
	"sync"
)

// Lines has a [Group] for each key, of which there must be few. Jobs share a batch only with those of their own line.
type Lines[Key comparable, In, Out any] struct {
	// Weigh is that of every group.
	Weigh func(In) int

	limits Limits
	run    func(context.Context, []*Job[In, Out])

	mu     sync.Mutex
	groups map[Key]*Group[In, Out]
}

// NewLines returns lines that each have those limits.
func NewLines[Key comparable, In, Out any](
	limits Limits, run func(context.Context, []*Job[In, Out]),
) *Lines[Key, In, Out] {
	return &Lines[Key, In, Out]{limits: limits, run: run, groups: map[Key]*Group[In, Out]{}}
}

// Of returns a key's group.
func (l *Lines[Key, In, Out]) Of(key Key) *Group[In, Out] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.groups[key] == nil {
		l.groups[key] = New(l.limits, l.run)
		l.groups[key].Weigh = l.Weigh
	}
	return l.groups[key]
}

// Close closes every group.
func (l *Lines[Key, In, Out]) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, group := range l.groups {
		group.Close()
	}
}
