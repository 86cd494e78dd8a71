package postgres_test

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/dev/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestProcessesThatMigrateAtOnceTakeTurns(t *testing.T) {
	t.Parallel()
	url := pgtest.BlankURL(t)
	files, err := filepath.Glob("migrations/*.sql")
	require.NoError(t, err)

	applied := make([]int, 4)
	var processes sync.WaitGroup
	for n := range applied {
		db := pgtest.Connect(t, url)
		processes.Go(func() {
			var err error
			applied[n], err = db.Migrate(t.Context())
			assert.NoError(t, err)
		})
	}
	processes.Wait()

	assert.ElementsMatch(t, []int{len(files), 0, 0, 0}, applied)
	assert.NoError(t, pgtest.Connect(t, url).CheckSchema(t.Context()))
}

func TestCheckSchemaAsksForMigrate(t *testing.T) {
	t.Parallel()
	blank, behind := pgtest.Connect(t, pgtest.BlankURL(t)), pgtest.Open(t)
	pgtest.Exec(t, behind,
		`DELETE FROM goose_db_version WHERE version_id = (SELECT max(version_id) FROM goose_db_version)`)

	assert.ErrorContains(t, blank.CheckSchema(t.Context()), "payloom migrate")
	assert.ErrorContains(t, behind.CheckSchema(t.Context()), "payloom migrate")
}

// During a rolling upgrade the old build starts on the new build's schema.
func TestCheckSchemaAcceptsANewerSchema(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	pgtest.Exec(t, db, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)

	assert.NoError(t, db.CheckSchema(t.Context()))
}

func TestASchemaThatRulesThisBuildOutIsRefused(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	require.NoError(t, db.CheckReady(t.Context()))
	pgtest.Exec(t, db, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true); UPDATE schema_floor
		SET version = 99999`)

	_, migrating := db.Migrate(t.Context())
	for _, err := range []error{db.CheckSchema(t.Context()), db.CheckReady(t.Context()), migrating} {
		assert.ErrorContains(t, err, "needs a build that knows migration 99999")
	}
}

// A reset would lift the migrator's limit, and traffic would queue behind the next statement that waits for a table.
func TestNoMigrationResetsTheLockTimeout(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("migrations/*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.NotRegexp(t, `(?i)RESET\s+(lock_timeout|ALL)`, string(text), file)
	}
}

func TestAReadOnlyDatabaseIsNotReady(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	first := pgtest.Connect(t, url)
	pgtest.Exec(t, first,
		`ALTER DATABASE `+first.Config().ConnConfig.Database+` SET default_transaction_read_only = on`)

	assert.ErrorContains(t, pgtest.Connect(t, url).CheckReady(t.Context()), "read-only")
}

func TestAMigrationThatWaitsForATableLetsTrafficPass(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	report := pgtest.Begin(t, db)
	pgtest.Exec(t, report, `SELECT FROM tenants`)
	next := fstest.MapFS{
		"99999_motto.sql": {Data: []byte("-- +goose Up\nALTER TABLE tenants ADD COLUMN motto text;\n")},
	}

	var migration sync.WaitGroup
	migration.Go(func() {
		applied, err := db.MigrateTo(t.Context(), next)
		assert.NoError(t, err)
		assert.Equal(t, 1, applied)
	})
	pgtest.AwaitBlocked(t, db, 1)
	// This queues behind the migration, and would time out if that kept its place.
	pgtest.Exec(t, db, `INSERT INTO tenants (name, time_zone) VALUES ('shop', 'UTC')`)
	require.NoError(t, report.Rollback(t.Context()))
	migration.Wait()

	assert.Equal(t, 2, pgtest.Value[int](t, db, `SELECT count(*) FROM tenants WHERE motto IS NULL`))
}

// One that runs outside a transaction may be cut off anywhere, and is then run again from its start.
func TestMigrationsOutsideATransactionCanBeRepeated(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t)
	files, err := filepath.Glob("migrations/*.sql")
	require.NoError(t, err)
	again := fstest.MapFS{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		if bytes.Contains(text, []byte("+goose NO TRANSACTION")) {
			again["9"+filepath.Base(file)] = &fstest.MapFile{Data: text}
		}
	}

	applied, err := db.MigrateTo(t.Context(), again)
	require.NoError(t, err)
	assert.Len(t, again, applied)
	assert.NoError(t, db.CheckReady(t.Context()))
}

func TestSessionsSayWhoseTheyAre(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "payloom", pgtest.Value[string](t, pgtest.Open(t), `SHOW application_name`))
}
