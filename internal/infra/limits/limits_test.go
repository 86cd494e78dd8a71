package limits

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
)

var noon = time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)

func allow(rates *buckets, key int, rate wire.Rate, now time.Time) bool {
	if rates.delay(strconv.Itoa(key), rate, now) > 0 {
		return false
	}
	rates.charge(strconv.Itoa(key), rate, 1, now)
	return true
}

// admitted returns how many of 100 requests pass, so long after noon.
func admitted(rates *buckets, key int, rate wire.Rate, after time.Duration) (count int) {
	for range 100 {
		if allow(rates, key, rate, noon.Add(after)) {
			count++
		}
	}
	return count
}

func TestABucketHoldsOneSecondsWorth(t *testing.T) {
	var rates buckets
	assert.Equal(t, 10, admitted(&rates, 1, 10, 0))
	assert.Equal(t, 10, admitted(&rates, 2, 10, 0), "another key")
	assert.Equal(t, 5, admitted(&rates, 1, 10, 500*time.Millisecond))
	assert.Equal(t, 5, admitted(&rates, 1, 10, time.Second), "a bucket in use is not forgotten")
	assert.Equal(t, 10, admitted(&rates, 1, 10, time.Hour))
}

func TestARateOfZeroIsNoLimitAndKeepsNothing(t *testing.T) {
	var limiter Limiter
	for range 100 {
		require.True(t, limiter.Allow(t.Context(), "key", 0))
	}
	assert.Empty(t, limiter.buckets.current)
}

func TestADebtIsPaidBackAndNotForgotten(t *testing.T) {
	var rates buckets
	rates.charge("1", 10, 45, noon)
	for second := range 4 {
		admitted(&rates, 2, 10, time.Duration(second)*time.Second)
	}
	assert.Equal(t, 5, admitted(&rates, 1, 10, 4*time.Second))
}

func TestAChangedRateHoldsAtOnce(t *testing.T) {
	var rates buckets
	require.True(t, allow(&rates, 1, 1000, noon))
	assert.Equal(t, 2, admitted(&rates, 1, 2, 0))
	assert.Equal(t, 0, admitted(&rates, 1, 50, 0))
	assert.Equal(t, 25, admitted(&rates, 1, 50, 500*time.Millisecond))
}

func TestRequestsThatComeOutOfOrderEarnNoTimeTwice(t *testing.T) {
	var rates buckets
	passed := 0
	for range 50 {
		for _, at := range []time.Time{noon.Add(500 * time.Millisecond), noon} {
			if allow(&rates, 1, 10, at) {
				passed++
			}
		}
	}
	assert.Equal(t, 10, passed)
}

func TestIdleBucketsAreForgotten(t *testing.T) {
	var rates buckets
	for key := range 10_000 {
		allow(&rates, key, 1, noon.Add(time.Duration(key)*10*time.Millisecond))
	}
	assert.Equal(t, 200, len(rates.current)+len(rates.older), "those of the last two seconds")
}

func TestTighter(t *testing.T) {
	for _, c := range [][3]wire.Rate{{0, 0, 0}, {0, 5, 5}, {5, 0, 5}, {3, 5, 3}, {5, 3, 3}} {
		assert.Equal(t, c[2], Tighter(c[0], c[1]), "%v", c)
	}
}

func TestCheckLimits(t *testing.T) {
	check := func(limits wire.Limits) error {
		var in validate.Checker
		CheckLimits(&in, limits, []string{"known"})
		return in.Err()
	}
	require.NoError(t, check(wire.Limits{PerKey: maxRate, PerRoute: map[string]wire.Rate{"known": 0}}))
	for field, limits := range map[string]wire.Limits{
		"limits.per_key":         {PerKey: -1},
		"limits.per_account":     {PerAccount: maxRate + 1},
		"limits.per_route":       {PerRoute: map[string]wire.Rate{"unknown": 1}},
		"limits.per_route.known": {PerRoute: map[string]wire.Rate{"known": -1}},
	} {
		refusal := problem.From(check(limits))
		require.NotNil(t, refusal, field)
		assert.Equal(t, field, refusal.Field)
	}
}

func admits(ctx context.Context, gate *Gate) bool {
	_, admitted := gate.Enter(ctx)
	return admitted
}

func TestAGateAdmitsByWeight(t *testing.T) {
	gate := NewGate(10, 0)
	var heavy, middling, light Pass
	for _, pass := range []*Pass{&heavy, &middling, &light} {
		*pass, _ = gate.Enter(t.Context())
	}
	require.True(t, heavy.Grow(1000), "it counts as half of the room")
	require.True(t, middling.Grow(4))
	assert.False(t, light.Grow(2))
	assert.False(t, admits(t.Context(), gate))
	heavy.Leave()
	assert.True(t, light.Grow(5))
	assert.True(t, admits(t.Context(), gate))
	assert.False(t, admits(t.Context(), gate))
}

func TestAGatesLineIsBoundedInLengthAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, opened := NewGate(1, 1), time.Now()
		first, admitted := gate.Enter(t.Context())
		require.True(t, admitted)
		entered := make(chan bool)
		queue := func(ctx context.Context) {
			go func() { entered <- admits(ctx, gate) }()
			synctest.Wait()
		}

		queue(t.Context())
		assert.False(t, admits(t.Context(), gate), "the line is full")
		first.Leave()
		assert.True(t, <-entered)

		ctx, hangUp := context.WithCancel(t.Context())
		queue(ctx)
		hangUp()
		assert.False(t, <-entered)
		assert.Zero(t, time.Since(opened))

		queue(t.Context())
		assert.False(t, <-entered)
		assert.Equal(t, longestWait, time.Since(opened))
	})
}
