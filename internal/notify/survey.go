package notify

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	// A delivery is due from the start of the transaction that writes it, and so appears a little in the past.
	lookBack = 5 * time.Second
	// One that took longer still is found by a survey from the very beginning.
	fullSurveyEvery = 20 * time.Second
)

// head is where a destination's two queues begin: its first retries, and the others.
//
// A delivery that was sent stays in the index of those that are due until the next vacuum. Reading from the head
// passes over these, so neither a claim nor a survey costs more for what was sent before it.
type head struct{ retries, others time.Time }

// backlog is a destination for which something is due.
type backlog struct {
	destination
	Retries, Others time.Time
	Ready           bool // neither paused nor asked to wait
}

func (b backlog) head() head { return head{b.Retries, b.Others} }

// surveyor finds the backlogs, and remembers where each began.
type surveyor struct {
	db       *postgres.DB
	backlogs []backlog
	at       time.Time // of the last survey, by the database's clock: other destinations had nothing due then
	fullAt   time.Time
}

const selectBacklogs = `
	SELECT ` + destinationColumns + `, coalesce(retries.due_at, now()), coalesce(others.due_at, now()),
		status = 'enabled' AND ` + notBusy + `
	FROM destinations d
	LEFT JOIN unnest($1::text[], $2::timestamptz[], $3::timestamptz[]) AS known (destination, retries, others)
		ON known.destination = d.id
	LEFT JOIN LATERAL (
		SELECT due_at FROM deliveries WHERE destination = d.id AND status = 'pending' AND first_retry
			AND due_at BETWEEN coalesce(known.retries, $4) - $5::interval AND now() ORDER BY due_at LIMIT 1
	) retries ON true
	LEFT JOIN LATERAL (
		SELECT due_at FROM deliveries WHERE destination = d.id AND status = 'pending' AND NOT first_retry
			AND due_at BETWEEN coalesce(known.others, $4) - $5::interval AND now() ORDER BY due_at LIMIT 1
	) others ON true
	WHERE status <> 'deleted' AND coalesce(retries.due_at, others.due_at) IS NOT NULL`

// survey returns the destinations that have something due, as they now stand.
func (s *surveyor) survey(ctx context.Context) ([]backlog, error) {
	if time.Since(s.fullAt) > fullSurveyEvery {
		s.backlogs, s.at, s.fullAt = nil, time.Time{}, time.Now()
	}
	var (
		known           []id.Destination
		retries, others []time.Time
	)
	for _, b := range s.backlogs {
		known, retries, others = append(known, b.ID), append(retries, b.Retries), append(others, b.Others)
	}
	var (
		batch pgx.Batch
		found []backlog
		at    time.Time
	)
	postgres.Each(queueInIndexOrder(&batch, selectBacklogs, known, retries, others, s.at, lookBack),
		pgx.RowToStructByPos[backlog], func(b backlog) { found = append(found, b) })
	postgres.Each(batch.Queue(`SELECT now()`), pgx.RowTo[time.Time], func(now time.Time) { at = now })
	if err := s.db.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, err
	}
	s.backlogs, s.at = found, at
	return found, nil
}
