package events

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Copy stores events as [Write] does, by COPY, which costs round trips of its own and less for each of many.
func Copy(ctx context.Context, tx pgx.Tx, events []Event) error {
	if len(events) == 0 {
		return nil
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"events"},
		[]string{"id", "tenant", "type", "version", "data", "transaction_id", "created_at"},
		pgx.CopyFromSlice(len(events), func(n int) ([]any, error) {
			e := &events[n]
			return []any{
				e.ID, string(e.Tenant), string(e.Type), int32(e.Version), []byte(e.Data), e.transaction, e.CreatedAt,
			}, nil
		}))
	return err
}
