package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/clock"
)

// unlessTakenOver returns a round that is skipped while a test clock takes its turns itself.
func (w *Worker) unlessTakenOver(work round) round {
	return func(ctx context.Context) error {
		if !w.takenOver.TryRLock() {
			return nil
		}
		defer w.takenOver.RUnlock()
		return work(ctx)
	}
}

// TakeOver waits for the chores that go by business time, and stops them until handBack is called.
func (w *Worker) TakeOver() (handBack func()) {
	w.takenOver.Lock()
	return w.takenOver.Unlock
}

// CatchUp takes one turn of each chore that [Worker.TakeOver] has stopped. Money is freed before runs may pay it out.
func (w *Worker) CatchUp(ctx context.Context) error {
	rounds := []round{drain(w.Starter.Orders.ReleaseSome), w.Starter.PollAtOnce, w.Evidence.Remind, w.Evidence.Watch}
	for _, chore := range w.queuedChores() {
		rounds = append(rounds, chore.work)
	}
	var failures error
	for _, work := range append(rounds, w.watchBalances, w.closeDays) {
		failures = errors.Join(failures, work(ctx))
	}
	if today := calendar.DateOf(clock.Now(), time.UTC); today != w.partitionedOn {
		// No write depends on it, and its own chore reports what keeps it back.
		_, w.partitionedOn = w.DB.ExtendPartitions(ctx), today
	}
	return failures
}

// OpenDailyRuns does what each channel's schedule did when it last fired by business time, if that was after since.
// Temporal names a firing by the same moment, so a day is not run twice when real time gets there.
func (w *Worker) OpenDailyRuns(ctx context.Context, since time.Time) error {
	if w.fired == nil {
		w.fired = map[string]time.Time{}
	}
	for _, channel := range w.Channels.All() {
		last, _ := firingsAround(clock.Now(), channel)
		if !last.After(since) || last.Equal(w.fired[channel.Name]) {
			continue
		}
		if _, err := w.Starter.Reconcile.AcceptScheduled(ctx, channel.Name, last); err != nil {
			return err
		}
		w.fired[channel.Name] = last
	}
	return nil
}

// NextDaily returns when the next daily reconciliation or close is due, or zero if there are none.
func (w *Worker) NextDaily(ctx context.Context) (time.Time, error) {
	var all []time.Time
	for _, channel := range w.Channels.All() {
		_, next := firingsAround(clock.Now(), channel)
		all = append(all, next)
	}
	for _, daily := range w.DailyCloses {
		next, err := w.Starter.Closing.NextDaily(ctx, daily)
		if err != nil {
			return next, err
		}
		all = append(all, next)
	}
	if len(all) == 0 {
		return time.Time{}, nil
	}
	return slices.MinFunc(all, time.Time.Compare), nil
}

func firingsAround(now time.Time, channel *channels.Configured) (last, next time.Time) {
	return calendar.DailyAround(now, channel.ReconcileAt, channel.Zone)
}
