package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// DropPartitions drops those of a table's partitions that end by a boundary, and returns about how many rows went.
// The rows that the query `kept` yields are moved to a new first partition, which also takes the writes of a clock
// that is behind. The query runs while the old partitions take no writes, and the others do.
func (db *DB) DropPartitions(
	ctx context.Context, table Partitioned, boundary time.Time, kept string, args ...any,
) (rows int64, err error) {
	err = db.withUpkeep(ctx, table, func(u upkeep) error {
		all, err := table.Partitions(ctx, u)
		if err != nil {
			return err
		}
		var old []string
		var ends time.Time
		for _, p := range all[:len(all)-1] {
			if !p.Ends.After(boundary) {
				old, ends = append(old, p.Name), p.Ends
			}
		}
		if len(old) < 2 { // The first would only be replaced by its like. Another process may just have done that.
			return nil
		}
		var estimate int64
		const count = `SELECT sum(greatest(reltuples, 0))::bigint FROM pg_class WHERE oid = ANY($1::regclass[])`
		if err := u.QueryRow(ctx, count, old).Scan(&estimate); err != nil {
			return err
		}
		first, names := table.Between(time.Time{}, ends), strings.Join(old, ", ")
		if err := u.alter(ctx, alteration{
			partitions: old,
			prepare: table.CreateSQL(table.draftName()) + fmt.Sprintf(`
				SET LOCAL lock_timeout = %d;
				LOCK TABLE %s IN SHARE MODE;
				INSERT INTO %s SELECT * FROM (%s) kept WHERE %s < '%s';`,
				exclusivePatience.Milliseconds(), names, table.draftName(), kept, table.key, table.KeyAt(ends)),
			exclusive: `DROP TABLE ` + names + `;` + renameSQL(table.draftName(), first.Name) + table.AttachSQL(first),
		}, args...); err != nil {
			return err
		}
		rows = estimate
		return nil
	})
	return rows, err
}
