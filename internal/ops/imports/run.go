package imports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/books/ledger/units"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// ChunkSize is how many rows share a commit, and so how many accounts are ever locked at once.
const ChunkSize = 1000

// Stage is what an import is busy with.
type Stage string

// The stages, in order.
const (
	Waiting  Stage = "waiting"
	Checking Stage = "checking"
	Loading  Stage = "loading"
)

// Request is a file to import.
type Request struct {
	Actor    access.Actor
	File     statement.File
	FileName string
	Spelling statement.Spelling
	Expected Expected
	DryRun   bool
	// Progress, if set, is told how many rows a stage has dealt with. Their total is known only while loading.
	Progress func(stage Stage, done, total int)
}

// run is one import while it is checked and loaded.
type run[V any] struct {
	Request
	db     *postgres.DB
	kind   Kind[V]
	layout Layout
	turn   *turn
	report Report
	// chunks has a hash of each chunk as it was checked, so that a file which changes meanwhile is not loaded.
	chunks [][]byte
	record record
}

// Run checks every row of a file, and then loads those that are new. It needs two connections. The report says how
// far it came, also with an error.
func Run[V any](ctx context.Context, db *postgres.DB, kind Kind[V], request Request) (Report, error) {
	r := &run[V]{
		Request: request, db: db, kind: kind, layout: kind.Layout(),
		report: Report{Totals: Totals{}, NewTotals: Totals{}},
	}
	if r.Progress == nil {
		r.Progress = func(Stage, int, int) {}
	}
	if err := r.prepare(ctx); err != nil {
		return r.report, err
	}
	defer r.turn.end(ctx)
	if err := r.check(ctx); err != nil {
		return r.report, fmt.Errorf("nothing was loaded: %w", withFlags(err))
	}
	if r.DryRun {
		return r.report, nil
	}
	switch err := r.load(ctx); {
	case err == nil:
		return r.report, nil
	case errors.Is(err, errAbandoned):
		return r.report, fmt.Errorf("import %s has stopped: %w", r.report.Import, err)
	case r.report.Import == "":
		return r.report, fmt.Errorf("the import stopped at its first rows; run it again: %w", withFlags(err))
	default:
		return r.report, fmt.Errorf("import %s is unfinished; once the cause is gone, the same command finishes it "+
			"and loads nothing twice: %w", r.report.Import, withFlags(err))
	}
}

func (r *run[V]) prepare(ctx context.Context) error {
	if err := cmp.Or(r.Actor.NotAlone(), r.Actor.Need(wire.ScopeTreasury), units.Load(ctx, r.db)); err != nil {
		return err
	}
	books, err := ledger.CalendarOf(ctx, r.db, r.Actor.Tenant)
	if err != nil {
		return err
	}
	r.Spelling.Zone = cmp.Or(r.Spelling.Zone, books.Zone)
	r.turn, err = takeTurn(ctx, r.db, r.Actor.Tenant, func() { r.Progress(Waiting, 0, 0) })
	return err
}

// eachChunk reads the file from its start.
func (r *run[V]) eachChunk(ctx context.Context, use func(rows []*Row[V]) error) (statement.RecordSummary, error) {
	layout := statement.RecordLayout{
		Required: r.layout.Required, Optional: r.layout.Optional, Amounts: r.layout.Amounts, Currency: "currency",
		Prefixes: r.layout.Prefixes, Spelling: r.Spelling,
	}
	var rows []*Row[V]
	flush := func() error {
		chunk := rows
		if rows = nil; len(chunk) == 0 {
			return nil
		}
		return use(chunk)
	}
	count := 0
	summary, err := statement.ReadRecords(ctx, r.File, layout, func(record statement.Record) error {
		if count++; count > statement.MaxLines {
			return fmt.Errorf("a file may have at most %d rows", statement.MaxLines)
		}
		row := &Row[V]{Line: record.Line()}
		r.kind.Read(record, row)
		row.fault = cmp.Or(record.Fault(), row.fault)
		if rows = append(rows, row); len(rows) < ChunkSize {
			return nil
		}
		return flush()
	})
	if err != nil {
		return summary, err
	}
	return summary, flush()
}

// check holds every row against the other rows and the database, and changes nothing.
func (r *run[V]) check(ctx context.Context) error {
	var bad BadRowsError
	surveyor, surveys := r.kind.(Surveyor[V])
	summary, err := r.eachChunk(ctx, func(rows []*Row[V]) error {
		r.chunks = append(r.chunks, hashOfChunk(rows))
		if err := refuseRepeats(ctx, r.turn, r.layout.Key, rows); err != nil {
			return err
		}
		if err := r.db.InTx(ctx, func(tx pgx.Tx) error { return r.checkChunk(ctx, tx, rows) }); err != nil {
			return err
		}
		for _, row := range rows {
			r.count(row)
			if row.Refused() {
				bad.add(row.fault)
			} else if row.isNew() && surveys {
				surveyor.Note(row)
			}
		}
		r.Progress(Checking, r.report.Rows, 0)
		return nil
	})
	r.report.Unread = summary.Unread
	if err := cmp.Or(err, bad.orNil(), summary.Imbalance, r.Expected.check(r.report)); err != nil {
		return err
	}
	if r.report.Rows == 0 {
		return errors.New("the file has a header, and no rows")
	}
	if surveys {
		return surveyor.Verdict(ctx, r.db)
	}
	return nil
}

func (r *run[V]) count(row *Row[V]) {
	r.report.Rows++
	r.report.Totals.add(row.Amount)
	if row.isNew() {
		r.report.New++
		r.report.NewTotals.add(row.Amount)
	}
}

func (r *run[V]) checkChunk(ctx context.Context, tx pgx.Tx, rows []*Row[V]) error {
	if err := markLoaded(ctx, tx, r.Actor.Tenant, r.layout, newRows(rows)); err != nil {
		return err
	}
	if comparer, compares := r.kind.(Comparer[V]); compares {
		loaded := slices.DeleteFunc(slices.Clone(rows), func(row *Row[V]) bool { return !row.Present })
		if err := comparer.CheckLoaded(ctx, tx, loaded); err != nil {
			return err
		}
	}
	if rows = newRows(rows); len(rows) == 0 {
		return nil
	}
	return r.kind.Check(ctx, tx, rows)
}

func newRows[V any](rows []*Row[V]) []*Row[V] {
	return slices.DeleteFunc(slices.Clone(rows), func(row *Row[V]) bool { return !row.isNew() })
}

func hashOfChunk[V any](rows []*Row[V]) []byte {
	var parts []string
	for _, row := range rows {
		parts = append(append(parts, row.Key), row.Content...)
	}
	return hashOf(parts...)
}
