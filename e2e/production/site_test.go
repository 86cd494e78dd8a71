// Package production_test runs what deploy/ would run, as processes on loopback, so that it needs no container
// engine. It reads the rendered manifests, and substitutes only addresses, ports and paths.
package production_test

import (
	"bytes"
	"cmp"
	"flag"
	"maps"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/dev/devstack"
)

var program = flag.String("payloom", "", "the absolute path of the program, which `make check-production` builds")

const (
	repository = "../.."
	patience   = 3 * time.Minute
	poll       = 100 * time.Millisecond
	// password serves wherever a secret is needed.
	password = "a-secret-for-this-test-alone-0123456789"
)

// variables are a process's environment.
type variables map[string]string

func (v variables) with(more variables) variables {
	both := maps.Clone(v)
	maps.Copy(both, more)
	return both
}

func (v variables) list() (list []string) {
	for name, value := range v {
		list = append(list, name+"="+value)
	}
	return list
}

// site is what an installation needs before Payloom: PostgreSQL with an empty database, and Temporal.
type site struct {
	t        *testing.T
	stack    *devstack.Stack
	temporal *devstack.Temporal
	primary  database
}

// database is one PostgreSQL server, on a disk of its own.
type database struct {
	*devstack.Postgres
	disk *devstack.Stack
}

func openStack(t *testing.T) *devstack.Stack {
	stack, err := devstack.OpenTemp(nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stack.Close()) })
	return stack
}

func openSite(t *testing.T) *site {
	if *program == "" {
		t.Skip("`make check-production` runs this")
	}
	s := &site{t: t, stack: openStack(t), primary: database{disk: openStack(t)}}
	t.Cleanup(s.reportTrouble)
	var err error
	s.primary.Postgres, err = s.primary.disk.StartPostgres(t.Context(), 0)
	require.NoError(t, err)
	s.temporal, err = s.stack.StartTemporal(t.Context(), 0, 0)
	require.NoError(t, err)
	return s
}

// reportTrouble fails the test if a process has exited unasked, and shows the logs of a test that has failed.
func (s *site) reportTrouble() {
	select {
	case err := <-s.stack.Failed():
		s.t.Error(err)
	default:
	}
	if !s.t.Failed() {
		return
	}
	const shown = 3000
	logs, _ := filepath.Glob(filepath.Join(s.stack.Dir(), "logs", "*.log"))
	for _, log := range logs {
		text := read(s.t, log)
		s.t.Logf("%s ends with:\n%s", filepath.Base(log), text[max(0, len(text)-shown):])
	}
}

// createDatabase makes the database as the manual does, for a role that is no superuser.
func (s *site) createDatabase() {
	s.primary.exec(s.t, `CREATE ROLE books LOGIN PASSWORD '`+password+`'`,
		`CREATE DATABASE payloom OWNER books`)
}

func databaseURL(servers ...database) string {
	var hosts []string
	for _, server := range servers {
		hosts = append(hosts, server.Address())
	}
	address := url.URL{
		Scheme: "postgres", User: url.UserPassword("books", password), Host: strings.Join(hosts, ","), Path: "/payloom",
	}
	return address.String()
}

func (d database) startStandby(t *testing.T) database {
	disk := openStack(t)
	standby, err := disk.StartStandby(t.Context(), d.Postgres)
	require.NoError(t, err)
	return database{standby, disk}
}

// exec runs statements as the superuser.
func (d database) exec(t *testing.T, statements ...string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), d.URL("postgres"))
	require.NoError(t, err)
	defer conn.Close(t.Context())
	for _, statement := range statements {
		_, err := conn.Exec(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

func (d database) set(t *testing.T, setting, value string) {
	d.exec(t, `ALTER SYSTEM SET `+setting+` = '`+value+`'`, `SELECT pg_reload_conf()`)
}

// count returns how many rows of Payloom's database a FROM clause finds.
func (d database) count(t *testing.T, from string) int {
	t.Helper()
	return d.countIn(t, "payloom", from)
}

func (d database) countIn(t *testing.T, name, from string) (count int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), d.URL(name))
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), `SELECT count(*) FROM `+from).Scan(&count))
	return count
}

// destroy ends the server without a checkpoint or a goodbye, and deletes its data.
func (d database) destroy(t *testing.T) { require.NoError(t, d.disk.Close()) }

// run runs a command to its end, with the site's programs on its path, and returns what it printed.
func (s *site) run(env variables, command ...string) string {
	s.t.Helper()
	path := []string{filepath.Dir(*program), filepath.Dir(s.temporal.Program), s.primary.Program(""), os.Getenv("PATH")}
	cmd := exec.CommandContext(s.t.Context(), command[0], command[1:]...)
	cmd.Env = env.with(variables{
		"PATH": strings.Join(path, string(os.PathListSeparator)), "HOME": s.stack.Dir(),
	}).list()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	require.NoError(s.t, err, "%s\n%s%s", command, output, &complaints)
	return strings.TrimSpace(string(output))
}

func (s *site) payloom(env variables, args ...string) string {
	s.t.Helper()
	return s.run(env, slices.Concat([]string{*program}, args)...)
}

// start returns once the program has logged its first line.
func (s *site) start(name string, env variables, args ...string) *devstack.Child {
	child, _, err := s.stack.StartChild(s.t.Context(), name, `"level"`, env.list(), *program, args...)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, child.Kill()) })
	return child
}

// imageVariables are those that the Dockerfile sets in every container.
func imageVariables(t *testing.T) variables {
	dockerfile := read(t, repository, "deploy/Dockerfile")
	require.Contains(t, dockerfile, "\nENTRYPOINT [\"/payloom\"]\n")
	env := variables{}
	for _, line := range regexp.MustCompile(`(?m)^ENV (.*)$`).FindAllStringSubmatch(dockerfile, -1) {
		for pair := range strings.FieldsSeq(line[1]) {
			name, value, _ := strings.Cut(pair, "=")
			env[name] = value
		}
	}
	return env
}

// ports gives the address on loopback that stands for each port that a container listens on.
type ports map[string]string

// listenOnLoopback changes the variables that say where a container listens. What it would serve on its own
// loopback alone is left out of the result, as nothing outside the container could reach that.
func listenOnLoopback(t *testing.T, env variables, command string) ports {
	reachable := ports{}
	move := func(host, port string) string {
		address := freeAddress(t)
		if host == "0.0.0.0" {
			reachable[port] = address
		}
		return address
	}
	host, port, err := net.SplitHostPort(env["PAYLOOM_METRICS_ADDRESS"])
	require.NoError(t, err)
	if command == "api" || command == "worker" {
		env["PAYLOOM_METRICS_ADDRESS"] = move(host, port)
	}
	serve := func(variable, defaultPort string) {
		address := move(env["PAYLOOM_HOST"], cmp.Or(env[variable], defaultPort))
		env["PAYLOOM_HOST"], env[variable], _ = strings.Cut(address, ":")
	}
	switch command {
	case "api":
		serve("PAYLOOM_PORT", "8080")
	case "sandbox":
		serve("PAYLOOM_SANDBOX_PORT", "8090")
	}
	return reachable
}

func freeAddress(t *testing.T) string {
	listener, err := devstack.Listen(0)
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

// await runs the condition on the test's own goroutine, where it may fail the test.
func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	ticks := time.NewTicker(poll)
	defer ticks.Stop()
	for deadline := time.Now().Add(patience); !condition(); <-ticks.C {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}
