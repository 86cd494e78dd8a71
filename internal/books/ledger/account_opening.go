package ledger

import (
	"cmp"
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
)

// NeedsTreasury reports whether only the treasury scope opens an account of that type, so that an operator proposes it.
func NeedsTreasury(kind wire.AccountType) bool {
	return cmp.Or(kind, wire.AccountTypeWallet) != wire.AccountTypeWallet
}

// AsNewAccount returns the request that an opening stands for.
func AsNewAccount(opening wire.AccountOpening) wire.NewAccount {
	return wire.NewAccount{
		Currency: opening.Currency, Type: opening.Type, Name: opening.Name, Owner: opening.Owner,
		GLCode: opening.GLCode, Reference: opening.Reference, Description: opening.Description,
	}
}

// CheckOpening returns the account as it would be opened, or why it cannot be. It changes nothing.
func (s *Service) CheckOpening(
	ctx context.Context, actor access.Actor, opening wire.AccountOpening,
) (wire.Account, error) {
	opened, err := readNewAccount(actor, AsNewAccount(opening))
	if err != nil {
		return wire.Account{}, err
	}
	var taken bool
	err = s.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM accounts WHERE tenant = $1 AND reference = $2)`,
		actor.Tenant, opened.Reference).Scan(&taken)
	if taken {
		return wire.Account{}, ReferenceInUse("account", opened.Reference)
	}
	return opened.Wire(), err
}
