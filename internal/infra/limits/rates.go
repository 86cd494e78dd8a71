package limits

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/wire"
)

// A request waits this long at most to hear from the other processes. Then it counts as if they were out of reach.
const reportPatience = time.Second

// spending is what a process has taken from one bucket since its last report.
type spending struct {
	Tokens int       `json:"tokens"`
	Rate   wire.Rate `json:"rate"`
}

// Allow takes one token from the key's bucket, if it has one. A bucket holds one second's worth, and zero is no limit.
func (l *Limiter) Allow(ctx context.Context, key string, perSecond wire.Rate) bool {
	_, allowed := l.reserve(ctx, key, perSecond, time.Time{})
	return allowed
}

// Wait takes one token from the key's bucket, and waits until it is due.
// It returns false at once if that would be after the deadline of ctx.
func (l *Limiter) Wait(ctx context.Context, key string, perSecond wire.Rate) bool {
	deadline, _ := ctx.Deadline()
	delay, reserved := l.reserve(ctx, key, perSecond, deadline)
	if !reserved || delay == 0 {
		return reserved
	}
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}

// reserve takes a token that is there now or due by the deadline, and returns how long it is until then.
func (l *Limiter) reserve(
	ctx context.Context, key string, perSecond wire.Rate, deadline time.Time,
) (delay time.Duration, reserved bool) {
	if perSecond == 0 {
		return 0, true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.join()
	for started := time.Now(); ; {
		now := time.Now()
		if delay = l.buckets.delay(key, perSecond, now); delay > 0 && now.Add(delay).After(deadline) {
			return 0, false
		}
		tokens := 1
		switch {
		case l.db == nil:
		case l.outOfReach || now.Sub(started) >= reportPatience:
			tokens += l.peers.count() // Each of the others may be spending as much.
		case l.mustReport(key, perSecond):
			if !l.awaitExchange(ctx) {
				return 0, false
			}
			continue
		}
		if l.db != nil {
			l.spent[key] = spending{Tokens: l.spent[key].Tokens + 1, Rate: perSecond}
		}
		l.buckets.charge(key, perSecond, tokens, now)
		return delay, true
	}
}

// mustReport keeps a burst from passing once at every process: each spends only what
// the bucket earns between two reports before it hears what the others have spent.
func (l *Limiter) mustReport(key string, perSecond wire.Rate) bool {
	return l.exchangedAt.IsZero() || l.spent[key].Tokens >= max(1, perSecond/int(time.Second/reportEvery))
}
