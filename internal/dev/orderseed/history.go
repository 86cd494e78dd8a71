package orderseed

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const (
	day        = 24 * time.Hour
	latelyDays = 7
	loaders    = 3
)

// History is a past made of stories, in books whose time zone is UTC. Its last day is that of the stories, and has
// as many of them as any other, whatever the hour.
type History struct {
	Days    int
	Stories []Repeated
}

// Repeated is a story, and how often it is told in all.
type Repeated struct {
	Story
	Times int
}

// Store adds the history to books that have no closed day, and that nothing else uses meanwhile.
// It takes a superuser, since it goes around the triggers, and builds the indexes afterwards.
func (h History) Store(ctx context.Context, databaseURL string) error {
	tellings := h.tellings()
	group, loading := errgroup.WithContext(ctx)
	group.SetLimit(loaders)
	for _, each := range storyTables {
		group.Go(func() error {
			err := inBulk(loading, databaseURL, func(tx pgx.Tx) error {
				return withoutIndexes(loading, tx, each.name, func() error { return h.load(loading, tx, each, tellings) })
			})
			if err != nil {
				return fmt.Errorf("seed %s: %w", each.name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return inBulk(ctx, databaseURL, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, updateSharedAccounts)
		return err
	})
}

// tellings spreads each story evenly over the days, and returns all in the order of time.
func (h History) tellings() (all []telling) {
	for n := range h.Stories {
		story, times := &h.Stories[n].Story, h.Stories[n].Times
		for ago := range h.Days {
			midnight := story.began.Truncate(day).Add(-day * time.Duration(ago))
			room := min(day-story.ended.Sub(story.began), story.began.Sub(midnight))
			// Two tellings in one millisecond would have the same IDs.
			count := min((times+h.Days-1-ago)/h.Days, int(room.Milliseconds())-1)
			shiftOf := func(place int) time.Duration {
				start := midnight.Add(room / time.Duration(count+1) * time.Duration(place+1))
				return start.Sub(story.began).Truncate(time.Millisecond)
			}
			for place := range count {
				all = append(all, telling{
					story: story, shift: shiftOf(place), dayShift: shiftOf(count - 1),
					day: midnight.Format(time.DateOnly), lastOfDay: place == count-1,
				})
			}
		}
	}
	slices.SortFunc(all, func(a, b telling) int { return cmp.Compare(a.shift, b.shift) })
	return all
}

func (h History) load(ctx context.Context, tx pgx.Tx, into table, tellings []telling) error {
	rows := &rowReader{table: into.name, left: slices.DeleteFunc(slices.Clone(tellings), func(t telling) bool {
		return into.pace == eachDay && !t.lastOfDay || into.pace == lately && t.shift < -latelyDays*day
	})}
	columns := h.Stories[0].tables[into.name].columns
	copyTo := func(table string) error {
		_, err := tx.Conn().PgConn().CopyFrom(ctx, rows, `COPY `+table+` (`+columns+`) FROM STDIN`)
		return err
	}
	if into.name != "entries" {
		return copyTo(into.name)
	}
	if _, err := tx.Exec(ctx, `CREATE TEMPORARY TABLE unchained AS TABLE entries; TRUNCATE entries`); err != nil {
		return err
	}
	if err := copyTo("unchained"); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, chainEntries)
	return err
}

// chainEntries numbers each account's entries anew, and carries its balance through them.
const chainEntries = `
	INSERT INTO entries (created_at, sequence, amount, balance_before, balance_after, position, tenant, account_id,
		transaction_id, currency)
	SELECT created_at, row_number() OVER so_far, amount, sum(change) OVER so_far - change, sum(change) OVER so_far,
		position, tenant, account_id, transaction_id, currency
	FROM (SELECT *, balance_after - balance_before AS change FROM unchained) e
	WINDOW so_far AS (PARTITION BY account_id ORDER BY created_at, sequence ROWS UNBOUNDED PRECEDING)`

const updateSharedAccounts = `
	UPDATE accounts a SET balance = e.balance_after, sequence = e.sequence,
		created_at = least(a.created_at, (SELECT min(created_at) FROM entries WHERE account_id = a.id))
	FROM accounts each, LATERAL (
		SELECT * FROM entries WHERE account_id = each.id ORDER BY created_at DESC, sequence DESC LIMIT 1
	) e
	WHERE a.id = each.id AND each.sequence <> e.sequence`

// rowReader yields a table's rows, one telling after another.
type rowReader struct {
	table          string
	left           []telling
	buffer, unread []byte
}

func (r *rowReader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		for r.buffer = r.buffer[:0]; len(r.buffer) < len(into) && len(r.left) > 0; r.left = r.left[1:] {
			r.buffer = r.left[0].story.tables[r.table].appendTo(r.buffer, r.left[0])
		}
		if r.unread = r.buffer; len(r.unread) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func inBulk(ctx context.Context, databaseURL string, work func(pgx.Tx) error) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: `
		BEGIN; SET LOCAL session_replication_role = replica;
		SET LOCAL work_mem = '512MB'; SET LOCAL maintenance_work_mem = '256MB'`}, work)
}

// withoutIndexes drops a table's indexes, but for those of constraints, and builds them again after work.
func withoutIndexes(ctx context.Context, tx pgx.Tx, table string, work func() error) error {
	var drop, create string
	err := tx.QueryRow(ctx, `
		SELECT coalesce(string_agg('DROP INDEX ' || indexrelid::regclass, ';'), ''),
			coalesce(string_agg(pg_get_indexdef(indexrelid), ';' ORDER BY indexrelid), '')
		FROM pg_index WHERE indrelid = $1::regclass
			AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)`, table).Scan(&drop, &create)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, drop); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, strings.ReplaceAll(create, " ON ONLY ", " ON "))
	return err
}
