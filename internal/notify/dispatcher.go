package notify

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Connections is the size of pool that a [Dispatcher] needs. It holds none while it sends.
const Connections = 4

const (
	pollEvery = 250 * time.Millisecond
	// While events keep coming, they are passed on in a stream and not in bursts.
	followEvery  = 50 * time.Millisecond
	tidyEvery    = 5 * time.Second
	roundTimeout = 30 * time.Second
	// When a worker stops, attempts in flight get this long to finish.
	stopPatience = 5 * time.Second
)

// Dispatcher follows the feed and sends what is due. Any number of them may run at once.
type Dispatcher struct {
	service *Service
	db      *postgres.DB
	feed    *events.Feed
	log     *zap.Logger
	woken   chan struct{}
}

// NewDispatcher returns a dispatcher for the service's transports and for all endpoints.
// With a pool of its own, a backlog of notifications slows nothing else.
func NewDispatcher(
	service *Service, db *postgres.DB, transactions events.TransactionReader, log *zap.Logger,
) *Dispatcher {
	return &Dispatcher{
		service: service, db: db, feed: events.NewFeed(db, transactions), log: log, woken: make(chan struct{}, 1),
	}
}

// Run works until ctx ends, and returns once the attempts in flight are recorded.
func (d *Dispatcher) Run(ctx context.Context) {
	var chores sync.WaitGroup
	chores.Go(func() { d.every(ctx, pollEvery, "follow the event feed", d.follow) })
	chores.Go(func() { d.every(ctx, tidyEvery, "tidy deliveries", d.tidy) })
	newScheduler(d).run(ctx)
	chores.Wait()
}

// every runs a chore on a tick, and again at once while it has more to do.
func (d *Dispatcher) every(
	ctx context.Context, interval time.Duration, name string, chore func(context.Context) (more bool, err error),
) {
	for tick := time.Tick(interval); ctx.Err() == nil; {
		var more bool
		d.try(ctx, name, func(ctx context.Context) (err error) {
			more, err = chore(ctx)
			return err
		})
		if more {
			continue
		}
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}

func (d *Dispatcher) try(ctx context.Context, name string, work func(context.Context) error) {
	round, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	if err := work(round); err != nil && ctx.Err() == nil {
		d.log.Warn("a chore failed, and will run again", zap.String("chore", name), zap.Error(err))
	}
}

// wake spares new deliveries the wait for the next tick.
func (d *Dispatcher) wake() {
	select {
	case d.woken <- struct{}{}:
	default:
	}
}
