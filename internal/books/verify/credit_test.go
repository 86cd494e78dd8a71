package verify_test

func init() {
	const expires = `UPDATE accounts SET credit_expires_at = '2001-01-01', credit_expires_to = '{bank}'
		WHERE id = '{alice}'`
	const asExpiry = `UPDATE transactions SET type = 'expiry' WHERE id = '{purchase}';`
	corruptions = append(corruptions,
		corruption{
			"credit_spent", "{purchase}", "withdraws the credit of {alice} to {bob}",
			`UPDATE accounts SET withdrawable = false WHERE id = '{alice}'`,
		},
		corruption{"credit_spent", "{purchase}", "withdraws the credit of {alice} to {revenue}", `
			UPDATE accounts SET withdrawable = false WHERE id = '{alice}';
			UPDATE accounts SET type = 'asset' WHERE id = '{revenue}'`},
		corruption{"credit_spent", "{purchase}", "after its expiry", expires},
		corruption{"credit_expiry", "{purchase}", "had not expired", asExpiry},
		corruption{"credit_expiry", "{purchase}", "{bob} is not the issuer", asExpiry + expires},
		corruption{
			"credit_overdraft", "{unused}", "overdraft limit of 1",
			`UPDATE accounts SET withdrawable = false, overdraft_limit = 1 WHERE id = '{unused}'`,
		},
		corruption{"one_open_top_up", "{shop}", "2 top-ups open", `
			UPDATE orders SET status = 'paying', actor = 'system', payment_method_id = 'pmt_1'
			WHERE id IN ('{paying payment}', '{paid payment}')`},
	)
}
