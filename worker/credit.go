package worker

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/books/ledger"
)

const creditAtOnce = 250

// expireCredit ends its round in good time, since a whole campaign's credit may expire at one moment.
func (w *Worker) expireCredit(ctx context.Context) error {
	for until := time.Now().Add(choreTimeout / 3); time.Now().Before(until); {
		if taken, err := ledger.ExpireCredit(ctx, w.DB, creditAtOnce); err != nil || taken < creditAtOnce {
			return err
		}
	}
	return nil
}

func (w *Worker) topUp(ctx context.Context) (err error) {
	for more, until := true, time.Now().Add(choreTimeout/3); more && err == nil && time.Now().Before(until); {
		more, err = w.TopUps.Sweep(ctx)
	}
	return err
}
