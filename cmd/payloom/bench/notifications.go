package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/payloom/payloom/cmd/payloom/cpuprofile"
	"github.com/payloom/payloom/cmd/payloom/up"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
	"github.com/payloom/payloom/internal/notify"
	outbound "github.com/payloom/payloom/internal/notify/send"
)

const (
	// A backlog is what this many events a second come to in one duration, and the steady scenario posts at this rate.
	eventRate     = 2000
	distantDelay  = 100 * time.Millisecond
	steadyEvery   = 50 * time.Millisecond
	notifyWallets = 10_000
	ledgersPace   = "the ledger posting those events in batches"
)

// notifySuite measures the webhooks of deductions to one endpoint, while another hangs.
type notifySuite struct {
	*Command
	books
	api        server
	dispatcher *notify.Dispatcher
	receiver   *receiver
	posted     int
}

func (c *Command) measureNotifications(ctx context.Context, stack *devstack.Stack) (scenarios []scenario, err error) {
	fresh, err := newLibrary(ctx, stack, min(c.Accounts, notifyWallets))
	if err != nil {
		return nil, err
	}
	for _, each := range []struct {
		wanted  bool
		delay   time.Duration
		measure func(*notifySuite, context.Context) ([]scenario, error)
	}{
		{c.wants("fast") || c.wants("history"), 0, (*notifySuite).fastThenHistory},
		{c.wants("distant") || c.wants("steady"), distantDelay, (*notifySuite).distantThenSteady},
	} {
		if !each.wanted {
			continue
		}
		err := fresh.withFreshBooks(ctx, func(b books) error {
			return b.withServer(ctx, stack.Dir(), nil, func(api server) error {
				n := &notifySuite{Command: c, books: b, api: api}
				return n.withEndpoints(ctx, each.delay, func() error {
					measured, err := each.measure(n, ctx)
					scenarios = append(scenarios, measured...)
					return err
				})
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return scenarios, nil
}

// withEndpoints keeps one pool throughout, so the plans that were cached for empty tables stay, as a worker's do.
func (n *notifySuite) withEndpoints(ctx context.Context, delay time.Duration, work func() error) error {
	keyring, err := secrets.NewKeyring(randomKey())
	if err != nil {
		return err
	}
	service, err := notify.Open(ctx, n.db, keyring, config.Notifications{AllowNetworks: outbound.Loopback})
	if err != nil {
		return err
	}
	pool, err := postgres.Open(ctx, n.url, notify.Connections)
	if err != nil {
		return err
	}
	defer pool.Close()
	n.dispatcher = notify.NewDispatcher(service, pool, ledger.AsPosted, zap.NewNop())
	stuck, err := startReceiver(ctx, service, hang)
	if err != nil {
		return err
	}
	defer stuck.stop()
	if n.receiver, err = startReceiver(ctx, service, delay); err != nil {
		return err
	}
	defer n.receiver.stop()
	return work()
}

func (n *notifySuite) backlog() int { return int(eventRate * n.Duration.Seconds()) }

func (n *notifySuite) fastThenHistory(ctx context.Context) ([]scenario, error) {
	posting, fresh, err := n.drain(ctx, "fast", n.backlog())
	if err != nil {
		return nil, err
	}
	scenarios := []scenario{compare("fast", fresh, posting, ledgersPace)}
	if !n.wants("history") {
		return scenarios, nil
	}
	if _, _, err := n.drain(ctx, "earlier", n.History); err != nil {
		return nil, err
	}
	_, later, err := n.drain(ctx, "history", n.backlog())
	return append(scenarios, compare("history", later, fresh, "fast, with no earlier deliveries")), err
}

func (n *notifySuite) distantThenSteady(ctx context.Context) ([]scenario, error) {
	posting, sent, err := n.drain(ctx, "distant", n.backlog())
	if err != nil {
		return nil, err
	}
	scenarios := []scenario{compare("distant", sent, posting, ledgersPace)}
	if !n.wants("steady") {
		return scenarios, nil
	}
	say("steady: %d deductions a second, delivered as they commit.", eventRate)
	sent, err = n.deliver(ctx, "steady", func() error {
		const each = int(eventRate * steadyEvery / time.Second)
		started, count := time.Now(), 0
		for next := started; next.Sub(started) < n.Duration; next = next.Add(steadyEvery) {
			if err := n.postBatch(ctx, n.api, each); err != nil {
				return err
			}
			count += each
			time.Sleep(time.Until(next.Add(steadyEvery)))
		}
		n.posted, posting = n.posted+count, sample{make([]time.Duration, count), time.Since(started)}
		return nil
	})
	return append(scenarios, compare("steady", sent, posting, "the rate at which they were posted meanwhile")), err
}

// drain posts deductions while no dispatcher runs, and then has their events delivered.
func (n *notifySuite) drain(ctx context.Context, name string, count int) (posting, sent sample, err error) {
	say("%s: a backlog of %d events, to an endpoint that answers in %s.", name, count, n.receiver.delay)
	started := time.Now()
	if err := n.grow(ctx, n.api, count); err != nil {
		return posting, sent, err
	}
	n.posted, posting = n.posted+count, sample{make([]time.Duration, count), time.Since(started)}
	sent, err = n.deliver(ctx, name, func() error { return nil })
	clear(sent.latencies) // They would only tell how long the backlog was.
	return posting, sent, err
}

// deliver runs the dispatcher during work, and until the receiver has every event. It returns those that the database
// has newly recorded as delivered, each with its time since its deduction.
func (n *notifySuite) deliver(ctx context.Context, name string, work func() error) (sent sample, err error) {
	var before int
	var last id.Delivery
	err = n.db.QueryRow(ctx, `SELECT count(*), max(id) FROM deliveries WHERE destination = $1`,
		n.receiver.endpoint).Scan(&before, &last)
	if err != nil {
		return sent, err
	}
	var used cpu
	dispatching, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	err = cpuprofile.Record(n.profilePath(name), func() (err error) {
		used, sent.elapsed, err = cpuOf(func() error {
			running.Go(func() { n.dispatcher.Run(dispatching) })
			if err := work(); err != nil {
				return err
			}
			return n.receiver.await(ctx, n.posted)
		})
		return err
	})
	stop()
	running.Wait()
	if err != nil {
		return sent, fmt.Errorf("%s: %w", name, err)
	}
	sent.latencies, err = postgres.All(ctx, n.db, pgx.RowTo[time.Duration], `
		SELECT delivered_at - (SELECT created_at FROM events WHERE tenant = $1 AND id = d.event_id) FROM deliveries d
		WHERE destination = $2 AND id > $3 AND status = 'delivered'`, up.Tenant, n.receiver.endpoint, last.String())
	if err != nil {
		return sent, err
	}
	count := len(sent.latencies)
	if before+count != n.posted {
		return sent, fmt.Errorf("%s: %d events arrived, but %d are recorded as delivered", name, n.posted, before+count)
	}
	say("  %.0f a second, and %.3f ms of CPU for each, of which PostgreSQL took %.3f", sent.rate(),
		used.total()*1000/float64(count), used.PostgreSQL*1000/float64(count))
	return sent, nil
}

func (n *notifySuite) profilePath(name string) string {
	if n.Profiles == "" {
		return ""
	}
	return filepath.Join(n.Profiles, name+".prof")
}
