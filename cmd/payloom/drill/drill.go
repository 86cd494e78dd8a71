// Package drill owns `payloom drill`: the whole platform in processes of its own, clients that
// retry, and faults, followed by an audit. Everything is on loopback, and is gone when it ends.
package drill

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/dev/devstack"
)

// patience is how long the drill waits for any one thing. Only a drill that cannot finish uses it up.
const patience = 5 * time.Minute

// Command is `payloom drill`.
type Command struct {
	Seed     *uint64       `placeholder:"N" help:"Chooses the operations and the faults. A random one by default."`
	Duration time.Duration `default:"1m" help:"How long the faults go on, from 1s to 30m. It takes longer if that is too short for one of each."`
	Keep     string        `type:"path" placeholder:"DIR" help:"Work in this new folder and leave it, with the data, the logs and the auditor's records."`
}

// Validate is called by kong.
func (c *Command) Validate() error {
	if c.Duration < time.Second || c.Duration > 30*time.Minute {
		return errors.New("--duration must be from 1s to 30m")
	}
	if _, err := os.Lstat(c.Keep); err == nil {
		return fmt.Errorf("--keep must name a new folder, and %s exists", c.Keep)
	}
	return nil
}

// Run holds the drill and prints its report.
func (c *Command) Run(ctx context.Context) error {
	r := &report{seed: *cmp.Or(c.Seed, new(rand.Uint64N(1_000_000)))}
	say("The seed is %d.", r.seed)
	err := c.hold(ctx, r)
	if err != nil && ctx.Err() != nil {
		err = errors.New("it was interrupted")
	}
	r.print(os.Stdout)
	return r.verdict(err)
}

func (c *Command) hold(ctx context.Context, r *report) (err error) {
	stack, err := c.openStack()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stack.Close()) }()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		select {
		case crash := <-stack.Failed():
			fail(crash)
		case <-ctx.Done():
		}
	}()

	say("Starting PostgreSQL, Temporal, the sandbox, two APIs and two workers.")
	system := &cluster{stack: stack, began: time.Now()}
	d := &drill{seed: r.seed, cluster: system, faults: &faultLog{}}
	d.first, d.second = newTenants(system)
	defer func() { err = errors.Join(err, system.stop()) }()
	if err := system.start(ctx, d.tenants()); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer d.first.clients.http.CloseIdleConnections()
	defer d.second.clients.http.CloseIdleConnections()

	unfinished := d.play(ctx, c.Duration)
	if unfinished == nil {
		say("The faults are over. Letting things settle, and reconciling.")
		unfinished = d.settle(ctx)
	}
	if unfinished == nil {
		say("Restoring a backup from before the banks' latest files.")
		unfinished = d.goBackInTime(ctx)
	}
	if unfinished == nil {
		unfinished = d.closeBooks(ctx)
	}
	r.faults, r.operations = d.faults.all(), slices.Concat(d.first.clients.journal(), d.second.clients.journal())
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = d.examine(ctx, r, unfinished == nil)
	return errors.Join(unfinished, err, c.keep(stack, r.records))
}

func (c *Command) openStack() (*devstack.Stack, error) {
	if c.Keep != "" {
		return devstack.Open(c.Keep, nil)
	}
	return devstack.OpenTemp(nil)
}

func (c *Command) keep(stack *devstack.Stack, records map[id.Tenant]audit.Records) error {
	if c.Keep == "" {
		return nil
	}
	text, err := json.Marshal(records)
	return cmp.Or(err, os.WriteFile(filepath.Join(stack.Dir(), "records.json"), text, 0o600))
}

// drill is one run.
type drill struct {
	seed          uint64
	cluster       *cluster
	first, second *tenant
	marketplace   *marketplace
	faults        *faultLog
	// poisoned are the payees of the orders that were poisoned.
	poisoned []audit.ID

	trapping sync.Mutex // is held while a payout run is trapped
	traps    int

	pacing  sync.Mutex
	hadRoom time.Time // when the backlog was last seen to be short
}

func (d *drill) tenants() []*tenant { return []*tenant{d.first, d.second} }

// play runs the clients and the faults, until the time is up and each story and each fault has had its turn.
func (d *drill) play(ctx context.Context, duration time.Duration) error {
	for _, t := range d.tenants() {
		if err := d.openMarkets(ctx, t); err != nil {
			return err
		}
	}
	if err := d.openMarketplace(ctx); err != nil {
		return err
	}
	if err := d.atEachBank(ctx, "opening", acceptOpeningBalance); err != nil {
		return err
	}
	say("Clients are at work, and the faults begin.")
	group, ctx := errgroup.WithContext(ctx)
	over := make(chan struct{})
	for _, t := range d.troupes(duration) {
		group.Go(func() error { return d.perform(ctx, t, over) })
	}
	group.Go(func() error { return d.sabotage(ctx, duration, over) })
	return group.Wait()
}

// dice returns the seed's random numbers for the nth use of one purpose, whatever the other uses draw.
func (d *drill) dice(purpose string, n int) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", d.seed, purpose, n))))
}

// draw returns the nth card of a deck that is shuffled anew each time it has been dealt, with dice of its own.
func draw[Card any](d *drill, name string, deck []Card, n int) (Card, *rand.Rand) {
	order := d.dice(name+" deck", n/len(deck)).Perm(len(deck))
	return deck[order[n%len(deck)]], d.dice(name, n)
}

func pick[T any](dice *rand.Rand, among []T) T { return among[dice.IntN(len(among))] }

func between[N ~int64](dice *rand.Rand, least, most N) N {
	return least + N(dice.Int64N(int64(most-least)+1))
}

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// pause waits for the duration, or until ctx ends.
func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

// persist repeats an attempt until it succeeds, and gives its last error when patience runs out.
func persist(ctx context.Context, what string, attempt func(context.Context) error) error {
	const interval = 200 * time.Millisecond
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("gave up after %s", patience))
	defer cancel()
	var last error
	for ; ctx.Err() == nil; pause(ctx, interval) {
		err := attempt(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			last = err
		}
	}
	return fmt.Errorf("%s: %w", what, errors.Join(context.Cause(ctx), last))
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
