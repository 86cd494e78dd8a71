package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/app"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	orderPatience = 5 * time.Minute
	// The pause between two looks grows with the orders watched, so that looking takes a small, steady share of a core.
	shortestLook = 2 * time.Millisecond
	lookPerOrder = 100 * time.Microsecond
)

func hasSucceeded(status wire.OrderStatus) bool { return status == sm.Paid || status == sm.Settled }

// watcher tells clients when their orders have ended. It asks the database about all of them in one query, on a
// connection of its own, and asks nothing while no client waits.
type watcher struct {
	db      *postgres.DB
	stop    func()
	arrived chan struct{}
	// life ends, with the cause, when the watcher fails or stops.
	life context.Context

	mu      sync.Mutex
	waiting map[id.Order]chan<- wire.OrderStatus
}

func startWatcher(ctx context.Context, databaseURL string) (*watcher, error) {
	db, err := app.OpenDatabase(ctx, databaseURL, 2)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancelCause(ctx)
	w := &watcher{
		db: db, life: life, arrived: make(chan struct{}, 1), waiting: map[id.Order]chan<- wire.OrderStatus{},
	}
	var running sync.WaitGroup
	running.Go(func() { end(w.run(life)) })
	w.stop = func() {
		end(nil)
		running.Wait()
		db.Close()
	}
	return w, nil
}

// await returns the status that the order has once it is no longer open.
func (w *watcher) await(ctx context.Context, order id.Order) (wire.OrderStatus, error) {
	ended := make(chan wire.OrderStatus, 1)
	w.mu.Lock()
	w.waiting[order] = ended
	w.mu.Unlock()
	select {
	case w.arrived <- struct{}{}:
	default:
	}
	select {
	case status := <-ended:
		return status, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case <-w.life.Done():
		return "", context.Cause(w.life)
	case <-time.After(orderPatience):
		return "", fmt.Errorf("%s is still open after %s", order, orderPatience)
	}
}

func (w *watcher) run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-w.arrived:
		}
		for watched := w.watched(); len(watched) > 0; watched = w.watched() {
			if err := w.look(ctx, watched); err != nil {
				return err
			}
			if err := pause(ctx, max(shortestLook, time.Duration(len(watched))*lookPerOrder)); err != nil {
				return err
			}
		}
	}
}

func (w *watcher) watched() []id.Order {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.waiting))
}

func (w *watcher) look(ctx context.Context, watched []id.Order) error {
	type ending struct {
		Order  id.Order
		Status wire.OrderStatus
	}
	endings, err := postgres.All(ctx, w.db, pgx.RowToStructByPos[ending],
		`SELECT id, status FROM orders WHERE id = ANY($1) AND status NOT IN ('created', 'paying')`, watched)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range endings {
		w.waiting[e.Order] <- e.Status
		delete(w.waiting, e.Order)
	}
	return nil
}

// awaitNone waits until a query finds no row.
func (w *watcher) awaitNone(ctx context.Context, what, query string, args ...any) error {
	const every = 50 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, orderPatience)
	defer cancel()
	for {
		var found bool
		if err := w.db.QueryRow(ctx, `SELECT EXISTS (`+query+`)`, args...).Scan(&found); err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
		if !found {
			return nil
		}
		if err := pause(ctx, every); err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
	}
}
