package sandbox

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
)

const (
	// A merchant that takes a quarter of a second to answer still gets a thousand callbacks a second.
	maxRunningJobs  = 250
	pauseAfterError = time.Second
	// longestPause bounds the sleep of a queue that holds a job, so that a step of the clock cannot strand it.
	longestPause = time.Second
	// dueLayout has a fixed width, so that keys sort by time.
	dueLayout = "20060102150405.000000"
)

// queue is stored work that falls due at a set time. A job stays until its handler removes it, so it is handled
// at least once, and exactly once if the handler removes it in the update that does the work.
type queue[T any] struct {
	store  *store
	bucket bucket
	logger *zap.Logger
	handle func(context.Context, job[T]) error
	added  chan struct{}
}

type job[T any] struct {
	key  jobKey
	work T
}

// jobKey is the job's due time, then a sequence number.
type jobKey string

func newQueue[T any](s *store, name bucket, logger *zap.Logger, handle func(context.Context, job[T]) error) *queue[T] {
	return &queue[T]{
		store:  s,
		bucket: name,
		logger: logger.With(zap.String("queue", string(name))),
		handle: handle,
		added:  make(chan struct{}, 1),
	}
}

// add stores work that falls due after wait.
func (q *queue[T]) add(t *txn, wait time.Duration, work T) (job[T], error) {
	key, err := t.nextKey(q.bucket, t.now.Add(wait).UTC().AppendFormat(nil, dueLayout))
	if err != nil {
		return job[T]{}, err
	}
	t.bolt.OnCommit(q.wake)
	return job[T]{key: jobKey(key), work: work}, put(t, q.bucket, key, work)
}

func (q *queue[T]) remove(t *txn, j job[T]) error {
	return t.remove(q.bucket, []byte(j.key))
}

func (q *queue[T]) wake() {
	select {
	case q.added <- struct{}{}:
	default:
	}
}

// run handles jobs as they fall due. When ctx ends, it waits for those that are running.
func (q *queue[T]) run(ctx context.Context) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	running := make(map[jobKey]bool, maxRunningJobs)
	finished := make(chan jobKey, maxRunningJobs)

	for ctx.Err() == nil {
		jobs, lookAgain, err := q.due(running)
		if err != nil {
			q.logger.Error("cannot read the queue", zap.Error(err))
			lookAgain = time.After(pauseAfterError)
		}
		for _, j := range jobs {
			running[j.key] = true
			handlers.Go(func() {
				q.runJob(ctx, j)
				finished <- j.key
			})
		}

		select {
		case key := <-finished:
			delete(running, key)
		case <-q.added:
		case <-lookAgain:
		case <-ctx.Done():
		}
		// Jobs end together, as they share commits. One reading of the queue replaces them all.
		for range len(finished) {
			delete(running, <-finished)
		}
	}
}

func (q *queue[T]) runJob(ctx context.Context, j job[T]) {
	err := q.handle(ctx, j)
	if err == nil || ctx.Err() != nil {
		return
	}
	// The job is still stored and due, so without a pause a full disk would become a busy loop.
	q.logger.Error("job failed and stays queued", zap.Error(err))
	select {
	case <-time.After(pauseAfterError):
	case <-ctx.Done():
	}
}

// due returns the jobs that may start now. If another is still to fall due, lookAgain says when.
func (q *queue[T]) due(running map[jobKey]bool) (jobs []job[T], lookAgain <-chan time.Time, err error) {
	err = q.store.view(func(t *txn) error {
		cursor := t.bucket(q.bucket).Cursor()
		for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
			if len(running)+len(jobs) == maxRunningJobs {
				break
			}
			if running[jobKey(key)] {
				continue
			}
			due, err := time.Parse(dueLayout, string(key[:len(dueLayout)]))
			if err != nil {
				return err
			}
			if wait := due.Sub(t.now); wait > 0 {
				lookAgain = time.After(min(wait, longestPause))
				break
			}
			work, err := decode[T](value)
			if err != nil {
				return err
			}
			jobs = append(jobs, job[T]{key: jobKey(key), work: work})
		}
		return nil
	})
	return jobs, lookAgain, err
}
