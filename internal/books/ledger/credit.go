package ledger

import (
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
)

// expiredAt reports whether the account's money has expired. Its own clock counts too, so that a process whose clock
// is behind cannot spend what another has found expired.
func (s *AccountState) expiredAt(now time.Time) bool {
	return s.ExpiresAt != nil && !later(now, s.clock()).Before(*s.ExpiresAt)
}

func (s *AccountState) available() int64 { return s.Balance - s.Held }

// RefusesAsExpired returns why the account can neither spend nor be given new money at that moment, or nil.
func (s *AccountState) RefusesAsExpired(now time.Time) *problem.Problem {
	if !s.expiredAt(now) {
		return nil
	}
	return problem.New(problem.CreditExpired, "the credit of account %s expired at %s", s.ID,
		s.ExpiresAt.UTC().Format(time.RFC3339))
}

// RefusesWithdrawal returns why the account's money cannot be transferred or paid out, or nil.
func (s *AccountState) RefusesWithdrawal() *problem.Problem {
	if !s.Credit {
		return nil
	}
	return problem.New(problem.NotWithdrawable,
		"account %s holds credit, which can be spent but not transferred or paid out", s.ID)
}

// RefusesToPay returns why a payment from the account cannot go to the payee, or nil.
func (s *AccountState) RefusesToPay(payee *AccountState) *problem.Problem {
	if !s.Credit || !s.ownerHasMoneyIn(payee) {
		return nil
	}
	if s.Owner == "" {
		return problem.New(problem.NotWithdrawable, "account %s holds credit and has no owner, so %s may be its "+
			"holder's own: give the credit its owner", s.ID, payee.ID)
	}
	return problem.New(problem.NotWithdrawable,
		"account %s holds credit, which cannot pay %s, an account of the same owner", s.ID, payee.ID)
}

// refusesDeduction returns why a transaction or a hold cannot take the account's money to the other, or nil.
func (s *AccountState) refusesDeduction(to *AccountState) *problem.Problem {
	switch {
	case !s.Credit:
		return nil
	case to.Type == wire.AccountTypeWallet:
		return problem.New(problem.NotWithdrawable,
			"account %s holds credit, which reaches another wallet only by a payment", s.ID)
	case to.Type == wire.AccountTypeAsset && !s.Currency.IsUnit():
		return problem.New(problem.NotWithdrawable,
			"account %s holds credit, and a posting to an asset account would withdraw it", s.ID)
	}
	return s.RefusesToPay(to)
}

// ownerHasMoneyIn reports whether the other account's balance is owed to this one's owner. If this has none, it may be
// anybody's.
func (s *AccountState) ownerHasMoneyIn(other *AccountState) bool {
	return other.ID != s.ID && other.Owner != "" && (other.Owner == s.Owner || s.Owner == "") &&
		(other.Type == wire.AccountTypeWallet || other.Type == wire.AccountTypeLiability)
}

// checkCredit is the rule for where credit may go, and for what an expired account may still be given.
func (p *pendingChange) checkCredit(as wire.TransactionType, from, to *AccountState) (Side, *problem.Problem) {
	if p.forced() || !from.Credit && to.ExpiresAt == nil {
		return Source, nil
	}
	var refused *problem.Problem
	switch as {
	case wire.TransactionTypeReversal, wire.TransactionTypeRefund, wire.TransactionTypeAdvance,
		wire.TransactionTypeAdjustment:
		return Source, nil // These take money back to where it came from, or are two operators' doing.
	case wire.TransactionTypePayment:
		refused = from.RefusesToPay(to)
	case wire.TransactionTypeDirect, wire.TransactionTypeCapture:
		refused = from.refusesDeduction(to)
	default:
		refused = from.RefusesWithdrawal()
	}
	if refused != nil {
		return Source, refused
	}
	return Destination, to.RefusesAsExpired(p.now)
}

// postedAs returns the type of the transaction for which the hold sets funds aside.
func (h Hold) postedAs() wire.TransactionType {
	switch h.Order.Prefix() {
	case "":
		return wire.TransactionTypeCapture
	case "pay":
		return wire.TransactionTypePayment
	case "ref":
		return wire.TransactionTypeRefund
	}
	return wire.TransactionTypePayout
}

// checkExpiry lets an expired account spend only what the change itself has freed, as a capture does with its hold.
func (p *pendingChange) checkExpiry(account *AccountState, spending int64) *problem.Problem {
	if account.ExpiresAt == nil || p.change.Post != nil && p.change.Post.Type == wire.TransactionTypeAdjustment {
		return nil
	}
	if freed := account.available() - p.before[p.indexBefore(account)].available(); freed >= spending {
		return nil
	}
	return account.RefusesAsExpired(p.now)
}

// CanGive returns what the account has of its own for a new payment: nothing if it is frozen, closed or expired.
func (s *AccountState) CanGive(now time.Time) int64 {
	if s.Refuses(Source) != nil || s.expiredAt(now) {
		return 0
	}
	return max(0, s.spendable()-s.OverdraftLimit)
}

// CanGive is [AccountState.CanGive] for a locked account, by the clock that decides its postings.
func (s *Session) CanGive(account id.Account) int64 {
	if state := s.Accounts()[account]; state != nil {
		return state.CanGive(s.book.now)
	}
	return 0
}
