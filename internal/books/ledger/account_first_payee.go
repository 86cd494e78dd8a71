package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
)

// GiveFirstPayees points the payout runs of accounts that have no payee at imported ones, with no events.
// It leaves the accounts locked. Their payees have been checked as sellers' own.
func GiveFirstPayees(ctx context.Context, tx pgx.Tx, actor access.Actor, payees map[id.Account]id.Payee) error {
	if err := actor.NotAlone(); err != nil {
		return err
	}
	accounts := slices.Sorted(maps.Keys(payees))
	tag, err := tx.Exec(ctx, `
		UPDATE accounts a SET payee_id = ($2::text[])[array_position($1::text[], a.id)], version = version + 1
		WHERE id = ANY(ARRAY(
			SELECT id FROM accounts WHERE id = ANY($1) AND (tenant = $3 AND payee_id IS NULL AND status <> 'closed') IS TRUE
			ORDER BY id FOR NO KEY UPDATE))`,
		slicex.Map(accounts, id.Account.String),
		slicex.Map(accounts, func(account id.Account) string { return payees[account].String() }), actor.Tenant)
	if err == nil && int(tag.RowsAffected()) != len(accounts) {
		return problem.New(problem.InvalidState, "an account has just been closed, or been given another payee")
	}
	return err
}
