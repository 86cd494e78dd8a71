package listing_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/dev/pgtest"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// The nth row of each table was made n minutes after the start. The first few have the rare values.
var start = time.Date(2024, time.March, 1, 0, 0, 0, 0, time.UTC)

const rareRows = 3

func minute(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }

func nth(prefix string, n int) string { return prefix + "_" + id.Floor(minute(n)) }

type columns map[string]string

func idOf(prefix string) string { return "'" + prefix + "_' || suffix" }

func rare(value, usual string) string {
	return fmt.Sprintf("CASE WHEN n <= %d THEN '%s' ELSE '%s' END", rareRows, value, usual)
}

var (
	rareAccount, busyAccount = nth("acc", 1), nth("acc", 10)

	account  = rare(rareAccount, busyAccount)
	currency = rare("EUR", "USD")
	channel  = rare("bank", "cards")
	metadata = `jsonb_build_object('cart', n::text)`
)

// seeds gives SQL for the columns that matter. Any other that must have a value gets a blank one.
var seeds = map[string]columns{
	"accounts": {
		"id": idOf("acc"), "status": rare("frozen", "normal"), "type": rare("revenue", "wallet"), "currency": currency,
		"fee_plan_id": rare("rare", "usual"), "settlement_plan_id": rare("rare", "usual"),
		"owner": "'owner' || n", "reference": "suffix", "metadata": metadata,
	},
	"transactions": {
		"id": idOf("txn"), "type": rare("reversal", "direct"), "order_id": idOf("pay"), "reference": "suffix",
		"metadata": metadata,
	},
	"entries": {"account_id": account, "transaction_id": idOf("txn"), "currency": "'USD'"},
	"holds": {
		"id": idOf("hld"), "status": rare("released", "captured"), "from_account": account, "to_account": account,
		"currency": "'USD'", "order_id": idOf("pay"), "reference": "suffix", "metadata": metadata,
	},
	"orders": {
		"id": idOf("pay"), "kind": "'payment'", "status": rare("failed", "settled"), "currency": currency,
		"channel": channel, "reference": "suffix", "metadata": metadata, "shares": "'[]'", "moved_currency": currency,
	},
	"order_parties": {"account_id": account, "order_id": idOf("pay")},
	"disputes": {
		"id": idOf("dsp"), "payment_id": idOf("pay"), "status": rare("open", "lost"), "currency": currency,
		"channel": channel, "shares": "'[]'",
	},
	"breaks": {
		"id": idOf("brk"), "status": rare("resolved", "open"), "kind": rare("duplicate", "amount_mismatch"),
		"channel": channel, "subject": "suffix", "order_id": idOf("pay"),
		"date": rare("2024-02-29", "2024-03-01") + "::date",
	},
	"events": {
		"id": idOf("evt"), "type": rare("payment.failed", "payment.paid"), "data": "'{}'",
	},
	"audit_log": {
		"id": idOf("aud"), "action": rare("key.created", "account.frozen"), "actor": rare("ann", "bob"),
		"object_id": idOf("acc"),
	},
	"checkouts": {
		"id": idOf("chk"), "status": rare("expired", "open"), "secret_hash": "suffix::bytea", "reference": "suffix",
		"metadata": metadata, "currency": "'USD'", "due_at": fmt.Sprintf("CASE WHEN n > %d THEN at END", rareRows),
	},
	"payees": {
		"id": idOf("pye"), "account_id": account, "status": rare("blocked", "active"), "channel": channel,
		"destination": "suffix", "metadata": metadata,
	},
	"payment_methods": {
		"id": idOf("pmt"), "owner": "'owner' || n", "status": rare("pending", "removed"), "channel": channel,
		"metadata": metadata,
	},
	"approvals": {"id": idOf("apr"), "kind": "'transfer'", "status": "'expired'"},
	"deliveries": {
		"id": idOf("dlv"), "type": rare("payment.failed", "transaction.posted"), "status": rare("pending", "dead"),
		"destination": rare(nth("whe", 1), nth("whe", 2)), "event_id": idOf("evt"),
	},
	"delivery_attempts": {"id": idOf("att"), "delivery": idOf("dlv")},
	"risk_events":       {"id": idOf("rev"), "type": rare("signup", "login"), "account": account},
	"risk_decisions":    {"id": idOf("dec"), "order_id": idOf("pay"), "hits": "'[]'"},
	"risk_hits": {
		"rule_id": rare(nth("rul", 1), nth("rul", 2)), "subject": "suffix", "decision_id": idOf("dec"),
	},
	"risk_list_entries": {"id": idOf("rle"), "list": rare("allow", "block"), "value": "suffix"},
}

const selectBlanks = `
	SELECT attname, CASE WHEN attname = 'tenant' THEN quote_literal($2::text) WHEN typcategory = 'D' THEN 'at'
		WHEN typcategory = 'N' THEN '1' WHEN typcategory = 'B' THEN 'false' WHEN typcategory = 'S' THEN ''''''
		ELSE '''{}''' END
	FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
	WHERE attrelid = $1::regclass AND attnum > 0 AND attnotnull AND (NOT atthasdef OR attname = 'created_at')`

// seed adds rows from the first to the last to tables, with no foreign keys or triggers in the way.
func seed(t *testing.T, db *postgres.DB, first, last int, tables ...string) {
	var suffixes []string
	for n := first; n <= last; n++ {
		suffixes = append(suffixes, id.Floor(minute(n)))
	}
	tx := pgtest.Begin(t, db)
	pgtest.Exec(t, tx, `SET LOCAL session_replication_role = replica`)
	for _, table := range tables {
		all := columns{}
		var name, value string
		rows, _ := tx.Query(t.Context(), selectBlanks, table, pgtest.Tenant)
		_, err := pgx.ForEachRow(rows, []any{&name, &value}, func() error {
			all[name] = value
			return nil
		})
		require.NoError(t, err)
		maps.Copy(all, seeds[table])
		var names, values []string
		for name, value := range all {
			names, values = append(names, `"`+name+`"`), append(values, value)
		}
		pgtest.Exec(t, tx, `INSERT INTO `+table+` (`+strings.Join(names, ", ")+`) SELECT `+strings.Join(values, ", ")+`
			FROM unnest($1::text[]) WITH ORDINALITY AS given (suffix, place),
				LATERAL (SELECT place + $2 - 1) number (n),
				LATERAL (SELECT $3::timestamptz + n * interval '1m') made (at)`,
			suffixes, first, start)
	}
	require.NoError(t, tx.Commit(t.Context()))
	pgtest.Exec(t, db, `VACUUM ANALYZE `+strings.Join(tables, ", "))
}
