package channels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/limits"
	"github.com/payloom/payloom/internal/payments/provider"
)

const (
	defaultConcurrency, maxConcurrency = 64, 1000
	maxRate                            = 100_000
	defaultFailures, maxFailures       = 10, 10_000
	defaultOpenFor, maxOpenFor         = 10 * time.Second, time.Hour

	// A call waits for its turn this long, and at most half of the time that it has, so that it can still be made.
	// Then it is given up unsent, and its order tries again. The wait comes out of the call's own time, so a longer one
	// would have a slow channel time out after the send.
	turnPatience = 2 * time.Second
	// This many calls to one channel may wait in a process: those of many shared workflows at once.
	mostWaiting = 4000
)

// guard keeps the calls to one channel within bounds, so that a channel which hangs
// or fails uses up nothing that the others need.
type guard struct {
	channel           string
	concurrency, rate int
	limiter           *limits.Limiter
	slots             *limits.Slots
	breaker           *gobreaker.TwoStepCircuitBreaker[Outcome]
}

var (
	errNoTurn      = fmt.Errorf("%w: the channel is at its limit of calls", provider.ErrNotSent)
	errBreakerOpen = fmt.Errorf("%w: the channel's circuit breaker is open, after failures in a row",
		provider.ErrNotSent)
)

func newGuard(given config.Channel) (*guard, error) {
	concurrency, failures, openFor := cmp.Or(given.Concurrency, defaultConcurrency), cmp.Or(given.Breaker.Failures,
		defaultFailures), cmp.Or(given.Breaker.OpenFor, defaultOpenFor)
	if err := cmp.Or(
		within("concurrency", concurrency, 1, maxConcurrency), within("rate", given.Rate, 0, maxRate),
		within("breaker.failures", failures, 1, maxFailures),
		within("breaker.open_for", openFor, time.Millisecond, maxOpenFor),
	); err != nil {
		return nil, err
	}
	g := &guard{channel: given.Name, concurrency: concurrency, rate: given.Rate}
	g.countWith(new(limits.Limiter))
	g.breaker = gobreaker.NewTwoStepCircuitBreaker[Outcome](gobreaker.Settings{
		Timeout:     openFor,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return int(counts.ConsecutiveFailures) >= failures },
		IsExcluded:  func(err error) bool { return errors.Is(err, context.Canceled) },
	})
	return g, nil
}

func within[N int | time.Duration](setting string, value, least, most N) error {
	if value < least || value > most {
		return fmt.Errorf("%s must be from %v to %v", setting, least, most)
	}
	return nil
}

func (g *guard) countWith(limiter *limits.Limiter) {
	g.limiter, g.slots = limiter, limiter.Slots(g.channel, g.concurrency, mostWaiting)
}

// ShareLimits makes the channels' limits hold for all processes together. Call it before the first call.
func (r *Registry) ShareLimits(limiter *limits.Limiter) {
	for _, channel := range r.all {
		channel.guard.countWith(limiter)
	}
}

// run makes the call if the channel is up and its turn comes in time. If not, its error is [provider.ErrNotSent].
func (g *guard) run(ctx context.Context, call func() (Outcome, error)) (outcome Outcome, err error) {
	if g.breaker.State() == gobreaker.StateOpen {
		return Outcome{}, errBreakerOpen
	}
	patience := turnPatience
	if deadline, has := ctx.Deadline(); has {
		patience = min(patience, time.Until(deadline)/2)
	}
	turn, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if !g.slots.Enter(turn) {
		return Outcome{}, errNoTurn
	}
	defer g.slots.Leave()
	if !g.limiter.Wait(turn, g.channel, g.rate) {
		return Outcome{}, errNoTurn
	}
	done, err := g.breaker.Allow() // It may have opened meanwhile.
	if err != nil {
		return Outcome{}, errBreakerOpen
	}
	defer func() { done(err) }()
	return call()
}

// BreakerOpen reports whether this process has stopped calling the channel for a while.
func (c *Configured) BreakerOpen() bool { return c.guard.breaker.State() == gobreaker.StateOpen }

// MostCalls returns how many activities a worker makes room for: one for each call under way, and as many that wait.
// The other calls that wait are those of shared workflows, which make many from one activity.
func (r *Registry) MostCalls() (calls int) {
	for _, channel := range r.all {
		calls += 2 * channel.guard.concurrency
	}
	return calls
}
