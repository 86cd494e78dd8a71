package verify

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
)

// hashed is SQL for the bytes that a seal hashes: each field after its length, or a dash for NULL.
func hashed(fields ...string) string {
	for n, field := range fields {
		fields[n] = fmt.Sprintf(`coalesce(octet_length(convert_to(%[1]s::text, 'UTF8')) || ':' || %[1]s::text, '-')`,
			field)
	}
	return `convert_to(` + strings.Join(fields, ` || `) + `, 'UTF8')`
}

func microseconds(column string) string { return `round(extract(epoch FROM ` + column + `) * 1000000)` }

func day(column string) string { return `to_char(` + column + `, 'YYYY-MM-DD')` }

// sealedTransactions is those that are dated no later than their tenant's last closed day.
const sealedTransactions = `(
	SELECT t.* FROM transactions t JOIN (SELECT tenant, max(date) AS date FROM closed_days
		GROUP BY 1) last USING (tenant)
	WHERE t.accounting_date <= last.date)`

// sealRules hold for each closed day: what it contains, its link in the chain, its signature and its totals.
var sealRules = []rule{daySeal, dayChain, daySignature, accountTotals}

var (
	transactionFields = hashed("t.tenant", "t.id", microseconds("t.created_at"), day("t.accounting_date"), "t.type",
		"t.actor", "t.business_line", "t.description", "t.order_id", "t.reverses", "t.reference", "t.metadata")
	entryFields = hashed("tenant", "position", "account_id", microseconds("created_at"), "sequence", "amount",
		"currency", "balance_before", "balance_after")
)

var daySeal = rule{name: "day_seal", query: `
		WITH each AS (
			SELECT t.tenant, t.accounting_date AS date, t.id,
				(row_number() OVER (PARTITION BY t.tenant, t.accounting_date ORDER BY t.id) - 1) / 10000 AS block,
				sha256(` + transactionFields + ` || coalesce(e.fields, '')) AS hash
			FROM ` + sealedTransactions + ` t LEFT JOIN (
				SELECT transaction_id, string_agg(` + entryFields + `, '' ORDER BY position) AS fields
				FROM entries GROUP BY 1
			) e ON e.transaction_id = t.id
		), blocks AS (
			SELECT tenant, date, block, count(*) AS transactions, sha256(string_agg(hash, '' ORDER BY id)) AS hash
				FROM each GROUP BY 1, 2, 3
		), found AS (
			SELECT tenant, date, sum(transactions) AS transactions, string_agg(hash, '' ORDER BY block) AS hashes
				FROM blocks GROUP BY 1, 2
		)
		SELECT tenant || '/' || ` + day("date") + `, CASE
			WHEN d.hash IS NULL THEN format('it has no seal, but %s transactions, and a later day is closed',
				found.transactions)
			WHEN d.transactions <> coalesce(found.transactions, 0)
				THEN format('it was sealed with %s transactions, but has %s', d.transactions,
					coalesce(found.transactions, 0))
			WHEN d.digest <> encode(sha256(coalesce(found.hashes, '')), 'hex')
				THEN 'its transactions or entries are not those that were sealed'
		END
		FROM closed_days d FULL JOIN found USING (tenant, date)`}

var dayChain = rule{name: "day_chain", query: `
		SELECT tenant || '/' || ` + day("date") + `, CASE
			WHEN hash <> encode(sha256(` + hashed("tenant", day("date"), "close_id", microseconds("closed_at"),
	"transactions", "digest", "report", "previous_hash") + `), 'hex')
				THEN 'its seal or its report has been changed'
			WHEN date - 1 <> date_before THEN format('the closed day before it is %s', ` + day("date_before") + `)
			WHEN previous_hash IS DISTINCT FROM hash_before
				THEN format('it follows the hash %L, but the day before has %L', previous_hash, hash_before)
		END
		FROM closed_days d LEFT JOIN LATERAL (
			SELECT date, hash FROM any_closed_days WHERE tenant = d.tenant AND date < d.date ORDER BY date DESC LIMIT 1
		) AS before (date_before, hash_before) ON true`}

// Each day's totals are held against those before them, so that a day can be checked alone.
var accountTotals = rule{name: "account_totals", query: `
	WITH daily AS (
		SELECT t.tenant, e.account_id, t.accounting_date AS date,
			coalesce(sum(e.amount) FILTER (WHERE e.amount > 0), 0) AS debits,
			coalesce(-sum(e.amount) FILTER (WHERE e.amount < 0), 0) AS credits,
			coalesce(-sum(e.amount) FILTER (WHERE (t.type, e.position % 2) IN (('advance', 1), ('repayment', 0))),
				0) AS owed
		FROM ` + sealedTransactions + ` t JOIN entries e ON e.transaction_id = t.id GROUP BY 1, 2, 3
	), due AS (
		SELECT daily.tenant, daily.account_id, daily.date, daily.debits + coalesce(before.debits, 0) AS debits,
			daily.credits + coalesce(before.credits, 0) AS credits, daily.owed + coalesce(before.owed, 0) AS owed
		FROM daily LEFT JOIN LATERAL (
			SELECT * FROM any_account_totals WHERE account_id = daily.account_id AND date < daily.date
			ORDER BY date DESC LIMIT 1
		) before ON true
	)
	SELECT account_id, format('its debits, credits and debt through %s are stored as %s, but its entries give %s',
		` + day("date") + `, (stored.debits, stored.credits, stored.owed), (due.debits, due.credits, due.owed))
	FROM account_totals stored FULL JOIN due USING (tenant, account_id, date)
	WHERE (stored.debits, stored.credits, stored.owed) IS DISTINCT FROM (due.debits, due.credits, due.owed)`}

// Seal checks one closed day against its seal, and reads nothing of the others but the link to the day before.
func Seal(ctx context.Context, tx pgx.Tx, tenant id.Tenant, date calendar.Date) (Report, error) {
	own, on := ` WHERE tenant = `+quoted(tenant), quoted(date)+`::date`
	// The first day also answers for anything that is dated before it.
	var first calendar.Date
	err := tx.QueryRow(ctx, `SELECT min(date) FROM closed_days WHERE tenant = $1`, tenant).Scan(&first)
	if err != nil {
		return Report{}, err
	}
	dated := ` AND accounting_date = ` + on
	if date == first {
		dated = ` AND accounting_date <= ` + on
	}
	transactions := `SELECT * FROM transactions` + own + dated
	// An entry that was slipped in may have any time, so every partition is asked.
	entries := `SELECT e.* FROM (` + transactions + `) t,
		LATERAL (SELECT * FROM entries WHERE transaction_id = t.id OFFSET 0) e`
	return scope{narrowed: map[string]string{
		"closed_days":  `SELECT * FROM closed_days` + own + ` AND date = ` + on,
		"transactions": transactions,
		"entries":      entries,
		"account_totals": `SELECT stored.* FROM (SELECT DISTINCT account_id FROM (` + entries + `) e) moved, LATERAL (
			SELECT * FROM account_totals WHERE account_id = moved.account_id AND date = ` + on + ` OFFSET 0) stored`,
	}}.check(ctx, tx, sealRules)
}
