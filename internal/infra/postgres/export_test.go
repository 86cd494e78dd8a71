package postgres

import (
	"context"
	"io/fs"
	"time"
)

func (db *DB) MigrateTo(ctx context.Context, files fs.FS) (int, error) { return db.migrate(ctx, files) }

func (db *DB) ExtendAt(ctx context.Context, table Partitioned, now time.Time) error {
	return db.extendAt(ctx, table, now, true)
}
