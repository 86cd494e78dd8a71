package reconcile

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// differ reports whether a statement gives a stored line another order or other money. Nothing else makes a
// correction: a spreadsheet that saves the file again may well change its times and its spelling.
func differ(was, now line) bool {
	return !sameOrder(was, now) ||
		was.Amount != now.Amount || was.AsSettled() != now.AsSettled() || was.Fee.Minor != now.Fee.Minor
}

// sameOrder reports whether a file names the order that it named before, or the one that people matched the line to.
// Numbers that are none of ours all name no order.
func sameOrder(was, now line) bool {
	named := now.OrderNo.Order()
	return named == was.OrderNo.Order() || named == was.order
}

// planAnew goes before the arguments of a search by a channel and a list. A plan that was cached on a small table
// would search by the channel alone.
const planAnew = pgx.QueryExecModeDescribeExec

// timeToKeep takes a later file's time only where the line moves to another day, or the stored one is outside its day
// and keeps it unbooked.
func (im importer) timeToKeep(was, now line) time.Time {
	if was.date == now.date && (was.booked() || was.near(im.agreed.span(was.date))) {
		return was.Time
	}
	return now.Time
}

// relist notes that the run's statement has lines that are stored already. A misfiled one brings its open breaks along.
func (im importer) relist(ctx context.Context, tx pgx.Tx, lines, misfiled []line) error {
	var batch pgx.Batch
	batch.Queue(`
		UPDATE statement_lines l
		SET statement_id = $1, date = listed.date, position = listed.position, order_no = listed.order_no,
			occurred_at = listed.at
		FROM unnest($2::text[]::date[], $3::bigint[], $4::int[], $5::text[], $6::timestamptz[])
			AS listed (date, id, position, order_no, at)
		WHERE l.id = listed.id`,
		im.run.Statement, lineDates(lines), lineIDs(lines),
		slicex.Map(lines, func(l line) int { return l.position }),
		slicex.Map(lines, func(l line) string { return string(l.OrderNo) }),
		slicex.Map(lines, func(l line) time.Time { return l.Time }))
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	if len(misfiled) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		UPDATE breaks SET date = ($2::text[])[array_position($3::text[], subject)]::date
		WHERE channel = $1 AND subject = ANY($3::text[]) AND status = 'open'`,
		planAnew, im.run.Channel, lineDates(misfiled),
		slicex.Map(misfiled, func(l line) string { return string(lineSubject(l.Line)) }))
	return err
}

// recognize gives a file's lines the types and references that they are stored under.
func (im importer) recognize(ctx context.Context, lines []line) error {
	if err := im.keepLeadingZeros(ctx, lines); err != nil {
		return err
	}
	if err := im.keepParts(ctx, lines); err != nil {
		return err
	}
	if err := im.numberWins(ctx, lines); err != nil {
		return err
	}
	return im.keepMatchesByHand(ctx, lines)
}

// numericRef is a reference that a spreadsheet takes for a number, with an arrival's sender before it.
// The reader refuses a longer number once a spreadsheet has rounded it.
var numericRef = regexp.MustCompile(`^([^:]+:)?0*([0-9]{1,15})$`)

func unpadded(ref string) string { return numericRef.ReplaceAllString(ref, "$1$2") }

// keepLeadingZeros finds the day's lines whose references have lost their leading zeros, or have them again.
func (im importer) keepLeadingZeros(ctx context.Context, lines []line) error {
	var numbers []string
	for _, l := range lines {
		if numericRef.MatchString(l.ChannelRef) {
			numbers = append(numbers, unpadded(l.ChannelRef))
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	// The first two conditions are those of the index statement_lines_by_number.
	found, err := postgres.All(ctx, im.db, scanLine, `
		SELECT `+lineColumns+` FROM statement_lines l
		WHERE channel_ref ~ '^([^:]+:)?0*[0-9]{1,15}$'
			AND regexp_replace(channel_ref, '(^|:)0+(?=[0-9]+$)', '\1') = ANY($3)
			AND channel = $1 AND (date = ANY($2::text[]::date[])) IS TRUE`,
		planAnew, im.run.Channel, slices.Compact(lineDates(lines)), numbers)
	if err != nil {
		return err
	}
	byNumber := map[string][]line{}
	for _, was := range found {
		number := unpadded(was.ChannelRef)
		byNumber[number] = append(byNumber[number], was)
	}
	for n, l := range lines {
		lines[n].ChannelRef = storedRef(l, byNumber[unpadded(l.ChannelRef)])
	}
	return nil
}

// storedRef picks a line's reference among those of stored lines that are the same number.
func storedRef(l line, alike []line) string {
	if slices.ContainsFunc(alike, func(was line) bool { return was.ChannelRef == l.ChannelRef }) {
		return l.ChannelRef
	}
	for _, was := range alike {
		neighbour := was.statement == l.statement && was.position != l.position
		sameType := was.Type == l.Type || l.Type == statement.Credit || l.Type == statement.Debit
		if !neighbour && sameType && was.date == l.date && !differ(was, l) {
			return was.ChannelRef
		}
	}
	return l.ChannelRef
}
