package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	oldestServer = 15
	// Traffic queues behind a migration that waits for a table. So it waits briefly, steps back, and tries again.
	migrationSettings = `SET lock_timeout = '1s'; SET statement_timeout = 0`
	migrationPause    = time.Second
	migrationPatience = 10 * time.Minute
)

//go:embed migrations/*.sql
var embedded embed.FS

var migrations, _ = fs.Sub(embedded, "migrations") // It fails only for a malformed name.

// Migrations returns the SQL files that make the schema.
func Migrations() fs.FS { return migrations }

// lastMigration is the schema that this build was written for.
var lastMigration = sync.OnceValues(func() (int64, error) {
	files, err := fs.ReadDir(migrations, ".")
	if err != nil {
		return 0, err
	}
	return goose.NumericComponent(files[len(files)-1].Name())
})

// ErrUnusable marks a database that answers, but that this build cannot work on.
var ErrUnusable = errors.New("the database cannot be used")

// Migrate brings the schema and its partitions up to date, and returns how many migrations it applied.
// Processes that call it at the same time take turns.
func (db *DB) Migrate(ctx context.Context) (int, error) {
	if err := db.checkServer(ctx); err != nil {
		return 0, err
	}
	applied, err := db.migrate(ctx, migrations)
	if err != nil {
		return applied, fmt.Errorf("migrate the database: %w", err)
	}
	if err := db.checkFloor(ctx); err != nil {
		return applied, err
	}
	for _, table := range PartitionedTables {
		if err := whileBusy(ctx, func() error { return db.copyNewTriggers(ctx, table) }); err != nil {
			return applied, fmt.Errorf("guard the partitions of %s: %w", table.Name, err)
		}
		if err := db.buildDeclaredIndexes(ctx, table); err != nil {
			return applied, fmt.Errorf("index %s: %w", table.Name, err)
		}
	}
	return applied, db.extendSmallPartitions(ctx)
}

func (db *DB) migrate(ctx context.Context, files fs.FS) (applied int, err error) {
	provider, err := db.migrator(files)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, provider.Close()) }()
	err = whileBusy(ctx, func() error {
		done, err := provider.Up(ctx)
		if partial, stopped := errors.AsType[*goose.PartialError](err); stopped {
			done = partial.Applied
		}
		applied += len(done)
		return err
	})
	return applied, err
}

// whileBusy tries a change to the schema again for as long as other transactions are in its way.
func whileBusy(ctx context.Context, change func() error) error {
	for deadline := time.Now().Add(migrationPatience); ; {
		err := change()
		if !IsLockTimeout(err) && !errors.Is(err, ErrBusy) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("some long transaction has been in its way for %s: %w", migrationPatience, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(migrationPause):
		}
	}
}

// CheckSchema returns an error if the database lacks a migration that this build needs, or has one that rules it out.
func (db *DB) CheckSchema(ctx context.Context) error {
	if err := db.checkServer(ctx); err != nil {
		return err
	}
	provider, err := db.migrator(migrations)
	if err != nil {
		return err
	}
	pending, err := provider.HasPending(ctx)
	if err := errors.Join(err, provider.Close()); err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if pending {
		return errors.New("the database schema is not up to date: run `payloom migrate`")
	}
	return db.checkFloor(ctx)
}

// CheckReady returns an error unless this build can write to the database now.
func (db *DB) CheckReady(ctx context.Context) error {
	var readOnly bool
	if err := db.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly); err != nil {
		return err
	}
	if readOnly {
		db.Reset() // After a failover, new connections may reach the new primary.
		return fmt.Errorf("%w: it is read-only, as a standby is", ErrUnusable)
	}
	return db.checkFloor(ctx)
}

func (db *DB) checkServer(ctx context.Context) error {
	var major int
	if err := db.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000`).Scan(&major); err != nil {
		return fmt.Errorf("read PostgreSQL's version: %w", err)
	}
	if major < oldestServer {
		return fmt.Errorf("%w: it is PostgreSQL %d, and %d or newer is needed", ErrUnusable, major, oldestServer)
	}
	return nil
}

func (db *DB) checkFloor(ctx context.Context) error {
	known, err := lastMigration()
	if err != nil {
		return err
	}
	var floor int64
	if err := db.QueryRow(ctx, `SELECT max(version) FROM schema_floor`).Scan(&floor); err != nil {
		return fmt.Errorf("read the schema's floor: %w", err)
	}
	if floor > known {
		return fmt.Errorf("%w: its schema needs a build that knows migration %d, and this one ends at %d: run a newer "+
			"Payloom", ErrUnusable, floor, known)
	}
	return nil
}

// migrator has a connection of its own, free of the pool's timeouts.
func (db *DB) migrator(files fs.FS) (*goose.Provider, error) {
	const everySecond, forTenMinutes = 1, 600
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(everySecond, forTenMinutes))
	if err != nil {
		return nil, err
	}
	config := db.Config().ConnConfig
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, migrationSettings)
		return err
	}))
	return goose.NewProvider(goose.DialectPostgres, pool, files, goose.WithSessionLocker(locker))
}
