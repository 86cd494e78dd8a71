package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A file's channel and day are guessed from this many of its first lines.
const sampleSize = 1000

// replacement is what a statement would do to a day that has another.
type replacement struct {
	date    calendar.Date // of a bank, whose file may have several
	booked  int           // the day's booked lines
	decided int           // its lines that a resolution stands in for
	kept    int           // the booked lines that would stay booked
	// upload is the file that the day was booked from, if the statement is a download that must not undo any of it.
	upload id.Statement
	// misfit says what the file seems to be, if that is plainly not this day's statement.
	misfit string
}

// refusal returns why the replacement must be confirmed, if it must.
func (r replacement) refusal() error {
	takenBack := r.booked - r.kept
	loss := fmt.Sprintf("take back %d of the day's %d booked lines", takenBack, r.booked)
	if r.date != "" {
		loss += ", on " + string(r.date)
	}
	seems := cmp.Or(r.misfit, "seems to have only a part of the day, other amounts, or another account's lines")
	switch {
	case r.upload != "" && takenBack > 0:
		seems = fmt.Sprintf("is the channel's download and %s, while the day was booked from the upload %s",
			cmp.Or(r.misfit, "differs"), r.upload)
	case 2*takenBack > r.booked:
	case r.misfit != "" && r.kept == 0 && r.decided > 0:
		loss = fmt.Sprintf("reverse the decisions on %d of the day's lines", r.decided)
	default:
		return nil
	}
	return problem.New(problem.InvalidState,
		"nothing was booked: the file %s. It would %s. "+
			"If it does replace the day's statement, run it with confirm_replacement",
		seems, loss)
}

// refuseSlip stops a run that would unbook its day unasked, before it has stored a line. The run gives the day back,
// so that neither the schedule nor a later run takes its statement for the day's.
func (im importer) refuseSlip(ctx context.Context, kept keptStatement, parts []statement.Part) error {
	if im.run.ConfirmReplacement || im.run.Stored > 0 {
		return nil
	}
	var r replacement
	var err error
	if im.agreed.isBank() {
		r, err = im.weighDays(ctx, parts)
	} else {
		r, err = im.weigh(ctx, kept, parts)
	}
	if err != nil {
		return err
	}
	refusal := r.refusal()
	if refusal == nil {
		return nil
	}
	err = im.step(ctx, 0, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE reconciliations SET has_day = false WHERE id = $1`, im.run.ID)
		return err
	})
	return cmp.Or(err, refusal)
}

func (im importer) weigh(ctx context.Context, kept keptStatement, parts []statement.Part) (r replacement, err error) {
	run := im.run
	earlier, err := postgres.One(ctx, im.db, scanStatement, nil, selectStatements+` WHERE id <> $3 AND id = (
		SELECT statement_id FROM reconciliations
		WHERE channel = $1 AND date = $2 AND has_day AND id <> $4 AND (imported OR stored > 0)
		ORDER BY id DESC LIMIT 1)`,
		run.Channel, run.Date, run.Statement, run.ID)
	if err != nil {
		return r, err
	}
	if earlier.ID == "" {
		return r, nil
	}
	// The schedule's download is expected to complete an upload that was made before the day ended.
	provisional := run.Scheduled && earlier.CreatedAt.Before(im.day.end)
	if kept.Source == wire.StatementSourceDownload && earlier.Source == wire.StatementSourceUpload && !provisional {
		r.upload = earlier.ID
	}
	err = im.db.InTx(ctx, func(tx pgx.Tx) error {
		if err := allowWholeDay(ctx, tx); err != nil {
			return err
		}
		return tx.QueryRow(ctx, `
			SELECT count(transaction_id),
				count(*) FILTER (WHERE id IN (SELECT line_id FROM stand_ins WHERE reversed_by IS NULL))
			FROM statement_lines WHERE channel = $1 AND date = $2`, run.Channel, run.Date).Scan(&r.booked, &r.decided)
	})
	if err != nil {
		return r, err
	}
	enough := (r.booked + 1) / 2
	if r.upload != "" {
		enough = r.booked
	}
	if r.kept, err = im.countKept(ctx, parts, enough); err != nil {
		return r, err
	}
	r.misfit, err = im.misfit(ctx, parts)
	return r, err
}

// countKept counts the day's booked lines that the file leaves booked, and stops once it has found enough.
func (im importer) countKept(ctx context.Context, parts []statement.Part, enough int) (int, error) {
	kept := lineSet{words: map[int64]uint64{}}
	err := im.eachWithStored(ctx, parts, func(was, now line) bool {
		if im.keeps(was, now) {
			kept.add(was.id)
		}
		return kept.size < enough
	})
	return kept.size, err
}

// keeps reports whether a booked line that the file could take back stays booked.
func (im importer) keeps(was, now line) bool {
	return was.booked() && im.replaces(was) && (!differ(was, now) || revision{was: was, now: now}.staysBooked())
}

// eachWithStored hands over the file's lines with the stored ones of their identities, while more are wanted.
func (im importer) eachWithStored(
	ctx context.Context, parts []statement.Part, use func(was, now line) (more bool),
) error {
	for chunk, err := range im.chunksOf(ctx, parts, im.chunkSize) {
		if err != nil {
			return err
		}
		if err := im.recognize(ctx, chunk); err != nil {
			return err
		}
		var stored map[breaks.Subject]line
		err := im.db.InTx(ctx, func(tx pgx.Tx) (err error) {
			stored, err = im.storedAs(ctx, tx, chunk)
			return err
		})
		if err != nil {
			return err
		}
		for _, now := range chunk {
			if !use(stored[lineSubject(now.Line)], now) {
				return nil
			}
		}
	}
	return nil
}

// misfit says what a file seems to be, if it is empty or most of its lines are of another channel or another day.
func (im importer) misfit(ctx context.Context, parts []statement.Part) (string, error) {
	var sample []line
	for chunk, err := range im.chunksOf(ctx, parts, sampleSize) {
		if err != nil {
			return "", err
		}
		sample = chunk
		break
	}
	if len(sample) == 0 {
		return "is empty", nil
	}
	channel, err := postgres.One(ctx, im.db, pgx.RowTo[string], nil, `
		SELECT mode() WITHIN GROUP (ORDER BY coalesce(
			(SELECT channel FROM exchanges WHERE order_id = o.id AND (channel = $3) IS TRUE LIMIT 1), channel))
		FROM (`+postgres.ByTenantAndIDs(`SELECT id, channel FROM orders`)+`) o HAVING count(*) > 0`,
		im.run.Tenant, slicex.Map(sample, func(l line) id.Order { return l.order }), im.run.Channel)
	if err != nil {
		return "", err
	}
	if channel != "" && channel != im.run.Channel {
		return "seems to be a statement of the channel " + channel, nil
	}
	days := map[calendar.Date]int{}
	for _, l := range sample {
		day := calendar.DateOf(l.Time, im.agreed.Zone)
		if days[day]++; !l.near(im.day) && 2*days[day] > len(sample) {
			return fmt.Sprintf("seems to be the statement of %s", day), nil
		}
	}
	return "", nil
}

// chunksOf yields a file's lines, size at a time.
func (im importer) chunksOf(ctx context.Context, parts []statement.Part, size int) iter.Seq2[[]line, error] {
	return func(yield func([]line, error) bool) {
		var chunk []line
		for read, err := range statement.Lines(ctx, parts...) {
			if err != nil {
				yield(nil, err)
				return
			}
			if chunk = append(chunk, im.lineAt(0, read)); len(chunk) < size {
				continue
			}
			if !yield(chunk, nil) {
				return
			}
			chunk = nil
		}
		yield(chunk, nil)
	}
}

// lineSet has a bit for each line. A day's IDs lie close together, so ten million take a few megabytes.
type lineSet struct {
	words map[int64]uint64
	size  int
}

func (s *lineSet) add(line int64) (isNew bool) {
	word, bit := line/64, uint64(1)<<(line%64)
	if isNew = s.words[word]&bit == 0; isNew {
		s.words[word] |= bit
		s.size++
	}
	return isNew
}
