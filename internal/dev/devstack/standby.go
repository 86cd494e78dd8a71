package devstack

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// StartStandby copies a running server into a stack that has no cluster, and starts the copy as its streaming standby.
func (s *Stack) StartStandby(ctx context.Context, primary *Postgres) (*Postgres, error) {
	if err := s.copyCluster(ctx, primary); err != nil {
		return nil, fmt.Errorf("copy a database cluster to %s: %w", s.clusterDir(), err)
	}
	s.disposable = primary.disposable // A standby refuses to start with lower limits than its primary has.
	return s.StartPostgres(ctx, 0)
}

func (s *Stack) copyCluster(ctx context.Context, primary *Postgres) error {
	staging, err := os.MkdirTemp(s.dir, stagingPattern)
	if err != nil {
		return err
	}
	defer s.removeStaging()
	if err := s.account.own(staging); err != nil {
		return err
	}
	cluster := filepath.Join(staging, "data")
	backup := command{
		program: primary.Program("pg_basebackup"),
		args: []string{
			"--pgdata", cluster, "--write-recovery-conf", "--checkpoint", "fast", "--no-sync",
			"--dbname", fmt.Sprintf("host=%s port=%d user=%s sslmode=disable", loopback, primary.port, postgresUser),
		},
		dir:         staging,
		env:         append(serverEnvironment(), "PGPASSWORD="+primary.password),
		account:     s.account,
		abortSignal: syscall.SIGKILL,
	}
	if err := backup.run(ctx, s.path("logs", "basebackup.log")); err != nil {
		return err
	}
	if err := writeDurably(s.passwordFile(), primary.password+"\n"); err != nil {
		return err
	}
	return os.Rename(cluster, s.clusterDir())
}
