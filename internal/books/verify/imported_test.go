package verify_test

func init() {
	imports := func(order, as string) string {
		return `UPDATE orders SET imported = '` + as + `' WHERE id = '` + order + `';`
	}
	const paid, settled = "{paid payment}", "{settled payment}"
	withRef := `UPDATE orders SET channel_ref = id WHERE id IN ('` + paid + `', '` + settled + `');`
	refunded := imports(settled, `{"refunded": [{"account": "{unused}", "minor": 7}]}`)
	corruptions = append(corruptions,
		corruption{"imported_payment", "{payout}", "no payment", imports("{payout}", "{}")},
		corruption{"imported_payment", paid, "imported, but paid", withRef + imports(paid, "{}")},
		corruption{"imported_payment", settled, "paid after", withRef + imports(settled, "{}")},
		corruption{"imported_payment", settled, "line is booked as well", withRef + imports(settled, "{}") +
			`UPDATE orders SET booked_at = created_at WHERE imported IS NOT NULL`},
		corruption{"order_transactions", settled, "nothing that an order has booked", imports(settled, "{}")},
		corruption{"order_history", settled, "begins as created", imports(settled, "{}")},
		corruption{"amount_refunded", settled, "went out and stayed out", refunded},
		corruption{"refund_share_limit", settled, "gives back 7 of a share of 0", refunded},
	)
}
