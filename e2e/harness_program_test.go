package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// program builds payloom, once, and returns its path.
var program = sync.OnceValues(func() (string, error) { return build("cmd/payloom") })

func build(folder string) (string, error) {
	source := filepath.Join("..", folder)
	// Go's test cache knows of a package that is not imported only if the test looks at its files.
	err := filepath.WalkDir(source, func(_ string, _ fs.DirEntry, err error) error { return err })
	if err != nil {
		return "", err
	}
	path := filepath.Join(scratch.Dir(), filepath.Base(folder))
	// Debugging information would take half of the linker's time.
	if output, err := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-w",
		"-o", path, source).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", folder, err, output)
	}
	return path, nil
}

// environment is the PAYLOOM_* variables of a command, without their prefix. It inherits no others of the kind.
type environment map[string]string

// process is a run of the real program.
type process struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

// launch starts the program, and stops it when the test ends if it still runs.
func (e environment) launch(t *testing.T, args ...string) *process {
	t.Helper()
	path, err := program()
	require.NoError(t, err)
	return e.spawn(t, "", path, args...)
}

// spawn is launch for any program, in a folder or else in this one.
func (e environment) spawn(t *testing.T, folder, path string, args ...string) *process {
	t.Helper()
	p := &process{t: t, command: exec.CommandContext(t.Context(), path, args...), exited: make(chan struct{})}
	p.command.Dir = folder
	p.command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "PAYLOOM_")
	})
	p.command.Env = append(p.command.Env, "PAYLOOM_ALLOW_SANDBOX=true")
	for name, value := range e {
		p.command.Env = append(p.command.Env, "PAYLOOM_"+name+"="+value)
	}
	p.command.Stdout, p.command.Stderr = &p.stdout, &p.stderr
	p.command.Cancel, p.command.WaitDelay = func() error { return p.command.Process.Signal(syscall.SIGTERM) }, patience
	require.NoError(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // The exit code tells.
		close(p.exited)
	}()
	t.Cleanup(func() {
		<-p.exited
		if t.Failed() {
			t.Logf("%s %.200s:\n%.5000s\n%.5000s", filepath.Base(path), strings.Join(args, " "), p.stdout.String(),
				p.stderr.String())
		}
	})
	return p
}

// run runs a command that must succeed, and returns what it printed.
func (e environment) run(t *testing.T, args ...string) string {
	t.Helper()
	p := e.launch(t, args...)
	require.Zero(t, p.exitCode())
	return p.stdout.String()
}

// fail runs a command that must fail without a crash, and returns its complaint.
func (e environment) fail(t *testing.T, args ...string) string {
	t.Helper()
	p := e.launch(t, args...)
	assert.Positive(t, p.exitCode())
	assert.NotContains(t, p.stderr.String(), "goroutine ")
	return p.stderr.String()
}

// exitCode waits for the process to end. It is -1 if a signal ended it.
func (p *process) exitCode() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(5 * patience): // The demo and a benchmark each have hundreds of waits.
		require.FailNow(p.t, "the process has not exited")
	}
	return p.command.ProcessState.ExitCode()
}

func (p *process) stop(signal syscall.Signal) (exitCode int) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal))
	return p.exitCode()
}

// awaitURL returns the address on which the process says that it listens.
func (p *process) awaitURL() string {
	p.t.Helper()
	var line struct {
		Address string `json:"address"`
	}
	require.NoError(p.t, json.Unmarshal([]byte(p.stderr.awaitLine(p.t, "is listening")), &line))
	return "http://" + line.Address
}

func writeConfig(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "payloom.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// configuration is a file's text with one sandbox channel, whose secret is in PAYLOOM_SANDBOX_SECRET.
func configuration(channel, sandboxURL string) string {
	return fmt.Sprintf(`
channels:
  - name: %s
    type: sandbox
    tenant: default
    fee_percent: "0.6"
    reconcile_at: "%s"
    settings:
      url: %s
      secret: {env: PAYLOOM_SANDBOX_SECRET}
`, channel, farFromNow(), sandboxURL)
}

// launchWorker runs the system's worker as a process of its own.
func (s *system) launchWorker() *process {
	worker := environment{
		"DATABASE_URL": s.options.DatabaseURL, "TEMPORAL_ADDRESS": s.options.TemporalAddress,
		"TASK_QUEUE": s.options.TaskQueue, "PUBLIC_URL": s.url,
		"SANDBOX_SECRET": sandboxSecret, "ENCRYPTION_KEY": encryptionKey,
		"CONFIG": writeConfig(s.t,
			configuration(s.channel, s.sandbox.url)+"encryption_keys: [{env: PAYLOOM_ENCRYPTION_KEY}]\n"),
	}.launch(s.t, "worker")
	worker.stderr.awaitLine(s.t, "the worker is running")
	return worker
}
