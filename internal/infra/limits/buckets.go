package limits

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/payloom/payloom/internal/base/wire"
)

// A bucket holds one second's worth, so one that has been idle this long is full, unless it was in debt.
const idleIsFull = time.Second

// buckets keeps a token bucket for each key in recent use. The zero value is ready.
type buckets struct {
	current, older map[string]*rate.Limiter
	turnedAt       time.Time
	latest         time.Time
}

// delay returns how long it is until the key's bucket has a token. The rate may differ from call to call.
func (b *buckets) delay(key string, perSecond wire.Rate, now time.Time) time.Duration {
	missing := 1 - b.bucket(key, perSecond, now).TokensAt(b.latest)
	return max(0, time.Duration(missing/float64(perSecond)*float64(time.Second)))
}

// charge takes tokens from the key's bucket, which goes into debt if it has too few.
func (b *buckets) charge(key string, perSecond wire.Rate, tokens int, now time.Time) {
	bucket := b.bucket(key, perSecond, now)
	for ; tokens > 0; tokens -= perSecond { // One reservation can take no more than a full bucket.
		bucket.ReserveN(b.latest, min(tokens, perSecond))
	}
}

// bucket moves the clock on, and returns the key's bucket at that rate.
func (b *buckets) bucket(key string, perSecond wire.Rate, now time.Time) *rate.Limiter {
	// Callers arrive out of order, and a bucket whose clock went back would earn the same time twice.
	if now.After(b.latest) {
		b.latest = now
	}
	if b.latest.Sub(b.turnedAt) >= idleIsFull {
		b.forgetIdle()
	}
	bucket := b.current[key]
	if bucket == nil {
		if bucket = b.older[key]; bucket == nil {
			bucket = rate.NewLimiter(rate.Limit(perSecond), perSecond)
		}
		b.current[key] = bucket
	}
	if bucket.Burst() != perSecond {
		bucket.SetLimitAt(b.latest, rate.Limit(perSecond))
		bucket.SetBurstAt(b.latest, perSecond)
	}
	return bucket
}

func (b *buckets) forgetIdle() {
	for key, bucket := range b.older {
		if b.current[key] == nil && bucket.TokensAt(b.latest) < float64(bucket.Burst()) {
			b.current[key] = bucket // It was in debt.
		}
	}
	b.current, b.older, b.turnedAt = map[string]*rate.Limiter{}, b.current, b.latest
}
