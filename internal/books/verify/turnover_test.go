package verify_test

func init() {
	const second = "default/2024-03-02"
	corruptions = append(corruptions, []corruption{
		{"day_turnover", second, "off by (1,0,0)", `UPDATE day_turnover SET debits = debits + 1 WHERE type = 'asset'`},
		{"day_turnover", second, "off by (0,-5,0)", `DELETE FROM day_turnover WHERE date = '2024-03-02'`},
		{"day_turnover", "default/2024-03-01", "off by (0,0,-1)", `UPDATE day_turnover SET accounts = 0`},
	}...)
}
