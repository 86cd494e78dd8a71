package imports

import (
	"context"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// accountCell is a cell that names an account, by its reference or by its ID.
type accountCell struct{ column, name string }

// findAccounts returns the IDs that the cells stand for. A reference wins over an ID that is spelt the same.
func findAccounts(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, cells []accountCell,
) (map[string]id.Account, error) {
	found, names := map[string]id.Account{}, make([]string, len(cells))
	for n, cell := range cells {
		if names[n] = cell.name; id.Account(cell.name).Valid() {
			found[cell.name] = id.Account(cell.name) // The use case checks that it is the tenant's.
		}
	}
	referenced, err := ledger.AccountsByReference(ctx, q, tenant, names)
	for reference, account := range referenced {
		found[reference] = account.ID
	}
	return found, err
}

// accountIn refuses the row if its cell names none of the accounts that were found.
func accountIn[V any](row *Row[V], found map[string]id.Account, cell accountCell) id.Account {
	if found[cell.name] == "" {
		row.Refuse(cell.column, "no account has the reference %.80q; import the accounts first", cell.name)
	}
	return found[cell.name]
}
