// Package devstack runs PostgreSQL and Temporal's dev server on loopback, with their data in one
// folder, for `payloom up`, benchmarks and tests. It finds the two programs, or installs them into
// a cache, and leaves no process behind. It works on Linux and macOS.
//
// A data folder holds:
//
//	payloom.lock       held for as long as the stack is open
//	postgres/          the database cluster
//	postgres.password  its generated password
//	temporal/          Temporal's SQLite file; delete the folder to wipe Temporal alone
//	logs/              each server's output, from this start and the one before
package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// Progress receives one plain sentence before each slow step. A nil Progress is silent.
type Progress func(message string)

// Stack is a locked data folder and the servers that run on it. It is safe for concurrent use, so
// the two servers may be started side by side.
type Stack struct {
	dir       string
	throwaway bool
	lock      *flock.Flock
	mark      mark
	account   account
	// disposable is set if the servers sync nothing to the disk.
	disposable bool

	postgres, temporal server
	failed             chan error

	// lifetime ends when Close is called, which abandons any start in progress.
	lifetime context.Context
	end      context.CancelCauseFunc
	close    func() error

	progressMu sync.Mutex
	progress   Progress
}

var errClosed = errors.New("the stack is closed")

// Open creates dir if need be, locks it, and stops any server that an earlier, killed owner left
// running on it.
//
// As root, PostgreSQL runs as nobody, who must be able to reach dir. Open lets nobody into a folder
// that is new or empty; it changes the mode of no other, and names the one that is in the way.
func Open(dir string, progress Progress) (*Stack, error) {
	account, err := postgresAccount()
	if err != nil {
		return nil, err
	}
	dir, err = prepareFolder(dir, account)
	if err != nil {
		return nil, err
	}
	mark, err := markOf(dir)
	if err != nil {
		return nil, err
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}

	s := &Stack{dir: dir, lock: lock, mark: mark, account: account, progress: progress}
	s.postgres = server{name: "PostgreSQL", log: s.path("logs", "postgres.log"), owns: mark.isOnPostgres}
	s.temporal = server{name: "Temporal", log: s.path("logs", "temporal.log"), owns: mark.isOnTemporal}
	s.failed = make(chan error, len(s.servers()))
	s.lifetime, s.end = context.WithCancelCause(context.Background())
	s.close = sync.OnceValue(s.shutDown)

	for _, server := range s.servers() {
		if err := server.killLeftovers(); err != nil {
			return nil, errors.Join(err, lock.Unlock())
		}
	}
	return s, nil
}

// OpenTemp opens a throwaway folder, which Close removes.
func OpenTemp(progress Progress) (*Stack, error) {
	parent, err := throwawayParent()
	if err != nil {
		return nil, err
	}
	removeAbandonedThrowaways(parent)

	dir, err := os.MkdirTemp(parent, throwawayPattern)
	if err != nil {
		return nil, fmt.Errorf("create a throwaway data folder: %w", err)
	}
	s, err := Open(dir, progress)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.throwaway = true
	return s, nil
}

// Dir returns the data folder as an absolute path without symbolic links.
func (s *Stack) Dir() string { return s.dir }

// Failed delivers an error, with the end of the log, when a running server exits without having
// been asked to. The channel is never closed.
func (s *Stack) Failed() <-chan error { return s.failed }

// Close stops the servers, waits for them and unlocks the folder. It may be called again.
func (s *Stack) Close() error { return s.close() }

func (s *Stack) shutDown() error {
	s.end(errClosed)

	var errs []error
	for _, server := range s.servers() {
		errs = append(errs, server.shutDown(s.throwaway))
	}
	if s.throwaway {
		errs = append(errs, os.RemoveAll(s.dir))
	}
	return errors.Join(append(errs, s.lock.Unlock())...)
}

// servers lists the servers in the order in which they stop: the driver before the books.
func (s *Stack) servers() []*server { return []*server{&s.temporal, &s.postgres} }

func (s *Stack) path(names ...string) string {
	return filepath.Join(s.dir, filepath.Join(names...))
}

func (s *Stack) say(message string) {
	if s.progress == nil {
		return
	}
	s.progressMu.Lock()
	defer s.progressMu.Unlock()
	s.progress(message)
}
