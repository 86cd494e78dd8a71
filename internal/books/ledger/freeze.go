package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// readFreezes returns the latest freeze of each account from the audit log, which is kept for good. The account's
// version orders its freezes, since clocks may disagree.
func readFreezes(ctx context.Context, q postgres.Querier, accounts ...id.Account) (map[id.Account]*wire.Freeze, error) {
	if len(accounts) == 0 {
		return nil, nil
	}
	freezes := make(map[id.Account]*wire.Freeze, len(accounts))
	_, err := postgres.All(ctx, q, func(row pgx.CollectableRow) (account id.Account, err error) {
		var f wire.Freeze
		err = row.Scan(&account, &f.Actor, &f.Reason, &f.At)
		f.ActorType, freezes[account] = access.Name(f.Actor).Type(), &f
		return account, err
	}, `
		SELECT DISTINCT ON (object_id) object_id, actor, reason, created_at FROM audit_log
		WHERE object_id = ANY($1) AND action = 'account.frozen'
		ORDER BY object_id, (after ->> 'version')::integer DESC`, accounts)
	return freezes, err
}

// readFreeze costs a query only if the account is frozen.
func (a *account) readFreeze(ctx context.Context, q postgres.Querier) error {
	if a.Status != wire.AccountStatusFrozen {
		return nil
	}
	freezes, err := readFreezes(ctx, q, a.ID)
	a.Freeze = freezes[a.ID]
	return err
}

// addFreezes is [account.readFreeze] for a page of accounts, in one query.
func addFreezes(ctx context.Context, q postgres.Querier, accounts []wire.Account) error {
	var frozen []id.Account
	for _, a := range accounts {
		if a.Status == wire.AccountStatusFrozen {
			frozen = append(frozen, a.ID)
		}
	}
	freezes, err := readFreezes(ctx, q, frozen...)
	for n := range accounts {
		accounts[n].Freeze = freezes[accounts[n].ID]
	}
	return err
}
