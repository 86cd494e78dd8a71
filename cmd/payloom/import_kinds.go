package main

type importCommand struct {
	Accounts importAccounts `cmd:"" help:"Open an account for each row: reference, owner, currency, and optionally type, name and more."`
	Balances importBalances `cmd:"" help:"Post an opening balance for each row: reference, amount, currency."`
	Abandon  abandonImport  `cmd:"" help:"Give up an import that stopped half way. What it has loaded stays."`
}
