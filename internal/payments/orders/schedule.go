package orders

import (
	"time"

	"github.com/payloom/payloom/internal/base/wire"
	sm "github.com/payloom/payloom/statemachine"
)

// driver is who takes an order's step.
type driver uint8

const (
	aside driver = iota // a request, a statement, or the step of another order
	ownWorkflow
	sharedWorkflow
)

// drive notes who takes the order's step, and has the order written if that changes who is to take the next.
func (u *unitOfWork) drive(o *Order, by driver) {
	o.driver = by
	step, _ := sm.Next(o.State, u.now)
	// A run that finds nothing to do for an authorization ends, and must not leave it due.
	if by == ownWorkflow && (o.wakeAt != nil || o.ownRun != step.NeedsRun() || step == sm.AwaitCapture) {
		u.touch(o)
	}
}

// wake has the order's own workflow woken or started. After a request, the API does that first.
func (u *unitOfWork) wake(o *Order) {
	if o.wakeAt == nil {
		o.wakeAt = new(u.now)
		if u.request != "" {
			o.wakeAt = new(u.now.Add(u.timing.SweepGrace))
		}
	}
}

// schedule returns when the sweeper is to take up an order that is being written, and from when its channel may be
// polled. It also sees that a waiting workflow learns of any change, and that an order which needs a person has one.
func (u *unitOfWork) schedule(o *Order) (dueAt, pollAt *time.Time) {
	step, at := sm.Next(o.State, u.now)
	switch {
	case o.driver == ownWorkflow:
		o.ownRun, o.wakeAt = step.NeedsRun(), nil
	case o.ownRun && o.Version != o.storedVersion, !o.ownRun && o.NeedsPerson():
		u.wake(o)
	}
	if at.IsZero() {
		return nil, nil
	}
	if at.Before(u.now) {
		at = u.now
	}
	pollAt = wire.Nullable(sm.PollAt(o.State, u.now))
	switch {
	// Another workflow could only ask about a call that is still in flight.
	case o.calling && o.driver == sharedWorkflow:
		afterCall := u.now.Add(u.timing.CallTimeout + time.Second)
		if pollAt != nil {
			return &at, &afterCall
		}
		return &afterCall, nil
	case o.ownRun, o.driver == sharedWorkflow && at.Equal(u.now):
		at = at.Add(u.timing.SweepGrace) // Its workflow gets the time to act first.
	}
	return &at, pollAt
}
