// Package verify checks every invariant of the books, for `payloom verify`, for a day close and for tests.
//
// It is a second opinion: each rule is one set-based query that shares no logic with the code
// that wrote the rows. Arithmetic is in numeric, so that a corrupted value cannot overflow it.
package verify

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// MaxListed is how many violations of one rule a report lists.
const MaxListed = 100

// Report is what a verification found. The books are sound if it has no violations.
type Report struct {
	Checks     int // how many rules were checked
	Violations []Violation
}

// Violation is one object that breaks one rule. Amounts in its detail are minor units.
// After [MaxListed] of a rule comes one with no object, which counts the rest.
type Violation struct {
	Rule, Object, Detail string
}

// String names the rule and the object, and says what is wrong.
func (v Violation) String() string {
	if v.Object == "" {
		return v.Rule + ": " + v.Detail
	}
	return v.Rule + ": " + v.Object + ": " + v.Detail
}

// Options say how [BooksWith] works.
type Options struct {
	// Jobs is how many rules are checked at once, as far as the pool has a connection for each.
	Jobs int
	// Progress is told of each rule that has been checked, one at a time.
	Progress func(Progress)
	// KeepPlans has each session plan a rule only once. That suits books which stay small, as a test's do:
	// planning costs more than reading them.
	KeepPlans bool
}

// Progress says that one more rule has been checked. It counts from 1 again if a standby fails.
type Progress struct {
	Rule        string
	Done, Total int
	Took        time.Duration
}

// Books checks every tenant's books. It reads one snapshot and takes no row lock, so traffic may go on.
func Books(ctx context.Context, db *postgres.DB) (Report, error) {
	return BooksWith(ctx, db, Options{})
}

// A job that has run out of rules waits, in its transaction, for the others.
const beginSnapshot = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;` + settings

// The planner's settings are those that the rules were measured with, whatever the server's are.
const settings = `SET LOCAL enable_seqscan = on; SET LOCAL statement_timeout = 0; SET LOCAL work_mem = '64MB';
	SET LOCAL idle_in_transaction_session_timeout = 0;
	SET LOCAL random_page_cost = 1.1; SET LOCAL enable_mergejoin = on; SET LOCAL enable_hashjoin = on`

// BooksWith is [Books] with options. It reads from the database's standby, if that has one.
func BooksWith(ctx context.Context, db *postgres.DB, options Options) (report Report, err error) {
	begin := pgx.TxOptions{BeginQuery: beginSnapshot}
	err = db.ReadCurrent(ctx, begin, func(server *postgres.DB, tx pgx.Tx) error {
		var snapshot string
		if err := tx.QueryRow(ctx, `SELECT pg_export_snapshot()`).Scan(&snapshot); err != nil {
			return err
		}
		shared := pgx.TxOptions{BeginQuery: beginSnapshot + `; SET TRANSACTION SNAPSHOT '` + snapshot + `'`}
		work := newQueue(options)
		jobs, ctx := errgroup.WithContext(ctx)
		jobs.Go(func() error { return work.drain(ctx, tx) })
		for range min(options.Jobs, int(server.Config().MaxConns)) - 1 {
			jobs.Go(func() error {
				return pgx.BeginTxFunc(ctx, server, shared, func(tx pgx.Tx) error { return work.drain(ctx, tx) })
			})
		}
		if err := jobs.Wait(); err != nil {
			return err
		}
		report = Report{Checks: len(rules), Violations: slices.Concat(work.found...)}
		return nil
	})
	return report, err
}

// queue hands the rules out to jobs, and keeps what they find in the rules' order.
type queue struct {
	left    chan int
	found   [][]Violation
	options Options

	counting sync.Mutex
	done     int
}

func newQueue(options Options) *queue {
	q := &queue{left: make(chan int, len(rules)), found: make([][]Violation, len(rules)), options: options}
	for n := range rules {
		q.left <- n
	}
	close(q.left)
	return q
}

func (q *queue) drain(ctx context.Context, tx pgx.Tx) (err error) {
	for n := range q.left {
		started := time.Now()
		if q.found[n], err = rules[n].check(ctx, tx, scope{keepPlans: q.options.KeepPlans}); err != nil {
			return err
		}
		q.count(rules[n], time.Since(started))
	}
	return nil
}

func (q *queue) count(checked rule, took time.Duration) {
	q.counting.Lock()
	defer q.counting.Unlock()
	if q.done++; q.options.Progress != nil {
		q.options.Progress(Progress{Rule: checked.name, Done: q.done, Total: len(rules), Took: took})
	}
}
