package notify

import (
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/notify/send"
)

// lane is one worker's traffic to one destination.
type lane struct {
	to       destination
	head     head
	circuit  *circuit
	window   window
	inFlight int
	due      bool // whether a claim may find something
	lastDue  time.Time
}

// update notes that something is due. A destination that was changed, and perhaps mended, starts afresh.
func (l *lane) update(to destination, at head) {
	if to.Version != l.to.Version {
		l.circuit, l.window = newCircuit(to.Policy), newWindow(to.Policy)
	}
	l.to, l.head, l.due, l.lastDue = to, at, true, time.Now()
}

// admit counts an attempt that starts. If one beyond the narrowest window fails, the receiver may only be full, so
// that narrows the window and leaves the circuit closed.
func (l *lane) admit() report {
	if l.inFlight++; l.inFlight > narrowest {
		return uncounted
	}
	return l.circuit.admit()
}

// release counts an attempt that has ended.
func (l *lane) release(o outcome) {
	l.inFlight--
	switch {
	case o.to.Version != l.to.Version: // It may have gone to another URL.
	case o.Err == nil:
		l.window.answered(o.began, o.took)
	case !o.Final:
		l.window.failed(o.began.Add(o.took))
	}
}

// isForgotten reports whether the lane has been idle for longer than any circuit stays open.
func (l *lane) isForgotten() bool {
	return l.inFlight == 0 && time.Since(l.lastDue) > seconds(maxCooldown)
}

// circuit spares a destination that keeps failing, and spares its deliveries from using up their retries.
type circuit struct {
	breaker *gobreaker.TwoStepCircuitBreaker[struct{}]
	tripped atomic.Bool
}

func newCircuit(policy wire.DeliveryPolicy) *circuit {
	c := &circuit{}
	c.breaker = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Timeout: seconds(policy.BreakerCooldown),
		ReadyToTrip: func(counts gobreaker.Counts) bool {
			return int(counts.ConsecutiveFailures) >= policy.BreakerFailures
		},
		OnStateChange: func(_ string, _, to gobreaker.State) { c.tripped.Store(to == gobreaker.StateOpen) },
	})
	return c
}

// room returns how many attempts may start: any number, one as a probe, or none.
func (c *circuit) room() int {
	switch state := c.breaker.State(); {
	case state == gobreaker.StateClosed:
		return maxConcurrency
	case state == gobreaker.StateHalfOpen && c.breaker.Counts().Requests == 0:
		return 1
	default:
		return 0
	}
}

// report tells a circuit how an attempt ended, and returns whether it has just opened.
type report func(send.Result) (opened bool)

func uncounted(send.Result) bool { return false }

// admit counts an attempt. One that goes out although the circuit is open does not count.
func (c *circuit) admit() report {
	done, err := c.breaker.Allow()
	if err != nil {
		return uncounted
	}
	return func(result send.Result) bool {
		if result.Final {
			result.Err = nil
		}
		done(result.Err)
		return c.tripped.Swap(false)
	}
}
