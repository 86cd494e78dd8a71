package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// Child is a program of the caller's own that runs beside the servers. Like them, it does not get
// the terminal's Ctrl-C, and on Linux it dies with this process. The caller must kill it.
type Child struct{ process *process }

// StartChild runs a program in the data folder, with its output in logs/NAME.log and with none of
// this process's settings but env. It returns the first whole line of output that contains ready.
// An exit after that which nobody asked for goes to [Stack.Failed].
func (s *Stack) StartChild(
	ctx context.Context, name, ready string, env []string, program string, args ...string,
) (_ *Child, line string, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("not ready after %s", startTimeout))
	defer cancel()

	attempt := launch{
		command: s.childCommand(env, program, args),
		ready: func(_ context.Context, p *process) error {
			for line = range strings.Lines(p.logTail()) {
				if strings.Contains(line, ready) && strings.HasSuffix(line, "\n") {
					return nil
				}
			}
			return fmt.Errorf("it has not said %q", ready)
		},
	}
	p, err := attempt.command.start(s.path("logs", name+".log"))
	if err != nil {
		return nil, "", fmt.Errorf("start %s: %w", name, err)
	}
	if err := attempt.awaitReady(ctx, p); err != nil {
		return nil, "", fmt.Errorf("start %s: %w", name, p.withLog(errors.Join(err, p.abort())))
	}
	go s.watch(name, p)
	return &Child{p}, line, nil
}

// RunChild is [Stack.StartChild] for a program that ends by itself, and waits for that.
func (s *Stack) RunChild(ctx context.Context, name string, env []string, program string, args ...string) error {
	if err := s.childCommand(env, program, args).run(ctx, s.path("logs", name+".log")); err != nil {
		return fmt.Errorf("run %s: %w", name, err)
	}
	return nil
}

func (s *Stack) childCommand(env []string, program string, args []string) command {
	return command{
		program: program, args: args, dir: s.dir, env: append(serverEnvironment(), env...),
		abortSignal: syscall.SIGKILL,
	}
}

// Kill is kill -9, and waits for the exit.
func (c *Child) Kill() error { return c.process.kill() }

// Terminate sends SIGTERM, and returns an error unless the program exits with status 0 within the time.
func (c *Child) Terminate(within time.Duration) error {
	if !c.process.exitsOn(syscall.SIGTERM, within) {
		return c.process.withLog(fmt.Errorf("it has not exited within %s", within))
	}
	if c.process.exitErr != nil {
		return c.process.withLog(c.process.exitErr)
	}
	return nil
}

// Kill is kill -9, and waits for the exit. The server may then be started again.
func (t *Temporal) Kill() error { return t.process.kill() }

// Kill is kill -9 for the main process, and waits for its exit. The next start, or closing the
// stack, kills the backends that have outlived it. Only a start frees its shared memory.
func (p *Postgres) Kill() error { return p.process.kill() }

// Address returns the host and port on which the server listens.
func (p *Postgres) Address() string { return loopbackAddress(p.port) }

// WipeTemporal deletes all of Temporal's data. The server must not be running.
func (s *Stack) WipeTemporal(ctx context.Context) error {
	_, release, err := s.reserve(ctx, &s.temporal)
	if err != nil {
		return err
	}
	defer release()
	return os.RemoveAll(s.path("temporal"))
}

func (p *process) kill() error {
	const patience = time.Minute // A process that is writing to a slow disk dies only afterwards.
	if p.exitsOn(syscall.SIGKILL, patience) {
		return nil
	}
	return fmt.Errorf("%s (process %d) has not exited, although it was killed", p.command.program, p.child.Pid)
}
