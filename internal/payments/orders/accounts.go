package orders

import (
	"context"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
)

// channelPurse names one set of a channel's accounts.
type channelPurse struct {
	tenant   id.Tenant
	channel  string
	currency money.Currency
}

func (u *unitOfWork) channelAccounts(
	ctx context.Context, o *Order, currency money.Currency,
) (ledger.ChannelAccounts, error) {
	purse := channelPurse{o.Tenant, o.Channel(), currency}
	if known, found := u.accounts[purse]; found {
		return known, nil
	}
	accounts, err := ledger.AccountsOfChannel(ctx, u.tx, o.Tenant, o.Channel(), currency)
	if err == nil {
		u.accounts[purse] = accounts
	}
	return accounts, err
}

// expectPostings names what the step's orders usually post to, so that a slice locks its accounts once and in order.
func (u *unitOfWork) expectPostings(ctx context.Context) (expected ledger.Expected, err error) {
	if len(u.locked) < 2 {
		return expected, nil
	}
	for _, o := range u.locked {
		expected.Accounts = append(expected.Accounts, o.Parties()...)
		expected.Holds = append(expected.Holds, o.holds()...)
		if o.payment != nil {
			expected.Holds = append(expected.Holds, o.payment.holds()...)
		}
		if o.Route == nil {
			continue
		}
		accounts, err := u.channelAccounts(ctx, o, o.Amount.Currency)
		if err != nil {
			return expected, err
		}
		if expected.Accounts = append(expected.Accounts, accounts.Suspense); !o.Outgoing() {
			expected.Accounts = append(expected.Accounts, accounts.Receivable)
		}
		if o.Outgoing() || o.Escrow {
			expected.Accounts = append(expected.Accounts, accounts.Payable)
		}
	}
	return expected, nil
}

// transactionOf finds one of the order's transactions, which this step may have posted.
func (u *unitOfWork) transactionOf(ctx context.Context, o *Order, of wire.TransactionType) (id.Transaction, error) {
	if err := u.ledger.Write(ctx); err != nil {
		return "", err
	}
	return ledger.TransactionOf(ctx, u.tx, ledger.OrderStep{Order: o.ID, Type: of})
}
