package drill

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// goBackInTime takes a backup, lets the banks pay files that it lacks, restores it, and recovers by the manual.
// It comes when all else is at rest, so that the auditor can tell exactly what the books may forget.
func (d *drill) goBackInTime(ctx context.Context) error {
	desks := map[*bank]*deskAtBackup{}
	for _, m := range d.second.bankMarkets() {
		desks[m.bank] = &deskAtBackup{}
	}
	play := func(name string, act func(*deskAtBackup, *story)) error {
		return d.atEachBank(ctx, name, func(s *story) { act(desks[s.bank], s) })
	}
	if err := play("backup", (*deskAtBackup).prepare); err != nil {
		return err
	}
	dump, remembered := filepath.Join(d.cluster.stack.Dir(), "backup.dump"), len(d.second.clients.journal())
	if err := d.cluster.runPostgres(ctx, "pg_dump", "--format=custom", "--compress=0", "--file", dump); err != nil {
		return err
	}
	if err := play("forgotten", (*deskAtBackup).payEverything); err != nil {
		return err
	}
	for _, op := range d.second.clients.journal()[remembered:] {
		op.Forgotten = true
	}
	if err := d.restoreFrom(ctx, dump); err != nil {
		return fmt.Errorf("restore the backup: %w", err)
	}
	d.faults.add(incident{kind: "restore a backup", count: 1})
	if err := play("restored", (*deskAtBackup).payAgain); err != nil {
		return err
	}
	if err := d.cluster.resume(ctx); err != nil {
		return err
	}
	return play("resumed", (*deskAtBackup).catchUp)
}

// restoreFrom replaces the database, and does not tell the platform. Temporal, the sandbox and the banks remember all.
func (d *drill) restoreFrom(ctx context.Context, dump string) error {
	c := d.cluster
	for _, p := range c.platform {
		if err := p.kill(); err != nil {
			return err
		}
	}
	before, err := c.events(ctx)
	if err != nil {
		return err
	}
	if err := c.emptyDatabase(ctx); err != nil {
		return err
	}
	if err := c.runPostgres(ctx, "pg_restore", "--single-transaction", dump); err != nil {
		return err
	}
	after, err := c.events(ctx)
	if err != nil {
		return err
	}
	for event := range before {
		for _, t := range d.tenants() {
			if !after[event] {
				t.receiver.forget(event)
			}
		}
	}
	return startAll(ctx, c.platform...)
}

func (c *cluster) events(ctx context.Context) (map[audit.ID]bool, error) {
	stored := map[audit.ID]bool{}
	return stored, c.inDatabase(ctx, "list the events", func(ctx context.Context, conn *pgx.Conn) error {
		events, err := postgres.All(ctx, conn, pgx.RowTo[audit.ID], `SELECT id FROM events`)
		for _, event := range events {
			stored[event] = true
		}
		return err
	})
}

func (c *cluster) emptyDatabase(ctx context.Context) error {
	settings, err := pgx.ParseConfig(c.databaseURL)
	if err != nil {
		return err
	}
	settings.Database = "postgres"
	conn, err := pgx.ConnectConfig(ctx, settings)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `DROP DATABASE `+databaseName+` WITH (FORCE)`); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, `CREATE DATABASE `+databaseName)
	return err
}

// resume lets money out again before anybody has brought the banks' statements, which is the worst moment for it.
func (c *cluster) resume(ctx context.Context) error {
	// The first check exits 1, since it only starts the reconciliations that it wants.
	err := c.runRestore(ctx, "check")
	if exit, ran := errors.AsType[*exec.ExitError](err); err != nil && (!ran || exit.ExitCode() != 1) {
		return err
	}
	if err := c.awaitNone(ctx, "reconcile the gap",
		`SELECT id FROM reconciliations WHERE status = 'running'`); err != nil {
		return err
	}
	if err := c.runRestore(ctx, "payees", "--confirm", "none has changed since the backup"); err != nil {
		return err
	}
	// Breaks for the sandbox's own mistakes may be in the way.
	return c.runRestore(ctx, "resume", "--override", "the drill")
}

func (c *cluster) runRestore(ctx context.Context, command string, flags ...string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return c.stack.RunChild(ctx, "restore-"+command, c.withSecrets(c.commandSettings), c.program,
		append([]string{"restore", command}, flags...)...)
}

func (c *cluster) runPostgres(ctx context.Context, program string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return c.stack.RunChild(ctx, program, nil, c.postgresProgram(program),
		append([]string{"--dbname", c.databaseURL}, args...)...)
}
