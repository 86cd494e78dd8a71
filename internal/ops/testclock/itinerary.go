package testclock

import (
	"time"

	"github.com/payloom/payloom/internal/base/clock"
)

const (
	// What falls due within this time of a stop shares it.
	sharedWithin = time.Second
	// A thing that comes due again within this time is repeating itself, as a question to a channel does.
	repeatsWithin = 15 * time.Minute
	// It gets this many stops at its own times. After those it waits an hour, then four, and so on up to a day.
	exactRepeats = 3
)

// appointment is when something falls due. One that is of nothing in particular is always kept exactly.
type appointment struct {
	Of string
	At time.Time
}

// itinerary chooses the moments at which an advance stops. An order that asks its channel every ten minutes would cost
// 144 stops a day, so such repeats are thinned out. They still happen at every stop that is made for something else.
type itinerary map[string]repeating

type repeating struct {
	at, stop time.Time // when it is due, and the latest stop for it
	repeats  int
}

// next returns the stop that follows now, which is the end if nothing comes before that.
func (i itinerary) next(now, end time.Time, appointments []appointment) time.Time {
	first := end
	for _, a := range appointments {
		if stop := i.stopFor(a, now); stop.Before(first) {
			first = stop
		}
	}
	stop := first
	for _, a := range appointments {
		if a.At.After(stop) && !a.At.After(first.Add(sharedWithin)) && !a.At.After(end) {
			stop = a.At
		}
	}
	return stop
}

func (i itinerary) stopFor(a appointment, now time.Time) time.Time {
	if a.Of == "" {
		return a.At
	}
	known := i[a.Of]
	if known.at.Equal(a.At) {
		return known.stop
	}
	known.at, known.stop = a.At, a.At
	if known.repeats++; a.At.Sub(now) > repeatsWithin {
		known.repeats = 0
	}
	if beyond := known.repeats - exactRepeats; beyond > 0 {
		const enoughSteps = 3
		known.stop = now.Add(min(time.Hour<<(2*min(beyond-1, enoughSteps)), clock.Day))
	}
	i[a.Of] = known
	return known.stop
}
