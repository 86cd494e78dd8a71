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
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Tenant exists in every database that [Open] returns. It keeps its books in UTC.
const Tenant id.Tenant = "default"

const poolSize = 16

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
	version, err := templateVersion()
	if err != nil {
		return nil, err
	}
	started, err := stack.StartDisposablePostgres(ctx, devstack.Recipe{Version: version, Prepare: prepareTemplate})
	if err != nil {
		return nil, err
	}
	conn, err := pgx.Connect(ctx, started.URL(template))
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx) // A database can be copied only while nobody is connected to it.
	return started, conn.QueryRow(ctx, fingerprint).Scan(&pristine.schema, &pristine.statistics)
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
	d := take(t, keepNothing)
	d.disconnect(t.Context())
	return Server(t).URL(d.name)
}

// BlankURL returns the superuser's URL of a new database that has no schema.
func BlankURL(t testing.TB) string {
	t.Helper()
	return Server(t).URL(create(t, "template0"))
}

// Open returns a pool on a database of its own that has the schema and [Tenant].
// Its sessions may have plans from earlier tests. A test that needs new ones calls Reset, or [Connect] with a [URL].
func Open(t testing.TB) *postgres.DB {
	t.Helper()
	warm := openWarm(t, keepSessions)
	db, _, err := warm.Pool(t.Context(), warm.URL, "test", poolSize)
	require.NoError(t, err)
	Exec(t, db, `INSERT INTO tenants (name, time_zone) VALUES ($1, 'UTC')`, Tenant)
	return db
}

// take returns a database that has the schema and no rows, and leaves it to another test when this one ends.
func take(t testing.TB, keep keeping) *database {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	if _, unused := wantUnused.Load(t); unused {
		d := &database{name: create(t, template), pools: map[poolKey]*pgxpool.Pool{}}
		t.Cleanup(func() { d.disconnect(ctx) })
		return d
	}
	d := takeLeft()
	for d != nil && d.reuse(ctx, Server(t), keep) != nil {
		d.disconnect(ctx)
		d = takeLeft()
	}
	if d == nil {
		d = &database{name: create(t, template), pools: map[poolKey]*pgxpool.Pool{}}
	}
	t.Cleanup(func() { leave(d) })
	return d
}

func newName() string { return fmt.Sprintf("test_%d", databases.Add(1)) }

// create leaves the database to go with the server.
func create(t testing.TB, from string) string {
	t.Helper()
	name := newName()
	require.NoError(t, administer(context.WithoutCancel(t.Context()), Server(t),
		"CREATE DATABASE "+name+" TEMPLATE "+from+" STRATEGY FILE_COPY"))
	return name
}

// administer runs a statement about a whole database, from outside it.
func administer(ctx context.Context, server *devstack.Postgres, sql string) error {
	conn, err := pgx.Connect(ctx, server.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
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
