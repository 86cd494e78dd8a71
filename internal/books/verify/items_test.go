package verify_test

func init() {
	corruptions = append(corruptions, []corruption{
		{
			"payout_cut", "{payout}", "would run to entry",
			`UPDATE holds SET cut_sequence = cut_sequence + 1 WHERE order_id = '{payout}'`,
		},
		{"payout_cut", "{payout}", "does not say when", `UPDATE holds SET ended_at = NULL WHERE order_id = '{payout}'`},
		{
			"hold_dates", "hld_1", "ended before it began", `UPDATE holds SET id = 'hld_1', ended_at = '2001-01-01'
			WHERE id = (SELECT min(id) FROM holds WHERE order_id = '{payout}')`,
		},
		{
			"payout_free_funds", "{payout}", "orders held",
			`UPDATE holds SET amount = amount + 100000000 WHERE order_id = '{payout}'`,
		},
	}...)
}
