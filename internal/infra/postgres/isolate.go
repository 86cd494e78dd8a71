package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const partsAtOnce = 4

// OptionsFor returns the options of a transaction that works for that many callers. One that serves several gives up
// on a lock early, because they all wait for the one row that is stuck.
func OptionsFor(callers int) pgx.TxOptions {
	if callers == 1 {
		return pgx.TxOptions{BeginQuery: Begin}
	}
	return pgx.TxOptions{BeginQuery: Begin + `; SET LOCAL lock_timeout = '1s'`}
}

// Isolate tries work for all the items at once. If that fails, it tries parts of them side by side, until the items at
// fault stand alone. Those go to fail, as does any part that meets an outage. Both may be called concurrently.
func Isolate[T any](items []T, try func([]T) error, fail func([]T, error)) {
	err := survive(items, try)
	switch {
	case err == nil:
	case len(items) == 1 || IsOutage(err):
		fail(items, err)
	default:
		// Each round may cost a wait for a lock, so there are many parts and few rounds.
		const few = 16
		size := 1
		if len(items) > few {
			size = int(math.Sqrt(float64(len(items))))
		}
		var parts errgroup.Group
		parts.SetLimit(partsAtOnce)
		for part := range slices.Chunk(items, size) {
			parts.Go(func() error {
				Isolate(part, try, fail)
				return nil
			})
		}
		_ = parts.Wait()
	}
}

// survive turns a panic into an error, since one bad row can cause either.
func survive[T any](items []T, try func([]T) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return try(items)
}

// ErrUnchecked means that nothing may be decided yet. It is no problem of the caller's, so the work is tried again.
var ErrUnchecked = errors.New("the database has restarted, and a worker has yet to check that it lost nothing")

// IsOutage reports whether any other work would have failed too, whatever its rows.
func IsOutage(err error) bool {
	return errors.Is(err, ErrUnchecked) || errors.Is(err, context.Canceled) ||
		IsUnavailable(err) && !IsContention(err)
}

// IsContention reports whether the work lost to another transaction's locks.
func IsContention(err error) bool { return IsLockTimeout(err) || sqlState(err) == deadlockDetected }
