package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	overloadFactor = 3
	// This is twice what the API admits at once, so that some connections are always free to send more.
	crowdPerBuyer = 16
)

// overload offers three times the rate of uniform, and then measures uniform again on the same process.
func (l ledgerSuite) overload(ctx context.Context, fresh sample) (result scenario, err error) {
	target, crowd := overloadFactor*fresh.rate(), crowdPerBuyer*l.buyers()
	say("overload: offering %.0f a second from %d connections.", target, crowd)
	channel, err := newCallingChannel(l.dir)
	if err != nil {
		return result, err
	}
	flags := append(l.profile("overload"), "--config", channel.config, "--allow-sandbox")
	err = l.withFreshBooks(ctx, func(b books) error {
		return b.withServer(ctx, l.dir, flags, func(s server) error {
			flooded := flood{channel: channel}
			err := b.withBuyers(ctx, s, crowd, uniform, func(buyers []operation) (err error) {
				flooded.sample, err = b.confirmed(ctx, func() (sample, error) {
					return flooded.run(ctx, s, buyers, target, l.Duration)
				})
				return err
			})
			if err != nil {
				return err
			}
			say("  %s", flooded.sample)
			result = compare("overload", flooded.sample, fresh, "uniform")
			result.OfferedRate = rounded(float64(flooded.offered.Load()) / flooded.elapsed.Seconds())
			result.ShedRate, result.SlowestHealthMS = rounded(result.OfferedRate-result.Rate),
				rounded(flooded.slowestHealth.Seconds()*1000)
			result.SlowestCallbackMS = rounded(flooded.slowestCallback.Seconds() * 1000)

			return b.withBuyers(ctx, s, l.buyers(), uniform, func(buyers []operation) error {
				after, err := b.confirmed(ctx, func() (sample, error) { return runClients(ctx, buyers, l.Duration/2) })
				if err == nil {
					say("  afterwards: %s", after)
					result.RecoveredRate, result.PeakMB = rounded(after.rate()), s.peakMB()
				}
				return err
			})
		})
	})
	return result, err
}

type flood struct {
	sample
	offered atomic.Int64
	channel callingChannel

	slowestHealth, slowestCallback time.Duration
}

// run has every buyer keep to a timetable, whatever the answers, while health checks and callbacks go on.
func (f *flood) run(
	ctx context.Context, s server, buyers []operation, rate float64, duration time.Duration,
) (measured sample, err error) {
	interval := max(1, time.Duration(float64(len(buyers))/rate*float64(time.Second)))
	clients := make([]caller, len(buyers))
	for n, deduct := range buyers {
		next := time.Now().Add(rand.N(interval))
		clients[n] = caller{
			pace: func() {
				time.Sleep(time.Until(next))
				next = next.Add(interval)
			},
			operate: func(ctx context.Context) (bool, error) {
				f.offered.Add(1)
				return deduct(ctx)
			},
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		measured, err = runPaced(ctx, clients, duration)
		return err
	})
	group.Go(func() (err error) {
		f.slowestHealth, err = probe("a health check", duration, func() error { return s.ready(ctx) })
		return err
	})
	group.Go(func() (err error) {
		f.slowestCallback, err = probe("a callback", duration, func() error { return f.channel.callBack(ctx, s) })
		return err
	})
	err = group.Wait()
	return measured, err
}

// probe repeats a request that must never fail, and returns the longest that it took.
func probe(what string, duration time.Duration, ask func() error) (slowest time.Duration, err error) {
	for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		asked := time.Now()
		if err := ask(); err != nil {
			return 0, fmt.Errorf("%s failed: %w", what, err)
		}
		slowest = max(slowest, time.Since(asked))
	}
	return slowest, nil
}
