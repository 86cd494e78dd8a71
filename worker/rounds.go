package worker

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/infra/telemetry"
)

// round is one turn of a chore.
type round = func(context.Context) error

// drain returns a round that takes steps while they report more to do. It ends in good time, since a backlog can take
// longer than a round may, as when a whole campaign's credit expires at one moment.
func drain(step func(context.Context) (more bool, err error)) round {
	return func(ctx context.Context) (err error) {
		for more, until := true, time.Now().Add(choreTimeout/3); more && time.Now().Before(until); {
			more, err = step(ctx)
		}
		return err
	}
}

func (w *Worker) every(ctx context.Context, interval time.Duration, name string, chore round) {
	w.everyWithin(ctx, interval, choreTimeout, name, chore)
}

func (w *Worker) everyWithin(ctx context.Context, interval, timeout time.Duration, name string, chore round) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	attempt := w.reporting(name, timeout, chore)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = attempt(ctx) // It has been reported.
		}
	}
}

// reporting returns a round that has a deadline, and whose failures are counted and logged.
func (w *Worker) reporting(name string, timeout time.Duration, chore round) round {
	failures := telemetry.ChoreFailures(name)
	return func(ctx context.Context) error {
		limited, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		err := chore(limited)
		if err != nil && ctx.Err() == nil {
			failures.Inc()
			w.Log.Warn("a chore failed, and will run again", zap.String("chore", name), zap.Error(err))
		}
		return err
	}
}
