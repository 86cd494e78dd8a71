package notify

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/wire"
)

// traffic sends rounds of attempts through a window, on a clock of its own.
type traffic struct {
	window
	now time.Time
}

func newTraffic(concurrency int) *traffic {
	return &traffic{newWindow(wire.DeliveryPolicy{Concurrency: concurrency, Timeout: 15}), time.Unix(1e9, 0)}
}

// backlog fills the window so many times, and returns the most that were in flight.
func (r *traffic) backlog(rounds int, latency func(atOnce int) time.Duration) (widest int) {
	for range rounds {
		began, atOnce := r.now, r.width(r.now)
		r.filled(began)
		r.now = began.Add(latency(atOnce))
		for range atOnce {
			r.answered(began, latency(atOnce))
		}
		widest = max(widest, atOnce)
	}
	return widest
}

func steady(latency time.Duration) func(int) time.Duration {
	return func(int) time.Duration { return latency }
}

func oneByOne(each time.Duration) func(int) time.Duration {
	return func(atOnce int) time.Duration { return time.Duration(atOnce) * each }
}

func sixtyAtATime(atOnce int) time.Duration { return time.Duration((atOnce+59)/60) * time.Second }

func TestAWindowWidensOnlyAsFarAsItHelps(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		concurrency int
		latency     func(int) time.Duration
		least, most int
	}{
		"a distant receiver":             {512, steady(100 * time.Millisecond), 512, 512},
		"a policy of three":              {3, steady(time.Millisecond), 3, 3},
		"one request at a time":          {512, oneByOne(20 * time.Millisecond), 8, 50},
		"answers that near the timeout":  {512, oneByOne(time.Second), 8, 8},
		"a receiver with sixty handlers": {512, sixtyAtATime, 60, 200},
	} {
		widest := newTraffic(c.concurrency).backlog(200, c.latency)
		assert.GreaterOrEqual(t, widest, c.least, name)
		assert.LessOrEqual(t, widest, c.most, name)
	}
}

func TestAWindowNarrowsWhenItsReceiverSlowsAndWidensIfThatLasts(t *testing.T) {
	t.Parallel()
	r := newTraffic(512)
	r.backlog(20, steady(100*time.Millisecond))
	r.backlog(5, steady(time.Second))
	assert.Less(t, r.width(r.now), 32)
	assert.Equal(t, 512, r.backlog(30, steady(time.Second)), "the delay was not of our making")
}

func TestAWindowNarrowsOnFailuresAndWaitsBeforeItWidens(t *testing.T) {
	t.Parallel()
	r := newTraffic(512)
	r.backlog(20, steady(100*time.Millisecond))
	for range 40 {
		r.failed(r.now)
	}
	assert.Equal(t, narrowest, r.backlog(10, steady(100*time.Millisecond)))
	assert.Equal(t, 512, r.backlog(20, steady(100*time.Millisecond)))
}

func TestAWindowIsNeitherEarnedNorKeptByATrickle(t *testing.T) {
	t.Parallel()
	r := newTraffic(512)
	r.backlog(1, steady(time.Millisecond))
	earned := r.width(r.now)
	for range 100 {
		r.answered(r.now, time.Millisecond)
	}
	assert.Equal(t, earned, r.width(r.now))
	assert.Equal(t, narrowest, r.width(r.now.Add(time.Minute)))
}
