package main

type importCommand struct {
	Accounts importAccounts `cmd:"" help:"Open an account for each row: reference, owner, currency, and optionally type, name and more."`
	Balances importBalances `cmd:"" help:"Post an opening balance for each row: reference, amount, currency."`
	Payees   importPayees   `cmd:"" help:"Save a payee for each row: account, channel, and columns such as destination.iban."`
	Methods  importMethods  `cmd:"" help:"Store a saved method for each row: owner, channel, token, and optionally customer and more."`
	Payments importPayments `cmd:"" help:"Store a past payment for each row, so that it can be refunded and disputed: channel, channel_ref, amount, currency, paid_at, to."`
	Abandon  abandonImport  `cmd:"" help:"Give up an import that stopped half way. What it has loaded stays."`
}
