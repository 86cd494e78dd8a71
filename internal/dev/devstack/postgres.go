package devstack

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	postgresUser = "payloom"
	// maintenanceDatabase is the one that every cluster is born with.
	maintenanceDatabase = "postgres"
	pidFileName         = "postmaster.pid"
)

// postgresSettings suit a write-heavy ledger on a small machine. They go on the command line, where
// no file can override them, so the drill and benchmarks pay for durability as production does.
var postgresSettings = []string{
	"listen_addresses=" + loopback,
	"unix_socket_directories=",
	"fsync=on",
	"synchronous_commit=on",
	"shared_buffers=512MB",
	"max_wal_size=4GB",
	"max_connections=300",
	"max_locks_per_transaction=512",
	"jit=off",
	"random_page_cost=1.1",
	"timezone=UTC",
	"log_timezone=UTC",
}

// Postgres is a running PostgreSQL server.
type Postgres struct {
	binDir   string
	port     int
	password string
	process  *process
	// disposable is set if it runs with [disposableSettings].
	disposable bool
}

// StartPostgres starts PostgreSQL on the cluster in Dir/postgres, creating it the first time, and
// returns once it accepts connections. If the preferred port is 0 or taken, it uses any free one.
// The server outlives ctx, and may be started again after Stop or a failure.
func (s *Stack) StartPostgres(ctx context.Context, preferredPort int) (*Postgres, error) {
	ctx, release, err := s.reserve(ctx, &s.postgres)
	if err != nil {
		return nil, err
	}
	defer release()

	postgres, err := s.prepareCluster(ctx)
	if err != nil {
		return nil, err
	}
	postgres.disposable = s.disposable
	postgres.process, err = s.start(ctx, &s.postgres, func() (launch, error) {
		ports, err := freePorts(preferredPort)
		if err != nil {
			return launch{}, err
		}
		postgres.port = ports[0]
		return launch{s.postgresCommand(postgres), s.postgresReady}, s.removeStalePIDFile()
	})
	if err != nil {
		return nil, err
	}
	if err := postgres.checkPassword(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("log in to PostgreSQL with the password in %s: %w", s.passwordFile(), err),
			postgres.Stop())
	}
	return postgres, nil
}

func (s *Stack) postgresCommand(postgres *Postgres) command {
	args := append(s.mark.postgresArgs(), "-D", s.clusterDir(), "-p", strconv.Itoa(postgres.port))
	settings, env := postgresSettings, serverEnvironment()
	if s.disposable {
		settings, env = slices.Concat(settings, disposableSettings), append(env, disposableEnvironment...)
	}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return command{
		program: postgres.Program("postgres"),
		args:    args,
		dir:     s.dir,
		env:     env,
		account: s.account,
		// Unlike SIGKILL, SIGQUIT also ends the backends and frees the shared memory.
		abortSignal: syscall.SIGQUIT,
		stopSignal:  syscall.SIGINT,
		stopTimeout: time.Minute,
	}
}

// postgresReady reads the server's own word for it, as pg_ctl does, so that a stranger on the port
// is neither mistaken for our server nor offered the password.
func (s *Stack) postgresReady(context.Context, *process) error {
	const statusLine = 7
	lines := s.pidFileLines()
	if len(lines) <= statusLine || strings.TrimSpace(lines[statusLine]) != "ready" {
		return errors.New("it does not accept connections yet")
	}
	return nil
}

// removeStalePIDFile clears what a killed server left. PostgreSQL would refuse to start if the ID
// in the file now belonged to a zombie or to an unrelated process.
func (s *Stack) removeStalePIDFile() error {
	lines, err := commandLines()
	if err != nil {
		return err
	}
	pid, _ := strconv.Atoi(s.pidFileLines()[0])
	if hasArgs(lines[pid], []string{"-D", s.clusterDir()}) {
		return fmt.Errorf("a PostgreSQL that payloom did not start (process %d) runs on %s: stop it first", pid,
			s.clusterDir())
	}
	return os.RemoveAll(filepath.Join(s.clusterDir(), pidFileName))
}

// pidFileLines returns one empty line if there is no such file.
func (s *Stack) pidFileLines() []string {
	content, _ := os.ReadFile(filepath.Join(s.clusterDir(), pidFileName))
	return strings.Split(string(content), "\n")
}

// URL returns the connection URL of a database, with the superuser's password in it.
func (p *Postgres) URL(database string) string {
	address := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(postgresUser, p.password),
		Host:     loopbackAddress(p.port),
		Path:     "/" + database,
		RawQuery: "sslmode=disable",
	}
	return address.String()
}

// EnsureDatabase creates an empty database unless one of that name exists.
func (p *Postgres) EnsureDatabase(ctx context.Context, name string) error {
	conn, err := pgx.Connect(ctx, p.URL(maintenanceDatabase))
	if err != nil {
		return fmt.Errorf("create database %q: %w", name, err)
	}
	defer conn.Close(ctx)

	// Callers that race for one name take turns. The lock ends with the connection.
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(hashtext($1))", name); err != nil {
		return fmt.Errorf("create database %q: %w", name, err)
	}
	var found bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name).Scan(&found)
	if err == nil && !found {
		_, err = conn.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	}
	if err != nil {
		return fmt.Errorf("create database %q: %w", name, err)
	}
	return nil
}

// Program returns the path of a program of the same version as the server, such as pg_dump.
func (p *Postgres) Program(name string) string { return filepath.Join(p.binDir, name) }

// Stop disconnects the clients, writes a checkpoint and waits for the server to exit. It does
// nothing if the server has already exited.
func (p *Postgres) Stop() error { return p.process.stop() }

func (p *Postgres) checkPassword(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()

	conn, err := pgx.Connect(ctx, p.URL(maintenanceDatabase))
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}
