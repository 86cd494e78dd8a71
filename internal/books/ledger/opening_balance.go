package ledger

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// OpeningBalance is what an account held in the system that it comes from.
type OpeningBalance struct {
	Account *AccountState
	// Source takes the other side of the posting.
	Source *AccountState
	// Amount is on the account's normal side, and is not zero.
	Amount money.Money
}

func (o OpeningBalance) posting() Posting {
	amount := o.Amount.Currency.Of(max(o.Amount.Minor, -o.Amount.Minor))
	if debited := o.Account.GrowsOnDebit() == (o.Amount.Minor > 0); debited {
		return Posting{From: o.Account.ID, To: o.Source.ID, Amount: amount}
	}
	return Posting{From: o.Source.ID, To: o.Account.ID, Amount: amount}
}

// SourceGrowth returns what the posting adds to the source's balance.
func (o OpeningBalance) SourceGrowth() int64 {
	if o.Account.GrowsOnDebit() == o.Source.GrowsOnDebit() {
		return -o.Amount.Minor
	}
	return o.Amount.Minor
}

// Change returns the posting, on the given day or else today. It moves no new money, so no risk rule screens or counts
// it, and it has no event.
func (o OpeningBalance) Change(actor access.Actor, date calendar.Date, by id.Import) Change {
	return Change{Actor: actor, Post: &Draft{
		ID: id.New[id.Transaction](), Type: wire.TransactionTypeOpeningBalance, Postings: []Posting{o.posting()},
		Notes:          validate.Notes{Description: "Opening balance, from " + by.String()},
		AccountingDate: date, dateIsChosen: date != "",
	}}
}

// Rehearse returns why the ledger would refuse the posting, or nil. What the source can afford depends on all the
// postings together, and is left to [AccountState.RefusesAsSource].
func (o OpeningBalance) Rehearse(actor access.Actor) *problem.Problem {
	account, source := *o.Account, *o.Source
	source.Balance, source.Held, source.Owed, source.OverdraftLimit = 0, 0, 0, money.MaxTotal
	rehearsal := pendingChange{
		book: &book{
			now: postgres.Now(), accounts: AccountStates{account.ID: &account, source.ID: &source},
			calendars: map[id.Tenant]Calendar{actor.Tenant: {Zone: time.UTC}},
		},
		change: new(o.Change(actor, "", "")),
	}
	return rehearsal.try(nil)
}

// RefusesAsSource returns why the account cannot first grow and then shrink by those sums of minor units, or nil.
func (s *AccountState) RefusesAsSource(grows, shrinks decimal.Decimal) *problem.Problem {
	peak, limit := grows.Add(decimal.NewFromInt(s.Balance)), decimal.NewFromInt(money.MaxTotal)
	if peak.GreaterThan(limit) || peak.Sub(shrinks).LessThan(limit.Neg()) {
		return overflow(s)
	}
	short := shrinks.Sub(grows).Sub(decimal.NewFromInt(s.spendable()))
	if shrinks.IsPositive() && short.IsPositive() {
		return problem.New(problem.InsufficientFunds, "%s account %s is %s %s short of giving these balances", s.Type,
			s.ID, s.Currency.Total(short), s.Currency)
	}
	return nil
}
