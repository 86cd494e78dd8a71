package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/dev/devstack"
	"github.com/payloom/payloom/internal/notify/notifytest"
)

// local is a running `payloom up`.
type local struct {
	*process
	api     client
	sandbox provider
	env     environment
}

// dataFolder is a new folder that PostgreSQL can reach. Under root it could not enter a t.TempDir.
func dataFolder(t *testing.T) string {
	parent, err := devstack.OpenTemp(nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, parent.Close()) })
	return filepath.Join(parent.Dir(), "data")
}

func up(t *testing.T, data string, flags ...string) local {
	l := local{
		process: environment{}.launch(t, append([]string{"up", "--data", data, "--port=0"}, flags...)...),
		env:     environment{},
	}
	l.stdout.awaitLine(t, "Payloom is ready")
	text, err := os.ReadFile(filepath.Join(data, "env"))
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		require.Regexp(t, `^export PAYLOOM_\w+=\S+\n$`, line)
		name, value, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "export PAYLOOM_")), "=")
		l.env[name] = strings.Trim(value, "'")
	}
	l.api, l.sandbox = client{t: t, url: l.env["URL"], key: l.env["API_KEY"]}, provider{t: t, url: l.env["SANDBOX_URL"]}
	return l
}

// parents returns the parent of every live process, by ID.
func parents(t *testing.T) map[int]int {
	files, err := filepath.Glob("/proc/[0-9]*/stat")
	require.NoError(t, err)
	all := map[int]int{}
	for _, file := range files {
		text, _ := os.ReadFile(file) // A process that has ended since does not scan.
		stat := string(text)
		var pid, parent int
		var state string
		pidText, _, _ := strings.Cut(stat, " ")
		if _, err := fmt.Sscan(pidText+stat[strings.LastIndex(stat, ")")+1:], &pid, &state, &parent); err == nil &&
			state != "Z" {
			all[pid] = parent
		}
	}
	return all
}

// servers returns the IDs of the process's children and of theirs.
func (l local) servers() (found []int) {
	all, self := parents(l.t), l.command.Process.Pid
	for pid, parent := range all {
		if parent == self || all[parent] == self {
			found = append(found, pid)
		}
	}
	require.Greater(l.t, len(found), 2, "PostgreSQL with its helpers, and Temporal")
	return found
}

func alive(t *testing.T, pids []int) []int {
	all := parents(t)
	return slices.DeleteFunc(pids, func(pid int) bool { _, lives := all[pid]; return !lives })
}

func (l local) expectCleanStop(signal syscall.Signal) {
	servers := l.servers()
	assert.Zero(l.t, l.stop(signal))
	assert.Empty(l.t, alive(l.t, servers))
	assert.Empty(l.t, l.stderr.String())
}

func TestUpRunsEverythingAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	home := dataFolder(t)
	data := filepath.Join(home, ".local/share/payloom")
	first := up(t, data, "--demo")
	assert.True(t, hasAll(first.stdout.String(), []string{"Starting PostgreSQL", "99.40", "The books are right."}),
		first.stdout.String())
	first.stdout.awaitLine(t, "curl $PAYLOOM_URL")
	assert.NotContains(t, first.stdout.String(), keyPrefix)
	info, err := os.Stat(filepath.Join(data, "env"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Subset(t, slices.Collect(maps.Keys(first.env)),
		[]string{"URL", "API_KEY", "DATABASE_URL", "TEMPORAL_ADDRESS", "TEMPORAL_UI_URL", "SANDBOX_URL"})
	assert.Contains(t, string(exchange(t, http.MethodGet, first.env["METRICS_URL"], nil).body),
		"payloom_unreadable_gauges 0")
	keys := listed[wire.Key](first.api.get("/v1/keys"))
	assert.ElementsMatch(t, []wire.Scope{"read", "write", "treasury", "admin"}, keys[len(keys)-1].Scopes,
		"the oldest is its own")
	assert.Contains(t, environment{}.fail(t, "up", "--data", data, "--port=0"), "in use by another payloom")
	t.Run("the README prints what it shows", func(t *testing.T) { followReadme(t, home) })

	payment := first.api.awaitBuyer(first.api.pay(usd("10.00", first.api.wallet(), "manual")))
	assert.Equal(t, http.StatusOK, exchange(t, http.MethodGet, payment.WorkflowURL, nil).status)
	merchant := notifytest.NewReceiver(t, http.StatusOK)
	endpoint := first.api.subscribe(wire.NewWebhookEndpoint{URL: merchant.URL, Events: []string{"payment.paid"}})
	orphans := first.servers()
	first.stop(syscall.SIGKILL)

	second := up(t, data)
	assert.Empty(t, alive(t, orphans))
	assert.Equal(t, first.env["API_KEY"], second.env["API_KEY"])
	second.sandbox.decide(payment, "pay")
	second.api.expectPostings(second.api.await(payment, "paid"), "payment")
	assert.NoError(t, merchant.Await(t, 1)[0].Verify(endpoint.Secret))
	assert.Contains(t, second.env.run(t, "verify"), "The books pass")
	second.expectCleanStop(syscall.SIGTERM)

	third := up(t, data)
	third.api.expectBalance(payment.To, "10.00")
	third.expectCleanStop(syscall.SIGINT)
}

func TestUpNamesATakenPort(t *testing.T) {
	t.Parallel()
	taken, err := devstack.Listen(0)
	require.NoError(t, err)
	defer taken.Close()
	port, data := (&url.URL{Host: taken.Addr().String()}).Port(), dataFolder(t)

	complaint := environment{}.fail(t, "up", "--data", data, "--port", port)
	assert.Contains(t, complaint, port)
	assert.Contains(t, complaint, "--port")
	assert.NoFileExists(t, filepath.Join(data, "env"))
}
