package pgtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payloom/payloom/internal/dev/devstack"
)

// database is a copy of the template, which one test after another uses.
// Emptying it costs a fraction of copying five hundred files.
type database struct {
	name string
	// pools stay open between the tests that call [Open] or [OpenWarm].
	pools map[poolKey]*pgxpool.Pool
	// janitor empties the database. It is not of a pool, because a change of role would drop a session's plans.
	janitor *pgx.Conn
}

// janitorName is the application_name of a janitor's session.
const janitorName = "pgtest"

var (
	// left has the databases of tests that have ended.
	left   []*database
	leftMu sync.Mutex
	// pristine is the template's fingerprint.
	pristine struct{ schema, statistics string }

	errChanged = errors.New("its last test has changed more than rows")
)

// keeping says what a test takes over from the one before.
type keeping int

const (
	keepNothing keeping = iota
	keepSessions
	keepStatisticsToo
)

// fingerprint has two parts. One changes with the schema, its grants and the rows that migrations write, and the
// other with the statistics.
// A session leaves its schema for temporary tables behind, which does no harm.
const fingerprint = `
	SELECT count(*) || '/' || sum(xmin::text::bigint), (
		SELECT concat(count(*), '/', sum(xmin::text::bigint)) FROM pg_statistic WHERE starelid >= 16384
	) FROM (
		SELECT xmin FROM pg_class UNION ALL SELECT xmin FROM pg_attribute UNION ALL SELECT xmin FROM pg_constraint
		UNION ALL SELECT xmin FROM pg_trigger UNION ALL SELECT xmin FROM pg_proc
		UNION ALL SELECT xmin FROM pg_namespace WHERE nspname !~ '^pg_(toast_)?temp_'
		UNION ALL SELECT xmin FROM pg_db_role_setting WHERE setdatabase = (SELECT oid FROM pg_database
			WHERE datname = current_database())
		UNION ALL SELECT xmin FROM goose_db_version UNION ALL SELECT xmin FROM schema_floor
	) written`

// The janitor's replica role silences foreign keys, and the triggers that keep the books from being deleted.
const empty = `
	DO $$ DECLARE name regclass; BEGIN
		FOR name IN SELECT oid FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
			AND relname NOT IN ('goose_db_version', 'schema_floor') AND pg_relation_size(oid) > 0
		LOOP EXECUTE 'DELETE FROM ' || name; END LOOP;
		DELETE FROM unverified_changes; -- Its triggers are never silent, and have noted these deletions.
		PERFORM setval(seqrelid, seqstart, false) FROM pg_sequence WHERE seqrelid::regclass::text NOT LIKE 'goose%';
		PERFORM pg_stat_reset();
	END $$`

// resetSession is DISCARD ALL, except that prepared statements and plans are kept.
// Statistics that a session has yet to report would count as the next test's.
const resetSession = `CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ALL; UNLISTEN *;
	SELECT pg_advisory_unlock_all(), pg_stat_force_next_flush(); DISCARD TEMP; DISCARD SEQUENCES`

const endStrangers = `
	SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
	WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> ALL ($1)`

func leave(d *database) {
	leftMu.Lock()
	defer leftMu.Unlock()
	left = append(left, d)
}

// takeLeft returns the database that was left last, or nil.
func takeLeft() (d *database) {
	leftMu.Lock()
	defer leftMu.Unlock()
	if len(left) > 0 {
		d, left = left[len(left)-1], left[:len(left)-1]
	}
	return d
}

// reuse readies a database that was left, with its sessions if they are to be kept and are sound.
// Otherwise it gets a new name, so that nothing which its last test left running can reach it.
func (d *database) reuse(ctx context.Context, server *devstack.Postgres, keep keeping) error {
	if keep == keepNothing || d.resetSessions(ctx) != nil {
		d.disconnect(ctx)
		if err := d.rename(ctx, server); err != nil {
			return err
		}
		if err := d.connectJanitor(ctx, server); err != nil {
			return err
		}
	}
	var schema, statistics string
	if err := d.janitor.QueryRow(ctx, fingerprint).Scan(&schema, &statistics); err != nil {
		return err
	}
	if schema != pristine.schema || statistics != pristine.statistics && keep != keepStatisticsToo {
		return errChanged
	}
	_, err := d.janitor.Exec(ctx, empty)
	return err
}

// resetSessions makes the pools' sessions as good as new, and ends all others.
func (d *database) resetSessions(ctx context.Context) error {
	if d.janitor == nil {
		return errors.New("it has no sessions")
	}
	own := []uint32{d.janitor.PgConn().PID()}
	for key, pool := range d.pools {
		sessions, err := resetPool(ctx, pool)
		if err != nil {
			pool.Close()
			delete(d.pools, key)
		}
		own = append(own, sessions...)
	}
	_, err := d.janitor.Exec(ctx, endStrangers, own)
	return err
}

// resetPool returns the process IDs of the pool's sessions.
func resetPool(ctx context.Context, pool *pgxpool.Pool) (sessions []uint32, err error) {
	// A connection whose query was canceled, as a test's last ones often are, takes a moment to close.
	const tries = 20
	for try := 0; try < tries && pool.Stat().TotalConns() > pool.Stat().IdleConns(); try++ {
		<-time.After(Poll)
	}
	conns := pool.AcquireAllIdle(ctx)
	if len(conns) == 0 || len(conns) != int(pool.Stat().TotalConns()) {
		err = errors.New("the pool is closed, or still in use")
	}
	afterConnect := pool.Config().AfterConnect
	for _, conn := range slices.Backward(conns) { // The pool's favorite, which has the most plans, stays that.
		_, resetErr := conn.Exec(ctx, resetSession)
		err = errors.Join(err, resetErr, afterConnect(ctx, conn.Conn()))
		sessions = append(sessions, conn.Conn().PgConn().PID())
		conn.Release()
	}
	return sessions, err
}

// rename fails if something is still connected.
func (d *database) rename(ctx context.Context, server *devstack.Postgres) error {
	used := d.name
	d.name = newName()
	return administer(ctx, server, "ALTER DATABASE "+used+" RENAME TO "+d.name)
}

func (d *database) connectJanitor(ctx context.Context, server *devstack.Postgres) (err error) {
	d.janitor, err = pgx.Connect(ctx,
		fmt.Sprintf("%s&application_name=%s&session_replication_role=replica", server.URL(d.name), janitorName))
	return err
}

func (d *database) disconnect(ctx context.Context) {
	for _, pool := range d.pools {
		pool.Close()
	}
	clear(d.pools)
	if d.janitor != nil {
		_ = d.janitor.Close(ctx) // It fails only if the session has ended already.
	}
	d.janitor = nil
}
