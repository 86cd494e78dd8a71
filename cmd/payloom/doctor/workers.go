package doctor

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
)

const (
	// A poll lasts a minute, and Temporal remembers a worker for five after its last.
	pollerSilence = 90 * time.Second
	// Workers set the database's mark every ten seconds.
	markSilence = time.Minute
)

func countWorkers(ctx context.Context, installation Installation) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, networkPatience)
	defer cancel()
	temporal, err := installation.ConnectTemporal()
	if err != nil {
		return 0, err
	}
	defer temporal.Close()
	queue, err := temporal.DescribeTaskQueue(ctx, installation.TaskQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	workers := map[string]bool{}
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < pollerSilence {
			workers[poller.GetIdentity()] = true
		}
	}
	return len(workers), err
}

func judgeWorkers(f facts) Finding {
	booksWereRead := f.serverErr == nil && f.booksErr == nil
	switch {
	case f.temporalErr != nil:
		return found(Fail, "Temporal cannot be asked: %v.", f.temporalErr).
			advise("See that it runs and has the namespace, and that --temporal-address and the TLS flags are right.")
	case f.workers == 0:
		return found(Fail, "No worker polls the task queue %q, so no order moves.", f.TaskQueue).
			advise("Start 'payloom worker', with the API's --temporal-namespace and --task-queue.")
	case booksWereRead && f.now.Sub(f.books.markedAt) > markSilence:
		return found(Fail, "Workers have polled the task queue, but none has used this database for a minute.").
			advise("See that they still run, and that they have this --database-url.")
	case f.workers == 1:
		return found(Warn, "Only one worker polls the task queue, so orders wait whenever it is down.").
			advise("Run a second, on another machine.")
	}
	return found(Pass, "%d workers poll the task queue.", f.workers)
}
