package limits

import (
	"cmp"
	"container/list"
	"context"
	"math"
	"slices"
	"time"
)

// Slots bounds the work that all processes have in flight together. Callers wait their turn, in order.
//
// A process publishes its claim before it reads the others', and takes only slots that nobody else claims. Of two
// that claim at once, at least one sees the other, so no slot is used twice, and no lock is needed.
type Slots struct {
	limiter     *Limiter
	limit, line int

	// The limiter's mutex guards these.
	share    int // how many this process may use
	inFlight int
	waiting  list.List // of *waiter
	peak     int       // the most in flight and waiting since the last report
}

type waiter struct {
	since time.Time
	turn  chan struct{}
}

// claim is what a process says of one set of slots.
type claim struct {
	Slots        int       `json:"slots"`
	Demand       int       `json:"demand"`
	WaitingSince time.Time `json:"waiting_since,omitzero"`

	process string
}

// Slots returns the slots of that name, of which there are limit in all. In each process, line callers may wait.
func (l *Limiter) Slots(name string, limit, line int) *Slots {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &Slots{limiter: l, limit: limit, line: line}
	if l.db == nil {
		s.share = limit
	} else {
		l.slots[name] = s
	}
	return s
}

// Enter waits for a slot until ctx ends, and reports whether it got one. If so, the caller must leave it.
func (s *Slots) Enter(ctx context.Context) bool {
	l := s.limiter
	l.mu.Lock()
	defer l.mu.Unlock()
	l.join()
	if s.waiting.Len() >= s.line {
		return false
	}
	w := &waiter{since: time.Now(), turn: make(chan struct{})}
	place := s.waiting.PushBack(w)
	s.peak = max(s.peak, s.inFlight+s.waiting.Len())
	s.admit()

	l.mu.Unlock()
	select {
	case <-w.turn:
	case <-ctx.Done():
	}
	l.mu.Lock()

	select {
	case <-w.turn:
		return true
	default:
		s.waiting.Remove(place)
		return false
	}
}

// Leave gives a slot back.
func (s *Slots) Leave() {
	s.limiter.mu.Lock()
	defer s.limiter.mu.Unlock()
	s.inFlight--
	s.admit()
}

func (s *Slots) admit() {
	if s.limiter.lapsed() {
		s.share = 0 // The others may have divided it among themselves.
	}
	for s.inFlight < s.share && s.waiting.Len() > 0 {
		s.inFlight++
		close(s.waiting.Remove(s.waiting.Front()).(*waiter).turn)
	}
}

// claim returns what to publish. Slots that are due to others are given up before that is said.
func (s *Slots) claim(others []claim) (own claim, due int) {
	own = claim{process: s.limiter.process, Demand: s.peak}
	if first := s.waiting.Front(); first != nil {
		own.WaitingSince = first.Value.(*waiter).since.Round(0)
	}
	due = divide(s.limit, append(others, own))[own.process]
	s.share, s.peak = min(s.share, due), s.inFlight+s.waiting.Len()
	own.Slots = max(due, s.inFlight)
	return own, due
}

// take raises the share towards what is due, as far as the others have let go.
func (s *Slots) take(due int, others []claim) {
	free := s.limit
	for _, other := range others {
		free -= other.Slots
	}
	s.share = max(s.share, min(due, free))
	s.admit()
}

// divide deals slots out evenly, first as far as they are in demand and then the rest, so that an idle process
// has some at hand. Whoever has waited longest is dealt to first, which matters when there are few.
func divide(slots int, claims []claim) map[string]int {
	waitingSince := func(c claim) int64 {
		if c.WaitingSince.IsZero() {
			return math.MaxInt64
		}
		return c.WaitingSince.UnixNano()
	}
	slices.SortFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(waitingSince(a), waitingSince(b)), cmp.Compare(a.process, b.process))
	})
	shares := make(map[string]int, len(claims))
	for round, dealt := 0, true; dealt; round++ {
		dealt = false
		for _, c := range claims {
			if slots > 0 && c.Demand > round {
				shares[c.process]++
				slots, dealt = slots-1, true
			}
		}
	}
	for n := range slots {
		shares[claims[n%len(claims)].process]++
	}
	return shares
}
