package limits

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	reportEvery      = 100 * time.Millisecond
	reportAloneEvery = 500 * time.Millisecond // for a process that has no peers and has spent nothing
	leastReportGap   = 5 * time.Millisecond
	// A process that has not reported for this long stops using its slots, and the others take them.
	lease = 3 * time.Second
	// A bucket holds one second's worth, so it has made up for older spending.
	spendingCounts = time.Second
)

// Scope names the processes that share limits with each other.
type Scope string

// The scopes.
const (
	Requests     Scope = "requests"
	ChannelCalls Scope = "channel_calls"
)

// Limiter holds rates and [Slots] for the whole installation. Each process decides in memory, and exchanges
// reports with the others through PostgreSQL, from the first time that it is asked about a limit.
// The zero value counts for one process alone.
type Limiter struct {
	db      *postgres.DB
	scope   Scope
	process string
	log     *zap.Logger

	open     context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
	hurry    chan struct{}
	sequence int64 // of the last report

	mu          sync.Mutex
	joined      bool
	buckets     buckets
	spent       map[string]spending
	slots       map[string]*Slots
	peers       peers
	exchangedAt time.Time     // when the last exchange that succeeded began
	outOfReach  bool          // the last exchange failed
	exchanged   chan struct{} // closed when the next exchange ends
}

// NewLimiter returns a limiter that shares its limits with all others of its scope on the database.
func NewLimiter(db *postgres.DB, scope Scope, log *zap.Logger) *Limiter {
	l := &Limiter{
		db: db, scope: scope, process: rand.Text(), log: log, hurry: make(chan struct{}, 1),
		spent: map[string]spending{}, slots: map[string]*Slots{}, peers: peers{}, exchanged: make(chan struct{}),
	}
	l.open, l.stop = context.WithCancel(context.Background())
	return l
}

// Close hands this process's slots to the others. Call it once the work has ended.
func (l *Limiter) Close() {
	l.mu.Lock()
	l.stop()
	l.mu.Unlock()
	l.running.Wait()

	l.mu.Lock()
	defer l.mu.Unlock()
	l.exchangedAt, l.outOfReach = time.Time{}, true
	if l.joined {
		ctx, cancel := context.WithTimeout(context.Background(), reportPatience)
		defer cancel()
		_ = l.publish(ctx, report{Spent: l.spent, Left: true}) // If this fails, the lease runs out.
		l.joined = false
	}
}

func (l *Limiter) join() {
	if l.db != nil && !l.joined && l.open.Err() == nil {
		l.joined = true
		l.running.Go(l.run)
	}
}

func (l *Limiter) lapsed() bool { return l.db != nil && time.Since(l.exchangedAt) >= lease }

func (l *Limiter) run() {
	tick := time.NewTicker(reportEvery)
	defer tick.Stop()
	for l.open.Err() == nil {
		if l.hasNews() {
			l.exchange()
			time.Sleep(leastReportGap)
		}
		select {
		case <-l.open.Done():
		case <-l.hurry:
		case <-tick.C:
		}
	}
}

func (l *Limiter) hasNews() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.spent) > 0 || l.peers.count() > 0 || time.Since(l.exchangedAt) >= reportAloneEvery
}

// exchange publishes this process's report, and then reads the others'.
func (l *Limiter) exchange() {
	began := time.Now()
	ctx, cancel := context.WithTimeout(l.open, lease)
	defer cancel()
	own, due := l.nextReport()
	var reports []received
	err := l.publish(ctx, own)
	if err == nil {
		reports, err = l.receive(ctx)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.apply(reports, due, began)
	} else if !l.outOfReach && l.open.Err() == nil {
		l.log.Warn("limits could not be shared with the other processes; this one keeps to its part",
			zap.String("scope", string(l.scope)), zap.Error(err))
	}
	l.outOfReach = err != nil
	close(l.exchanged)
	l.exchanged = make(chan struct{})
}

// nextReport also returns how many of each set of slots are due to this process.
func (l *Limiter) nextReport() (own report, due map[string]int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own, due = report{Spent: l.spent, Claims: map[string]claim{}}, map[string]int{}
	l.spent = map[string]spending{}
	for name, slots := range l.slots {
		own.Claims[name], due[name] = slots.claim(l.peers.claimsOn(name))
	}
	return own, due
}

func (l *Limiter) apply(reports []received, due map[string]int, began time.Time) {
	now := time.Now()
	for _, r := range reports {
		if r.Age < spendingCounts {
			for key, spent := range r.Report.Spent {
				l.buckets.charge(key, spent.Rate, spent.Tokens, now)
			}
		}
	}
	for _, slots := range l.slots {
		slots.admit() // A share that has lapsed must go before the lease is renewed.
	}
	l.peers.update(reports, began.Sub(l.exchangedAt))
	l.exchangedAt = began
	for name, slots := range l.slots {
		slots.take(due[name], l.peers.claimsOn(name))
	}
}

// awaitExchange asks for an exchange now, and lets go of the mutex until one has ended or is overdue.
// It returns false if ctx ends first.
func (l *Limiter) awaitExchange(ctx context.Context) bool {
	exchanged := l.exchanged
	l.mu.Unlock()
	defer l.mu.Lock()
	select {
	case l.hurry <- struct{}{}:
	default:
	}
	select {
	case <-exchanged:
	case <-time.After(reportPatience):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
