package ledger

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// An owner with this many accounts is no rare filter.
const manyAccounts = 1000

// NarrowToOwner adds a condition to a list, in which each "= ?" compares a column with any account of the owner.
// It names the accounts, so that the planner can tell a busy one, of which a page is soon found, from a quiet one.
func NarrowToOwner(
	ctx context.Context, db postgres.Querier, query *listing.Query, tenant id.Tenant, owner, condition string,
) error {
	if owner == "" {
		return nil
	}
	accounts, err := postgres.All(ctx, db, pgx.RowTo[string],
		`SELECT id FROM accounts WHERE tenant = $1 AND owner = $2 LIMIT $3`,
		pgx.QueryExecModeDescribeExec, tenant, owner, manyAccounts)
	if err != nil {
		return err
	}
	switch len(accounts) {
	case 1: // Its rows then come from an index in their order.
		listing.Always(query, condition, accounts[0])
	case manyAccounts:
		const anyOfThem = `IN (SELECT id FROM accounts WHERE tenant = $1 AND owner = ?)`
		listing.Always(query, strings.ReplaceAll(condition, "= ?", anyOfThem), owner)
	default:
		listing.Always(query, strings.ReplaceAll(condition, "= ?", "= ANY(?)"), accounts)
	}
	return nil
}
