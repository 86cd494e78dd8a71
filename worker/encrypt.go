package worker

import (
	"context"
	"time"
)

const firstEncryptPause, lastEncryptPause = 5 * time.Second, 24 * time.Hour

// encryptStatements encrypts the files that an earlier release stored in the clear.
func (w *Worker) encryptStatements(ctx context.Context) {
	var encrypted int
	attempt := w.reporting("encrypt statements", choreTimeout, func(ctx context.Context) (err error) {
		encrypted, err = w.Starter.Reconcile.EncryptSomeOriginals(ctx)
		return err
	})
	untilIdle(ctx, func() (idle bool) { return attempt(ctx) == nil && encrypted == 0 })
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
