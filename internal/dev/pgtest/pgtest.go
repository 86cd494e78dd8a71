// Package pgtest gives each test a database of its own on a real PostgreSQL.
//
// A package's tests share one server, which starts when the first of them asks for it:
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Tenant exists in every database that [Open] returns. It keeps its books in UTC.
const Tenant id.Tenant = "default"

const (
	template = "migrated"
	poolSize = 16
)

var (
	inMain    bool
	stack     *devstack.Stack
	server    = sync.OnceValues(start)
	databases atomic.Int64
)

// Main runs a package's tests, stops the server if they started it, and exits.
// It takes a [testing.M], or a wrapper of one that has more to stop.
func Main(m interface{ Run() int }) {
	inMain = true
	code := m.Run()
	if stack != nil {
		if err := stack.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "stop PostgreSQL:", err)
			code = 1
		}
	}
	os.Exit(code)
}

func start() (_ *devstack.Postgres, err error) {
	if !inMain {
		return nil, errors.New("call pgtest.Main from TestMain, so that the server is stopped at the end")
	}
	ctx := context.Background() // The server outlives the test that happens to start it.
	if stack, err = devstack.OpenTemp(nil); err != nil {
		return nil, err
	}
	started, err := stack.StartPostgres(ctx, 0)
	if err != nil {
		return nil, err
	}
	if err := started.EnsureDatabase(ctx, template); err != nil {
		return nil, err
	}
	db, err := postgres.Open(ctx, started.URL(template), 1)
	if err != nil {
		return nil, err
	}
	defer db.Close() // A database can be copied only while nobody is connected to it.
	if _, err := db.Migrate(ctx); err != nil {
		return nil, err
	}
	// The first account with a plan would raise the floor, and so keep its database from being used again.
	const raiseFloor = `UPDATE schema_floor SET version = (SELECT max(version_id) FROM goose_db_version)`
	if _, err := db.Exec(ctx, raiseFloor); err != nil {
		return nil, err
	}
	return started, db.QueryRow(ctx, fingerprint).Scan(&pristine)
}

// Server returns the server that the package's tests share.
func Server(t testing.TB) *devstack.Postgres {
	t.Helper()
	started, err := server()
	require.NoError(t, err, "start PostgreSQL")
	return started
}

// URL returns the superuser's URL of a database that has the schema and no rows. It is the test's own until that ends.
func URL(t testing.TB) string {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	admin := connect(ctx, t, "postgres")
	defer admin.Close(ctx)
	name, reused := reuse(ctx, t, admin)
	if !reused {
		name = create(ctx, t, admin, template)
	}
	t.Cleanup(func() { leave(name) })
	return Server(t).URL(name)
}

// BlankURL returns the superuser's URL of a new database that has no schema.
func BlankURL(t testing.TB) string {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	admin := connect(ctx, t, "postgres")
	defer admin.Close(ctx)
	return Server(t).URL(create(ctx, t, admin, "template0"))
}

func connect(ctx context.Context, t testing.TB, database string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(ctx, Server(t).URL(database))
	require.NoError(t, err)
	return conn
}

func newName() string { return fmt.Sprintf("test_%d", databases.Add(1)) }

// create leaves the database to go with the server, because dropping one forces a checkpoint.
func create(ctx context.Context, t testing.TB, admin *pgx.Conn, from string) string {
	t.Helper()
	name := newName()
	_, err := admin.Exec(ctx, "CREATE DATABASE "+name+" TEMPLATE "+from)
	require.NoError(t, err)
	return name
}

// Open returns a pool on a database of its own that has the schema and [Tenant].
func Open(t testing.TB) *postgres.DB {
	t.Helper()
	db := Connect(t, URL(t))
	_, err := db.Exec(t.Context(), `INSERT INTO tenants (name, time_zone) VALUES ($1, 'UTC')`, Tenant)
	require.NoError(t, err)
	return db
}

// Connect returns a pool that is closed when the test ends. A second pool on
// db.Config().ConnString() stands for a second process.
func Connect(t testing.TB, url string) *postgres.DB {
	t.Helper()
	db, err := postgres.Open(t.Context(), url, poolSize)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}
