package pgtest

import (
	"context"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

var (
	// left has the databases of tests that have ended. Emptying one costs a fraction of copying
	// the template's five hundred files, and removing them.
	left   []string
	leftMu sync.Mutex
	// pristine is the template's fingerprint.
	pristine string
)

// fingerprint changes with the schema, its grants and statistics, and the rows that migrations write.
const fingerprint = `
	SELECT count(*) || '/' || sum(xmin::text::bigint) FROM (
		SELECT xmin FROM pg_class UNION ALL SELECT xmin FROM pg_attribute UNION ALL SELECT xmin FROM pg_constraint
		UNION ALL SELECT xmin FROM pg_trigger UNION ALL SELECT xmin FROM pg_proc UNION ALL SELECT xmin FROM pg_namespace
		UNION ALL SELECT xmin FROM pg_statistic WHERE starelid >= 16384
		UNION ALL SELECT xmin FROM pg_db_role_setting WHERE setdatabase = (SELECT oid FROM pg_database
			WHERE datname = current_database())
		UNION ALL SELECT xmin FROM goose_db_version UNION ALL SELECT xmin FROM schema_floor
	) written`

// The replica role silences foreign keys, and the triggers that keep the books from being deleted.
const empty = `
	SET session_replication_role = replica;
	DO $$ DECLARE name regclass; BEGIN
		FOR name IN SELECT oid FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
			AND relname NOT IN ('goose_db_version', 'schema_floor') AND pg_relation_size(oid) > 0
		LOOP EXECUTE 'DELETE FROM ' || name; END LOOP;
		DELETE FROM unverified_changes; -- Its triggers are never silent, and have noted these deletions.
		PERFORM setval(seqrelid, seqstart, false) FROM pg_sequence WHERE seqrelid::regclass::text NOT LIKE 'goose%';
		PERFORM pg_stat_reset();
	END $$`

func leave(name string) {
	leftMu.Lock()
	defer leftMu.Unlock()
	left = append(left, name)
}

func takeLeft() (name string, found bool) {
	leftMu.Lock()
	defer leftMu.Unlock()
	if found = len(left) > 0; found {
		name, left = left[len(left)-1], left[:len(left)-1]
	}
	return name, found
}

// reuse empties a database that was left, if its test has changed nothing but rows.
// It gets a new name, so that nothing which that test left running can reach it.
func reuse(ctx context.Context, t testing.TB, admin *pgx.Conn) (name string, reused bool) {
	t.Helper()
	used, found := takeLeft()
	if !found {
		return "", false
	}
	name = newName()
	if _, err := admin.Exec(ctx, "ALTER DATABASE "+used+" RENAME TO "+name); err != nil {
		return "", false // Something is still connected.
	}
	conn := connect(ctx, t, name)
	defer conn.Close(ctx)
	var now string
	if err := conn.QueryRow(ctx, fingerprint).Scan(&now); err != nil {
		return "", false
	}
	if now != pristine {
		return "", false
	}
	_, err := conn.Exec(ctx, empty)
	require.NoError(t, err)
	return name, true
}
