package testclock

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Follow puts this process on the database's business time.
func Follow(ctx context.Context, db *postgres.DB) error {
	ahead, err := postgres.ClockAhead(ctx, db)
	clock.MoveAhead(ahead)
	return err
}

// RefuseIfMoved returns an error if the database's clock has ever been advanced.
func RefuseIfMoved(ctx context.Context, db *postgres.DB) error {
	ahead, err := postgres.ClockAhead(ctx, db)
	if err == nil && ahead > 0 {
		err = fmt.Errorf("a test clock has moved this database %s ahead, so only `payloom up` can run it: "+
			"production needs a database of its own", clock.Describe(ahead))
	}
	return err
}

// outsider returns a configured channel that does not follow the clock, if there is one.
func (s *Service) outsider() (name string, found bool) {
	for _, channel := range s.Configured {
		if !slices.Contains(s.Pretend, channel) {
			return channel, true
		}
	}
	return "", false
}

// CheckChannels returns an error if the clock is ahead, and a channel is configured that does not follow it.
func (s *Service) CheckChannels() error {
	if channel, found := s.outsider(); found && clock.Ahead() > 0 {
		return fmt.Errorf("the test clock of this data folder is %s ahead, and the channel %q keeps real time: "+
			"take it out of the configuration, or choose a new folder with --data",
			clock.Describe(clock.Ahead()), channel)
	}
	return nil
}

// checkOwnBooks refuses books that may hold real money. Even a provider's test mode keeps real time.
func (s *Service) checkOwnBooks(ctx context.Context, tx pgx.Tx) error {
	if channel, found := s.outsider(); found {
		return problem.New(problem.InvalidState, "the channel %q keeps real time, so the clock cannot move: "+
			"use a data folder that has only the channels that `payloom up` comes with", channel)
	}
	var used string
	var restoring bool
	err := tx.QueryRow(ctx, `
		SELECT coalesce(
			(SELECT channel FROM orders WHERE channel <> ALL($1) LIMIT 1),
			(SELECT channel FROM accounts WHERE channel <> ALL($1) LIMIT 1), ''), in_progress
		FROM restore_status`, append([]string{"", "balance"}, s.Pretend...)).Scan(&used, &restoring)
	switch {
	case err != nil:
		return err
	case used != "":
		return problem.New(problem.InvalidState, "these books have used the channel %q, so their money may be real "+
			"and the clock cannot move: use a new data folder", used)
	case restoring:
		return problem.New(problem.InvalidState, "the clock cannot move until the database's restore is resumed")
	}
	return nil
}

// hasVisitors reports whether another Payloom process is connected. It read the clock when it began, and would
// go on at the old time.
func hasVisitors(ctx context.Context, tx pgx.Tx) (found bool, err error) {
	err = tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = 'payloom')`,
	).Scan(&found)
	return found, err
}
