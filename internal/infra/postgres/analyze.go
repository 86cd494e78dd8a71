package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// AnalyzeGrown takes the statistics of the tables and partitions that have doubled since theirs were taken. After a
// bulk load, plans that suited a small table would otherwise be used until autovacuum comes by.
func (db *DB) AnalyzeGrown(ctx context.Context) error {
	grown, err := All(ctx, db, pgx.RowTo[string], `
		SELECT oid::regclass::text FROM pg_class
		WHERE CASE WHEN relnamespace = current_schema::regnamespace AND relkind = 'r'
			THEN pg_relation_size(oid) >= 2 * relpages * current_setting('block_size')::bigint + $1 END`,
		worthAnalyzing)
	if err != nil {
		return err
	}
	for _, table := range grown {
		if _, err := db.Exec(ctx, `ANALYZE (SKIP_LOCKED) `+table); err != nil {
			return err
		}
	}
	return nil
}
