package worker

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Chores tick together, so one reading serves them all, and is stale by the next tick.
const agendaFreshFor = tick / 5

// queue is the rows of a table that wait for the time in an indexed column.
type queue struct {
	table, column string
	only          string // the index's condition, if it has one besides
}

func dueAt(table string) queue { return queue{table: table, column: "due_at"} }

// hasDueRow is true if a row's time has come by $1. The order keeps a cached plan on the column's index.
func (q queue) hasDueRow() string {
	where := q.column + ` <= $1`
	if q.only != "" {
		where += ` AND ` + q.only
	}
	return `(SELECT true FROM ` + q.table + ` WHERE ` + where + ` ORDER BY ` + q.column + ` LIMIT 1) IS TRUE`
}

// agenda asks in one round trip which queues have anything due, so that an idle worker need not try every chore.
// It only spares rounds that would find nothing: each chore still claims its own rows, by its own rules.
type agenda struct {
	db *postgres.DB

	mu     sync.Mutex
	queues []queue
	due    []bool // of each queue; nil if that is not known
	readAt time.Time
}

// whenDue returns a round that is skipped while none of the queues has anything due.
func (a *agenda) whenDue(work round, queues ...queue) round {
	a.mu.Lock()
	defer a.mu.Unlock()
	first := len(a.queues)
	a.queues, a.due = append(a.queues, queues...), nil
	return func(ctx context.Context) error {
		if due := a.current(ctx); due != nil && !slices.Contains(due[first:first+len(queues)], true) {
			return nil
		}
		return work(ctx)
	}
}

// current returns nil if the reading has failed. Every chore then runs, and reports what keeps it from its own work.
func (a *agenda) current(ctx context.Context) []bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.readAt) >= agendaFreshFor {
		var err error
		if a.due, err = a.read(ctx); err != nil {
			a.due = nil
		}
		a.readAt = time.Now()
	}
	return a.due
}

func (a *agenda) read(ctx context.Context) (due []bool, err error) {
	var batch pgx.Batch
	// One table that is locked, as by a migration, must not hold up the chores of the others.
	batch.Queue(`SELECT set_config('lock_timeout', '100ms', true)`)
	batch.Queue(`SELECT ARRAY[`+strings.Join(slicex.Map(a.queues, queue.hasDueRow), ", ")+`]`, postgres.Now()).
		QueryRow(func(row pgx.Row) error { return row.Scan(&due) })
	err = a.db.SendBatch(ctx, &batch).Close()
	return due, err
}
