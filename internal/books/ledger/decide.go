package ledger

import (
	"fmt"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/events"
)

// pendingChange is one change while it is tried against the book, with what it takes to undo it.
type pendingChange struct {
	*book
	change *Change
	before []AccountState // each account as it stood when the change first touched it
	result Result
}

// decide applies a change to the book in memory, or leaves the book as it was.
func (b *book) decide(change *Change) Result {
	p := pendingChange{book: b, change: change}
	claims := change.claims()
	if refused := p.try(claims); refused != nil {
		for _, was := range p.before {
			*b.accounts[was.ID] = was
		}
		return Result{Refused: refused}
	}
	for _, c := range claims {
		b.taken[c] = true
	}
	p.keep()
	return p.result
}

func (p *pendingChange) try(claims []claim) *problem.Problem {
	for _, c := range claims {
		if p.taken[c] {
			return c.refusal()
		}
	}
	if refused := p.screen(); refused != nil {
		return refused
	}
	for _, ending := range p.change.End {
		if refused := p.end(ending); refused != nil {
			return refused
		}
	}
	if draft := p.change.Post; draft != nil {
		if refused := p.post(draft); refused != nil {
			return refused
		}
	}
	for _, hold := range p.change.Withhold {
		if refused := p.withhold(hold, forcedCap); refused != nil {
			return refused
		}
	}
	if refused := p.advance(); refused != nil {
		return refused
	}
	for _, hold := range p.change.Place {
		if refused := p.place(hold); refused != nil {
			return refused
		}
	}
	return nil
}

func (c claim) refusal() *problem.Problem {
	switch c.kind {
	case transactionReference:
		return ReferenceInUse("transaction", c.value)
	case holdReference:
		return ReferenceInUse("hold", c.value)
	default:
		return reversedAlready(c.value)
	}
}

func (p *pendingChange) end(ending Ending) *problem.Problem {
	hold, found := p.holds[ending.Hold]
	if !found || hold.Tenant != p.change.Actor.Tenant {
		return problem.Missing("hold", ending.Hold)
	}
	if refused := hold.refusesEnding(p.change.Actor, ending, p.now); refused != nil {
		return refused
	}
	p.touch(p.accounts[hold.From]).addHeld(hold.Purpose, -hold.Amount.Minor)
	hold.Status, hold.Captured = ending.As, ending.Captured
	if ending.As == wire.HoldStatusCaptured {
		hold.Transaction = p.change.Post.ID
	}
	p.result.Holds = append(p.result.Holds, hold)
	return nil
}

func (p *pendingChange) post(draft *Draft) *problem.Problem {
	actor := p.change.Actor
	if draft.dateIsChosen {
		if refused := p.calendars[actor.Tenant].refusesDate(draft.AccountingDate, p.now); refused != nil {
			return refused
		}
	}
	txn := &Transaction{
		ID: draft.ID, Tenant: actor.Tenant, Type: draft.Type, Order: draft.Order, Reverses: draft.Reverses,
		Notes: draft.Notes,
		Actor: actor.Name, BusinessLine: actor.BusinessLine, CreatedAt: p.now,
		Entries: make([]Entry, 0, 2*len(draft.Postings)),
	}
	for n, posting := range draft.Postings {
		from, refused := p.party(posting.From, Source, posting.Amount.Currency)
		if refused != nil {
			return draft.blame(refused, n, "from")
		}
		to, refused := p.party(posting.To, Destination, posting.Amount.Currency)
		if refused != nil {
			return draft.blame(refused, n, "to")
		}
		if side, refused := p.checkCredit(draft.Type, from, to); refused != nil {
			return draft.blame(refused, n, side.field())
		}
		if refused := p.enter(txn, p.divert(from, posting.Amount), posting.Amount); refused != nil {
			return draft.blame(refused, n, "amount")
		}
		if refused := p.enter(txn, p.divert(to, posting.Amount.Neg()), posting.Amount.Neg()); refused != nil {
			return draft.blame(refused, n, "amount")
		}
	}
	for _, entry := range txn.Entries {
		p.accounts[entry.Account].PostedAt = txn.CreatedAt
	}
	txn.AccountingDate = p.calendars[actor.Tenant].dateFor(draft.AccountingDate, txn.CreatedAt)
	p.result.Transaction = txn
	return nil
}

// blame names the request's field, where the postings are the caller's own.
func (d *Draft) blame(refused *problem.Problem, posting int, field string) *problem.Problem {
	if d.Type != wire.TransactionTypeDirect && d.Type != wire.TransactionTypeAdjustment {
		return refused
	}
	return refused.At(fmt.Sprintf("postings[%d].%s", posting, field))
}

// party returns the account that takes one side of a posting.
func (p *pendingChange) party(named id.Account, side Side, currency money.Currency) (*AccountState, *problem.Problem) {
	account, refused := p.accounts.Usable(p.change.Actor, named, side, currency)
	switch {
	case refused != nil:
		return nil, refused
	case !p.forced():
		return account, account.Refuses(side)
	}
	return account, nil
}

// enter adds one leg: a debit if the amount is positive, else a credit.
func (p *pendingChange) enter(txn *Transaction, account *AccountState, debit money.Money) *problem.Problem {
	growth := account.growth(debit)
	if !p.hasRoom(account, growth) {
		return overflow(account)
	}
	if refused := p.afford(p.touch(account), -growth); refused != nil {
		return refused
	}
	account.Sequence++
	txn.Entries = append(txn.Entries, Entry{
		Account: account.ID, Sequence: account.Sequence, Debit: debit, BalanceBefore: account.Balance,
		BalanceAfter: account.Balance + growth,
	})
	account.Balance += growth
	// Clocks differ between processes, but an account's entries must never go back in time.
	txn.CreatedAt = later(txn.CreatedAt, account.clock())
	return nil
}

func (p *pendingChange) place(hold Hold) *problem.Problem {
	from, refused := p.party(hold.From, Source, hold.Amount.Currency)
	if refused != nil {
		return refused.At("from")
	}
	if from.GrowsOnDebit() {
		return problem.Invalid("from", "a debit raises an %s account's balance, so there is nothing to hold", from.Type)
	}
	to, refused := p.party(hold.To, Destination, hold.Amount.Currency)
	if refused != nil {
		return refused.At("to")
	}
	if side, refused := p.checkCredit(hold.postedAs(), from, to); refused != nil {
		return refused.At(side.field())
	}
	if refused := p.afford(p.touch(from), hold.Amount.Minor); refused != nil {
		return refused.At("amount")
	}
	return p.withhold(hold, money.MaxTotal)
}

func (p *pendingChange) withhold(hold Hold, limit int64) *problem.Problem {
	from := p.accounts[hold.From]
	if from.Status == wire.AccountStatusClosed {
		return nil
	}
	if !fits(from.Held, hold.Amount.Minor, limit) {
		return overflow(from).At("amount")
	}
	p.touch(from).addHeld(hold.Purpose, hold.Amount.Minor)
	hold.Tenant, hold.Status, hold.CreatedAt = p.change.Actor.Tenant, wire.HoldStatusHeld, p.now
	p.result.Holds = append(p.result.Holds, hold)
	return nil
}

// afford refuses to spend what the account does not have.
func (p *pendingChange) afford(account *AccountState, spending int64) *problem.Problem {
	if spending <= 0 || account.isChannels() || p.forced() {
		return nil
	}
	if refused := p.checkExpiry(account, spending); refused != nil {
		return refused
	}
	has, of := p.canSpend(account), account.Currency.Of
	if has >= spending {
		return nil
	}
	// The figures count what the change has taken already, so that they agree with the account as its owner sees it.
	if taken := p.before[p.indexBefore(account)].spendable() - account.spendable(); taken > 0 {
		return problem.New(problem.InsufficientFunds, "account %s can spend %s, and this takes at least %s", account.ID,
			of(has+taken), of(spending+taken))
	}
	return problem.New(problem.InsufficientFunds, "account %s can spend %s, not %s", account.ID,
		of(max(0, has)), of(spending))
}

// canSpend returns what the change may still take from an account that it has touched.
func (p *pendingChange) canSpend(account *AccountState) int64 {
	switch {
	case p.change.NoOverdraft:
		return account.spendable() - account.OverdraftLimit
	case len(p.change.End) > 0 || p.change.Advance != nil:
		// What was held or is advanced for a purpose goes to it, whatever deficit the account has.
		return account.spendable() - min(0, p.before[p.indexBefore(account)].spendable())
	}
	return account.spendable()
}

func (p *pendingChange) forced() bool { return p.change.Post != nil && p.change.Post.ForcedVia != "" }

// touch remembers an account's state before the change first alters it.
func (p *pendingChange) touch(account *AccountState) *AccountState {
	if p.indexBefore(account) < 0 {
		p.before = append(p.before, *account)
	}
	return account
}

func (p *pendingChange) indexBefore(account *AccountState) int {
	return slices.IndexFunc(p.before, func(was AccountState) bool { return was.ID == account.ID })
}

// keep adds a change that passed to what the book will write.
func (p *pendingChange) keep() {
	p.stamp()
	for n := range p.before {
		was := &p.before[n]
		p.watch(was)
		p.changed[was.ID] = p.accounts[was.ID]
		p.accounts[was.ID].settleDeficit(p.forced() || p.change.Reclaim)
	}
	if txn := p.result.Transaction; txn != nil {
		p.transactions = append(p.transactions, txn)
		p.noteDebts(txn)
		if txn.Type != wire.TransactionTypeOpeningBalance {
			p.events = append(p.events, events.Posted(txn.Tenant, txn.ID, txn.CreatedAt))
		}
	}
	for _, hold := range p.result.Holds {
		p.holds[hold.ID] = hold
		if hold.Status == wire.HoldStatusHeld {
			p.placed = append(p.placed, hold)
		} else {
			p.ended = append(p.ended, hold)
		}
		if hold.hasEvents() {
			p.events = append(p.events,
				events.New(hold.Tenant, events.Type("hold."+hold.Status), hold.version(), hold.Wire()))
		}
	}
}
