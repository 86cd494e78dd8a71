package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Nearly every line is the only one of its order, and agrees with it. Such a line is booked in the transaction that
// stores it, so its row and its index entries are written once. All others are left to [Service.MatchChunk].

// add stores those of the lines whose identity is new, and returns how many they are.
func (im importer) add(ctx context.Context, lines []line) (added int, err error) {
	// Drawn beforehand, the IDs follow the file however the lanes run, and of two lines for one order the first is
	// booked.
	ids, err := postgres.All(ctx, im.db, pgx.RowTo[int64],
		`SELECT nextval('statement_lines_id_seq') FROM generate_series(1, $1::int) ORDER BY 1`, len(lines))
	if err != nil {
		return 0, err
	}
	firsts, seen := make([]line, 0, len(lines)), make(map[breaks.Subject]bool, len(lines))
	linesOf := make(map[id.Order]int, len(lines))
	for n, l := range lines {
		if subject := lineSubject(l.Line); !seen[subject] {
			l.id, seen[subject] = ids[n], true
			firsts = append(firsts, l)
			linesOf[l.order]++
		}
	}
	mustWait := func(l line) bool {
		return !im.booksAtOnce || !l.settles() || l.order == "" || linesOf[l.order] > 1 || im.failedDebits[l.order]
	}
	shares := slices.Collect(slices.Chunk(firsts, im.chunkSize))
	counts := make([]int, len(shares))
	err = inLanes(ctx, im.db, im.run, shares, func(tx pgx.Tx, n int, share []line) error {
		fresh, err := im.unstored(ctx, tx, share)
		if err != nil {
			return err
		}
		counts[n] = len(fresh)
		return im.storeAndBook(ctx, tx, fresh, slices.DeleteFunc(slices.Clone(fresh), mustWait))
	})
	for _, count := range counts {
		added += count
	}
	return added, err
}

// unstored returns the lines whose identity is new. If another run stores one meanwhile, the unique index has this
// transaction start again.
func (im importer) unstored(ctx context.Context, tx pgx.Tx, lines []line) ([]line, error) {
	_, err := postgres.One(ctx, tx, pgx.RowTo[id.Reconciliation], errRunEnded,
		`SELECT id FROM reconciliations WHERE id = $1 AND status = 'running' AND NOT imported`, im.run.ID)
	if err != nil {
		return nil, err
	}
	stored, err := im.storedAs(ctx, tx, lines)
	if err != nil {
		return nil, err
	}
	if len(stored) == 0 {
		return lines, nil
	}
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool {
		_, known := stored[lineSubject(l.Line)]
		return known
	}), nil
}

// storeAndBook stores new lines, and books those of the candidates among them that agree with an order that has no
// other line.
func (im importer) storeAndBook(ctx context.Context, tx pgx.Tx, lines, candidates []line) error {
	if len(candidates) == 0 {
		return im.insert(ctx, tx, lines, nil)
	}
	c, err := lockChunk(ctx, tx, im.run, im.agreed, candidates)
	if err != nil {
		return err
	}
	if err := c.loadSiblings(ctx, tx, true); err != nil {
		return err
	}
	for _, l := range candidates {
		if _, wrong := c.check(l, c.orders[l.order]); !wrong && len(c.siblings[l.order]) == 0 {
			c.book(l)
		}
	}
	if err := im.insert(ctx, tx, lines, c.changed); err != nil {
		return err
	}
	return im.conclude(ctx, tx, c)
}

var insertedColumns = []string{
	"id", "tenant", "channel", "date", "created_at", "statement_id", "position", "type", "channel_ref", "order_no",
	"order_id", "amount", "currency", "settled", "settled_currency", "fee", "occurred_at", "transaction_id",
}

func (im importer) insert(ctx context.Context, tx pgx.Tx, lines []line, booked map[int64]line) error {
	if len(lines) == 0 {
		return nil
	}
	var day calendar.Date
	var date pgtype.Date
	now := postgres.Now()
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"statement_lines"}, insertedColumns,
		pgx.CopyFromSlice(len(lines), func(n int) ([]any, error) {
			l, settled := &lines[n], lines[n].AsSettled()
			if l.date != day {
				day, date = l.date, pgtype.Date{Time: l.date.Start(time.UTC), Valid: true}
			}
			return []any{
				l.id, string(im.run.Tenant), im.run.Channel, date, now, l.statement, int32(l.position), string(l.Type),
				l.ChannelRef, string(l.OrderNo), l.order, l.Amount.Minor, string(l.Amount.Currency), settled.Minor,
				string(settled.Currency), l.Fee.Minor, l.Time, booked[l.id].transaction,
			}, nil
		}))
	return err
}
