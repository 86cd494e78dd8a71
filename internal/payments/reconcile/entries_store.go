package reconcile

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

func isNotice(parts []statement.Part) bool {
	return slices.ContainsFunc(parts, func(p statement.Part) bool { return p.Format == statement.Camt054 })
}

// planEntries reads a bank's file for its summed and listed entries. It writes nothing.
func (im *importer) planEntries(ctx context.Context, parts []statement.Part) error {
	names, err := loadFileNames(ctx, im.db, im.run)
	if err != nil {
		return err
	}
	plan := newEntryPlan(isNotice(parts))
	position := 0
	for read, err := range statement.Lines(ctx, parts...) {
		if err != nil {
			return err
		}
		position++
		l := im.lineAt(position, read)
		if !im.concernsUs(l) {
			continue
		}
		if plan.stored[l.date] == nil {
			stored, err := im.storedEntries(ctx, l.date, plan.isNotice)
			if err != nil {
				return err
			}
			plan.know(l.date, stored)
		}
		plan.add(l, names.in(l))
	}
	im.entries = plan
	return plan.finish()
}

// storedEntries returns a day's entries, without those whose lines have been dropped. A notification may also list
// the transactions of any unexplained line.
func (im importer) storedEntries(ctx context.Context, date calendar.Date, forNotice bool) ([]*storedEntry, error) {
	return postgres.All(ctx, im.db, func(row pgx.CollectableRow) (*storedEntry, error) {
		e := storedEntry{bankEntry: bankEntry{date: date}}
		return &e, row.Scan(&e.ref, &e.amount.Minor, &e.amount.Currency, &e.transactions, &e.file, &e.listed,
			&e.otherRef, &e.unmarked, &e.parts, &e.bookedParts, &e.partsSum)
	}, `
		SELECT ref, amount, currency, transactions, file_named, listed, other_ref, false, coalesce(parts, 0),
			coalesce(booked, 0), coalesce(total, 0)
		FROM bank_entries e LEFT JOIN (
			SELECT part_of, count(*) AS parts, count(transaction_id) AS booked, sum(amount)::bigint AS total
			FROM statement_lines WHERE channel = $1 AND date = $2 AND part_of IS NOT NULL GROUP BY 1
		) split ON part_of = ref
		WHERE channel = $1 AND date = $2 AND (parts > 0 OR EXISTS (
			SELECT FROM statement_lines WHERE channel = $1 AND type IN ('credit', 'debit', 'fee')
				AND channel_ref = ref))
		UNION ALL
		SELECT channel_ref, amount, currency, 0, '', false, '', true, 0, 0, 0 FROM statement_lines
		WHERE $3 AND channel = $1 AND date = $2 AND type IN ('credit', 'debit') AND part_of IS NULL AND order_id IS NULL
			AND statement_id <> $4
			AND NOT EXISTS (SELECT FROM bank_entries WHERE (channel, date, ref) = ($1, $2, channel_ref))
		ORDER BY 1`, planAnew, im.run.Channel, date, forNotice, im.run.Statement)
}

// keepParts gives a file's lines the identities of the stored parts that they are, so that those stay booked.
func (im importer) keepParts(ctx context.Context, lines []line) error {
	if im.entries == nil {
		return nil
	}
	var entries, refs []string
	var named []id.Order
	for _, l := range lines {
		if entry := im.entries.partOf[lineSubject(l.Line)]; entry != "" && l.order != "" {
			entries, named = append(entries, entry), append(named, l.order)
		} else if l.isUnexplained() {
			refs = append(refs, l.ChannelRef)
		}
	}
	if len(named)+len(refs) == 0 {
		return nil
	}
	found, err := postgres.All(ctx, im.db, scanLine, `
		SELECT `+lineColumns+` FROM unnest($2::text[], $3::text[]) AS given (entry, named)
		JOIN statement_lines l ON order_id = named AND (channel = $1 AND part_of = entry) IS TRUE
		UNION ALL
		SELECT `+lineColumns+` FROM statement_lines l
		WHERE channel = $1 AND type IN ('payment', 'payout', 'refund', 'return') AND channel_ref = ANY($4)
			AND part_of IS NOT NULL`, planAnew, im.run.Channel, entries, named, refs)
	if err != nil {
		return err
	}
	byRef := slicex.Index(found, func(l line) string { return l.ChannelRef })
	byOrder := slicex.Index(found, line.awaited)
	for n, l := range lines {
		was, sameRef := byRef[l.ChannelRef]
		if !sameRef && im.entries.partOf[lineSubject(l.Line)] != "" {
			was = byOrder[l.awaited()]
		}
		if was.Amount == l.Amount && was.date == l.date && (!sameRef || l.isUnexplained()) {
			lines[n].Type, lines[n].ChannelRef = was.Type, was.ChannelRef
			lines[n].OrderNo, lines[n].order = was.OrderNo, was.order
		}
	}
	return nil
}

// isUnexplained reports whether a bank's line tells no more than which way its money went.
func (l line) isUnexplained() bool {
	return l.order == "" && (l.Type == statement.Credit || l.Type == statement.Debit)
}

// joinEntries ties the file's stored lines to their entries, and drops the other lines for the same money.
func (im importer) joinEntries(ctx context.Context) error {
	if im.entries == nil || len(im.entries.entries) == 0 {
		return nil
	}
	return im.step(ctx, 0, func(tx pgx.Tx) error {
		if err := allowWholeDay(ctx, tx); err != nil {
			return err
		}
		if err := im.saveEntries(ctx, tx); err != nil {
			return err
		}
		if err := im.tieParts(ctx, tx); err != nil {
			return err
		}
		err := im.noteRepeats(ctx, tx, slicex.Map(im.entries.repeats, func(l line) breaks.Break {
			return im.run.breakForRepeat(l, "the statement has this line more than once")
		}))
		if err != nil {
			return err
		}
		return im.dropOtherViews(ctx, tx)
	})
}

func (im importer) saveEntries(ctx context.Context, tx pgx.Tx) error {
	rows := slices.DeleteFunc(slicex.Map(im.entries.entries, (*fileEntry).row), func(e bankEntry) bool {
		return e.unmarked && !e.listed
	})
	_, err := tx.Exec(ctx, `
		INSERT INTO bank_entries (channel, tenant, date, ref, amount, currency, transactions, file_named, listed,
			other_ref)
		SELECT DISTINCT ON (date, ref) $1, $2, date, ref, amount, currency, transactions, coalesce(file, ''), listed,
			other_ref
		FROM unnest($3::text[]::date[], $4::text[], $5::bigint[], $6::text[], $7::int[], $8::text[], $9::boolean[],
			$10::text[]) AS given (date, ref, amount, currency, transactions, file, listed, other_ref)
		ON CONFLICT (channel, date, ref) DO UPDATE SET (amount, currency, transactions, file_named, listed, other_ref)
			= (excluded.amount, excluded.currency, excluded.transactions, excluded.file_named, excluded.listed,
				excluded.other_ref)`,
		im.run.Channel, im.run.Tenant,
		slicex.Map(rows, func(e bankEntry) string { return string(e.date) }),
		slicex.Map(rows, func(e bankEntry) string { return e.ref }),
		slicex.Map(rows, func(e bankEntry) int64 { return e.amount.Minor }),
		slicex.Map(rows, func(e bankEntry) string { return string(e.amount.Currency) }),
		slicex.Map(rows, func(e bankEntry) int { return e.transactions }),
		slicex.Map(rows, func(e bankEntry) id.Remittance { return e.file }),
		slicex.Map(rows, func(e bankEntry) bool { return e.listed }),
		slicex.Map(rows, func(e bankEntry) string { return e.otherRef }))
	return err
}

// entryPlaces is some of a file's lines with their entries, as arrays for a query.
type entryPlaces struct {
	dates, refs []string
	positions   []int
}

func (p *entryPlaces) add(date calendar.Date, ref string, position int) {
	p.dates, p.refs, p.positions = append(p.dates, string(date)), append(p.refs, ref), append(p.positions, position)
}

// tieParts notes the entry of each line that the file lists, and that the file has the parts of each that it sums.
func (im importer) tieParts(ctx context.Context, tx pgx.Tx) error {
	var listed, summed entryPlaces
	for _, e := range im.entries.entries {
		for _, l := range e.lines {
			if e.listed {
				listed.add(e.date, e.row().ref, l.position)
			} else if e.stored != nil {
				summed.add(e.date, e.stored.ref, l.position)
			}
		}
	}
	const given = `
		FROM unnest($3::text[]::date[], $4::text[], $5::int[]) AS given (date, ref, position)
		WHERE channel = $1 AND l.date = ANY($6::text[]::date[]) AND l.date = given.date`
	_, err := tx.Exec(ctx, `UPDATE statement_lines l SET part_of = ref`+given+`
		AND statement_id = $2 AND l.position = given.position
		AND (part_of IS NULL OR part_of ^@ $7 AND part_of <> ref)`,
		planAnew, im.run.Channel, im.run.Statement, listed.dates, listed.refs, listed.positions, listed.days(),
		noticePrefix)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE statement_lines l SET statement_id = $2, position = given.position`+given+`
		AND part_of = ref`,
		planAnew, im.run.Channel, im.run.Statement, summed.dates, summed.refs, summed.positions, summed.days())
	return err
}

func (p *entryPlaces) days() []string { return slices.Compact(slices.Sorted(slices.Values(p.dates))) }

// dropOtherViews takes back what other files had for the entries that this one lists: their sums, or other parts.
func (im importer) dropOtherViews(ctx context.Context, tx pgx.Tx) error {
	var entries, lines entryPlaces
	for _, e := range im.entries.entries {
		if !e.listed {
			continue
		}
		entries.add(e.date, e.row().ref, 0)
		for _, l := range e.lines {
			lines.add(e.date, l.ref, l.position)
		}
	}
	gone, err := postgres.All(ctx, tx, scanLine, `
		SELECT `+lineColumns+` FROM statement_lines l
		WHERE channel = $1 AND date = ANY($3::text[]::date[]) AND statement_id <> $2 AND (
			(date, coalesce(part_of, `+entryRefOfLine+`)) IN (SELECT * FROM unnest($4::text[]::date[], $5::text[]))
			OR type IN ('credit', 'debit') AND channel_ref = ANY($6))
		ORDER BY id`,
		planAnew, im.run.Channel, im.run.Statement, entries.days(), entries.dates, entries.refs, lines.refs)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(gone, im.chunkSize) {
		revisions := slicex.Map(chunk, func(l line) revision { return revision{was: l, gone: true} })
		if err := im.revise(ctx, tx, im.run, im.agreed, revisions); err != nil {
			return err
		}
	}
	return nil
}

// entryRefOfLine is [line.entryRef] of a stored line l.
const entryRefOfLine = `
	CASE l.type WHEN 'arrival' THEN substr(l.channel_ref, strpos(l.channel_ref, ':') + 1) ELSE l.channel_ref END`

// countParts returns by how many the booked lines of a bank's run are more than the lines of its file that they
// stand for. A summed line counts as one, once all of its parts are booked.
func (r Run) countParts(ctx context.Context, tx pgx.Tx) (surplus int, err error) {
	first, last := r.days()
	err = tx.QueryRow(ctx, `
		SELECT coalesce(sum(booked - (booked = parts)::int), 0)::bigint FROM (
			SELECT count(*) AS parts, count(transaction_id) AS booked FROM statement_lines
			WHERE channel = $1 AND date BETWEEN $2 AND $3 AND part_of IS NOT NULL AND ($4 OR statement_id = $5)
				AND EXISTS (SELECT FROM bank_entries WHERE channel = $1 AND date BETWEEN $2 AND $3)
			GROUP BY statement_id, position
		) summed`, r.Channel, first, last, r.From == "", r.Statement).Scan(&surplus)
	return surplus, err
}
