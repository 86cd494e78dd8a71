package imports

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
)

// analyzeEvery is after how many rows the planner is told that the tables have grown.
const analyzeEvery = 10 * ChunkSize

var errFileChanged = errors.New("the file has changed since it was checked")

// load commits the new rows a chunk at a time, so that no lock is held for long.
func (r *run[V]) load(ctx context.Context) error {
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(r.File, 0, r.File.Size())); err != nil {
		return err
	}
	var err error
	if r.record, err = r.findRecord(ctx, sum.Sum(nil)); err != nil {
		return err
	}
	for _, last := range []bool{false, true} {
		if r.report.Loaded == r.report.New {
			break
		}
		if err := r.loadPass(ctx, last); err != nil {
			return err
		}
	}
	return r.finish(ctx)
}

// loadPass leaves out the rows that must come last, unless it is the last pass.
func (r *run[V]) loadPass(ctx context.Context, last bool) error {
	checked := r.chunks
	_, err := r.eachChunk(ctx, func(rows []*Row[V]) error {
		if len(checked) == 0 || !bytes.Equal(checked[0], hashOfChunk(rows)) {
			return errFileChanged
		}
		checked = checked[1:]
		var loaded int
		if err := r.db.InTx(ctx, func(tx pgx.Tx) (err error) {
			loaded, err = r.loadChunk(ctx, tx, copies(rows), last)
			return err
		}); err != nil {
			return err
		}
		if r.report.Loaded += loaded; loaded > 0 {
			r.report.Import = r.record.ID
			r.Progress(Loading, r.report.Loaded, r.report.New)
		}
		if r.report.Loaded%analyzeEvery < loaded {
			_ = r.db.AnalyzeGrown(ctx) // Without it plans are slower, but the import is no less right.
		}
		return nil
	})
	if err == nil && len(checked) > 0 {
		return errFileChanged
	}
	return err
}

func (r *run[V]) loadChunk(ctx context.Context, tx pgx.Tx, rows []*Row[V], last bool) (loaded int, err error) {
	if err := cmp.Or(r.checkChunk(ctx, tx, rows), faultsOf(rows)); err != nil {
		return 0, err
	}
	rows = slices.DeleteFunc(rows, func(row *Row[V]) bool { return row.Present || row.Last && !last })
	if len(rows) == 0 {
		return 0, nil
	}
	if err := r.record.advance(ctx, tx, r.Actor, len(rows)); err != nil {
		return 0, err
	}
	if err := cmp.Or(r.kind.Load(ctx, tx, r.record.ID, rows), faultsOf(rows)); err != nil {
		return 0, err
	}
	return len(rows), rememberLoaded(ctx, tx, r.record, rows)
}

func copies[V any](rows []*Row[V]) []*Row[V] {
	fresh := make([]*Row[V], len(rows))
	for n, row := range rows {
		fresh[n] = new(*row)
	}
	return fresh
}

func faultsOf[V any](rows []*Row[V]) error {
	var bad BadRowsError
	for _, row := range rows {
		if row.Refused() {
			bad.add(row.fault)
		}
	}
	return bad.orNil()
}
