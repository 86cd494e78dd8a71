package pgtest_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/dev/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestDatabasesShareNothing(t *testing.T) {
	t.Parallel()
	opened, other := pgtest.Open(t), pgtest.Connect(t, pgtest.URL(t))

	assert.Equal(t, "default", pgtest.Value[string](t, opened, `SELECT name FROM tenants`))
	assert.Zero(t, pgtest.Value[int](t, other, `SELECT count(*) FROM tenants`))
}

func TestAnOpenedDatabaseTakesAPosting(t *testing.T) {
	t.Parallel()
	db, actor := pgtest.Open(t), access.CommandLine(pgtest.Tenant)
	committer := ledger.NewCommitter(db, ledger.DefaultBatching)
	t.Cleanup(committer.Close)
	books := ledger.NewService(db, committer, nil)
	bank, err := books.OpenAccount(t.Context(), actor, nil,
		wire.NewAccount{Currency: "USD", Type: wire.AccountTypeAsset})
	require.NoError(t, err)
	wallet, err := books.OpenAccount(t.Context(), actor, nil, wire.NewAccount{Currency: "USD"})
	require.NoError(t, err)

	posted, err := books.PostTransaction(t.Context(), actor, nil, wire.NewTransaction{
		Postings: []wire.NewPosting{{From: bank.ID, To: wallet.ID, Amount: "12.50", Currency: "USD"}},
	})
	require.NoError(t, err)

	stored, err := books.GetTransaction(t.Context(), actor, posted.ID)
	require.NoError(t, err)
	assert.Equal(t, posted, stored)
}

// It is not parallel, so that each database it leaves is the next to be taken.
func TestADatabaseIsReusedOnlyAsGoodAsNew(t *testing.T) {
	const identity = `SELECT oid::text FROM pg_database WHERE datname = current_database()`
	for change, reusable := range map[string]bool{
		`SELECT nextval('event_positions')`:                         true,
		`DROP INDEX approvals_due`:                                  false,
		`ALTER TABLE entries DISABLE TRIGGER USER`:                  false,
		`ALTER TABLE approvals DROP CONSTRAINT two_people`:          false,
		`GRANT SELECT ON entries TO PUBLIC`:                         false,
		`UPDATE schema_floor SET version = version + 1`:             false,
		`CREATE FUNCTION answer() RETURNS int RETURN 42`:            false,
		`INSERT INTO tenants (name, time_zone) VALUES ('b', 'UTC')`: true,
	} {
		var before, oldURL string
		t.Run("change", func(t *testing.T) {
			db := pgtest.Open(t)
			pgtest.Exec(t, db, change)
			before, oldURL = pgtest.Value[string](t, db, identity), db.Config().ConnString()
		})
		t.Run("next", func(t *testing.T) {
			url := pgtest.URL(t)
			db := pgtest.Connect(t, url)
			assert.Equal(t, reusable, pgtest.Value[string](t, db, identity) == before, change)
			assert.NotEqual(t, oldURL, url)
			assert.Zero(t, pgtest.Value[int](t, db, `SELECT count(*) FROM tenants`))
			assert.Equal(t, 1, pgtest.Value[int](t, db, `SELECT nextval('event_positions')`))
		})
	}
}

func TestASessionIsReusedOnlyAsGoodAsNew(t *testing.T) {
	var session int
	var stranger *pgx.Conn
	t.Run("change", func(t *testing.T) {
		db := pgtest.Open(t)
		pgtest.Exec(t, db, `SET enable_seqscan = on; SET payloom.closing = 'on'; SELECT pg_advisory_lock(1);
			CREATE TEMPORARY TABLE notes (); LISTEN news; INSERT INTO tenants (name, time_zone) VALUES ('b', 'UTC')`)
		session = pgtest.Value[int](t, db, `SELECT pg_backend_pid()`)
		var err error
		stranger, err = pgx.Connect(t.Context(), db.Config().ConnString())
		require.NoError(t, err)
	})
	t.Run("next", func(t *testing.T) {
		db := pgtest.Open(t)
		require.Equal(t, session, pgtest.Value[int](t, db, `SELECT pg_backend_pid()`))
		assert.Equal(t, "off", pgtest.Value[string](t, db, `SHOW enable_seqscan`))
		assert.Empty(t, pgtest.Value[string](t, db, `SHOW payloom.closing`))
		assert.Zero(t, pgtest.Value[int](t, db, `SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'`))
		assert.Zero(t, pgtest.Value[int](t, db, `SELECT count(*) FROM pg_listening_channels()`))
		assert.True(t, pgtest.Value[bool](t, db, `SELECT to_regclass('notes') IS NULL`))
		assert.Equal(t, 1, pgtest.Value[int](t, db, `SELECT count(*) FROM tenants`))
		assert.Error(t, stranger.Ping(t.Context()))
	})
}
