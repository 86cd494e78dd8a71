package limits

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/dev/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const patience = 30 * time.Second

// installation returns limiters on one database, each with a pool of its own.
func installation(t *testing.T, processes int) (limiters []*Limiter) {
	t.Parallel()
	url := pgtest.URL(t)
	for range processes {
		l := NewLimiter(pgtest.Connect(t, url), Requests, zap.NewNop())
		t.Cleanup(l.Close)
		limiters = append(limiters, l)
	}
	return limiters
}

func await(t *testing.T, l *Limiter, condition func() bool) {
	t.Helper()
	require.Eventually(t, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.join()
		return condition()
	}, patience, time.Millisecond)
}

func acquaint(t *testing.T, limiters []*Limiter) {
	for _, l := range limiters {
		await(t, l, func() bool { return true })
	}
	for _, l := range limiters {
		await(t, l, func() bool { return l.peers.count() == len(limiters)-1 })
	}
}

// hammer asks all the limiters until so many requests have passed, and returns how many the rate earned meanwhile.
func hammer(t *testing.T, limiters []*Limiter, rate, requests int) (earned int) {
	began := time.Now()
	var passed atomic.Int64
	var callers sync.WaitGroup
	for _, l := range limiters {
		callers.Go(func() {
			for tick := time.Tick(time.Millisecond); passed.Load() < int64(requests); <-tick {
				for l.Allow(t.Context(), "key", rate) && passed.Add(1) < int64(requests) {
					continue
				}
			}
		})
	}
	callers.Wait()
	return int(time.Since(began).Seconds() * float64(rate))
}

func TestProcessesShareOneRate(t *testing.T) {
	const rate, requests, unreported = 100, 300, 2 * 2 * 10
	earned := hammer(t, installation(t, 3), rate, requests)
	assert.LessOrEqual(t, requests, rate+earned+unreported)
}

func TestOneBusyProcessGetsTheWholeBurstInFewRoundTrips(t *testing.T) {
	const rate = 5000
	limiters := installation(t, 3)
	acquaint(t, limiters)
	for range rate {
		require.True(t, limiters[0].Allow(t.Context(), "key", rate))
	}
	limiters[0].Close()
	assert.Less(t, limiters[0].sequence, int64(rate/10))
}

func TestWithoutTheDatabaseEachProcessKeepsToItsPartOfARate(t *testing.T) {
	const rate, requests = 100, 150
	limiters := installation(t, 3)
	acquaint(t, limiters)
	pgtest.Exec(t, limiters[0].db, `ALTER TABLE limit_reports RENAME TO away`)
	for _, l := range limiters {
		await(t, l, func() bool { return l.outOfReach })
	}
	earned := hammer(t, limiters, rate, requests)
	assert.LessOrEqual(t, requests, rate+earned+len(limiters))

	pgtest.Exec(t, limiters[0].db, `ALTER TABLE away RENAME TO limit_reports`)
	await(t, limiters[0], func() bool { return !limiters[0].outOfReach })
	for range rate {
		require.True(t, limiters[0].Allow(t.Context(), "another key", rate))
	}
}

func enter(t *testing.T, slots *Slots, count int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var callers sync.WaitGroup
	for range count {
		callers.Go(func() { assert.True(t, slots.Enter(ctx)) })
	}
	callers.Wait()
}

func TestProcessesNeverUseMoreSlotsThanThereAreAndAllGetTurns(t *testing.T) {
	for name, limit := range map[string]int{"fewer than processes": 1, "several": 7} {
		t.Run(name, func(t *testing.T) {
			var inFlight atomic.Int64
			var callers sync.WaitGroup
			for _, l := range installation(t, 3) {
				slots := l.Slots("bank", limit, 100)
				for range 8 {
					callers.Go(func() {
						for range 10 {
							enter(t, slots, 1)
							assert.LessOrEqual(t, inFlight.Add(1), int64(limit))
							pgtest.Exec(t, l.db, `SELECT pg_sleep(0.005)`)
							inFlight.Add(-1)
							slots.Leave()
						}
					})
				}
			}
			callers.Wait()
		})
	}
}

func TestSlotsGoWhereTheyAreNeeded(t *testing.T) {
	limiters := installation(t, 2)
	first, second := limiters[0].Slots("bank", 10, 100), limiters[1].Slots("bank", 10, 100)
	acquaint(t, limiters)
	enter(t, first, 10)
	for range 9 {
		first.Leave()
	}
	enter(t, second, 9)
}

func TestTheSlotsOfAProcessThatEndsGoToTheOthers(t *testing.T) {
	for name, end := range map[string]func(*Limiter){
		"it stops": (*Limiter).Close,
		"it dies":  func(l *Limiter) { l.db.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			limiters := installation(t, 2)
			ending, heir := limiters[0].Slots("bank", 10, 100), limiters[1].Slots("bank", 10, 100)
			enter(t, ending, 10)
			end(limiters[0])
			enter(t, heir, 10)

			ending.Leave()
			over, cancel := context.WithCancel(t.Context())
			cancel()
			assert.False(t, ending.Enter(over), "a process that is only cut off has stopped by then")
		})
	}
}

func TestAnOutageDoesNotMakeTheOthersDead(t *testing.T) {
	others := peers{}
	others.update([]received{{Process: "other", Sequence: 1}}, reportEvery)
	others.update(nil, time.Hour)
	assert.Equal(t, 1, others.count())
	for range lease / reportEvery {
		others.update(nil, reportEvery)
	}
	assert.Zero(t, others.count())
}

func TestDivide(t *testing.T) {
	for name, c := range map[string]struct {
		slots        int
		a, b         claim
		wantA, wantB int
	}{
		"both idle":          {10, claim{}, claim{}, 5, 5},
		"one busy":           {10, claim{Demand: 50}, claim{}, 10, 0},
		"one needs little":   {10, claim{Demand: 50}, claim{Demand: 2}, 8, 2},
		"both busy":          {10, claim{Demand: 50}, claim{Demand: 20}, 5, 5},
		"some left over":     {10, claim{Demand: 6}, claim{}, 8, 2},
		"the longest waiter": {1, claim{Demand: 1}, claim{Demand: 1, WaitingSince: noon}, 0, 1},
	} {
		c.a.process, c.b.process = "a", "b"
		shares := divide(c.slots, []claim{c.a, c.b})
		assert.Equal(t, []int{c.wantA, c.wantB}, []int{shares["a"], shares["b"]}, name)
	}
}
