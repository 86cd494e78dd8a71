package notify

import (
	"context"
	"maps"
	"time"

	"github.com/payloom/payloom/internal/base/id"
)

const (
	// Beyond this many attempts in a process, each destination gets one at a time, so slow ones cannot block the rest.
	sharedAttempts = 2048
	// A destination with this many attempts in flight has them recorded, and so replaced, in batches.
	crowd = 4 * narrowest
)

// scheduler decides what a worker sends next. One goroutine owns it, each attempt runs in another, and a third records
// the outcomes. An attempt keeps its place until it is recorded, which bounds what a crash makes the others send again.
type scheduler struct {
	*Dispatcher
	surveyor surveyor
	lanes    map[id.Destination]*lane
	inFlight int
	ended    chan outcome
	recorded chan []outcome
}

func newScheduler(d *Dispatcher) *scheduler {
	return &scheduler{
		Dispatcher: d, surveyor: surveyor{db: d.db}, lanes: map[id.Destination]*lane{},
		ended: make(chan outcome, recordedAtOnce), recorded: make(chan []outcome, sharedAttempts),
	}
}

func (s *scheduler) run(ctx context.Context) {
	sending, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	go s.recordAll(context.WithoutCancel(ctx), s.ended, s.recorded)
	defer close(s.ended)
	for tick := time.Tick(pollEvery); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-tick:
			s.try(ctx, "look for due deliveries", s.survey)
		case <-s.woken:
			s.try(ctx, "look for due deliveries", s.survey)
		case outcomes := <-s.recorded:
			s.release(outcomes)
		}
		for range len(s.recorded) { // Their places are then filled by one claim.
			s.release(<-s.recorded)
		}
		for _, l := range s.lanes {
			if l.due {
				s.try(ctx, "claim deliveries", func(ctx context.Context) error { return s.fill(ctx, sending, l) })
			}
		}
	}
	defer time.AfterFunc(stopPatience, abandon).Stop()
	for s.inFlight > 0 {
		s.release(<-s.recorded)
	}
}

func (s *scheduler) release(outcomes []outcome) {
	for _, o := range outcomes {
		o.lane.release(o)
	}
	s.inFlight -= len(outcomes)
}

// survey gives a lane to each destination that this worker can send something to.
func (s *scheduler) survey(ctx context.Context) error {
	backlogs, err := s.surveyor.survey(ctx)
	for _, b := range backlogs {
		if !b.Ready || !s.service.serves(b.destination) {
			continue
		}
		if s.lanes[b.ID] == nil {
			s.lanes[b.ID] = &lane{}
		}
		s.lanes[b.ID].update(b.destination, b.head())
	}
	maps.DeleteFunc(s.lanes, func(_ id.Destination, l *lane) bool { return l.isForgotten() })
	return err
}

// fill claims as much as the lane has room for, and starts an attempt at each.
func (s *scheduler) fill(ctx, sending context.Context, l *lane) error {
	room := min(l.window.width(time.Now())-l.inFlight, max(sharedAttempts-s.inFlight, 1-l.inFlight))
	if room <= 0 {
		return nil
	}
	claimed, err := s.claim(ctx, l, room, l.circuit.room())
	now := time.Now()
	if l.due = len(claimed) == room; l.due {
		l.window.filled(now)
	}
	crowded := l.inFlight+len(claimed) >= crowd
	for _, job := range claimed {
		go s.attempt(sending, outcome{job: job, lane: l, began: now, crowded: crowded}, l.admit())
	}
	s.inFlight += len(claimed)
	return err
}
