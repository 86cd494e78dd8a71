package imports

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	longestWait = 6 * time.Hour
	askEvery    = 100 * time.Millisecond
)

// turn is a connection that keeps a tenant's other imports waiting, and that has the file's keys in a temporary table,
// so that a large file needs no more memory than a small one. Both end with it, however the process ends.
type turn struct{ conn *pgx.Conn }

func takeTurn(ctx context.Context, db *postgres.DB, tenant id.Tenant, waiting func()) (*turn, error) {
	conn, err := db.NewSession(ctx) // A session that has used a temporary table cannot change its temp_buffers.
	if err != nil {
		return nil, err
	}
	t := &turn{conn: conn}
	if err = t.await(ctx, tenant, waiting); err == nil {
		_, err = t.conn.Exec(ctx, `
			SET statement_timeout = '10min'; SET temp_buffers = '64MB';
			CREATE TEMPORARY TABLE file_keys (
				name text COLLATE "C", value text COLLATE "C", line integer NOT NULL, PRIMARY KEY (name, value)
			)`)
	}
	if err != nil {
		t.end(ctx)
		return nil, err
	}
	return t, nil
}

func (t *turn) await(ctx context.Context, tenant id.Tenant, waiting func()) error {
	for giveUp := time.After(longestWait); ; {
		var taken bool
		err := t.conn.QueryRow(ctx, `SELECT pg_try_advisory_lock(hashtext('import'), hashtext($1))`, tenant).
			Scan(&taken)
		if err != nil || taken {
			return err
		}
		waiting()
		select {
		case <-time.After(askEvery):
		case <-giveUp:
			return errors.New("another import of this tenant is still running")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (t *turn) end(ctx context.Context) { _ = t.conn.Close(ctx) } // The socket is closed whatever it returns.

// refuseRepeats refuses each row whose key, or other unique value, stands on an earlier line.
func refuseRepeats[V any](ctx context.Context, t *turn, keyColumn string, rows []*Row[V]) error {
	var owners []*Row[V]
	var names, values []string
	var lines []int
	add := func(row *Row[V], name, value string) {
		owners, lines = append(owners, row), append(lines, row.Line)
		names, values = append(names, name), append(values, value)
	}
	for _, row := range newRows(rows) {
		add(row, "", row.Key)
		for column, value := range row.Unique {
			add(row, column, value)
		}
	}
	tag, err := t.conn.Exec(ctx, `
		INSERT INTO file_keys SELECT * FROM unnest($1::text[], $2::text[], $3::integer[]) ON CONFLICT DO NOTHING`,
		names, values, lines)
	if err != nil || int(tag.RowsAffected()) == len(owners) {
		return err
	}
	type repeat struct{ At, FirstLine int }
	repeats, err := postgres.All(ctx, t.conn, pgx.RowToStructByPos[repeat], `
		SELECT at - 1, first.line
		FROM unnest($1::text[], $2::text[], $3::integer[]) WITH ORDINALITY AS given (name, value, line, at)
		CROSS JOIN LATERAL (SELECT line FROM file_keys WHERE name = given.name AND value = given.value LIMIT 1) first
		WHERE first.line <> given.line ORDER BY at`, names, values, lines)
	for _, each := range repeats {
		column := names[each.At]
		if column == "" {
			column = keyColumn
		}
		owners[each.At].Refuse(column, "%.80q is in row %d too", values[each.At], each.FirstLine)
	}
	return err
}

// covered returns the kind's other unfinished imports that have loaded no row which the file lacks.
func (t *turn) covered(ctx context.Context, by record) ([]id.Import, error) {
	return postgres.All(ctx, t.conn, pgx.RowTo[id.Import], `
		SELECT id FROM imports i WHERE tenant = $1 AND kind = $2 AND id <> $3 AND status = 'unfinished' AND NOT EXISTS (
			SELECT FROM imported_rows r WHERE r.import_id = i.id
				AND NOT EXISTS (SELECT FROM file_keys WHERE name = '' AND value = r.key OFFSET 0)
			OFFSET 0
		)`, by.Tenant, by.Kind, by.ID)
}
