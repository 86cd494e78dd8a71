package reconcile

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/books/breaks"
)

// storedAs returns the stored lines, of any day, that have the identities of these.
func (im importer) storedAs(ctx context.Context, tx pgx.Tx, lines []line) (map[breaks.Subject]line, error) {
	// Only the unique index has this order. By the statistics of an empty table, any index that begins with the
	// channel would do as well, and each lookup would then read all of the channel's lines.
	found, err := inIndexOrder(ctx, tx, scanLine, `
		SELECT `+lineColumns+` FROM unnest($2::text[], $3::text[]) AS given (type, channel_ref)
		CROSS JOIN LATERAL (
			SELECT * FROM statement_lines WHERE channel = $1 AND type = given.type
				AND channel_ref BETWEEN given.channel_ref AND given.channel_ref ORDER BY channel_ref LIMIT 1
		) l`, im.run.Channel,
		slicex.Map(lines, func(l line) string { return string(l.Type) }),
		slicex.Map(lines, func(l line) string { return l.ChannelRef }))
	stored := make(map[breaks.Subject]line, len(found))
	for _, l := range found {
		stored[lineSubject(l.Line)] = l
	}
	return stored, err
}

// compare finds, among lines whose identities are all stored, those that are repeated or have changed.
func (im importer) compare(ctx context.Context, tx pgx.Tx, lines []line) error {
	run := im.run
	stored, err := im.storedAs(ctx, tx, lines)
	if err != nil {
		return err
	}

	var repeats []breaks.Break
	var same, misfiled []line
	var revisions []revision
	for _, l := range lines {
		was, known := stored[lineSubject(l.Line)]
		if !known {
			return fmt.Errorf("another day's correction has just dropped %s", lineSubject(l.Line))
		}
		if l.id = was.id; sameOrder(was, l) {
			l.order = was.order // It may have been matched by hand.
		}
		switch {
		case was.statement == l.statement && was.position == l.position && was.date == l.date:
			continue
		case was.statement == l.statement && was.position != l.position:
			repeats = append(repeats, run.breakForRepeat(l, "the statement has this line more than once"))
			continue
		case was.date != l.date && !im.misfiled(was, l):
			repeats = append(repeats,
				run.breakForRepeat(l, fmt.Sprintf("the statement of %s has this line too", was.date)))
			continue
		case differ(was, l):
			revisions = append(revisions, revision{was: was, now: l})
		default:
			l.Time = im.timeToKeep(was, l)
			same = append(same, l)
			if was.date != l.date {
				misfiled = append(misfiled, l)
			}
		}
		stored[lineSubject(l.Line)] = l
	}
	if err := im.noteRepeats(ctx, tx, repeats); err != nil {
		return err
	}
	if err := im.relist(ctx, tx, same, misfiled); err != nil {
		return err
	}
	return im.revise(ctx, tx, run, im.agreed, revisions)
}

// misfiled reports whether a line came in under the wrong day before, as when a file is uploaded with the wrong date.
// A bank's line also moves if its file stands for both days.
func (im importer) misfiled(was, now line) bool {
	if im.agreed.isBank() {
		return im.dayOfLine(was.Line) == now.date || im.replaces(was)
	}
	return !was.booked() && !was.near(im.agreed.span(was.date)) && now.near(im.day)
}

// breakForRepeat has a subject of its own, because the line that is repeated may be a duplicate_line too.
func (r Run) breakForRepeat(l line, detail string) breaks.Break {
	b := r.breakFor(l, duplicate(l, detail))
	b.Subject = "repeated/" + b.Subject
	return b
}

func (im importer) noteRepeats(ctx context.Context, tx pgx.Tx, repeats []breaks.Break) error {
	if len(repeats) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx,
		`INSERT INTO repeated_lines (reconciliation_id, subject) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING`,
		im.run.ID, slicex.Map(repeats, func(b breaks.Break) breaks.Subject { return b.Subject }))
	if err != nil {
		return err
	}
	return breaks.Raise(ctx, tx, repeats...)
}
