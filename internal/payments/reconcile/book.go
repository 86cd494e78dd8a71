package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/files/statement"
)

// flow is money going between two of a channel's accounts in one currency.
type flow struct {
	currency      money.Currency
	debit, credit wire.AccountRole
	sender        string // the channel whose in_transit it is, if that is another
}

// leg is one line's part of a flow. A negative amount goes the other way.
type leg struct {
	flow
	minor int64
}

// otherSide returns the account that a line of that type posts against the channel's balance.
func otherSide(lineType statement.Type) wire.AccountRole {
	if lineType == statement.Payment || lineType == statement.PaymentFailure {
		return wire.AccountRoleReceivable
	}
	return cmp.Or(ownAccounts[lineType], wire.AccountRolePayable)
}

// legsOf returns what a line posts. The first leg is the one on its other side.
func legsOf(l line) []leg {
	const balance, conversion = wire.AccountRoleBalance, wire.AccountRoleConversion
	settled, other := l.AsSettled(), otherSide(l.Type)
	fee := leg{flow{settled.Currency, wire.AccountRoleFees, balance, ""}, l.Fee.Minor}
	if settled.Currency == l.Amount.Currency || !l.needsOrder() {
		return []leg{{flow{settled.Currency, balance, other, l.sender()}, settled.Minor}, fee}
	}
	return []leg{
		{flow{l.Amount.Currency, conversion, other, ""}, l.Amount.Minor},
		{flow{settled.Currency, balance, conversion, ""}, settled.Minor},
		fee,
	}
}

// flows sums a chunk's lines, whose amounts are too small to overflow it. The two directions
// stay apart, so that they cannot cancel out of the books.
type flows map[flow]int64

func (f flows) add(legs ...leg) {
	for _, each := range legs {
		if each.minor < 0 {
			each.debit, each.credit, each.minor = each.credit, each.debit, -each.minor
		}
		if each.minor > 0 {
			f[each.flow] += each.minor
		}
	}
}

// replace adds the difference between two bookings of one line.
func (f flows) replace(was, now []leg) {
	net := map[flow]int64{}
	for _, each := range was {
		net[each.flow] -= each.minor
	}
	for _, each := range now {
		net[each.flow] += each.minor
	}
	for way, minor := range net {
		f.add(leg{way, minor})
	}
}

func (f flows) sorted() []flow {
	return slices.SortedFunc(maps.Keys(f), func(a, b flow) int {
		return cmp.Or(cmp.Compare(a.currency, b.currency), cmp.Compare(a.debit, b.debit),
			cmp.Compare(a.credit, b.credit), cmp.Compare(a.sender, b.sender))
	})
}

// postings finds the accounts of the flows. Whoever was named takes the place of [namedAccount].
func (f flows) postings(
	ctx context.Context, tx pgx.Tx, run Run, terms Terms, named id.Account,
) (postings []ledger.Posting, err error) {
	accountIn := func(of flow, role wire.AccountRole) (id.Account, error) {
		if role == namedAccount {
			return named, nil
		}
		return of.account(ctx, tx, run, terms, role)
	}
	for _, each := range f.sorted() {
		posting := ledger.Posting{Amount: each.currency.Of(f[each])}
		if posting.From, err = accountIn(each, each.debit); err != nil {
			return nil, err
		}
		if posting.To, err = accountIn(each, each.credit); err != nil {
			return nil, err
		}
		postings = append(postings, posting)
	}
	return postings, nil
}

// settlement is one ledger transaction in the making.
type settlement struct {
	flows
	transaction id.Transaction
}

// settlements has a chunk's ledger transactions: one for each statement's day and each currency of its orders.
type settlements map[dayInCurrency]settlement

type dayInCurrency struct {
	date     calendar.Date
	currency money.Currency
}

func (d dayInCurrency) compare(other dayInCurrency) int {
	return cmp.Or(cmp.Compare(d.date, other.date), cmp.Compare(d.currency, other.currency))
}

func (s settlements) of(l line) settlement {
	key := dayInCurrency{l.date, l.Amount.Currency}
	found, begun := s[key]
	if !begun {
		found = settlement{flows{}, id.New[id.Transaction]()}
		s[key] = found
	}
	return found
}

// conclude writes what a chunk has decided. It posts last, because every new payment waits for the channel's accounts.
func (s *Service) conclude(ctx context.Context, tx pgx.Tx, c *chunk) error {
	if err := c.reverseProvisional(ctx, tx); err != nil {
		return err
	}
	if err := s.orders.Settle(ctx, tx, c.cause, c.settled); err != nil {
		return err
	}
	for _, payment := range c.waived {
		if err := s.orders.WaiveLine(ctx, tx, payment); err != nil {
			return err
		}
	}
	if err := c.resolveOutdated(ctx, tx); err != nil {
		return err
	}
	if err := breaks.Raise(ctx, tx, c.breaks...); err != nil {
		return err
	}
	return s.post(ctx, tx, c)
}

func (s *Service) post(ctx context.Context, tx pgx.Tx, c *chunk) error {
	changes := c.adjustments
	for _, key := range slices.SortedFunc(maps.Keys(c.settlements), dayInCurrency.compare) {
		sum := c.settlements[key]
		postings, err := sum.postings(ctx, tx, c.run, c.terms, "")
		if err != nil {
			return err
		}
		changes = append(changes, ledger.Change{Actor: c.actor, Post: &ledger.Draft{
			ID: sum.transaction, Type: wire.TransactionTypeSettlement, Postings: postings, AccountingDate: key.date,
			Notes: validate.Notes{
				Reference:   c.cause.String(),
				Description: fmt.Sprintf("Statement of %s for %s", c.run.Channel, key.date),
			},
		}})
	}
	if len(changes) == 0 {
		return nil
	}
	if err := c.closeArrived(ctx, tx, changes); err != nil {
		return err
	}
	if s.rehearsal != nil {
		s.rehearsal.postLater(c, changes)
		return nil
	}
	if s.bulk != nil {
		s.bulk.add(c.run, changes)
		return nil
	}
	if err := postAll(ctx, tx, c.run, changes); err != nil {
		return err
	}
	if len(c.adjustments) == 0 {
		return nil // No line posts to suspense.
	}
	return watchSuspense(ctx, tx, c.run.Channel)
}

func postAll(ctx context.Context, tx pgx.Tx, run Run, changes []ledger.Change) error {
	results, err := ledger.Post(ctx, tx, changes)
	if err != nil {
		return err
	}
	for n, result := range results {
		if result.Refused != nil {
			return result.Refused
		}
		if err := raiseDiverted(ctx, tx, run, changes[n].Post, result); err != nil {
			return err
		}
	}
	return nil
}

// raiseDiverted tells of money that a forced reversal has left in suspense. [watchSuspense] tells of what it took.
func raiseDiverted(ctx context.Context, tx pgx.Tx, run Run, draft *ledger.Draft, result ledger.Result) error {
	if len(result.Diverted) == 0 {
		return nil
	}
	currency := draft.Postings[0].Amount.Currency
	left := currency.Of(result.Transaction.NetCredit(draft.ForcedVia) - draft.NetCredit(draft.ForcedVia))
	if left.Minor <= 0 {
		return nil
	}
	return breaks.Raise(ctx, tx, breaks.Break{
		Tenant: run.Tenant, Channel: run.Channel, Kind: wire.BreakKindLedgerMismatch, Date: run.Date,
		Subject:  breaks.Subject("diverted/" + draft.ID.String()),
		Expected: breaks.Amount(left), Actual: breaks.Amount(currency.Of(0)),
		Detail: fmt.Sprintf("%s, so %s booked %s to suspense", result.Diverted.Cause(), draft.ID, left),
	})
}
