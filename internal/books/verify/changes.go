package verify

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
)

// changed returns the keys of one kind in the temporary table of changes.
func changed(kind string) string {
	return `(SELECT DISTINCT key FROM changed_keys WHERE kind = '` + kind + `') changed`
}

// lookUp returns a table's rows that meet a condition for any changed key of a kind. OFFSET 0 keeps it a lookup.
func lookUp(table, kind, condition string) string {
	return `SELECT found.* FROM ` + changed(kind) + `,
		LATERAL (SELECT * FROM ` + table + ` WHERE ` + condition + ` OFFSET 0) found`
}

// note adds a query's keys to the changes.
func note(kind, keys string) string {
	return `INSERT INTO changed_keys SELECT DISTINCT '` + kind + `', key FROM (` + keys + `) AS more (key)
		WHERE key IS NOT NULL`
}

// keep copies a query's rows into the temporary table changed_NAME.
func keep(name, rows string) string {
	return `CREATE TEMPORARY TABLE changed_` + name + ` ON COMMIT DROP AS ` + rows
}

// linesOfDay is the source of a statement line's items, and the key of a change to it.
const (
	linesOfDay   = `to_char(date, 'YYYY-MM-DD/') || channel`
	isLineOfDay  = `date = left(key, 10)::date AND channel = substr(key, 12)`
	carriesItems = `type IN ('adjustment', 'advance', 'repayment')`
)

// gathering returns the statements that copy what has changed since a checkpoint, together with all that the rules
// compare it with. Each row is found through an index, so the rest of the books costs one pass over the accounts.
//
// A payment is verified with its refunds, and so a change to one of them brings in the others.
func gathering(tenant id.Tenant, since checkpoint) []string {
	own := `tenant = ` + quoted(tenant)
	return []string{
		keep("keys", `SELECT kind, unnest(keys) AS key FROM unverified_changes WHERE `+own+` GROUP BY 1, 2`),
		keep("transactions", `SELECT * FROM transactions WHERE `+own+` AND accounting_date > `+quoted(since.Through)),
		keep("events", fmt.Sprintf(`SELECT id, tenant, transaction_id FROM events
			WHERE %s AND position > %d AND transaction_id IS NOT NULL`, own, since.EventPosition)),
		// The tenant is compared so as to keep the planner off the primary key, which has all of its keys.
		keep("idempotency_keys", `SELECT tenant, key, object_id, decline FROM idempotency_keys
			WHERE (`+own+`) IS TRUE AND claimed_at >= `+quoted(since.KeysBefore.Format(timeLayout))),

		note("hold", `SELECT id FROM holds WHERE status = 'held' AND to_account = ANY (ARRAY(
			SELECT id FROM (`+lookUp("accounts", "account", `id = key AND status = 'closed'`)+`) closed))`),
		note("hold", fmt.Sprintf(`SELECT id FROM holds WHERE %t AND transaction_id IN (
			SELECT id FROM changed_transactions WHERE type = 'capture')`, since.Reopened)),
		keep("holds", lookUp("holds", "hold", `id = key`)),
		note("order", `SELECT order_id FROM changed_transactions UNION ALL SELECT order_id FROM changed_holds
			EXCEPT SELECT key FROM changed_keys WHERE kind = 'order'`),
		keep("orders", lookUp("orders", "order", `id = key`)),
		note("payment", `SELECT coalesce(payment_id, id) FROM changed_orders WHERE kind IN ('payment', 'refund')`),
		note("relative", `SELECT payment_id FROM changed_orders
			UNION SELECT id FROM (`+lookUp("orders", "payment", `payment_id = key`)+`) refunds
			EXCEPT SELECT key FROM changed_keys WHERE kind = 'order'`),
		`INSERT INTO changed_orders ` + lookUp("orders", "relative", `id = key`),
		`UPDATE changed_keys SET kind = 'order' WHERE kind = 'relative'`,

		keep("order_history", lookUp("order_history", "order", `order_id = key`)),
		keep("disputes", lookUp("disputes", "payment", `payment_id = key`)),
		keep("outside_refunds", lookUp("outside_refunds", "payment", `payment_id = key`)),
		keep("breaks", lookUp("breaks", "order", `order_id = key`)),
		keep("corrected_lines", lookUp("corrected_lines", "order", `order_id = key`)),
		`INSERT INTO changed_holds SELECT * FROM (` + lookUp("holds", "order", `order_id = key`) + `) of_orders
			EXCEPT SELECT * FROM changed_holds`,

		keep("days_lines", lookUp("statement_lines", "lines", isLineOfDay+` AND transaction_id IS NOT NULL`)),
		keep("days_corrections", lookUp("corrected_lines", "lines", isLineOfDay)),
		keep("statement_lines", lookUp("statement_lines", "order", `order_id = key`)+`
			UNION ALL SELECT * FROM changed_days_lines WHERE order_id IS NULL`),
		// Only people make these, and a line does not say whether one stands in for it.
		keep("stand_ins", `SELECT * FROM stand_ins WHERE `+own+` AND (
			break_id IN (SELECT key FROM changed_keys WHERE kind = 'stand_in')
			OR order_id IN (SELECT id FROM changed_orders) OR line_id IN (SELECT id FROM changed_days_lines))`),
		keep("statements", lookUp("statements", "statement", `id = key`)),
		keep("remittances", lookUp("remittances", "remittance", `id = key`)),
		note("import", `SELECT id FROM imports WHERE `+own+` AND status = 'unfinished'`),
		keep("imports", lookUp("imports", "import", `id = key`)),
		keep("imported_rows", lookUp("imported_rows", "import", `import_id = changed.key`)),

		note("transaction", `SELECT transaction_id FROM changed_holds WHERE order_id IS NULL
			UNION SELECT transaction_id FROM changed_days_lines
			UNION SELECT unnest(ARRAY[booked_by, corrected_by]) FROM changed_days_corrections
			UNION SELECT object FROM (`+lookUp("checkpoint_items", "lines",
			`source = key AND `+own+` AND rule = 'settlement_lines'`)+`) earlier`),
		`INSERT INTO changed_transactions SELECT * FROM (` + lookUp("transactions", "order", `order_id = key`) + `
			UNION ` + lookUp("transactions", "transaction", own+` AND id = key`) + `) sealed
			WHERE accounting_date <= ` + quoted(since.Through),
		note("transaction", `SELECT id FROM changed_transactions WHERE type = 'settlement'`),
		note("source", `SELECT id FROM changed_transactions WHERE `+carriesItems),
		keep("entries", `SELECT e.* FROM changed_transactions t, LATERAL (
			SELECT * FROM entries WHERE transaction_id = t.id AND created_at = t.created_at OFFSET 0) e`),

		note("account", `SELECT account_id FROM changed_entries
			UNION SELECT unnest(ARRAY[from_account, to_account]) FROM changed_holds
			UNION SELECT id FROM accounts WHERE `+own+` AND channel IS NOT NULL`),
		// Entries that no new transaction leads to have still moved their accounts, whatever time they claim.
		// An index or a trigger for this would slow every posting.
		// After a dump and restore, the checkpoint's transaction ID may be of the future, and then says nothing.
		note("account", fmt.Sprintf(`SELECT id FROM accounts WHERE %s
			AND (age(xmin) BETWEEN 0 AND age('%[2]d'::xid) OR age('%[2]d'::xid) < 0)`, own, since.WrittenBefore)),
		keep("accounts", lookUp("accounts", "account", `id = key`)),
		keep("debts", lookUp("debts", "account", `account_id = key`)),
		// An account's chain is taken from its first entry of an open day, and begins with the entry before that.
		keep("chain", `
			SELECT link.* FROM changed_accounts a LEFT JOIN (
				SELECT account_id, min(created_at) AS first FROM changed_entries WHERE transaction_id IN (
					SELECT id FROM changed_transactions WHERE accounting_date > `+quoted(since.Through)+`)
				GROUP BY 1
			) moved ON account_id = a.id, LATERAL (
				SELECT *, false AS verified FROM entries WHERE account_id = a.id AND created_at >= first
				UNION ALL
				(SELECT *, true FROM entries WHERE account_id = a.id AND created_at < coalesce(first, 'infinity')
					ORDER BY created_at DESC, sequence DESC LIMIT 1)
			) link`),
		keep("explained", `
			SELECT a.id, coalesce(sealed.amount, 0) + coalesce(later.amount, 0) AS amount FROM changed_accounts a
			LEFT JOIN LATERAL (
				SELECT debits - credits AS amount FROM account_totals
				WHERE account_id = a.id AND date <= `+quoted(since.Through)+` ORDER BY date DESC LIMIT 1
			) sealed ON true
			LEFT JOIN (
				SELECT account_id, sum(amount) AS amount FROM changed_entries WHERE transaction_id IN (
					SELECT id FROM changed_transactions WHERE accounting_date > `+quoted(since.Through)+`)
				GROUP BY 1
			) later ON later.account_id = a.id`),
	}
}

// strayEntries finds accounts with entries that [gathering] cannot reach through their transactions.
// The whole books then show which entries those are.
var strayEntries = rule{name: "stray_entries", carried: true, query: `
	SELECT id, 'its balance is not its sealed totals plus the entries of open days'
	FROM accounts JOIN changed_explained USING (id)
	WHERE balance <> amount * CASE WHEN type IN ('asset', 'expense') THEN 1 ELSE -1 END
	UNION ALL
	SELECT account_id, format('entry %s has no transaction of its time', sequence) FROM chain e
	WHERE NOT EXISTS (SELECT FROM transactions t WHERE (t.id, t.created_at) = (e.transaction_id, e.created_at))
		AND (SELECT created_at FROM any_transactions WHERE (tenant, id) = (e.tenant, e.transaction_id))
			IS DISTINCT FROM e.created_at`}

// copied names the tables that [gathering] copies in part, and the columns by which rules look their rows up.
var copied = map[string][]string{
	"transactions": nil, "entries": nil, "events": nil, "idempotency_keys": nil, "accounts": nil, "holds": nil,
	"debts": nil, "orders": {"id", "payment_id"}, "order_history": nil, "disputes": {"payment_id"},
	"outside_refunds": nil, "breaks": {"order_id"}, "statement_lines": {"order_id"}, "corrected_lines": nil,
	"stand_ins": nil, "statements": nil, "remittances": nil, "chain": nil, "imports": nil, "imported_rows": nil,
}

// changesScope gathers what has changed since a checkpoint. It lasts until tx ends.
func changesScope(ctx context.Context, tx pgx.Tx, tenant id.Tenant, since checkpoint) (scope, error) {
	own := ` WHERE tenant = ` + quoted(tenant)
	changes := scope{few: true, whole: map[string]string{
		"tenants":       `SELECT * FROM tenants WHERE name = ` + quoted(tenant),
		"closes":        `SELECT * FROM closes` + own,
		"closed_days":   `SELECT * FROM closed_days` + own,
		"day_positions": `SELECT * FROM day_positions` + own,
	}, narrowed: map[string]string{
		"closed_days": `SELECT * FROM closed_days` + own + ` ORDER BY date DESC LIMIT 1`,
	}}
	statements := append([]string{`SET LOCAL default_statistics_target = 10`}, gathering(tenant, since)...)
	for table, columns := range copied {
		changes.narrowed[table] = `SELECT * FROM changed_` + table
		for _, column := range columns {
			statements = append(statements,
				fmt.Sprintf(`CREATE INDEX ON changed_%s (%[2]s) WHERE %[2]s IS NOT NULL`, table, column))
		}
		statements = append(statements, `ANALYZE changed_`+table)
	}
	statements = append(statements,
		`ANALYZE changed_keys, changed_days_lines, changed_days_corrections, changed_explained`)
	// Without sequential scans, a table whose statistics are stale is still read through its index.
	_, err := tx.Exec(ctx, `SET LOCAL enable_seqscan = off;`+strings.Join(statements, ";\n")+
		`; SET LOCAL enable_seqscan = on`)
	if err != nil {
		return scope{}, fmt.Errorf("gather what has changed: %w", err)
	}
	return changes, nil
}
