package drill

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// inDatabase repeats an attempt until it succeeds, connecting again whenever PostgreSQL has been killed.
func (c *cluster) inDatabase(ctx context.Context, what string, attempt func(context.Context, *pgx.Conn) error) error {
	var conn *pgx.Conn
	defer func() {
		if conn != nil {
			_ = conn.Close(context.WithoutCancel(ctx)) // Its work has committed, or has been given up.
		}
	}()
	return persist(ctx, what, func(ctx context.Context) (err error) {
		if conn == nil || conn.IsClosed() {
			if conn, err = pgx.Connect(ctx, c.databaseURL); err != nil {
				return err
			}
		}
		return attempt(ctx, conn)
	})
}

// awaitNone waits until a query for the IDs of unfinished things finds none.
func (c *cluster) awaitNone(ctx context.Context, what, query string, args ...any) error {
	return c.inDatabase(ctx, what, func(ctx context.Context, conn *pgx.Conn) error {
		left, err := postgres.All(ctx, conn, pgx.RowTo[string], query, args...)
		if err == nil && len(left) > 0 {
			err = fmt.Errorf("%d are left, among them %s", len(left), left[0])
		}
		return err
	})
}
