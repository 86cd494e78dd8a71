package devstack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// A cached cluster serves for one day, because a schema's partitions go by the date.
const cachedClusterLife = 24 * time.Hour

// disposableSettings override [postgresSettings] for a server whose data need not outlive it.
// Without autovacuum, a test's plans change only when the test changes its tables.
var disposableSettings = []string{
	"fsync=off",
	"full_page_writes=off",
	"wal_init_zero=off",
	"wal_recycle=off",
	"autovacuum=off",
	"shared_buffers=128MB",
	"max_connections=500", // Sessions are kept from one test to the next.
}

// disposableEnvironment has glibc keep the memory that a query frees, so that the next need not fault it in again.
var disposableEnvironment = []string{"MALLOC_TOP_PAD_=16777216"}

// Recipe says what a disposable server starts with.
type Recipe struct {
	// Version changes whenever Prepare would leave something else.
	Version string
	// Prepare fills a new server.
	Prepare func(context.Context, *Postgres) error
}

// StartDisposablePostgres starts PostgreSQL for tests that never crash it: nothing is synced to the disk.
// The stack must have no cluster. It gets a copy of one that is prepared once, and kept in the cache.
func (s *Stack) StartDisposablePostgres(ctx context.Context, recipe Recipe) (*Postgres, error) {
	s.disposable = true
	cached, err := s.cachedCluster(ctx, recipe)
	if err != nil {
		return nil, fmt.Errorf("prepare a database cluster: %w", err)
	}
	if err := copyTree(cached, s.dir, s.account); err != nil {
		return nil, fmt.Errorf("copy the database cluster in %s: %w", cached, err)
	}
	return s.StartPostgres(ctx, 0)
}

// cachedCluster returns a folder with a stopped cluster and its password. Processes that find none take turns.
func (s *Stack) cachedCluster(ctx context.Context, recipe Recipe) (string, error) {
	binDir, err := s.findPostgres(ctx, anyVersion)
	if err != nil {
		return "", err
	}
	program, err := os.Stat(filepath.Join(binDir, "postgres"))
	if err != nil {
		return "", err
	}
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	today := time.Now().Truncate(cachedClusterLife)
	key := sha256.Sum256(fmt.Appendln(nil, recipe.Version, binDir, program.ModTime().Unix(), today.Unix()))
	clusters := filepath.Join(cache, "clusters")
	folder := filepath.Join(clusters, fmt.Sprintf("%x", key[:12]))
	if exists(folder) {
		return folder, nil
	}

	if err := makePublicFolder(clusters); err != nil {
		return "", err
	}
	lock := flock.New(folder + ".lock")
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return "", err
	}
	defer lock.Close()
	if exists(folder) {
		return folder, nil
	}
	removeOlder(clusters, today.Add(-time.Hour)) // The hour spares one that is still being copied.
	return folder, recipe.build(ctx, folder)
}

// build prepares a cluster to one side and moves it into place, so that the folder is whole if it exists.
func (r Recipe) build(ctx context.Context, folder string) (err error) {
	stack, err := OpenTemp(nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stack.Close()) }()
	stack.disposable = true
	server, err := stack.StartPostgres(ctx, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(r.Prepare(ctx, server), server.Stop()); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(stack.path("logs")), os.Remove(stack.path(lockName))); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(folder), stagingPattern)
	if err != nil {
		return err
	}
	if err := copyTree(stack.dir, staging, account{}); err != nil {
		return err
	}
	syscall.Sync() // The cache outlives a power cut, which must not leave it with empty files.
	return os.Rename(staging, folder)
}

// removeOlder is a courtesy: what it misses only wastes space.
func removeOlder(dir string, than time.Time) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(than) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// copyTree copies what one folder holds into another, for the owner's eyes only.
func copyTree(from, to string, owner account) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		target := filepath.Join(to, name)
		if entry.IsDir() {
			err = os.Mkdir(target, 0o700)
		} else {
			err = copyFile(filepath.Join(from, name), target)
		}
		if err != nil {
			return err
		}
		return owner.own(target)
	})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
