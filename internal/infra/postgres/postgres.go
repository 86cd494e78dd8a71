// Package postgres owns the connection pool, database transactions and the schema's migrations.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/slicex"
)

const connectTimeout = 5 * time.Second

// Sequential scans are off because plans are cached: one chosen while a table was small would
// go on reading all of it. Code that means to read a whole table says so with [ReadAll].
// The schema keeps a session without the knows_ settings from the orders that an older build would misread.
const sessionSettings = `
	SET payloom.knows_shop_payments = on;
	SET payloom.knows_imported_payments = on;
	SET statement_timeout = '30s';
	SET lock_timeout = '5s';
	SET idle_in_transaction_session_timeout = '60s';
	SET enable_seqscan = off;
	SET jit = off;` + failoverSettings

// Querier runs statements, on the pool or inside a transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// DB is a pool of connections to Payloom's database.
type DB struct {
	*pgxpool.Pool
	outer   pgx.Tx   // see [DB.Within]
	standby *standby // see [DB.WithStandby]
}

// Open connects with a pool of at most that many connections.
func Open(ctx context.Context, url string, connections int32) (*DB, error) {
	pool, err := newPool(ctx, url, connections, seekPrimary)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	return &DB{Pool: pool}, nil
}

// NewSession opens a connection with the pool's settings, which does not count towards the pool. The caller closes it.
func (db *DB) NewSession(ctx context.Context) (*pgx.Conn, error) {
	config := db.Config()
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, err
	}
	if err := config.AfterConnect(ctx, conn); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// newPool connects only when a connection is first needed.
func newPool(
	ctx context.Context, url string, connections int32, settings ...func(*pgxpool.Config),
) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	config.MaxConns, config.ConnConfig.Tracer = connections, tracer{}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	const name = "application_name" // The runbook tells Payloom's sessions from others by it.
	config.ConnConfig.RuntimeParams[name] = cmp.Or(config.ConnConfig.RuntimeParams[name], "payloom")
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	prepareForFailover(config)
	for _, apply := range settings {
		apply(config)
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open the database pool: %w", err)
	}
	return pool, nil
}

// Now returns the business time as PostgreSQL will give it back: in UTC, to the microsecond.
func Now() time.Time { return clock.Now() }

// All runs a query and scans every row.
func All[T any](ctx context.Context, q Querier, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, scan)
}

// One runs a query for one row, and returns ifMissing when there is none.
func One[T any](
	ctx context.Context, q Querier, scan pgx.RowToFunc[T], ifMissing error, sql string, args ...any,
) (T, error) {
	rows, _ := q.Query(ctx, sql, args...) // pgx reports the error through rows.
	found, err := pgx.CollectOneRow(rows, scan)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ifMissing
	}
	return found, err
}

// Each hands every row of a batch's query to use, when the batch is closed.
func Each[T any](query *pgx.QueuedQuery, scan pgx.RowToFunc[T], use func(T)) {
	query.Query(func(rows pgx.Rows) error {
		for rows.Next() {
			row, err := scan(rows)
			if err != nil {
				return err
			}
			use(row)
		}
		return rows.Err()
	})
}

// Values turns the pointers that a row is scanned into, into the arguments that write it,
// so that one list of fields serves both ways.
func Values(pointers []any) []any {
	return slicex.Map(pointers, func(pointer any) any { return reflect.ValueOf(pointer).Elem().Interface() })
}

// Placeholders returns a parameter for each of a list of columns, numbered from first.
func Placeholders(first int, columns string) string {
	parameters := strings.Split(columns, ",")
	for n := range parameters {
		parameters[n] = "$" + strconv.Itoa(first+n)
	}
	return strings.Join(parameters, ", ")
}
