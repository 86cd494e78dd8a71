package app

import (
	"context"

	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/telemetry"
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

func (p *Platform) openPools(ctx context.Context, options Options) (all pools, err error) {
	if all.main, err = OpenDatabase(ctx, options.DatabaseURL, options.Connections); err != nil {
		return all, err
	}
	p.onClose(all.main.Close)
	for pool, size := range map[**postgres.DB]int{
		&all.ledger:   options.Batching.Lanes + options.Capacity.Batches + spareLedgerConnections,
		&all.reserved: reservedConnections,
		&all.control:  controlConnections,
		&all.limits:   limitsConnections,
	} {
		if *pool, err = postgres.Open(ctx, options.DatabaseURL, int32(size)); err != nil {
			return all, err
		}
		p.onClose((*pool).Close)
	}
	for name, pool := range map[string]*postgres.DB{
		"main": all.main, "ledger": all.ledger, "reserved": all.reserved, "control": all.control, "limits": all.limits,
	} {
		telemetry.WatchPool(p.metrics, name, pool)
	}
	return all, nil
}

// OpenDatabase connects to a database and refuses it unless it is migrated.
func OpenDatabase(ctx context.Context, url string, connections int32) (*postgres.DB, error) {
	db, err := postgres.Open(ctx, url, connections)
	if err != nil {
		return nil, err
	}
	if err := db.CheckSchema(ctx); err != nil {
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
