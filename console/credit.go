package console

import (
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
)

func (c *Console) setLowBalance(v *visit) (outcome, error) {
	account, err := act(v, c.Ledger.UpdateAccount,
		wire.AccountPatch{LowBalance: new(v.text("low_balance")), Version: v.seen})
	if account.LowBalance == "" {
		return outcome{notice: "The account has no low balance."}, err
	}
	return outcome{notice: "The account is low below " + amount(account.LowBalance, account.Currency) + "."}, err
}

// MethodsOf returns the newest saved methods that could top up an account.
func (v *visit) MethodsOf(account wire.Account) ([]choice, error) {
	if account.Owner == "" || account.Type != wire.AccountTypeWallet {
		return nil, nil
	}
	found, err := v.console.Methods.List(v.ctx, v.Actor,
		listing.Filter{Owner: account.Owner, Status: string(wire.PaymentMethodStatusActive), Limit: pageSize})
	return slicex.Map(found.Data, func(method wire.PaymentMethod) choice {
		return choice{method.ID.String(), savedMethod{method}.Name() + ", at " + method.Channel}
	}), err
}

func proposeTopUp(v *visit) (outcome, error) {
	return propose(v, wire.ApprovalKindTopUp, wire.TopUpChange{
		Account: id.Account(v.subject()), LowBalance: wire.Decimal(v.text("low_balance")),
		TopUp: wire.NewTopUp{
			PaymentMethod: id.PaymentMethod(v.text("payment_method")), Amount: wire.Decimal(v.text("amount")),
			DailyCap: wire.Decimal(v.text("daily_cap")),
		},
	})
}

func (c *Console) stopTopUps(v *visit) (outcome, error) {
	_, err := act(v, c.Ledger.UpdateAccount, wire.AccountPatch{TopUp: &wire.NewTopUp{}, Version: v.seen})
	return outcome{notice: "The account is no longer topped up."}, err
}
