package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/slicex"
)

// With this many bytes of rows, a partition's statistics show which index suits a query.
const worthAnalyzing = 128 << 10

// AnalyzeNewPartitions takes the statistics of partitions that have just begun to fill. While one is known to be
// empty any index seems as good as another, and plans are cached. Autovacuum would correct them a minute later.
func (db *DB) AnalyzeNewPartitions(ctx context.Context) error {
	now := Now()
	current := slicex.Map(PartitionedTables, func(t Partitioned) string {
		ends := t.BoundaryAfter(now)
		return t.Between(ends.AddDate(0, -t.months, 0), ends).Name
	})
	filling, err := All(ctx, db, pgx.RowTo[string], `
		SELECT name FROM unnest($1::text[]) name JOIN pg_class ON oid = to_regclass(name)
		WHERE CASE WHEN reltuples <= 0 THEN pg_relation_size(oid) >= $2 END`, current, worthAnalyzing)
	if err != nil {
		return err
	}
	for _, name := range filling {
		if _, err := db.Exec(ctx, `ANALYZE (SKIP_LOCKED) `+name); err != nil {
			return err
		}
	}
	return nil
}

// AnalyzePartitionedTables takes the statistics of each table as a whole, once a week.
// Joins are planned by them, and autovacuum takes only those of partitions.
func (db *DB) AnalyzePartitionedTables(ctx context.Context) (failures error) {
	for _, table := range PartitionedTables {
		var due bool
		err := db.QueryRow(ctx, `
			SELECT coalesce(pg_stat_get_last_analyze_time(to_regclass($1)) < now() - interval '7 days', true)
				AND sum(pg_relation_size(to_regclass(name))) >= $2
			FROM partitions WHERE parent = $1`, table.Name, smallPartition).Scan(&due)
		if due {
			err = db.withUpkeep(ctx, table, func(u upkeep) error {
				_, err := u.Exec(ctx, `ANALYZE `+table.Name)
				return err
			})
		}
		if !errors.Is(err, ErrBusy) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
