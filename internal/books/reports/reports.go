// Package reports owns what is read from the books in sum: the trial balance, the journal, a day's report, the activity
// of orders, and the check of a caller's own orders.
//
// Sums are numeric in PostgreSQL and decimal here, so none can overflow. Each report reads one snapshot.
package reports

import (
	"cmp"
	"context"
	"io"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/tabular"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// AtOnce is how many reports run at once. Each keeps a connection for as long as it reads, so the rest wait.
const AtOnce = 3

// Service holds the use cases of reporting.
type Service struct {
	db    *postgres.DB
	turns chan struct{}
}

// NewService returns a service on db.
func NewService(db *postgres.DB) *Service {
	return &Service{db: db, turns: make(chan struct{}, AtOnce)}
}

// ReadFrom replaces the database with one that has a standby. It comes before the first report.
func (s *Service) ReadFrom(db *postgres.DB) { s.db = db }

// Period is the days from one to another, both included, in the tenant's time zone.
// With no To it ends today, and with no From it is one day.
type Period struct{ From, To calendar.Date }

func (p Period) in(zone *time.Location) (Period, error) {
	p.To = cmp.Or(p.To, calendar.DateOf(postgres.Now(), zone))
	if p.From = cmp.Or(p.From, p.To); p.From > p.To {
		return Period{}, problem.Invalid("from", "must not be after the period's last day, %s", p.To)
	}
	return p, nil
}

// MaxDays is the longest period of a journal or of activity.
const MaxDays = 366

func (p Period) limitTo(days int) error {
	if p.From.DaysUntil(p.To) >= days {
		return problem.Invalid("from", "the period may be at most %d days", days)
	}
	return nil
}

// reader reads one period of one tenant's books.
type reader struct {
	Period
	tx     pgx.Tx
	tenant id.Tenant
	zone   *time.Location
	sealed calendar.Date // the last day that account_totals has, if any

	positions string // a WITH clause like [positions]
}

// The best plan depends on the period, and the caller's deadline is the only limit.
var snapshot = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;` + Settings}

// Settings suit a transaction that sums whole days.
const Settings = `SET LOCAL plan_cache_mode = force_custom_plan;
	SET LOCAL statement_timeout = 0; SET LOCAL work_mem = '64MB'`

// read uses the standby, if there is one. Work starts again on the primary if the standby fails.
func (s *Service) read(ctx context.Context, actor access.Actor, period Period, work func(reader) error) error {
	return s.inTurn(ctx, actor, func() error {
		return s.db.ReadCurrent(ctx, snapshot, func(_ *postgres.DB, tx pgx.Tx) error {
			return readPeriod(ctx, tx, actor.Tenant, period, work)
		})
	})
}

// rewindable is a file that can be emptied.
type rewindable interface {
	io.Seeker
	Truncate(size int64) error
}

// export is read for work that writes to w. Only a file can be written again, so all else is read from the primary.
func (s *Service) export(
	ctx context.Context, actor access.Actor, period Period, w io.Writer, work func(reader) error,
) error {
	file, ok := w.(rewindable)
	if !ok {
		return s.readIn(ctx, snapshot, actor, period, work)
	}
	return s.read(ctx, actor, period, func(r reader) error {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if err := file.Truncate(0); err != nil {
			return err
		}
		return work(r)
	})
}

// readIn reads from the primary, once.
func (s *Service) readIn(
	ctx context.Context, options pgx.TxOptions, actor access.Actor, period Period, work func(reader) error,
) error {
	return s.inTurn(ctx, actor, func() error {
		return pgx.BeginTxFunc(ctx, s.db, options, func(tx pgx.Tx) error {
			return readPeriod(ctx, tx, actor.Tenant, period, work)
		})
	})
}

func (s *Service) inTurn(ctx context.Context, actor access.Actor, work func() error) error {
	if err := actor.Need(wire.ScopeRead); err != nil {
		return err
	}
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-ctx.Done():
		return problem.New(problem.Unavailable, "other reports took too long: ask again")
	}
	return work()
}

func readPeriod(ctx context.Context, tx pgx.Tx, tenant id.Tenant, period Period, work func(reader) error) error {
	dating, err := ledger.CalendarOf(ctx, tx, tenant)
	if err != nil {
		return err
	}
	r := reader{tx: tx, tenant: tenant, zone: dating.Zone, positions: positions}
	if r.Period, err = period.in(r.zone); err != nil {
		return err
	}
	err = tx.QueryRow(ctx, `SELECT max(date) FROM closed_days WHERE tenant = $1`, r.tenant).Scan(&r.sealed)
	if err != nil {
		return err
	}
	return work(r)
}

// forEach scans a query's rows one at a time.
func forEach[T any](ctx context.Context, tx pgx.Tx, use func(T), sql string, args ...any) error {
	rows, _ := tx.Query(ctx, sql, args...)
	defer rows.Close()
	for rows.Next() {
		row, err := pgx.RowToStructByPos[T](rows)
		if err != nil {
			return err
		}
		use(row)
	}
	return rows.Err()
}

// tableRows streams a query's rows into a table.
func tableRows[T any](
	ctx context.Context, tx pgx.Tx, scan pgx.RowToFunc[T], layOut func(T) tabular.Row, sql string, args ...any,
) iter.Seq2[tabular.Row, error] {
	return func(yield func(tabular.Row, error) bool) {
		rows, _ := tx.Query(ctx, sql, args...)
		defer rows.Close()
		for rows.Next() {
			item, err := scan(rows)
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(layOut(item), nil) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}
