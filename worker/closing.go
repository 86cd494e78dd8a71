package worker

import (
	"context"
	"errors"
	"time"

	"github.com/payloom/payloom/internal/books/verify"
)

const (
	closeEvery = 2 * time.Second
	// A recheck reads a whole day, and is given as long as sealing that day was.
	recheckEvery, recheckTimeout = time.Minute, 12 * time.Hour

	forgetEvery   = 10 * time.Second
	changesAtOnce = 5000
)

// closeDays stores the daily closes that have come due, and makes sure that every close has its workflow.
// It needs no Temporal schedule, so a tenant that leaves the configuration leaves nothing behind.
func (w *Worker) closeDays(ctx context.Context) (err error) {
	for _, daily := range w.DailyCloses {
		err = errors.Join(err, w.Starter.Closing.AcceptDaily(ctx, daily))
	}
	return errors.Join(err, w.Starter.SweepCloses(ctx))
}

func (w *Worker) forgetChanges(ctx context.Context) (more bool, err error) {
	return w.takeBatch(ctx, verify.ForgetChanges, changesAtOnce)
}
