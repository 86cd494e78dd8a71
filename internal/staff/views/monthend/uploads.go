package monthend

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// MaxUploads is how many waiting statements are listed.
const MaxUploads = 100

// An upload waits while its proposal is open. Otherwise it waits until a run of it begins or is turned down, or a
// later run takes its days from another file.
const selectUploads = `
	WITH uploads AS (
		SELECT *, coalesce(first_day, date) AS first, coalesce(last_day, date) AS last FROM statements
		WHERE tenant = $1 AND source = 'upload' AND coalesce(first_day, date) <= $3 AND coalesce(last_day, date) >= $2
	), runs AS MATERIALIZED (
		SELECT r.id, r.channel, r.statement_id, r.status, r.created_at, r.approval_id, a.status AS decision,
			coalesce(first_day, date) AS first, coalesce(last_day, date) AS last
		FROM reconciliations r LEFT JOIN approvals a ON a.id = r.approval_id
		WHERE r.tenant = $1 AND r.created_at >= (SELECT min(created_at) FROM uploads)
			AND coalesce(last_day, date) >= (SELECT min(first) FROM uploads)
			AND coalesce(first_day, date) <= (SELECT max(last) FROM uploads)
	), latest AS (
		SELECT DISTINCT ON (statement_id) *, status = 'proposed' AND decision = 'pending' AS proposed
		FROM runs ORDER BY statement_id, created_at DESC, id DESC
	)
	SELECT u.id, u.channel, u.first, u.last,
		CASE WHEN proposed THEN 'awaiting_approval' WHEN latest.status = 'failed' THEN 'failed' ELSE 'not_run' END,
		latest.id, CASE WHEN proposed THEN latest.approval_id END, u.actor, u.created_at, count(*) OVER ()
	FROM uploads u LEFT JOIN latest ON latest.statement_id = u.id
	WHERE proposed OR latest.status IS DISTINCT FROM 'running'
		AND coalesce(decision, '') NOT IN ('approved', 'rejected', 'withdrawn')
		AND NOT EXISTS (SELECT FROM runs WHERE status = 'completed' AND statement_id = u.id)
		AND NOT EXISTS (
			SELECT FROM runs r WHERE r.channel = u.channel AND r.status = 'completed' AND r.created_at > u.created_at
				AND r.first <= u.first AND r.last >= u.last
				AND NOT EXISTS (SELECT FROM statements WHERE id = r.statement_id AND files = '[]'))
	ORDER BY u.id LIMIT $4`

// waitingUploads returns the oldest of them, and how many there are.
func (m month) waitingUploads(ctx context.Context) (oldest []wire.WaitingUpload, total int, err error) {
	oldest, err = postgres.All(ctx, m.tx, func(row pgx.CollectableRow) (u wire.WaitingUpload, err error) {
		err = row.Scan(&u.Statement, &u.Channel, (*calendar.Date)(&u.From), (*calendar.Date)(&u.Through), &u.Status,
			&u.Run, &u.Approval, &u.Actor, &u.CreatedAt, &total)
		return u, err
	}, selectUploads, m.tenant, m.from, m.to, MaxUploads)
	return oldest, total, err
}
