package drill

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// fault does some harm and undoes it. It returns how many things it hit, which may be none.
type fault struct {
	kind    string
	inflict func(context.Context, *rand.Rand) (hits int, err error)
}

// lane is faults that follow one another. Those of different lanes overlap.
type lane struct {
	name   string
	faults []fault
	gap    time.Duration // between two, at most
	// recovered waits for the platform to be at work again. Only the lane that kills processes sets it.
	recovered func(context.Context) error
}

// incident is a fault that was inflicted.
type incident struct {
	kind         string
	crash        bool
	count        int
	began, ended time.Time // for a crash, when the platform had recovered
}

type faultLog struct {
	mu        sync.Mutex
	incidents []incident
	crashedAt atomic.Pointer[time.Time] // nil once the platform has recovered
}

// spare holds other faults off while a recovery drags on. They come by the clock, and a process
// that starts slowly on a busy machine would be cut off every time.
func (l *faultLog) spare(ctx context.Context) (waited time.Duration) {
	const slow, interval = 10 * time.Second, 200 * time.Millisecond
	began := time.Now()
	for at := l.crashedAt.Load(); at != nil && time.Since(*at) > slow && ctx.Err() == nil; at = l.crashedAt.Load() {
		pause(ctx, interval)
	}
	return time.Since(began)
}

func (l *faultLog) add(i incident) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.incidents = append(l.incidents, i)
}

func (l *faultLog) all() []incident {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.incidents)
}

// sabotage runs the lanes, and closes over once the time is up and each fault has hit something.
func (d *drill) sabotage(ctx context.Context, duration time.Duration, over chan struct{}) error {
	// The kills set the pace. A short drill closes the gaps, so as to fit them all in.
	kills := lane{"kill", d.kills(), min(duration/10, 6*time.Second), d.awaitSends}
	others := []lane{
		{"link", d.linkFaults(), time.Second, nil},
		{"call", d.callbackFaults(), 2 * time.Second, nil},
		{"flow", d.workflowFaults(), 2 * time.Second, nil},
		{"run", d.payoutRunFaults(), 15 * time.Second, nil},
		{"poison", []fault{{"poison an order in a burst", d.poison}}, 10 * time.Second, nil},
	}
	group, ctx := errgroup.WithContext(ctx)
	killed, end := make(chan struct{}), time.Now().Add(duration)
	group.Go(func() error {
		defer close(killed)
		if err := d.awaitSends(ctx); err != nil {
			return err
		}
		return d.run(ctx, kills, func() bool { return time.Now().After(end) })
	})
	for _, other := range others {
		group.Go(func() error { return d.run(ctx, other, func() bool { return closed(killed) }) })
	}
	defer close(over)
	return group.Wait()
}

// run deals a lane's faults until it has been through them all, each kind has hit something, and enough says so.
func (d *drill) run(ctx context.Context, l lane, enough func() bool) error {
	owed := map[string]bool{}
	for _, f := range l.faults {
		owed[f.kind] = true
	}
	lastHit := time.Now()
	for n := 0; n < len(l.faults) || len(owed) > 0 || !enough(); n++ {
		f, dice := draw(d, l.name, l.faults, n)
		if n >= len(l.faults) && enough() && !owed[f.kind] {
			continue // Only the faults that have missed keep the drill going.
		}
		pause(ctx, between(dice, 0, l.gap))
		if lastHit = lastHit.Add(d.faults.spare(ctx)); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		began, crash := time.Now(), l.recovered != nil
		if crash {
			d.faults.crashedAt.Store(&began)
		}
		count, err := f.inflict(ctx, dice)
		if crash {
			if err == nil && count > 0 {
				err = l.recovered(ctx)
			}
			d.faults.crashedAt.Store(nil)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.kind, err)
		}
		if count > 0 {
			d.faults.add(incident{f.kind, crash, count, began, time.Now()})
		}
		if count > 0 && owed[f.kind] {
			delete(owed, f.kind)
			lastHit = time.Now()
		} else if len(owed) > 0 && time.Since(lastHit) > patience {
			return fmt.Errorf("for %s there was nothing to hit with: %q", patience, slices.Sorted(maps.Keys(owed)))
		}
	}
	return nil
}

// awaitSends waits until the sandbox has taken some more orders. Kills that followed one another
// without this would find every order still waiting from the first, and none in the middle of a step.
func (d *drill) awaitSends(ctx context.Context) error {
	const enough = 3
	since := time.Now()
	return d.cluster.inDatabase(ctx, "wait for the sandbox", func(ctx context.Context, conn *pgx.Conn) error {
		var sent int
		err := conn.QueryRow(ctx, `
			SELECT count(*) FROM exchanges WHERE channel = $2 AND operation = 'send' AND started_at > $1
				AND answer NOT IN ('unknown', 'unsent')`, since, sandboxChannel).Scan(&sent)
		if err == nil && sent < enough {
			err = fmt.Errorf("only %d orders have reached it", sent)
		}
		return err
	})
}

func (d *drill) kills() []fault {
	c := d.cluster
	crash := func(p *part, meanwhile func(context.Context) error) func(context.Context, *rand.Rand) (int, error) {
		return func(ctx context.Context, dice *rand.Rand) (int, error) {
			if err := p.kill(); err != nil {
				return 0, err
			}
			pause(ctx, between(dice, 0, time.Second))
			if p == c.postgres {
				ctx = context.WithoutCancel(ctx) // Only a start frees the shared memory of a killed PostgreSQL.
			}
			if err := meanwhile(ctx); err != nil {
				return 0, err
			}
			return 1, p.restart(ctx)
		}
	}
	var faults []fault
	for _, p := range append([]*part{c.postgres, c.temporal}, c.children...) {
		faults = append(faults, fault{"kill -9 " + p.name, crash(p, func(context.Context) error { return nil })})
	}
	faults = append(faults, fault{"kill -9 both workers in a shared workflow", d.killInSharedWorkflow},
		fault{"kill -9 both workers in a payout run", d.inPayoutRun(d.killWorkersOf)},
		fault{"kill -9 both workers between a hold and its card", d.killBetweenHoldAndCard()})
	wipe, wiped := crash(c.temporal, c.stack.WipeTemporal), false
	return append(faults, fault{"wipe Temporal's data", func(ctx context.Context, dice *rand.Rand) (int, error) {
		if wiped {
			return 0, nil
		}
		wiped = true
		return wipe(ctx, dice)
	}})
}

// linkFaults has each harm for each kind of link.
func (d *drill) linkFaults() (faults []fault) {
	harms := []struct {
		kind string
		do   func(*link, *rand.Rand)
	}{
		{"cut a link", func(l *link, _ *rand.Rand) { l.cut() }},
		{"lose a link's answers", func(l *link, _ *rand.Rand) { l.muted.Store(true) }},
		{"delay a link", func(l *link, dice *rand.Rand) {
			l.delay.Store(int64(between(dice, 20*time.Millisecond, time.Second)))
		}},
	}
	for _, kind := range slices.Sorted(maps.Keys(d.cluster.links)) {
		for _, harm := range harms {
			faults = append(faults, fault{harm.kind, func(ctx context.Context, dice *rand.Rand) (int, error) {
				l := pick(dice, d.cluster.links[kind])
				harm.do(l, dice)
				pause(ctx, between(dice, 200*time.Millisecond, 1500*time.Millisecond))
				l.mend()
				return 1, nil
			}})
		}
	}
	return faults
}

func (d *drill) callbackFaults() []fault {
	relay := d.cluster.relay
	// One callback alone cannot be out of order.
	spell := func(m mishap, least int) func(context.Context, *rand.Rand) (int, error) {
		return func(ctx context.Context, dice *rand.Rand) (int, error) {
			const turns = 5
			relay.begin(m)
			for n, turn := 0, between(dice, 500*time.Millisecond, 2*time.Second); n < turns &&
				relay.hits() < least; n++ {
				pause(ctx, turn)
			}
			err := relay.end(ctx)
			if relay.hits() < least {
				return 0, err
			}
			return relay.hits(), err
		}
	}
	return []fault{{"drop a callback", spell(dropping, 1)}, {"repeat a callback", spell(repeating, 1)}, {
		"reorder a callback", spell(reordering, 2),
	}}
}
