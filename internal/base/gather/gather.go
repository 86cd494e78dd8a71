// Package gather is group commit for any kind of work: jobs that arrive while a batch is in flight share the next one.
// There is no timer, so a lone job waits for nothing.
package gather

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/payloom/payloom/internal/base/problem"
)

// Limits bounds a [Group].
type Limits struct {
	Lanes   int // batches in flight
	Size    int // the weight of one batch, at most
	Waiting int // jobs; any more are refused
	// Patience is how long a batch keeps its lane. One that is stuck must not hold up the jobs behind it.
	Patience time.Duration
	Timeout  time.Duration // of one batch
}

var (
	errFull    = problem.New(problem.Unavailable, "too many requests are waiting: repeat this one with the same key")
	errStopped = problem.New(problem.Unavailable, "the server is shutting down: repeat the request with the same key")
)

// Job is one caller's part of a batch.
type Job[In, Out any] struct {
	In In

	ctx    context.Context
	weight int
	done   chan struct{}
	out    Out
	err    error
}

// Finish gives the job's caller its answer. Call it once.
func (j *Job[In, Out]) Finish(out Out, err error) {
	j.out, j.err = out, err
	close(j.done)
}

// Abandoned reports whether the job's caller has given up.
func (j *Job[In, Out]) Abandoned() bool { return j.ctx.Err() != nil }

// Wait returns the job's answer, unless ctx ends first.
func (j *Job[In, Out]) Wait(ctx context.Context) (out Out, err error) {
	select {
	case <-j.done:
		return j.out, j.err
	case <-ctx.Done():
		return out, ctx.Err()
	}
}

// Fail finishes every job with an error.
func Fail[In, Out any](jobs []*Job[In, Out], err error) {
	var none Out
	for _, job := range jobs {
		job.Finish(none, err)
	}
}

// Group runs jobs in batches. It has no goroutine while it has no job.
type Group[In, Out any] struct {
	// Weigh returns how much of a batch a job takes. Without it, each takes one.
	Weigh func(In) int

	limits Limits
	run    func(context.Context, []*Job[In, Out])

	stopped context.Context
	stop    context.CancelFunc
	batches sync.WaitGroup

	mu      sync.Mutex
	waiting []*Job[In, Out]
	weight  int // of those that wait
	running int
	shared  int // of those that run, the batches of several jobs
}

// New returns a group that hands each batch to run, which must finish every job.
func New[In, Out any](limits Limits, run func(context.Context, []*Job[In, Out])) *Group[In, Out] {
	g := &Group[In, Out]{limits: limits, run: run}
	g.stopped, g.stop = context.WithCancel(context.Background())
	return g
}

// Do submits one job and waits for it.
func (g *Group[In, Out]) Do(ctx context.Context, in In) (Out, error) {
	return g.Submit(ctx, in)[0].Wait(ctx)
}

// Submit queues jobs together, and never blocks. They are dropped if ctx ends before their batch begins.
func (g *Group[In, Out]) Submit(ctx context.Context, inputs ...In) []*Job[In, Out] {
	jobs := make([]*Job[In, Out], len(inputs))
	for n, in := range inputs {
		jobs[n] = &Job[In, Out]{In: in, ctx: ctx, weight: 1, done: make(chan struct{})}
		if g.Weigh != nil {
			jobs[n].weight = g.Weigh(in)
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped.Err() != nil {
		Fail(jobs, errStopped)
		return jobs
	}
	room := min(len(jobs), g.limits.Waiting-len(g.waiting))
	for _, job := range jobs[:room] {
		g.waiting, g.weight = append(g.waiting, job), g.weight+job.weight
	}
	Fail(jobs[room:], errFull)
	g.dispatch()
	return jobs
}

// Close refuses the jobs that wait or come later, cuts the batches in flight short, and waits for them.
func (g *Group[In, Out]) Close() {
	g.mu.Lock()
	g.stop()
	Fail(g.waiting, errStopped)
	g.waiting, g.weight = nil, 0
	g.mu.Unlock()
	g.batches.Wait()
}

// dispatch fills the free lanes. A shared batch shows that there is a backlog, so only full batches run beside it.
// Otherwise each free lane would go to the first job to arrive, and most of the effort to batches of one.
func (g *Group[In, Out]) dispatch() {
	for len(g.waiting) > 0 && g.running < g.limits.Lanes && (g.shared == 0 || g.weight >= g.limits.Size) {
		batch := g.take()
		if len(batch) == 0 {
			continue
		}
		shared := min(len(batch)-1, 1)
		g.running, g.shared = g.running+1, g.shared+shared
		leaveLane := sync.OnceFunc(func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.running, g.shared = g.running-1, g.shared-shared
			g.dispatch()
		})
		g.batches.Go(func() {
			defer leaveLane()
			defer time.AfterFunc(g.limits.Patience, leaveLane).Stop()
			// The batch belongs to no one caller, so no caller can end it. It joins the first one's trace.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(batch[0].ctx), g.limits.Timeout)
			defer cancel()
			defer context.AfterFunc(g.stopped, cancel)()
			g.run(ctx, batch)
		})
	}
}

// take removes the oldest jobs that fit in one batch, and at least one.
func (g *Group[In, Out]) take() []*Job[In, Out] {
	count, weight := 1, g.waiting[0].weight
	for count < len(g.waiting) && weight+g.waiting[count].weight <= g.limits.Size {
		count, weight = count+1, weight+g.waiting[count].weight
	}
	batch := slices.Clone(g.waiting[:count])
	g.waiting, g.weight = slices.Delete(g.waiting, 0, count), g.weight-weight
	return slices.DeleteFunc(batch, func(job *Job[In, Out]) bool {
		err := job.ctx.Err()
		if err != nil {
			Fail([]*Job[In, Out]{job}, err)
		}
		return err != nil
	})
}
