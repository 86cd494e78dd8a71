package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/payloom/payloom/internal/dev/devstack"
)

const startPatience = 30 * time.Second

// server is `payloom api` in a process of its own, as in production, so that its memory is its own.
type server struct {
	address string
	sender  sender
	process *os.Process
}

// withServer runs work while an API serves the books. Its log is on, and goes to a file in dir.
func (b books) withServer(ctx context.Context, dir string, flags []string, work func(server) error) (err error) {
	listener, err := devstack.Listen(0)
	if err != nil {
		return err
	}
	s := server{address: listener.Addr().String()}
	log, err := os.Create(filepath.Join(dir, "api.log"))
	if err := errors.Join(err, listener.Close()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()

	_, port, _ := net.SplitHostPort(s.address)
	command, err := ownCommand(ctx, b.url, append([]string{"api", "--port", port}, flags...))
	if err != nil {
		return err
	}
	command.Stderr = log
	if err := command.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, command.Process.Signal(syscall.SIGTERM), command.Wait()) }()
	s.process, s.sender = command.Process, newSender("http://"+s.address, b.key)
	defer s.sender.close()

	for deadline := time.Now().Add(startPatience); s.ready(ctx) != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) || ctx.Err() != nil {
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("the API did not start: %.1000s", said)
		}
	}
	return work(s)
}

// ownCommand returns this program as a child, whose only setting from the environment is its database.
func ownCommand(ctx context.Context, databaseURL string, args []string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, self, args...)
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "PAYLOOM_")
	}), "PAYLOOM_DATABASE_URL="+databaseURL)
	return command, nil
}

func (s server) ready(ctx context.Context) error {
	_, err := send[struct{}](ctx, s.sender, http.MethodGet, "/readyz", nil)
	return err
}

var peakMemoryLine = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

func (s server) peakMB() int { return peakMBOf(s.process.Pid) }

// peakMBOf returns the most memory that a process has had resident, or 0 where there is no /proc to tell.
func peakMBOf(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := peakMemoryLine.FindSubmatch(status)
	if found == nil {
		return 0
	}
	kibibytes, _ := strconv.Atoi(string(found[1]))
	return kibibytes * 1024 / 1e6
}
