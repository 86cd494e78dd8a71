package console

import (
	"cmp"
	"fmt"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

const lendersOfAType = 100

var lenderTypes = []wire.AccountType{
	wire.AccountTypeRevenue, wire.AccountTypeEquity, wire.AccountTypeExpense, wire.AccountTypeAsset,
	wire.AccountTypeLiability,
}

// Lenders returns the platform's own accounts, which a refund's form offers to advance what a payee lacks.
func (v *visit) Lenders(currency money.Currency) ([]choice, error) {
	lenders := []choice{{Label: "Fail the refund"}}
	for _, own := range lenderTypes {
		found, err := v.console.Ledger.ListAccounts(v.ctx, v.Actor,
			listing.Filter{Type: string(own), Currency: currency, Limit: lendersOfAType})
		if err != nil {
			return nil, err
		}
		for _, account := range found.Data {
			if account.Role == "" && account.Status == wire.AccountStatusNormal {
				lenders = append(lenders, choice{account.ID.String(), fmt.Sprintf("Advance it from %s (%s, %s)",
					cmp.Or(account.Name, account.ID.String()), own, amount(account.Available, currency))})
			}
		}
	}
	return lenders, nil
}

func (c *Console) proposeRefund(v *visit) (outcome, error) {
	if v.text("amount") == "" { // It would mean all that is left, which is too much to mean by accident.
		return outcome{}, problem.Invalid("amount", "is required")
	}
	return propose(v, wire.ApprovalKindRefund, wire.NewRefund{
		Payment: id.Order(v.subject()), Amount: wire.Decimal(v.text("amount")),
		ShortfallFrom: id.Account(v.text("shortfall_from")),
	})
}
