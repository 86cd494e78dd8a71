package verify

import "slices"

const importFinished = "import_finished"

// AwaitsOnlyImports reports whether imports are unfinished in books that are otherwise sound.
func (r Report) AwaitsOnlyImports() bool {
	return len(r.Violations) > 0 &&
		!slices.ContainsFunc(r.Violations, func(v Violation) bool { return v.Rule != importFinished })
}

// importRules hold for what was loaded from another system's files.
var importRules = []rule{
	// Books that hold half of a file are not to be closed.
	{name: importFinished, query: `
		SELECT id, format('it is unfinished, with %s of the %s rows of %L loaded: let it end, run the same ' ||
			'''payloom import %s'' again, or give it up with ''payloom import abandon''', loaded, rows, file_name, kind)
		FROM imports WHERE status = 'unfinished'`},

	{name: "import_rows", query: `
		SELECT coalesce(i.id, r.import_id), CASE
			WHEN i.id IS NULL THEN format('%s rows name it, and it does not exist', r.count)
			WHEN i.loaded <> coalesce(r.count, 0)
				THEN format('it counts %s loaded rows, and has %s', i.loaded, coalesce(r.count, 0))
		END
		FROM imports i FULL JOIN (SELECT import_id, count(*) FROM imported_rows GROUP BY 1) r ON r.import_id = i.id`},

	{name: "imported_object", looksUp: true, query: `
		SELECT import_id, format('its row %L made %s, which does not exist', key, object_id)
		FROM imported_rows r
		WHERE object_id <> '' AND CASE kind
			WHEN 'accounts' THEN (SELECT tenant FROM any_accounts WHERE id = r.object_id AND reference = r.key)
			WHEN 'balances' THEN (SELECT tenant FROM any_transactions
				WHERE tenant = r.tenant AND id = r.object_id AND type = 'opening_balance')
			WHEN 'payments' THEN (SELECT tenant FROM any_orders WHERE id = r.object_id)
			WHEN 'payees' THEN (SELECT tenant FROM payees WHERE id = r.object_id)
			WHEN 'methods' THEN (SELECT tenant FROM payment_methods WHERE id = r.object_id)
		END IS DISTINCT FROM r.tenant`},

	// An account's reference is the key of its row, so no account can have two.
	{name: "opening_balance", looksUp: true, query: `
		SELECT t.id, 'it is not the imported opening balance of any of its accounts'
		FROM transactions t
		WHERE t.type = 'opening_balance' AND NOT EXISTS (
			SELECT FROM any_entries e WHERE e.transaction_id = t.id AND e.created_at = t.created_at AND t.id = (
				SELECT object_id FROM any_imported_rows WHERE tenant = t.tenant AND kind = 'balances'
					AND key = (SELECT reference COLLATE "C" FROM any_accounts WHERE id = e.account_id))
			OFFSET 0)`},
}
