package orders

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// bookDispute posts between those who bear a dispute and the channel's payable. If the two are in different
// currencies, each side posts against the channel's conversion account in its own.
func (u *unitOfWork) bookDispute(ctx context.Context, payment *Order, e sm.BookDispute) error {
	currency := payment.Moved.Currency
	accounts, err := u.channelAccounts(ctx, payment, currency)
	if err != nil {
		return err
	}
	if e.Entry == sm.EntryDisputeMoved {
		change := payment.change(wire.TransactionType(e.Entry), outOf(e.Shares, accounts.Suspense, currency))
		u.disputes[e.Dispute].noteFees(change.Post.ID, e)
		return u.force(ctx, payment, change, debits(e.Shares), accounts)
	}
	move, toPayees := outOf, debits(e.Shares)
	if e.Entry == sm.EntryDisputeWon {
		move, toPayees = into, credits(e.Shares)
	}
	otherSide := accounts.Payable
	var atChannel []ledger.Posting
	if e.Amount.Currency != currency {
		if otherSide, err = u.conversionAccount(ctx, payment, currency); err != nil {
			return err
		}
		conversion, err := u.conversionAccount(ctx, payment, e.Amount.Currency)
		if err != nil {
			return err
		}
		foreign, err := u.channelAccounts(ctx, payment, e.Amount.Currency)
		if err != nil {
			return err
		}
		atChannel = move(sm.AddShare(nil, conversion, e.Amount.Minor), foreign.Payable, e.Amount.Currency)
	}
	bearers := sm.AddShare(slices.Clone(e.Shares), accounts.Suspense, e.InSuspense)
	postings := slices.Concat(move(bearers, otherSide, currency), atChannel)
	change := payment.change(wire.TransactionType(e.Entry), postings)
	u.disputes[e.Dispute].noteFees(change.Post.ID, e)
	return u.force(ctx, payment, change, toPayees, accounts)
}

// noteFees keeps the fees of one transaction for the payees' statements, since later ones change what is borne.
func (d *Dispute) noteFees(transaction id.Transaction, e sm.BookDispute) {
	if len(e.Fees) == 0 {
		return
	}
	moved := make(map[id.Account]int64, len(e.Fees))
	for _, fee := range e.Fees {
		if moved[fee.Payee] = -fee.Minor; e.Entry == sm.EntryDisputeWon {
			moved[fee.Payee] = fee.Minor
		}
	}
	all := map[id.Transaction]map[id.Account]int64{transaction: moved}
	maps.Copy(all, d.feeMoves)
	d.feeMoves = all
}

func (u *unitOfWork) conversionAccount(ctx context.Context, o *Order, currency money.Currency) (id.Account, error) {
	return ledger.AccountInRole(ctx, u.tx, o.Tenant, o.Channel(), currency, wire.AccountRoleConversion)
}

// settledAs returns what a payment's booked statement line gave for it, or zero if it has none.
func settledAs(ctx context.Context, tx pgx.Tx, payment *Order) (money.Money, error) {
	return postgres.One(ctx, tx, pgx.RowToStructByNameLax[money.Money], nil, `
		SELECT settled AS minor, settled_currency AS currency FROM statement_lines
		WHERE order_id = $1 AND (type = 'payment' AND transaction_id IS NOT NULL AND NOT netted) IS TRUE LIMIT 1`,
		payment.ID)
}
