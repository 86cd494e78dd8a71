package views

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/switches"
)

// Health is judged by a channel's latest calls, from every process. A decline is an answer, and counts for it.
const (
	healthWindow = time.Hour
	healthCalls  = 200
	// It is down when this many of its latest calls have had no answer, and degraded when one in ten has not.
	downAfter     = 5
	degradedShare = 10
)

// Condition is how a channel is doing.
type Condition string

// The conditions.
const (
	Healthy  Condition = "healthy"
	Degraded Condition = "degraded"
	Down     Condition = "down"
	Idle     Condition = "idle"
	Paused   Condition = "paused"
)

// Health is a channel's last hour.
type Health struct {
	Channel           string
	Condition         Condition
	Calls, Unanswered int
	LastError         string
	Reconciled        calendar.Date // the latest day with a completed run
}

type call struct {
	Unanswered bool
	Detail     string
}

// Health returns that of each of the tenant's channels.
func (r *Reader) Health(ctx context.Context, actor access.Actor) ([]Health, error) {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return nil, err
	}
	positions, err := switches.Read(ctx, r.db, actor.Tenant)
	if err != nil {
		return nil, err
	}
	var all []Health
	for _, channel := range r.channels(actor.Tenant) {
		calls, err := postgres.All(ctx, r.db, pgx.RowToStructByPos[call], `
			SELECT answer IN ('unknown', 'unsent'), detail FROM exchanges
			WHERE channel = $1 AND started_at > business_now() - $2::interval AND answer IS NOT NULL
				ORDER BY started_at DESC LIMIT $3`,
			channel, healthWindow, healthCalls)
		if err != nil {
			return nil, err
		}
		health := judge(channel, calls)
		if slices.Contains(positions.PausedChannels, channel) {
			health.Condition = Paused
		}
		health.Reconciled, err = postgres.One(ctx, r.db, pgx.RowTo[calendar.Date], nil,
			`SELECT max(date) FROM reconciliations
			WHERE channel = $1 AND status = 'completed' AND statement_id IS NOT NULL`, channel)
		if err != nil {
			return nil, err
		}
		all = append(all, health)
	}
	return all, nil
}

// judge takes calls newest first.
func judge(channel string, calls []call) Health {
	health := Health{Channel: channel, Condition: Healthy, Calls: len(calls)}
	for _, c := range slices.Backward(calls) {
		if c.Unanswered {
			health.Unanswered++
			health.LastError = c.Detail
		}
	}
	switch {
	case len(calls) == 0:
		health.Condition = Idle
	case len(calls) >= downAfter && !slices.ContainsFunc(calls[:downAfter], func(c call) bool { return !c.Unanswered }):
		health.Condition = Down
	case health.Unanswered*degradedShare >= len(calls):
		health.Condition = Degraded
	}
	return health
}
