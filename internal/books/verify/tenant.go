package verify

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// ownRows chooses a tenant's rows of each table that rules read and that has no tenant column.
var ownRows = map[string]string{
	"tenants":          `name = %s`,
	"units":            `code IN (SELECT currency FROM accounts WHERE tenant = %s)`,
	"debts":            `account_id IN (SELECT id FROM accounts WHERE tenant = %s)`,
	"statement_blocks": `statement_id IN (SELECT id FROM statements WHERE tenant = %s)`,
	"outside_refunds":  `payment_id IN (SELECT id FROM orders WHERE tenant = %s)`,
	"order_history":    `order_id IN (SELECT id FROM orders WHERE tenant = %s)`,
}

// Tenant is [Books] for one tenant, whom another's faults do not concern.
func Tenant(ctx context.Context, db *postgres.DB, tenant id.Tenant) (report Report, err error) {
	err = db.ReadAll(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, settings); err != nil {
			return err
		}
		own, err := tenantScope(ctx, tx, tenant)
		if err != nil {
			return err
		}
		report, err = own.check(ctx, tx, rules)
		return err
	})
	return report, err
}

func tenantScope(ctx context.Context, tx pgx.Tx, tenant id.Tenant) (scope, error) {
	tables, err := postgres.All(ctx, tx, pgx.RowTo[string], `
		SELECT relname::text FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attname = 'tenant'
		WHERE relnamespace = current_schema::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`)
	own := scope{whole: map[string]string{}}
	for _, table := range tables {
		own.whole[table] = `SELECT * FROM ` + pgx.Identifier{table}.Sanitize() + ` WHERE tenant = ` + quoted(tenant)
	}
	for table, condition := range ownRows {
		own.whole[table] = `SELECT * FROM ` + table + ` WHERE ` + fmt.Sprintf(condition, quoted(tenant))
	}
	return own, err
}
