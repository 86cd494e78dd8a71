package pgtest

import (
	"context"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// Warm is a database whose pools stay open from one test to the next. A new session costs more than most tests do,
// because it must read the catalogs and plan every statement.
type Warm struct {
	URL string

	mu    sync.Mutex
	pools map[poolKey]*pgxpool.Pool
	lent  map[poolKey]bool
}

// poolKey has the purpose, so that a pool is given the statements that it has planned before.
type poolKey struct {
	purpose     string
	connections int32
}

// OpenWarm returns a database that has the schema and no rows. It is the test's own until that ends.
// It may have the statistics that an earlier test's worker took, so it does not suit a test of plans.
func OpenWarm(t testing.TB) *Warm {
	t.Helper()
	return openWarm(t, keepStatisticsToo)
}

func openWarm(t testing.TB, keep keeping) *Warm {
	t.Helper()
	d := take(t, keep)
	if d.janitor == nil {
		require.NoError(t, d.connectJanitor(t.Context(), Server(t)))
	}
	return &Warm{URL: Server(t).URL(d.name), pools: d.pools, lent: map[poolKey]bool{}}
}

// Pool returns a pool that nobody else has, and the function that gives it back.
// It is a new one if the URL is another, or if the one for that purpose is lent already.
func (w *Warm) Pool(
	ctx context.Context, url, purpose string, connections int32,
) (db *postgres.DB, release func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := poolKey{purpose, connections}
	toKeep := url == w.URL && !w.lent[key]
	if !toKeep || w.pools[key] == nil {
		if db, err = postgres.Open(context.WithoutCancel(ctx), url, connections); err != nil {
			return nil, nil, err
		}
		if !toKeep {
			return db, db.Close, nil
		}
		w.pools[key] = db.Pool
	}
	w.lent[key] = true
	return &postgres.DB{Pool: w.pools[key]}, sync.OnceFunc(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.lent, key)
	}), nil
}
