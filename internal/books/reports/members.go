package reports

import (
	"context"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// MaxNamed is how many of its accounts a row of the trial balance names.
const MaxNamed = 4

// Names come from the channels' accounts and this many of the oldest of each type, so that their cost does not grow
// with the number of wallets.
const candidatesOfAType = 250

type candidate struct {
	ID       id.Account
	Name     string
	Currency money.Currency
	GLCode   string
	Type     wire.AccountType
	Used     bool
}

// nameAccounts gives rows some of their accounts. A day's report has none, as the seal covers no names.
func (r reader) nameAccounts(ctx context.Context, rows []wire.TrialBalanceRow) error {
	named, seen := map[heading][]wire.NamedAccount{}, map[wire.AccountType]int{}
	err := forEach(ctx, r.tx, func(c candidate) {
		seen[c.Type]++
		if under := (heading{currency: c.Currency, glCode: c.GLCode, kind: c.Type}); c.Used {
			named[under] = append(named[under], wire.NamedAccount{ID: c.ID, Name: c.Name})
		}
	}, `
		SELECT id, coalesce(nullif(name, ''), owner, ''), currency, gl_code, type, sequence > 0 FROM accounts
		WHERE tenant = $1 AND channel IS NOT NULL
		UNION
		SELECT a.* FROM unnest('{wallet,asset,liability,revenue,expense,equity}'::text[]) kind, LATERAL (
			SELECT id, coalesce(nullif(name, ''), owner, ''), currency, gl_code, type, sequence > 0 FROM accounts
			WHERE tenant = $1 AND type = kind AND id <> '' ORDER BY tenant, type, id LIMIT $2
		) a
		ORDER BY 1`, r.tenant, candidatesOfAType)
	for n, row := range rows {
		accounts := named[heading{row.Currency, row.GLCode, row.OtherCodes, row.Type}]
		rows[n].Accounts = accounts[:min(len(accounts), MaxNamed)]
		rows[n].MoreAccounts = len(accounts) > MaxNamed || seen[row.Type] >= candidatesOfAType
	}
	return err
}
