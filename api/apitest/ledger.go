package apitest

import (
	"github.com/stretchr/testify/assert"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
)

// OpenAccount opens an account.
func (c Client) OpenAccount(request wire.NewAccount) id.Account {
	c.T.Helper()
	return Created[wire.Account](c.Post("/v1/accounts", request)).ID
}

// Wallet opens an empty USD wallet.
func (c Client) Wallet() id.Account {
	c.T.Helper()
	return c.OpenAccount(wire.NewAccount{Currency: "USD"})
}

// WalletWith opens a USD wallet and funds it from a bank account.
func (c Client) WalletWith(amount wire.Decimal) id.Account {
	c.T.Helper()
	wallet := c.Wallet()
	Created[wire.Transaction](c.Move(c.OpenAccount(wire.NewAccount{Currency: "USD", Type: "asset"}), wallet, amount))
	return wallet
}

// Posting is a transaction of one posting in USD.
func Posting(from, to id.Account, amount wire.Decimal) wire.NewTransaction {
	return wire.NewTransaction{Postings: []wire.NewPosting{{From: from, To: to, Amount: amount, Currency: "USD"}}}
}

// Move posts a transaction in USD.
func (c Client) Move(from, to id.Account, amount wire.Decimal) Reply {
	c.T.Helper()
	return c.Post("/v1/transactions", Posting(from, to, amount))
}

// Account reads an account.
func (c Client) Account(account id.Account) wire.Account {
	c.T.Helper()
	return OK[wire.Account](c.Get("/v1/accounts/" + account.String()))
}

// Balances reads the balance of each account.
func (c Client) Balances(accounts ...id.Account) []string {
	c.T.Helper()
	return slicex.Map(accounts, func(account id.Account) string { return c.Account(account).Balance })
}

// Entries returns an account's entries.
func (c Client) Entries(account id.Account) []wire.Entry {
	c.T.Helper()
	return Listed[wire.Entry](c.Get("/v1/accounts/" + account.String() + "/entries"))
}

// ExpectBalance expects a balance of which nothing is held.
func (c Client) ExpectBalance(account id.Account, balance string) {
	c.T.Helper()
	found := c.Account(account)
	assert.Equal(c.T, balance, found.Balance, "the balance")
	assert.Equal(c.T, balance, found.Available, "what is available")
}
