package devstack

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

const (
	temporalDatabase = "temporal.db"
	// readinessProbe names a workflow and a task queue that do not exist.
	readinessProbe = "payloom-readiness-probe"
)

// Temporal is a running Temporal dev server, with the namespace "default".
type Temporal struct {
	// Address is the host and port for clients and workers.
	Address string
	// UIURL is the address of the web UI.
	UIURL string
	// Program is the path of Temporal's command line.
	Program string

	process *process
}

// StartTemporal starts Temporal on the data in Dir/temporal and returns once the namespace
// "default" can run workflows. In place of a preferred port that is 0 or taken, it uses any free
// one. The server outlives ctx, and may be started again after Stop or a failure.
func (s *Stack) StartTemporal(ctx context.Context, preferredPort, preferredUIPort int) (*Temporal, error) {
	ctx, release, err := s.reserve(ctx, &s.temporal)
	if err != nil {
		return nil, err
	}
	defer release()

	program, err := s.findTemporal(ctx)
	if err != nil {
		return nil, err
	}
	temporal := Temporal{Program: program}
	temporal.process, err = s.start(ctx, &s.temporal, func() (launch, error) {
		ports, err := freePorts(preferredPort, preferredUIPort)
		if err != nil {
			return launch{}, err
		}
		port, uiPort := ports[0], ports[1]
		temporal.Address, temporal.UIURL = loopbackAddress(port), "http://"+loopbackAddress(uiPort)
		return launch{s.temporalCommand(program, port, uiPort), temporalReady(port, uiPort)}, s.prepareTemporalFolder()
	})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(s.unfinishedFlag()), syncFolder(s.path("temporal"))); err != nil {
		return nil, errors.Join(fmt.Errorf("start Temporal: %w", err), temporal.Stop())
	}
	return &temporal, nil
}

// StartDisposableTemporal starts Temporal for tests that never crash the machine. Nothing is synced to the disk, so
// a busy disk does not stall it.
func (s *Stack) StartDisposableTemporal(ctx context.Context) (*Temporal, error) {
	s.disposable = true
	return s.StartTemporal(ctx, 0, 0)
}

// Stop ends the server and waits for it to exit. It does nothing if the server has already exited.
func (t *Temporal) Stop() error { return t.process.stop() }

// unfinishedFlag exists from the creation of Temporal's database until it has first served.
func (s *Stack) unfinishedFlag() string { return s.path("temporal", "unfinished") }

// prepareTemporalFolder discards a database whose creation was interrupted. Temporal takes any file
// that it finds to have a whole schema, and would fail on such a one for good.
func (s *Stack) prepareTemporalFolder() error {
	database := s.path("temporal", temporalDatabase)
	if exists(database) && !exists(s.unfinishedFlag()) {
		return nil
	}
	if err := os.MkdirAll(s.path("temporal"), 0o700); err != nil {
		return err
	}
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if err := os.RemoveAll(database + suffix); err != nil {
			return err
		}
	}
	return writeDurably(s.unfinishedFlag(), "")
}

// AttributeSize is the most bytes that this Temporal takes in one search attribute.
const AttributeSize = 8192

func (s *Stack) temporalCommand(program string, port, uiPort int) command {
	synchronous := "NORMAL"
	if s.disposable {
		synchronous = "OFF"
	}
	return command{
		program: program,
		args: append(s.mark.temporalArgs(),
			"--ip", loopback, "--port", strconv.Itoa(port),
			"--ui-ip", loopback, "--ui-port", strconv.Itoa(uiPort),
			// The name is relative because it ends up in a URI, unescaped.
			"--db-filename", temporalDatabase,
			"--sqlite-pragma", "journal_mode=WAL",
			"--sqlite-pragma", "synchronous="+synchronous,
			"--dynamic-config-value", "system.enableEagerWorkflowStart=true",
			"--dynamic-config-value", "system.enableActivityEagerExecution=true",
			"--dynamic-config-value", "frontend.searchAttributesSizeOfValueLimit="+strconv.Itoa(AttributeSize),
			// The version check would call Temporal's makers.
			"--dynamic-config-value", "frontend.enableServerVersionCheck=false",
		),
		dir: s.path("temporal"),
		// Its heap is small and short-lived, so by default it spends much of its time collecting.
		env:         append(serverEnvironment(), "GOGC=400"),
		abortSignal: syscall.SIGKILL,
		stopSignal:  syscall.SIGTERM,
		// Connected workers can hold up an orderly stop, and SQLite loses nothing to a kill.
		stopTimeout: 3 * time.Second,
	}
}

// temporalReady first waits for the banner, which the server prints once it holds its ports. Until
// then, whatever answers on them may be a stranger.
func temporalReady(port, uiPort int) func(context.Context, *process) error {
	banner := "http://localhost:" + strconv.Itoa(uiPort)
	return func(ctx context.Context, p *process) error {
		if !strings.Contains(p.logTail(), banner) {
			return errors.New("it has not announced its ports yet")
		}
		return checkNamespace(ctx, loopbackAddress(port))
	}
}

// checkNamespace asks one question of the history service and one of the matching service, since
// the front end answers before they have joined it.
func checkNamespace(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()

	temporal, err := client.DialContext(ctx, client.Options{HostPort: address, Logger: silentLogger()})
	if err != nil {
		return err
	}
	defer temporal.Close()

	_, err = temporal.DescribeWorkflow(ctx, readinessProbe, "")
	if _, answered := errors.AsType[*serviceerror.NotFound](err); err != nil && !answered {
		return err
	}
	_, err = temporal.DescribeTaskQueue(ctx, readinessProbe, enums.TASK_QUEUE_TYPE_WORKFLOW)
	return err
}

func silentLogger() log.Logger { return log.NewStructuredLogger(slog.New(slog.DiscardHandler)) }
