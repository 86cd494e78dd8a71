package reconcile

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/bankdays"
)

// ErrDayTaken means that another run is working on the same day's lines. Try again when it has ended.
var ErrDayTaken = errors.New("another run of the day has not ended")

var errRunEnded = errors.New("the run has ended")

// A batch waits this many times for an order or an account that is locked.
const lockAttempts = 6

// Import makes a run's statement the day's: it stores new lines, and corrects those that an earlier statement had
// otherwise or has alone. The download is the statement, unless the run has one. Import goes on from where an earlier
// call stopped, and calls progress with the count of lines after each chunk. No line of a faulty statement is stored.
// It books the lines that plainly match. For an operator it books all or none, or returns [ErrNeedsApproval].
func (s *Service) Import(
	ctx context.Context, run Run, download Download, progress func(lines int),
) (lines int, err error) {
	terms, err := s.terms(run.Channel)
	if err != nil {
		return 0, err
	}
	if run.Statement == "" {
		if err := s.keep(ctx, run, terms, download); err != nil {
			return 0, err
		}
	}
	if run.byOperator() {
		return s.importForOperator(ctx, run, terms, progress)
	}
	return s.importLines(ctx, run, terms, progress)
}

func (s *Service) importLines(
	ctx context.Context, run Run, terms Terms, progress func(lines int),
) (lines int, err error) {
	run, kept, err := s.takeDay(ctx, run, terms)
	if err != nil {
		return run.Lines, err
	}
	if !run.Running() || run.Imported {
		return run.Lines, nil
	}
	if kept.isReport() {
		return s.applyReport(ctx, run, terms, kept, progress)
	}
	var files Spool
	defer files.Close()
	if err := s.unpack(ctx, kept, terms.Zone, &files); err != nil {
		return 0, err
	}
	im := importer{Service: s, run: run, agreed: terms, day: terms.span(run.Date)}
	if terms.isBank() {
		if err := im.planDays(ctx, kept, files.Parts()); err != nil {
			return 0, err
		}
		if err := im.planReferences(ctx, files.Parts()); err != nil {
			return 0, err
		}
		if err := im.planEntries(ctx, files.Parts()); err != nil {
			return 0, err
		}
	}
	// A bank's line must confirm its order first, and a rehearsal counts the new lines before it books any.
	if !terms.isBank() && s.rehearsal == nil {
		if im.failedDebits, im.booksAtOnce, err = failedDebitsOf(ctx, s.db, kept.ID); err != nil {
			return 0, err
		}
	}
	if err = im.refuseSlip(ctx, kept, files.Parts()); err == nil {
		err = im.storeAll(ctx, files.Parts(), progress)
	}
	if err == nil {
		err = im.joinEntries(ctx)
	}
	if err == nil {
		err = im.dropTheRest(ctx)
	}
	if errors.Is(err, errRunEnded) {
		err = nil // A twin of this call has done the work.
	}
	return run.Lines, err
}

// takeDay gives the run the day's lines until it ends, so that two statements never replace each other by halves.
func (s *Service) takeDay(ctx context.Context, of Run, terms Terms) (run Run, kept keptStatement, err error) {
	err = s.inTurn(ctx, of, func(tx pgx.Tx) (err error) {
		if run, err = postgres.One(ctx, tx, scanRun, pgx.ErrNoRows, selectRuns+` WHERE id = $1`, of.ID); err != nil {
			return err
		}
		if !run.Running() {
			return nil
		}
		if kept, err = findStatement(ctx, tx, run.Tenant, run.Statement); err != nil {
			return err
		} else if kept.Fault != "" {
			return problem.New(problem.InvalidRequest, "%s", kept.Fault)
		}
		if kept.isReport() {
			return nil
		}
		if len(kept.Files) == 0 {
			if err := run.awaitUploads(ctx, tx); err != nil {
				return err
			}
		}
		if terms.isBank() {
			return run.takeBankDays(ctx, tx, kept)
		}
		other, err := postgres.One(ctx, tx, scanRun, nil,
			selectRuns+` WHERE channel = $1 AND date = $2 AND has_day AND id <> $3 ORDER BY status = 'running' DESC,
				id DESC LIMIT 1`, run.Channel, run.Date, run.ID)
		switch {
		case err != nil:
			return err
		case other.Running():
			return ErrDayTaken
		case other.ID > run.ID, other.ID != "" && len(kept.Files) == 0:
			// Neither a run that was overtaken nor a download that brought no file corrects anything.
			run.Statement, run.AsOf = other.Statement, other.AsOf
			if kept, err = findStatement(ctx, tx, run.Tenant, run.Statement); err != nil {
				return err
			}
		}
		run.Lines = kept.Lines
		_, err = tx.Exec(ctx, `
			UPDATE reconciliations SET has_day = true, statement_id = $2, as_of = $3, lines = $4, stage = 'importing',
				total = $4, done = stored
			WHERE id = $1 AND NOT has_day`, run.ID, run.Statement, run.AsOf, run.Lines)
		return err
	})
	return run, kept, err
}

type importer struct {
	*Service
	run    Run
	agreed Terms
	day    span

	booksAtOnce  bool              // whether a line may be booked as it is stored
	failedDebits map[id.Order]bool // whose payment lines a later line of the file may cancel out

	file     bankdays.File // a bank's, with what it takes the place of on each day
	replaced map[bankdays.Key]bankdays.Replacement
	entries  *entryPlan
	refs     references
}

// lineAt returns a line of the run's file. The position is 0 where it does not matter.
func (im importer) lineAt(position int, read statement.Line) line {
	return line{
		Line: im.refs.apply(read), order: read.OrderNo.Order(), date: im.dayOfLine(read), statement: im.run.Statement,
		position: position,
	}
}

// storeAll reads the next lines of the file while those before them are stored.
func (im importer) storeAll(ctx context.Context, parts []statement.Part, progress func(lines int)) error {
	var storing errgroup.Group
	position, batch := 0, make([]line, 0, lanes*im.chunkSize)
	for read, err := range statement.Lines(ctx, parts...) {
		if err != nil {
			return cmp.Or(storing.Wait(), err)
		}
		if position++; position <= im.run.Stored {
			continue
		}
		l := im.lineAt(position, read)
		if im.concernsUs(l) && !im.entries.skips(position) {
			batch = append(batch, l)
		}
		if len(batch) < cap(batch) {
			continue
		}
		if err := storing.Wait(); err != nil {
			return err
		}
		full := batch
		storing.Go(func() error { return im.storeBatch(ctx, full, l.position, progress) })
		batch = make([]line, 0, cap(full))
	}
	if err := storing.Wait(); err != nil {
		return err
	}
	return im.storeBatch(ctx, batch, position, progress)
}

// storeBatch stores lines, and moves the import's cursor to the position up to which they were read.
func (im importer) storeBatch(ctx context.Context, batch []line, position int, progress func(lines int)) error {
	defer progress(position)
	if err := im.recognize(ctx, batch); err != nil {
		return err
	}
	if err := im.noteReturns(ctx, batch); err != nil {
		return err
	}
	added, err := im.add(ctx, batch)
	// Giving up would have the whole file read again. A rehearsal cannot go on after a failure.
	for attempt := 1; attempt < lockAttempts && postgres.IsLockTimeout(err) && im.rehearsal == nil; attempt++ {
		added, err = im.add(ctx, batch)
	}
	if err != nil {
		return err
	}
	return im.step(ctx, position, func(tx pgx.Tx) error {
		if added < len(batch) {
			if err := im.compare(ctx, tx, batch); err != nil {
				return err
			}
		}
		return im.keepDetails(ctx, tx, batch)
	})
}

// concernsUs is false for a line that moves nothing, and for what is left of the channel's earlier history.
func (im importer) concernsUs(l line) bool {
	if !l.needsOrder() && l.AsSettled().Minor == 0 && l.Fee.Minor == 0 {
		return false
	}
	return l.order != "" || im.agreed.From == "" || !l.Time.Before(im.agreed.From.Start(im.agreed.Zone))
}

// step does some of the import, and moves its cursor in the same transaction.
func (im importer) step(ctx context.Context, stored int, work func(pgx.Tx) error) error {
	stage := wire.ReconciliationStageImporting
	if im.booksAtOnce {
		stage = wire.ReconciliationStageMatching
	}
	return im.inTurn(ctx, im.run, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			UPDATE reconciliations SET stored = greatest(stored, $2), done = greatest(stored, $2), stage = $3
			WHERE id = $1 AND status = 'running' AND NOT imported`, im.run.ID, stored, stage)
		if err != nil {
			return err
		} else if tag.RowsAffected() == 0 {
			return errRunEnded
		}
		return work(tx)
	})
}

// dropTheRest takes back the day's lines that only an earlier statement has, which ends the import.
func (im importer) dropTheRest(ctx context.Context) error {
	for more := true; more; {
		err := im.step(ctx, im.run.Lines, func(tx pgx.Tx) error {
			gone, err := im.unlisted(ctx, tx)
			if err != nil {
				return err
			}
			if more = len(gone) == im.chunkSize; !more {
				if err := im.end(ctx, tx); err != nil {
					return err
				}
			}
			return im.revise(ctx, tx, im.run, im.agreed,
				slicex.Map(gone, func(l line) revision { return revision{was: l, gone: true} }))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// unlisted returns a chunk of the stored lines that the statement replaces, and does not have.
func (im importer) unlisted(ctx context.Context, tx pgx.Tx) ([]line, error) {
	if im.agreed.isBank() {
		return postgres.All(ctx, tx, scanLine,
			`SELECT `+lineColumns+replacedLines+` WHERE l.statement_id <> $5 ORDER BY l.id LIMIT $6`,
			im.replacedArguments(im.run.Statement, im.chunkSize)...)
	}
	const ofTheDay = `SELECT ` + lineColumns +
		` FROM statement_lines l WHERE channel = $1 AND date = $2 AND statement_id `
	return postgres.All(ctx, tx, scanLine, ofTheDay+`< $3 UNION ALL `+ofTheDay+`> $3 LIMIT $4`,
		im.run.Channel, im.run.Date, im.run.Statement, im.chunkSize)
}

func (im importer) end(ctx context.Context, tx pgx.Tx) error {
	if im.agreed.isBank() {
		if err := im.endBankFile(ctx, tx); err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, `UPDATE reconciliations SET imported = true WHERE id = $1`, im.run.ID)
	return err
}
