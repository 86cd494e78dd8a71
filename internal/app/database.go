package app

import (
	"context"

	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/telemetry"
	"github.com/payloom/payloom/internal/ops/testclock"
)

const (
	reservedConnections = 4
	controlConnections  = 2
	limitsConnections   = 1
	// Beyond its lanes and batches, the ledger needs one to watch locked accounts.
	spareLedgerConnections = 1
)

// pools are apart, so that work which is slow or stuck in one cannot starve the others.
type pools struct {
	main     *postgres.DB
	ledger   *postgres.DB // group commit
	reserved *postgres.DB // callbacks and readiness
	control  *postgres.DB // keys, switches and units
	limits   *postgres.DB // the reports by which processes share limits
}

// PoolSource gives the platform a pool for one purpose, and the function that lets go of it.
type PoolSource func(ctx context.Context, url, purpose string, connections int32) (*postgres.DB, func(), error)

func newPool(ctx context.Context, url, _ string, connections int32) (*postgres.DB, func(), error) {
	db, err := postgres.Open(ctx, url, connections)
	if err != nil {
		return nil, nil, err
	}
	return db, db.Close, nil
}

func (p *Platform) openPools(ctx context.Context, options Options) (all pools, err error) {
	if all.main, err = p.openPool(ctx, options, "main", options.Connections); err != nil {
		return all, err
	}
	if err := all.main.CheckSchema(ctx); err != nil {
		return all, err
	}
	if err := checkClock(ctx, all.main, options); err != nil {
		return all, err
	}
	if all.ledger, err = p.openPool(ctx, options, "ledger", options.ledgerConnections()); err != nil {
		return all, err
	}
	if all.reserved, err = p.openPool(ctx, options, "reserved", reservedConnections); err != nil {
		return all, err
	}
	if all.control, err = p.openPool(ctx, options, "control", controlConnections); err != nil {
		return all, err
	}
	all.limits, err = p.openPool(ctx, options, "limits", limitsConnections)
	return all, err
}

// openPool returns a pool that has metrics, and that the platform lets go of when it closes.
func (p *Platform) openPool(
	ctx context.Context, options Options, purpose string, connections int32,
) (*postgres.DB, error) {
	pool, release, err := options.Pools(ctx, options.DatabaseURL, purpose, connections)
	if err != nil {
		return nil, err
	}
	p.onClose(release)
	telemetry.WatchPool(p.metrics, purpose, pool)
	return pool, nil
}

// OpenDatabase connects to a database and refuses it unless it is migrated. The process follows its clock.
func OpenDatabase(ctx context.Context, url string, connections int32) (*postgres.DB, error) {
	db, err := postgres.Open(ctx, url, connections)
	if err != nil {
		return nil, err
	}
	if err = db.CheckSchema(ctx); err == nil {
		err = testclock.Follow(ctx, db)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Migrate brings a database's schema up to date, and returns how many migrations that took.
func Migrate(ctx context.Context, url string) (int, error) {
	db, err := postgres.Open(ctx, url, 1)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	return db.Migrate(ctx)
}
