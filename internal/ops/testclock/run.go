package testclock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	lookEvery = 5 * time.Second
	// All that is due at one stop must be done within this time.
	stopPatience = 3 * time.Minute
	// A short command, such as `payloom keys list`, is given this long to leave.
	visitorPatience          = 3 * time.Second
	firstPause, longestPause = 10 * time.Millisecond, 250 * time.Millisecond
)

var (
	errRequests = errors.New("requests that write keep arriving")
	errVisitors = errors.New("another Payloom process, such as an API, a worker or an import, is using the database " +
		"and would stay on the old time: let it end or stop it")
)

// Start begins to carry out advances, first of all one that was cut off. Call it before the API is served.
func (s *Service) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.asked = make(chan struct{}, 1)
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			if err := s.attend(ctx); err != nil && ctx.Err() == nil {
				s.Log.Warn("the test clock failed, and will try again", zap.Error(err))
			}
			select {
			case <-ctx.Done():
			case <-s.asked:
			case <-time.After(lookEvery):
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// attend carries out the running advance. Without one it stands in for Temporal's schedules, which keep real time.
func (s *Service) attend(ctx context.Context) error {
	var since *time.Time
	if err := s.DB.QueryRow(ctx, `SELECT min(moves_from) FROM clock_advances`).Scan(&since); err != nil || since == nil {
		return err
	}
	running, err := postgres.All(ctx, s.DB, scanAdvance, selectAdvances+` WHERE status = 'running'`)
	if err != nil {
		return err
	}
	if len(running) == 0 {
		return s.doDailyWork(ctx, *since)
	}
	j := journey{Service: s, advance: running[0], since: *since, itinerary: itinerary{}}
	var failure string
	if err := j.travel(ctx); ctx.Err() != nil {
		return ctx.Err() // It stays running, and goes on at the next start.
	} else if err != nil {
		failure = fmt.Sprintf("the clock stopped at %s: %v", clock.Now().Format(time.RFC3339), err)
	}
	return s.end(ctx, j.advance, failure)
}

func (s *Service) doDailyWork(ctx context.Context, since time.Time) error {
	if err := s.EndBankDay(ctx); err != nil {
		return err
	}
	return s.Worker.OpenDailyRuns(ctx, since)
}

// journey is an advance that is being carried out.
type journey struct {
	*Service
	advance   advance
	since     time.Time // when the clock was first advanced
	itinerary itinerary
	hurried   []string
}

func (j *journey) travel(ctx context.Context) error {
	// The configuration may have changed since it was accepted.
	if err := j.DB.InTx(ctx, func(tx pgx.Tx) error { return j.checkOwnBooks(ctx, tx) }); err != nil {
		return err
	}
	defer j.Worker.TakeOver()()
	for {
		if arrived, err := j.stay(ctx); arrived || err != nil {
			return err
		}
	}
}

// stay sees that all that is due now gets done. It then moves the clock to the next stop, unless this one is the last.
func (j *journey) stay(ctx context.Context) (arrived bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	j.hurried = nil
	var obstacle error
	var visitedSince time.Time
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		// Read first, so that the last stop has done all that is due by the destination.
		arrived = !clock.Now().Before(j.advance.To)
		err := j.finishWork(ctx)
		if err == nil && !arrived {
			err = j.moveOn(ctx)
		}
		switch {
		case err == nil:
			return arrived, nil
		case ctx.Err() != nil:
			return false, fmt.Errorf("after %s, %w", clock.Describe(stopPatience), cmp.Or(obstacle, err))
		case !errors.Is(err, errVisitors):
			visitedSince = time.Time{}
		case visitedSince.IsZero():
			visitedSince = clock.Real()
		case clock.Real().Sub(visitedSince) > visitorPatience:
			return false, err
		}
		obstacle = err
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// finishWork takes a turn of the chores, and returns an error that names what is still unfinished.
func (j *journey) finishWork(ctx context.Context) (err error) {
	if err := errors.Join(j.doDailyWork(ctx, j.since), j.Orders.SkipGrace(ctx)); err != nil {
		return err
	}
	if j.hurried, err = j.hurryRuns(ctx, j.hurried); err != nil {
		return err
	}
	if err := j.Worker.CatchUp(ctx); err != nil {
		return err
	}
	return j.checkAtRest(ctx)
}

func (j *journey) checkAtRest(ctx context.Context) error {
	busy, err := j.unfinished(ctx)
	if err == nil && len(busy) > 0 {
		err = fmt.Errorf("%s is still unfinished", busy[0])
	}
	return err
}

// moveOn jumps to the next stop. The database learns of it first, so that no restart can find the clock further back
// than something that is stored.
func (j *journey) moveOn(ctx context.Context) error {
	if !j.requests.TryLock() {
		return errRequests
	}
	defer j.requests.Unlock()
	appointments, err := j.appointments(ctx, j.advance.To)
	if err != nil {
		return err
	}
	if err := j.checkAtRest(ctx); err != nil { // A request may have brought new work.
		return err
	}
	stop := j.itinerary.next(clock.Now(), j.advance.To, appointments)
	var ahead time.Duration
	err = j.DB.InTx(ctx, func(tx pgx.Tx) error {
		if err := postgres.LockClock(ctx, tx); err != nil {
			return err
		}
		if visited, err := hasVisitors(ctx, tx); err != nil || visited {
			return cmp.Or(err, errVisitors)
		}
		if err := noteEvents(ctx, tx, j.advance); err != nil {
			return err
		}
		ahead = max(clock.Ahead(), stop.Sub(clock.Real()).Truncate(time.Millisecond)+time.Millisecond)
		return postgres.StoreClockAhead(ctx, tx, ahead)
	})
	if err != nil {
		return err
	}
	clock.MoveAhead(ahead)
	j.Provider.Wake()
	return nil
}
