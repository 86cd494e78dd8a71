package reconcile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/bankdays"
)

// days returns the first and the last day that the run is about. Only a bank's file has more than one.
func (r Run) days() (first, last calendar.Date) {
	return cmp.Or(r.From, r.Date), cmp.Or(r.Through, r.Date)
}

// readDays works out the days of a bank's files. One that tells none stands for the date.
func (t Terms) readDays(ctx context.Context, date calendar.Date, parts []statement.Part) (bankdays.File, error) {
	return bankdays.Read(ctx, bankdays.Account{Zone: t.Zone, Currencies: t.Currencies, Date: date}, parts...)
}

// findDays notes the days of a bank's upload, and gives it the last of them as its date if it was given none.
func (k *keptStatement) findDays(ctx context.Context, terms Terms, parts []statement.Part) error {
	file, err := terms.readDays(ctx, k.Date, parts)
	if err != nil {
		return err
	}
	k.From, k.Through = file.From, file.Through
	today := calendar.DateOf(k.CreatedAt, terms.Zone)
	switch {
	case k.Date != "":
	case file.Undated:
		return problem.Invalid("date", "is needed, because the file has neither a period nor a line")
	case file.Through == "":
		k.Date = today // It states no day, so it can replace none.
	case file.Through < terms.From:
		return problem.Invalid("file", "ends on %s, before the channel's reconcile_from, %s", file.Through, terms.From)
	default:
		k.Date = min(file.Through, today)
	}
	return nil
}

// takeBankDays gives a bank's run the days of its file. Runs whose days overlap go in the order in which they were
// asked for, so the later file has the last word. A run with no file only looks at the stored lines again.
func (r *Run) takeBankDays(ctx context.Context, tx pgx.Tx, kept keptStatement) error {
	first, last := r.days()
	var mustWait bool
	err := tx.QueryRow(ctx, `
		SELECT NOT has_day AND EXISTS (
			SELECT FROM reconciliations other JOIN statements s ON s.id = statement_id
			WHERE other.channel = r.channel AND due_at IS NOT NULL AND status = 'running' AND s.files <> '[]'
				AND (effect IS NULL OR approval_id IS NOT NULL) AND (other.id < r.id OR other.id > r.id AND has_day)
				AND coalesce(other.first_day, other.date) <= $3 AND coalesce(other.last_day, other.date) >= $2
		) FROM reconciliations r WHERE id = $1`, r.ID, first, last).Scan(&mustWait)
	if err != nil {
		return err
	}
	if mustWait {
		return ErrDayTaken
	}
	if r.Lines = kept.Lines; len(kept.Files) == 0 {
		r.Imported = true
		err := tx.QueryRow(ctx, `
			SELECT count(DISTINCT (statement_id, position)) FROM statement_lines WHERE channel = $1 AND date = $2`,
			r.Channel, r.Date).Scan(&r.Lines)
		if err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `
		UPDATE reconciliations SET has_day = true, lines = $2, stage = 'importing', total = $2, done = stored,
			imported = $3
		WHERE id = $1 AND NOT has_day`, r.ID, r.Lines, r.Imported)
	return err
}

// planDays works out which days a bank's file states, and what it takes the place of on each.
func (im *importer) planDays(ctx context.Context, kept keptStatement, parts []statement.Part) (err error) {
	if im.file, err = im.agreed.readDays(ctx, kept.Date, parts); err != nil {
		return err
	}
	im.file.KeepAs(kept.ID, calendar.DateOf(kept.CreatedAt, im.agreed.Zone))
	im.file.Limit(im.agreed.From, calendar.DateOf(im.run.CreatedAt, im.agreed.Zone))
	if im.file.CutCopies, err = im.findCutCopies(ctx, parts); err != nil {
		return err
	}
	if im.replaced, err = bankdays.Replacements(ctx, im.db, im.run.Channel, im.file); err != nil {
		return err
	}
	// A statement that an earlier release kept has no days noted, and a corrected time zone may move them.
	im.run.From, im.run.Through = im.file.From, im.file.Through
	_, err = im.db.Exec(ctx, `UPDATE reconciliations SET first_day = $2, last_day = $3 WHERE id = $1`, im.run.ID,
		im.run.From, im.run.Through)
	return err
}

// findCutCopies returns the earlier files of the file's days with whose bytes it begins.
func (im importer) findCutCopies(ctx context.Context, parts []statement.Part) (copies []id.Statement, err error) {
	if len(parts) != 1 {
		return nil, nil
	}
	content := parts[0].Content
	shorter, err := postgres.All(ctx, im.db, scanStatement, selectStatements+`
		WHERE id IN (SELECT statement_id FROM stated_days WHERE channel = $1 AND date BETWEEN $2 AND $3)
			AND (files -> 0 ->> 'size')::bigint < $4
		ORDER BY (files -> 0 ->> 'size')::bigint`, im.run.Channel, im.file.From, im.file.Through, content.Size())
	if err != nil {
		return nil, err
	}
	digest, read := sha256.New(), int64(0)
	for _, earlier := range shorter {
		file := earlier.Files[0]
		if _, err := io.Copy(digest, io.NewSectionReader(content, read, file.Size-read)); err != nil {
			return nil, err
		}
		if read = file.Size; hex.EncodeToString(digest.Sum(nil)) == file.SHA256 {
			copies = append(copies, earlier.ID)
		}
	}
	return copies, nil
}

// dayOfLine returns the day that a line is booked to: a bank's own booking day, and elsewhere the statement's.
func (im importer) dayOfLine(read statement.Line) calendar.Date {
	if im.agreed.isBank() {
		return calendar.DateOf(read.Time, im.agreed.Zone)
	}
	return im.run.Date
}

func (l line) bankDay() bankdays.Key {
	return bankdays.Key{Currency: l.AsSettled().Currency, Date: l.date}
}

// replaces reports whether a stored line goes unless the run's file has it too.
func (im importer) replaces(was line) bool {
	if im.agreed.isBank() {
		return im.replaced[was.bankDay()].Covers(was.statement)
	}
	return was.date == im.run.Date
}

// replacedLines selects the stored lines l that [importer.replaces] holds for, given [importer.replacedArguments].
const replacedLines = `
	FROM unnest($2::text[], $3::text[]::date[], $4::text[]) AS replaced (currency, date, statement_id)
	CROSS JOIN LATERAL (
		SELECT * FROM statement_lines WHERE channel = $1 AND date = replaced.date
			AND settled_currency = replaced.currency AND replaced.statement_id IN ('', statement_id) OFFSET 0
	) l`

func (im importer) replacedArguments(others ...any) []any {
	var currencies, dates, statements []string
	for key, replaced := range im.replaced {
		of := replaced.Statements
		if replaced.Whole {
			of = append(of[:0:0], "")
		}
		for _, each := range of {
			currencies, dates = append(currencies, string(key.Currency)), append(dates, string(key.Date))
			statements = append(statements, string(each))
		}
	}
	return append([]any{im.run.Channel, currencies, dates, statements}, others...)
}

// endBankFile notes the days that the file has stated, and closes the breaks for repeats on those that it replaces.
func (im importer) endBankFile(ctx context.Context, tx pgx.Tx) error {
	var whole []string
	for key, replaced := range im.replaced {
		if replaced.News && im.rehearsal != nil {
			im.rehearsal.effect.StatedDays++
		}
		if replaced.Whole {
			whole = append(whole, string(key.Date)+"/"+string(key.Currency))
		}
	}
	stale, err := postgres.All(ctx, tx, pgx.RowTo[breaks.Subject], `
		SELECT subject FROM breaks b
		WHERE channel = $1 AND current AND subject ^@ 'repeated/'
			AND to_char(date, 'YYYY-MM-DD/') || actual_currency = ANY($2)
			AND NOT EXISTS (SELECT FROM repeated_lines WHERE reconciliation_id = $3 AND subject = b.subject)`,
		im.run.Channel, whole, im.run.ID)
	if err != nil {
		return err
	}
	if err := breaks.Resolve(ctx, tx, im.run.Channel, stale, wire.BreakKindDuplicateLine); err != nil {
		return err
	}
	return bankdays.Store(ctx, tx, im.run.Tenant, im.run.Channel, im.file, im.replaced)
}

// weighDays returns what a bank's file would do to the first of its days for which it must be confirmed, if any.
func (im importer) weighDays(ctx context.Context, parts []statement.Part) (none replacement, err error) {
	// To take the place of its own cut copy is no slip.
	im.replaced = maps.Clone(im.replaced)
	maps.DeleteFunc(im.replaced, func(_ bankdays.Key, r bankdays.Replacement) bool { return r.Completes })
	days, booked := map[calendar.Date]*replacement{}, 0
	err = im.db.InTx(ctx, func(tx pgx.Tx) error {
		if err := allowWholeDay(ctx, tx); err != nil {
			return err
		}
		found, err := postgres.All(ctx, tx, func(row pgx.CollectableRow) (*replacement, error) {
			var r replacement
			return &r, row.Scan(&r.date, &r.booked, &r.decided)
		}, `SELECT l.date, count(transaction_id),
				count(*) FILTER (WHERE l.id IN (SELECT line_id FROM stand_ins WHERE reversed_by IS NULL))`+
			replacedLines+` GROUP BY 1`, im.replacedArguments()...)
		for _, r := range found {
			days[r.date], booked = r, booked+r.booked+r.decided
			r.misfit, r.kept = "is empty for that day", im.entries.bookedParts(r.date)
		}
		return err
	})
	if err != nil {
		return none, err
	}
	if booked == 0 {
		return none, nil
	}
	counted := lineSet{words: map[int64]uint64{}}
	err = im.eachWithStored(ctx, parts, func(was, now line) bool {
		if r := days[now.date]; r != nil {
			r.misfit = ""
		}
		if r := days[was.date]; r != nil && im.keeps(was, now) && counted.add(was.id) {
			r.kept++
		}
		return true
	})
	if err != nil {
		return none, err
	}
	inOrder := slices.Sorted(maps.Keys(days))
	if n := slices.IndexFunc(inOrder, func(date calendar.Date) bool { return days[date].refusal() != nil }); n >= 0 {
		return *days[inOrder[n]], nil
	}
	return none, nil
}
