package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

const selectUnguardedPartitions = `
	SELECT name FROM partitions WHERE parent = $1 AND EXISTS (
		SELECT tgname, tgenabled = 'A' FROM pg_trigger WHERE tgrelid = to_regclass(parent) AND NOT tgisinternal
		EXCEPT SELECT tgname, tgenabled = 'A' FROM pg_trigger WHERE tgrelid = to_regclass(name))`

// copyNewTriggers gives a table's partitions the statement triggers that a migration has added to it.
func (db *DB) copyNewTriggers(ctx context.Context, table Partitioned) error {
	unguarded, err := All(ctx, db, pgx.RowTo[string], selectUnguardedPartitions, table.Name)
	if err != nil {
		return err
	}
	if len(unguarded) == 0 {
		return nil
	}
	return db.withUpkeep(ctx, table, func(u upkeep) error {
		for _, name := range unguarded {
			if err := u.alter(ctx, alteration{
				partitions: []string{name},
				exclusive:  fmt.Sprintf(`SELECT copy_table_guards('%s', '%s');`, table.Name, name),
			}); err != nil {
				return err
			}
		}
		return nil
	})
}
