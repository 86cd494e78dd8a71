package imports

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// markLoaded passes over the rows that an import has loaded before, and refuses those that said something else then.
func markLoaded[V any](ctx context.Context, tx pgx.Tx, tenant id.Tenant, layout Layout, rows []*Row[V]) error {
	type loadedRow struct {
		At     int
		Digest []byte
		Import id.Import
		Object string
	}
	earlier, err := postgres.All(ctx, tx, pgx.RowToStructByPos[loadedRow], `
		SELECT at - 1, digest, import_id, object_id FROM unnest($3::text[]) WITH ORDINALITY AS given (key, at)
		CROSS JOIN LATERAL (
			SELECT digest, import_id, object_id FROM imported_rows
			WHERE tenant = $1 AND kind = $2 AND key = given.key LIMIT 1
		) loaded`, tenant, layout.Name, keysOf(rows))
	for _, loaded := range earlier {
		if row := rows[loaded.At]; bytes.Equal(loaded.Digest, row.digest()) {
			row.Present, row.Object = true, loaded.Object
		} else {
			row.Refuse(layout.Key, "%.80q was loaded by %s with other values, and an import changes nothing that is "+
				"loaded", row.Key, loaded.Import)
		}
	}
	return err
}

// rememberLoaded fails on a key that is taken, so not even two imports at once could load a row twice.
func rememberLoaded[V any](ctx context.Context, tx pgx.Tx, by record, rows []*Row[V]) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO imported_rows (tenant, kind, import_id, key, digest, object_id)
		SELECT $1, $2, $3, * FROM unnest($4::text[], $5::bytea[], $6::text[])`,
		by.Tenant, by.Kind, by.ID, keysOf(rows), slicex.Map(rows, (*Row[V]).digest),
		slicex.Map(rows, func(row *Row[V]) string { return row.Object }))
	return err
}

func keysOf[V any](rows []*Row[V]) []string {
	return slicex.Map(rows, func(row *Row[V]) string { return row.Key })
}
