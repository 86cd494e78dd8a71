package checkouts

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// CloseAfterRestore ends the time of every open checkout, since its buyer may have paid by an attempt that the books
// have forgotten. The attempts that they know of can still win. A checkout's own beginning is past by every clock.
func CloseAfterRestore(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		UPDATE checkouts SET expires_at = created_at, due_at = created_at, version = version + 1
		WHERE id IN (SELECT id FROM checkouts WHERE due_at IS NOT NULL ORDER BY id FOR NO KEY UPDATE)`)
	return err
}
