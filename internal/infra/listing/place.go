package listing

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Place is where a row stands in a list. Its ID is a cursor to the rows after it. The zero Place is the list's end.
type Place struct {
	ID        string
	CreatedAt time.Time
}

// Nth returns the place of the nth row after the cursor, in the order of [Newest], or the end if there are fewer.
// The query selects the rows' id and created_at.
func Nth[I id.ID[K], K id.Kind](ctx context.Context, db postgres.Querier, q *Query, n int) (Place, error) {
	order, err := afterCursor[K](ctx, db, q)
	if err != nil {
		return Place{}, err
	}
	return postgres.One(ctx, db, pgx.RowToStructByPos[Place], nil,
		fmt.Sprintf("%s OFFSET %d", q.statement(order, 1), n-1),
		append([]any{pgx.QueryExecModeDescribeExec}, q.args...)...)
}

// Through leaves out the rows that come after a place.
func Through(q *Query, last Place) {
	if q.filter.OldestFirst {
		When(q, q.alias+".id <= ?", last.ID)
	} else {
		When(q, q.alias+".id >= ?", last.ID)
	}
}
