package restore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// A promotion and a recovery to a point in time each start a new timeline, which leads the log's file name.
const currentTimeline = `(SELECT system_identifier FROM pg_control_system())
	|| '/' || left(pg_walfile_name(pg_current_wal_lsn()), 8)`

const awaitsStandby = `current_setting('synchronous_standby_names') <> ''
	AND current_setting('synchronous_commit') NOT IN ('off', 'local')`

// identity is how the database differs from what it was at its last mark.
type identity struct {
	Copied      bool // it was loaded from a dump, or made from another database
	NewTimeline bool
	Synchronous bool   // its commits waited for a standby
	Mark        *int64 // nil from the start of a restore until the next mark
	MarkedAt    time.Time
}

// signOfRestore says what shows that the database has gone back in time, or nothing if it has not.
// The outside mark is nil if Temporal has none.
func (i identity) signOfRestore(outside *int64) string {
	switch {
	case i.Copied:
		return "the database was loaded from a dump, or copied"
	case i.Mark == nil:
		return "" // That restore has been noticed already.
	case outside == nil && i.NewTimeline:
		return "the database is on another timeline, and Temporal has no mark to show that it lost nothing"
	case outside != nil && *outside > *i.Mark:
		return "the database is behind its mark in Temporal"
	case i.NewTimeline && !i.Synchronous:
		return "the database is on another timeline, and its commits did not wait for a standby"
	}
	return ""
}

// lockIdentity gives the database an identity if it has none yet. A new one has nothing to forget, and needs no check.
func lockIdentity(ctx context.Context, tx pgx.Tx) (identity, error) {
	_, err := tx.Exec(ctx, `
		INSERT INTO database_identity (database_oid, timeline, mark, marked_at, server_started_at)
		SELECT database_oid, `+currentTimeline+`, 0, (`+lastEventTime+`),
			CASE WHEN NOT EXISTS (SELECT FROM accounts) THEN server_started_at END
		FROM database_now WHERE NOT EXISTS (SELECT FROM database_identity WHERE only_row) ON CONFLICT DO NOTHING`)
	if err != nil {
		return identity{}, err
	}
	return postgres.One(ctx, tx, pgx.RowToStructByPos[identity], pgx.ErrNoRows, `
		SELECT i.xmin <> written_by::xid OR i.database_oid <> n.database_oid, timeline <> `+currentTimeline+`,
			synchronous, mark, marked_at
		FROM database_identity i, database_now n WHERE only_row FOR UPDATE OF i`)
}

// storeIdentity takes the database for what it is now. Without a mark, it is still to be compared with Temporal's.
func storeIdentity(ctx context.Context, tx pgx.Tx, mark *int64) error {
	_, err := tx.Exec(ctx, `
		UPDATE database_identity SET written_by = pg_current_xact_id(), database_oid = n.database_oid,
			timeline = `+currentTimeline+`, synchronous = `+awaitsStandby+`, mark = $1, marked_at = $2,
			server_started_at = CASE WHEN $1::bigint IS NOT NULL THEN n.server_started_at END
		FROM database_now n WHERE only_row`, mark, postgres.Now())
	return err
}
