// Package testclock owns the test clock of `payloom up`, which moves the whole business forward.
//
// An advance is a stored row, and goes from one due time to the next. At each it waits until all that is due has been
// done, and only then moves on. So everything happens in order and at its own business time, and an advance that is
// cut off goes on after a restart.
package testclock

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// ApplicationName is how the sessions of the process that has the clock are told from those of other processes.
const ApplicationName = "payloom-up"

const (
	longestAdvance = 366 * clock.Day
	furthestAhead  = 3660 * clock.Day

	answerPatience = 15 * time.Second
	answerPoll     = 50 * time.Millisecond
)

var errNoClock = problem.New(problem.NotFound, "this platform has no test clock: only `payloom up` has one")

// Worker is the part of the platform that does what is due.
type Worker interface {
	// TakeOver stops the chores that go by business time, until the function that it returns is called.
	TakeOver() (handBack func())
	// CatchUp takes one turn of each of those chores.
	CatchUp(ctx context.Context) error
	// OpenDailyRuns stores each channel's latest daily reconciliation, if its time has come after since.
	OpenDailyRuns(ctx context.Context, since time.Time) error
	// NextDaily returns when the next daily reconciliation or close is due.
	NextDaily(ctx context.Context) (time.Time, error)
}

// Provider is a pretend channel that follows business time.
type Provider interface {
	// NextDue returns when it next acts by itself, or zero. While it is acting, that time has come.
	NextDue() (time.Time, error)
	// Wake tells it that the clock has moved.
	Wake()
}

// Service is the test clock. A nil Service is that of a platform which has none, and refuses every request.
type Service struct {
	DB       *postgres.DB
	Orders   *orders.Service
	Worker   Worker
	Provider Provider
	Log      *zap.Logger

	// EndBankDay has the pretend bank bring its statement, if a day has ended since it was last called.
	EndBankDay func(context.Context) error

	// Pretend names the channels that follow the clock, and Configured all that the platform has.
	Pretend, Configured []string

	// requests is held for reading by each request that may write, and for writing while the clock jumps.
	requests sync.RWMutex
	asked    chan struct{}
}

// Get returns the clock, with its latest advance if that is the tenant's.
func (s *Service) Get(ctx context.Context, actor access.Actor) (wire.TestClock, error) {
	if s == nil {
		return wire.TestClock{}, errNoClock
	}
	latest, err := postgres.All(ctx, s.DB, scanAdvance, selectAdvances+` ORDER BY id DESC LIMIT 1`)
	shown := wire.TestClock{Now: clock.Now(), Ahead: int64(clock.Ahead().Round(time.Second) / time.Second)}
	if len(latest) > 0 && latest[0].Tenant == actor.Tenant {
		shown.Advance = new(latest[0].wire())
	}
	return shown, err
}

// Advance stores an advance, and returns it as it stands.
func (s *Service) Advance(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewClockAdvance,
) (wire.ClockAdvance, error) {
	if s == nil {
		return wire.ClockAdvance{}, errNoClock
	}
	fresh := id.New[id.Audit]()
	stored, err := idempotency.Do(ctx, s.DB, once, fresh, func(tx pgx.Tx) (err error) {
		a := advance{ID: fresh, Tenant: actor.Tenant, Status: wire.ClockAdvanceStatusRunning, From: clock.Now()}
		if a.To, err = destination(request, a.From, clock.Ahead()); err != nil {
			return err
		}
		if err := s.checkOwnBooks(ctx, tx); err != nil {
			return err
		}
		if err := a.insert(ctx, tx); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.ClockAdvance]{
			ID: a.ID, Action: "test_clock.advanced", Object: a.Tenant, After: a.wire(),
		})
	})
	if err != nil {
		return wire.ClockAdvance{}, err
	}
	select {
	case s.asked <- struct{}{}:
	default:
	}
	found, err := s.load(ctx, stored)
	return found.wire(), err
}

// Await returns an advance once it has ended, or as it stands after 15 seconds.
func (s *Service) Await(ctx context.Context, asked wire.ClockAdvance) (wire.ClockAdvance, error) {
	for patience := time.After(answerPatience); asked.Status == wire.ClockAdvanceStatusRunning; {
		select {
		case <-ctx.Done():
			return asked, ctx.Err()
		case <-patience:
			return asked, nil
		case <-time.After(answerPoll):
		}
		found, err := s.load(ctx, asked.ID)
		if err != nil {
			return asked, err
		}
		asked = found.wire()
	}
	return asked, nil
}

// destination returns the moment that a request names.
func destination(request wire.NewClockAdvance, now time.Time, ahead time.Duration) (time.Time, error) {
	var in validate.Checker
	to := now.Add(in.Seconds("by", request.By, 0, longestAdvance))
	switch {
	case (request.By == nil) == (request.To == nil):
		in.Fail("by", "give either by or to")
	case request.To != nil:
		if to = request.To.UTC().Truncate(time.Microsecond); !to.After(now) {
			in.Fail("to", "must be after %s, which the clock shows: it never goes back", now.Format(time.RFC3339))
		} else if to.Sub(now) > longestAdvance {
			in.Fail("to", "must be within %s of the clock's time", clock.Describe(longestAdvance))
		}
	}
	if err := in.Err(); err != nil {
		return to, err
	}
	if ahead+to.Sub(now) > furthestAhead {
		return to, problem.New(problem.InvalidState,
			"the clock can be at most %s ahead: start again with a new data folder", clock.Describe(furthestAhead))
	}
	return to, nil
}

// Steady keeps the clock from jumping under a request that writes, which would date one act at two distant times.
// The request that advances the clock is left out, since it waits for those jumps.
func (s *Service) Steady(next http.Handler) http.Handler {
	if s == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/test-clock") {
			s.requests.RLock()
			defer s.requests.RUnlock()
		}
		next.ServeHTTP(w, r)
	})
}
