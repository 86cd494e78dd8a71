package console

import (
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
)

var accountTypes = texts(wire.AccountTypeWallet, wire.AccountTypeAsset, wire.AccountTypeLiability,
	wire.AccountTypeRevenue, wire.AccountTypeExpense, wire.AccountTypeEquity)

func (c *Console) openAccount(v *visit) (outcome, error) {
	opening := wire.AccountOpening{
		Currency: v.text("currency"), Type: wire.AccountType(v.text("type")), Name: v.text("name"),
		Owner: v.text("owner"), GLCode: v.text("gl_code"), Reference: v.text("reference"),
		Description: v.text("description"),
	}
	if ledger.NeedsTreasury(opening.Type) {
		return propose(v, wire.ApprovalKindAccountOpening, opening)
	}
	opened, err := c.Ledger.OpenAccount(v.ctx, v.Actor, v.once, ledger.AsNewAccount(opening))
	return outcome{notice: "The account is open.", next: href(opened.ID.String())}, err
}

// editAccount changes only what its form has, which for a channel's own account is less.
func (c *Console) editAccount(v *visit) (outcome, error) {
	account, err := get(v, c.Ledger.GetAccount)
	if err != nil {
		return outcome{}, err
	}
	// Text that nobody has touched is left alone, with any spaces that a program gave it.
	edited := func(name, stored string) *string {
		if !v.posted.Has(name) || v.posted.Get(name) == stored {
			return nil
		}
		return new(v.text(name))
	}
	patch := wire.AccountPatch{
		Name: edited("name", account.Name), GLCode: edited("gl_code", account.GLCode),
		Description: edited("description", account.Description), Version: v.seen,
	}
	if v.posted.Has("email") {
		patch.Contact = &wire.Contact{
			Email: v.text("email"), Phone: v.text("phone"), PushToken: account.Contact.PushToken,
		}
	}
	_, err = act(v, c.Ledger.UpdateAccount, patch)
	return outcome{notice: "The account's details are saved."}, err
}

func (c *Console) closeAccount(v *visit) (outcome, error) {
	_, err := act(v, c.Ledger.CloseAccount, v.reason())
	return outcome{notice: "The account is closed for good."}, err
}
