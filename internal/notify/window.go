package notify

import (
	"time"

	"github.com/payloom/payloom/internal/base/wire"
)

const (
	// Any destination gets this many attempts at once, if its policy allows. It has to earn more.
	narrowest = 8

	// One round of prompt answers widens a window by half, and one of slow answers halves it.
	windowStep     = 0.5
	keptOnFailure  = 0.9
	calmAfterError = time.Second
	// Answers are slow once they take twice as long as usual, and this much more, which covers the network's jitter.
	latencySlack = 50 * time.Millisecond
	// The average latency follows about this many answers.
	latencySamples = 16
	// What a receiver could take this long ago says little of what it can take now.
	windowMemory = 10 * time.Second
)

// window is how many attempts a destination gets at once. As in TCP, it widens while there is a backlog and answers
// are prompt, and narrows when they fail or slow down, which is how a receiver shows that requests are queueing.
type window struct {
	size, least, most float64
	timeout           time.Duration
	recent, usual     time.Duration // the average latency, and the same when no more than the least were in flight
	filledAt          time.Time
	failedAt          time.Time
}

func newWindow(policy wire.DeliveryPolicy) window {
	least := float64(min(narrowest, policy.Concurrency))
	return window{size: least, least: least, most: float64(policy.Concurrency), timeout: seconds(policy.Timeout)}
}

// width returns how many attempts may be in flight.
func (w *window) width(now time.Time) int {
	if now.Sub(w.filledAt) > windowMemory {
		w.size = w.least
	}
	return int(w.size)
}

// filled notes that the window, and not a lack of deliveries, has limited a claim.
func (w *window) filled(now time.Time) { w.filledAt = now }

// answered takes in an attempt that began at a moment, and that the receiver dealt with.
func (w *window) answered(began time.Time, took time.Duration) {
	if w.recent == 0 {
		w.recent = took
	}
	w.recent += (took - w.recent) / latencySamples
	if w.size == w.least || w.recent < w.usual {
		w.usual = w.recent
	}
	switch {
	case w.recent > min(2*w.usual+latencySlack, w.timeout/2):
		w.size = max(w.size-windowStep, w.least)
	case !w.filledAt.Before(began) && began.Sub(w.failedAt) > calmAfterError:
		w.size = min(w.size+windowStep, w.most)
	}
}

// failed takes in an attempt that the receiver refused, or did not answer.
func (w *window) failed(now time.Time) {
	w.size, w.failedAt = max(w.size*keptOnFailure, w.least), now
}
