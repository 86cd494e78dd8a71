package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// PostgreSQL cannot index a partitioned table concurrently. So a migration only declares the index, ON ONLY the table,
// and it is built here for one partition at a time. It becomes valid when the last of those is attached.
const selectMissingIndexes = `
	SELECT declared.indexrelid::regclass::text, p.name, declared.indisunique,
		left(p.name || '_' || regexp_replace(declared.indexrelid::regclass::text, '^' || p.parent || '_', ''), 63),
		substring(pg_get_indexdef(declared.indexrelid) FROM ' USING .*')
	FROM pg_index declared, partitions p
	WHERE p.parent = $1 AND declared.indrelid = to_regclass(p.parent) AND NOT declared.indisvalid AND NOT EXISTS (
		SELECT FROM pg_inherits JOIN pg_index built ON built.indexrelid = inhrelid
		WHERE inhparent = declared.indexrelid AND built.indrelid = to_regclass(p.name))`

type missingIndex struct {
	Declared, Partition string
	Unique              bool
	Name, Definition    string
}

func (u upkeep) completeIndexes(ctx context.Context) error {
	missing, err := All(ctx, u, pgx.RowToStructByPos[missingIndex], selectMissingIndexes, u.table.Name)
	if err != nil {
		return err
	}
	for _, index := range missing {
		if err := u.buildIndex(ctx, index); err != nil {
			return fmt.Errorf("build the index %s: %w", index.Name, err)
		}
	}
	return nil
}

func (u upkeep) buildIndex(ctx context.Context, index missingIndex) error {
	kind := "INDEX"
	if index.Unique {
		kind = "UNIQUE INDEX"
	}
	for _, statement := range []string{
		`SET lock_timeout = '10min'`, // No traffic queues behind a concurrent build.
		`DROP INDEX CONCURRENTLY IF EXISTS ` + index.Name,
		fmt.Sprintf(`CREATE %s CONCURRENTLY %s ON %s %s`, kind, index.Name, index.Partition, index.Definition),
		upkeepSettings,
	} {
		if _, err := u.Exec(ctx, statement); err != nil {
			return err
		}
	}
	// Attaching locks the new index, which every query of the partition opens.
	return whileBusy(ctx, func() error {
		return u.alter(ctx, alteration{
			partitions: []string{index.Partition},
			exclusive:  fmt.Sprintf(`ALTER INDEX %s ATTACH PARTITION %s;`, index.Declared, index.Name),
		})
	})
}

// buildDeclaredIndexes does the part of migrating that SQL cannot, as it takes a transaction for each partition.
func (db *DB) buildDeclaredIndexes(ctx context.Context, table Partitioned) error {
	return whileBusy(ctx, func() error {
		missing, err := All(ctx, db, pgx.RowToStructByPos[missingIndex], selectMissingIndexes, table.Name)
		if err != nil {
			return err
		}
		if len(missing) == 0 {
			return nil
		}
		return db.withUpkeep(ctx, table, func(u upkeep) error { return u.completeIndexes(ctx) })
	})
}
