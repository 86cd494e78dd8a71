package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
)

// Change is an all-or-none change to the books: holds end, a transaction posts, holds begin, in that order.
type Change struct {
	Actor access.Actor
	End   []Ending
	Post  *Draft
	// Withhold sets aside funds that this change has credited or freed, so nothing refuses it.
	// An account that is closed is passed over.
	Withhold []Hold
	Place    []Hold

	// Advance lends the accounts of Place what they lack. It goes with no Post.
	Advance *Advance
	// NoOverdraft keeps the change to the accounts' own funds.
	NoOverdraft bool
	// Reclaim lets Withhold take back funds that were freed earlier. What has been spent of them becomes a deficit.
	Reclaim bool

	guard    Guard
	movement *Movement // what the guard sees
}

// Ending ends a hold, which frees its funds. A capture moves them with the change's transaction.
type Ending struct {
	Hold     id.Hold
	From     id.Account // the hold's, so that its account is known before it is locked
	As       wire.HoldStatus
	Captured int64
	// Extended lets a hold be ended after its expiry, which a restore has put off.
	Extended bool
}

// Draft is a transaction to post.
type Draft struct {
	ID       id.Transaction
	Type     wire.TransactionType
	Postings []Posting
	Order    id.Order
	Reverses id.Transaction
	validate.Notes

	// AccountingDate is the day that it belongs to, if that is not the day of posting.
	// Either gives way to the first open day if it is closed.
	AccountingDate calendar.Date
	// dateIsChosen marks a date that a caller gave, which is kept or else refused.
	dateIsChosen bool

	// ForcedVia marks the booking of what a channel has done, which no status or shortfall can refuse.
	// It names the suspense account that stands in for any account that is closed or at the balance cap.
	ForcedVia id.Account
}

// NetCredit returns what the postings credit to an account, less what they debit.
func (d *Draft) NetCredit(account id.Account) (minor int64) {
	for _, posting := range d.Postings {
		switch account {
		case posting.To:
			minor += posting.Amount.Minor
		case posting.From:
			minor -= posting.Amount.Minor
		}
	}
	return minor
}

// Posting debits one account and credits another by an amount above zero.
type Posting struct {
	From, To id.Account
	Amount   money.Money
}

// Result is what became of a change: what it wrote, or why it wrote nothing.
type Result struct {
	Transaction *Transaction
	Holds       []Hold // ended, then placed
	Diverted    Diversions
	Refused     *problem.Problem
}

// Diversion is an account whose leg of a forced posting went to suspense instead.
type Diversion struct {
	Account id.Account
	AtCap   bool // or else it is closed
}

// Diversions are those of one transaction.
type Diversions []Diversion

// Cause says in words why the legs went to suspense.
func (d Diversions) Cause() string {
	causes := make([]string, len(d))
	for n, each := range d {
		causes[n] = "account " + each.Account.String() + " was closed meanwhile"
		if each.AtCap {
			causes[n] = "account " + each.Account.String() + " is at the balance cap"
		}
	}
	return strings.Join(slices.Compact(causes), " and ")
}

// Post applies changes inside the caller's database transaction, and returns a result for each.
// It locks their holds and accounts, decides each change in turn against the locked balances, and
// writes those that pass, with their events, in set-based statements. A refusal affects no other change.
func Post(ctx context.Context, tx pgx.Tx, changes []Change) ([]Result, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	b, err := lockBook(ctx, tx, changes, Expected{})
	if err != nil {
		return nil, fmt.Errorf("lock accounts: %w", err)
	}
	results := make([]Result, len(changes))
	for i := range changes {
		results[i] = b.post(&changes[i])
	}
	return results, b.write(ctx, tx)
}

func (b *book) post(change *Change) Result {
	result := b.decide(change)
	b.count(change, result.Refused)
	b.collectDebts()
	b.noteCrossings()
	return result
}

// PostOne is [Post] for one change. A refusal is returned as a [problem.Problem], and tx stays usable.
func PostOne(ctx context.Context, tx pgx.Tx, change Change) (Result, error) {
	results, err := Post(ctx, tx, []Change{change})
	if err != nil {
		return Result{}, err
	}
	if refused := results[0].Refused; refused != nil {
		return Result{}, refused
	}
	return results[0], nil
}

// appendAccounts appends every account that the change may touch.
func (c *Change) appendAccounts(accounts []string) []string {
	for _, ending := range c.End {
		accounts = append(accounts, string(ending.From))
	}
	if c.Post != nil {
		for _, posting := range c.Post.Postings {
			accounts = append(accounts, string(posting.From), string(posting.To))
		}
		if c.Post.ForcedVia != "" {
			accounts = append(accounts, string(c.Post.ForcedVia))
		}
	}
	for _, hold := range c.Withhold {
		accounts = append(accounts, string(hold.From))
	}
	for _, hold := range c.Place {
		accounts = append(accounts, string(hold.From), string(hold.To))
	}
	if c.Advance != nil {
		accounts = append(accounts, string(c.Advance.From))
	}
	return accounts
}
