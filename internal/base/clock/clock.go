// Package clock is the one source of business time: the time of orders, entries, IDs, deadlines and days.
//
// Business time is real time, except in `payloom up` once its test clock has been advanced. It then runs at the same
// speed, a fixed distance ahead. That distance holds for the whole process, so a test that moves it needs a process
// of its own.
//
// Whatever is agreed with the outside world, or measures how long work takes, stays on real time: signatures,
// sessions, one-time codes, rate limits and network deadlines.
package clock

import (
	"sync/atomic"
	"time"
)

var ahead atomic.Int64

// Now returns the business time as PostgreSQL will give it back: in UTC, to the microsecond.
func Now() time.Time { return Real().Add(Ahead()) }

// Real returns the real time in the same form.
func Real() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// Ahead returns how far business time is ahead of real time. It is a whole number of milliseconds, as IDs need.
func Ahead() time.Duration { return time.Duration(ahead.Load()) }

// ToReal returns the real time at which the business clock shows a moment, if it is not moved meanwhile.
func ToReal(moment time.Time) time.Time { return moment.Add(-Ahead()) }

// FromReal is the reverse of [ToReal].
func FromReal(moment time.Time) time.Time { return moment.Add(Ahead()) }

// MoveAhead puts business time that far ahead of real time, unless it is further ahead already.
func MoveAhead(distance time.Duration) {
	wanted := int64(distance.Truncate(time.Millisecond))
	for was := ahead.Load(); was < wanted && !ahead.CompareAndSwap(was, wanted); {
		was = ahead.Load()
	}
}
