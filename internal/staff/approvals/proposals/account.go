package proposals

import (
	"context"
	"fmt"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/staff/approvals"
)

func accountOpening(books *ledger.Service) approvals.Subject {
	return approvals.Kind[wire.AccountOpening]{
		Role: wire.RoleOperator,
		Draft: func(ctx context.Context, actor access.Actor, opening wire.AccountOpening) (approvals.Draft, error) {
			account, err := books.CheckOpening(ctx, actor, opening)
			draft := summary("Open an account of type %s in %s", account.Type, account.Currency)
			for _, detail := range [][2]string{
				{"name", account.Name},
				{"owner", account.Owner},
				{"GL code", account.GLCode},
				{"reference", account.Reference},
			} {
				if detail[1] != "" {
					draft.Summary += fmt.Sprintf(", with the %s %q", detail[0], detail[1])
				}
			}
			return draft, err
		},
		Apply: func(ctx context.Context, order approvals.Order, opening wire.AccountOpening) (string, error) {
			opened, err := books.OpenAccount(ctx, order.Actor, order.Once, ledger.AsNewAccount(opening))
			return opened.ID.String(), err
		},
	}
}
