package testclock

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// mostListed bounds the events that an advance keeps. It counts the others.
const mostListed = 1000

type advance struct {
	ID            id.Audit
	Tenant        id.Tenant
	Status        wire.ClockAdvanceStatus
	From, To      time.Time
	FailureDetail string
	Happened      []wire.Happening
	Unlisted      int
}

const selectAdvances = `
	SELECT id, tenant, status, moves_from, moves_to, failure_detail, happened, unlisted FROM clock_advances`

var scanAdvance = pgx.RowToStructByPos[advance]

func (a advance) wire() wire.ClockAdvance {
	for n := range a.Happened {
		a.Happened[n].At = a.Happened[n].At.UTC()
	}
	return wire.ClockAdvance{
		ID: a.ID, Status: a.Status, From: a.From, To: a.To, FailureDetail: a.FailureDetail,
		Happened: a.Happened, Unlisted: a.Unlisted,
	}
}

func (a advance) insert(ctx context.Context, tx pgx.Tx) error {
	inserted, err := tx.Exec(ctx, `
		INSERT INTO clock_advances (id, tenant, status, moves_from, moves_to, feed_position)
		VALUES ($1, $2, $3, $4, $5, last_event_position()) ON CONFLICT DO NOTHING`,
		a.ID, a.Tenant, a.Status, a.From, a.To)
	if err == nil && inserted.RowsAffected() == 0 {
		return problem.New(problem.InvalidState, "the clock is being advanced already: wait until that has ended")
	}
	return err
}

func (s *Service) load(ctx context.Context, advanceID id.Audit) (advance, error) {
	return postgres.One(ctx, s.DB, scanAdvance, problem.Missing("advance", advanceID),
		selectAdvances+` WHERE id = $1`, advanceID)
}

// noteEvents adds the tenant's new events to an advance. They are copied, since a long advance outlasts the time for
// which events are kept. Postings are left out: each goes with an event that says more.
func noteEvents(ctx context.Context, q postgres.Querier, a advance) error {
	_, err := q.Exec(ctx, `
		WITH advance AS (
			SELECT feed_position, $3 - jsonb_array_length(happened) AS room FROM clock_advances WHERE id = $1
		), fresh AS (
			SELECT position, row_number() OVER (ORDER BY position) <= room AS listed, jsonb_build_object(
				'at', created_at, 'type', type, 'object', data ->> 'id',
				'detail', concat_ws(' ', (data ->> 'amount') || ' ' || (data ->> 'currency'),
					(data ->> 'channel') || ' ' || (data ->> 'date'),
					CASE WHEN data -> 'channel' IS NULL THEN data ->> 'date' END)) AS happening
			FROM events, advance WHERE tenant = $2 AND position > feed_position AND transaction_id IS NULL
		)
		UPDATE clock_advances SET (happened, unlisted, feed_position) = (
			SELECT happened || coalesce(jsonb_agg(happening ORDER BY position) FILTER (WHERE listed), '[]'),
				unlisted + count(*) FILTER (WHERE NOT listed), coalesce(max(position), feed_position)
			FROM fresh)
		WHERE id = $1`, a.ID, a.Tenant, mostListed)
	return err
}

// end stores how an advance has ended: completed, unless there is a failure to tell.
func (s *Service) end(ctx context.Context, a advance, failure string) error {
	status := wire.ClockAdvanceStatusCompleted
	if failure != "" {
		status = wire.ClockAdvanceStatusFailed
	}
	return s.DB.InTx(ctx, func(tx pgx.Tx) error {
		if err := noteEvents(ctx, tx, a); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE clock_advances SET status = $2, failure_detail = $3 WHERE id = $1`,
			a.ID, status, failure)
		return err
	})
}
