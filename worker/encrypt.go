package worker

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/infra/telemetry"
)

const firstEncryptPause, lastEncryptPause = 5 * time.Second, 24 * time.Hour

// encryptStatements encrypts the files that an earlier release stored in the clear.
func (w *Worker) encryptStatements(ctx context.Context) {
	const name = "encrypt statements"
	failures := telemetry.ChoreFailures(name)
	untilIdle(ctx, func() (idle bool) {
		round, cancel := context.WithTimeout(ctx, choreTimeout)
		defer cancel()
		done, err := w.Starter.Reconcile.EncryptSomeOriginals(round)
		if err != nil && ctx.Err() == nil {
			failures.Inc()
			w.Log.Warn("a chore failed, and will run again", zap.String("chore", name), zap.Error(err))
		}
		return err == nil && done == 0
	})
}

// untilIdle repeats a round while it has work. The earlier release may still be running and add some, so it looks
// again after pauses that double, and ends after two idle days.
func untilIdle(ctx context.Context, round func() (idle bool)) {
	for pause := firstEncryptPause; pause <= lastEncryptPause; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if pause *= 2; !round() {
			pause = firstEncryptPause
		}
	}
}
