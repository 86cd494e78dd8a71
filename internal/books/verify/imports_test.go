package verify_test

func init() {
	anImport := func(kind, loaded string) string {
		return `INSERT INTO imports VALUES ('imp_1', 'default', '` + kind + `', 'completed', 'old.csv', '', 5, ` +
			loaded + `, '[]', now(), now());`
	}
	aRow := func(kind, object string) string {
		return anImport(kind, "1") +
			`INSERT INTO imported_rows VALUES ('default', '` + kind + `', 'w-1', '', 'imp_1', '` + object + `')`
	}
	corruptions = append(corruptions, []corruption{
		{
			"import_finished", "imp_1", "0 of the 5 rows of 'old.csv'",
			anImport("accounts", "0") + `UPDATE imports SET status = 'unfinished', finished_at = NULL`,
		},
		{"import_rows", "imp_1", "counts 2 loaded rows, and has 0", anImport("accounts", "2")},
		{"imported_object", "imp_1", "made {alice}", aRow("accounts", "{alice}")},
		{"imported_object", "imp_1", "made {funding}", aRow("balances", "{funding}")},
		{"imported_object", "imp_1", "made pay_gone", aRow("payments", "pay_gone")},
		{
			"opening_balance", "{funding}", "not the imported opening balance",
			`UPDATE transactions SET type = 'opening_balance' WHERE id = '{funding}'`,
		},
	}...)
}
