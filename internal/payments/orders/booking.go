package orders

import (
	"cmp"
	"context"
	"slices"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	sm "github.com/payloom/payloom/statemachine"
)

// into returns the postings that credit each share from one account.
func into(shares []sm.Share, source id.Account, currency money.Currency) []ledger.Posting {
	postings := make([]ledger.Posting, len(shares))
	for n, share := range shares {
		postings[n] = ledger.Posting{
			From: cmp.Or(share.FeeTo, source), To: share.Account, Amount: currency.Of(share.Minor),
		}
	}
	return postings
}

// outOf returns the postings that debit each share to one account.
func outOf(shares []sm.Share, destination id.Account, currency money.Currency) []ledger.Posting {
	postings := into(shares, destination, currency)
	for n := range postings {
		postings[n].From, postings[n].To = postings[n].To, postings[n].From
	}
	return postings
}

// system is who acts on the ledger for the order.
func (o *Order) system() access.Actor {
	actor := access.System(o.Tenant)
	actor.BusinessLine = o.BusinessLine
	return actor
}

// change wraps postings as one of the order's transactions. The ledger takes each type once an order.
func (o *Order) change(as wire.TransactionType, postings []ledger.Posting) ledger.Change {
	actor, reference := o.system(), o.Reference
	if as == wire.TransactionType(o.Kind) { // The rest are nobody's wish.
		actor, reference = actor.For(o.Actor), cmp.Or(reference, o.prize)
	}
	return ledger.Change{Actor: actor, Post: &ledger.Draft{
		ID: id.New[id.Transaction](), Type: as, Order: o.ID, Postings: postings,
		Notes: validate.Notes{Reference: reference, Description: o.Description},
	}}
}

// endHolds returns the endings of the order's holds, and forgets them.
func (o *Order) endHolds(as wire.HoldStatus) (endings []ledger.Ending) {
	for n, share := range o.Shares {
		if share.Hold == "" {
			continue
		}
		ending := ledger.Ending{Hold: share.Hold, From: share.Account, As: as}
		if as == wire.HoldStatusCaptured {
			ending.Captured = share.Minor
		}
		endings = append(endings, ending)
		o.Shares[n].Hold = ""
	}
	return endings
}

// wayBack returns the account to which the order's money goes when it leaves its payees.
func (u *unitOfWork) wayBack(ctx context.Context, o *Order) (id.Account, error) {
	if sources := o.SourceShares(); o.Route == nil && len(sources) > 0 {
		return sources[0].Account, nil
	}
	if o.Route == nil {
		return o.ofPayment().From, nil
	}
	accounts, err := u.channelAccounts(ctx, o, o.Amount.Currency)
	return accounts.Payable, err
}

// decideLedgersAnswer has the order decide on the ledger's refusal, or else on its acceptance.
func (u *unitOfWork) decideLedgersAnswer(ctx context.Context, o *Order, answer error, accepted sm.Input) error {
	if answer == nil {
		return u.decide(ctx, o, accepted)
	}
	refused := problem.From(answer)
	if refused == nil {
		return answer
	}
	detail := refused.Detail
	if o.Kind == sm.Refund && o.ShortfallFrom == "" && refused.Code == problem.InsufficientFunds {
		detail += ": to advance what the payees lack, send a new refund with shortfall_from"
	}
	return u.decide(ctx, o, sm.LedgerRefused{Code: sm.FailureCode(refused.Code), Detail: detail})
}

// reserve puts a hold on every share of a refund or payout, or on none.
func (u *unitOfWork) reserve(ctx context.Context, o *Order) error {
	if o.Kind == sm.Payment {
		return u.holdSources(ctx, o)
	}
	destination, err := u.wayBack(ctx, o)
	if err != nil {
		return err
	}
	change := ledger.Change{Actor: o.system(), NoOverdraft: o.Kind == sm.Payout}
	if o.ShortfallFrom != "" {
		change.Advance = &ledger.Advance{From: o.ShortfallFrom, Order: o.ID}
	}
	for _, posting := range outOf(o.Shares, destination, o.Amount.Currency) {
		change.Place = append(change.Place, ledger.Hold{ID: id.New[id.Hold](), Posting: posting, Order: o.ID})
	}
	if _, err := u.post(ctx, o, change, debits(o.Shares)); err != nil {
		return err
	}
	for n, hold := range change.Place {
		o.Shares[n].Hold = hold.ID
	}
	return nil
}

func (u *unitOfWork) freeFunds(ctx context.Context, o *Order) error {
	if o.Kind == sm.Payment {
		return u.freeSources(ctx, o)
	}
	_, err := u.post(ctx, o, ledger.Change{Actor: o.system(), End: o.endHolds(wire.HoldStatusReleased)},
		credits(o.Shares))
	return err
}

// postTransfer posts an order between our own accounts. The ledger may refuse it.
func (u *unitOfWork) postTransfer(ctx context.Context, o *Order) error {
	if o.Kind == sm.Payment {
		if err := u.repriceAfterFailover(ctx, o); err != nil { // Its sources may have left its channel nothing.
			return err
		}
	}
	reserved, drawn := slices.Clone(o.Shares), o.Sources
	var change ledger.Change
	var toPayees payeeChanges
	if o.Kind == sm.Refund {
		change, toPayees = o.capture(o.To)
	} else {
		change, toPayees = o.collect(o.From), credits(o.Shares)
	}
	_, err := u.post(ctx, o, change, toPayees)
	if err != nil {
		o.Shares, o.Sources = reserved, drawn
	}
	return err
}

// capture returns the change that takes a refund's or payout's money, and what of that was not set aside.
func (o *Order) capture(destination id.Account) (ledger.Change, payeeChanges) {
	change := o.change(wire.TransactionType(o.Kind), o.payBack(destination))
	if change.End = o.endHolds(wire.HoldStatusCaptured); len(change.End) > 0 {
		return change, nil
	}
	return change, debits(o.Shares)
}

// returnedShares returns what a return gives back. A payout's platform fee never left, so it is never short.
func (o *Order) returnedShares() []sm.Share {
	if len(o.Sources) > 0 {
		return o.setChannelPartApart()
	}
	shares := slices.Clone(o.Shares)
	for n, share := range shares {
		if share.FeeTo == "" {
			shares[n].Minor -= o.ReturnedShort
		}
	}
	return shares
}

// book posts what a channel has done with an order.
func (u *unitOfWork) book(ctx context.Context, o *Order, e sm.Book) error {
	currency := e.Amount.Currency
	accounts, err := u.channelAccounts(ctx, o, currency)
	if err != nil {
		return err
	}
	var change ledger.Change
	var toPayees payeeChanges
	switch e.Entry {
	case sm.EntryPayment:
		if err := u.repriceAfterFailover(ctx, o); err != nil {
			return err
		}
		change, toPayees = o.collect(accounts.Receivable), credits(o.Shares)
	case sm.EntryUnexpected:
		posting := ledger.Posting{From: accounts.Receivable, To: accounts.Suspense, Amount: e.Amount}
		change = o.change(wire.TransactionTypeUnexpected, []ledger.Posting{posting})
	case sm.EntryOutflow:
		if e.WithoutSources {
			part := o.setChannelPartApart()
			change = o.change(wire.TransactionTypeRefund, outOf(part, accounts.Payable, currency))
			toPayees = debits(part)
		} else {
			change, toPayees = o.capture(accounts.Payable)
		}
	default:
		change = o.change(wire.TransactionTypeReturn, into(o.returnedShares(), accounts.Payable, currency))
		toPayees = credits(o.returnedShares())
		if change.Post.Reverses, err = u.transactionOf(ctx, o, wire.TransactionType(o.Kind)); err != nil {
			return err
		}
	}
	return u.force(ctx, o, change, toPayees, accounts)
}

// force books what a channel has done, whatever has become of the accounts since.
func (u *unitOfWork) force(
	ctx context.Context, o *Order, change ledger.Change, toPayees payeeChanges, accounts ledger.ChannelAccounts,
) error {
	change.Post.ForcedVia = accounts.Suspense
	result, err := u.post(ctx, o, change, toPayees)
	if err != nil {
		return err
	}
	toSuspense := result.Transaction.NetCredit(accounts.Suspense)
	o.InSuspense += toSuspense
	u.touch(o)
	if diverted := toSuspense - change.Post.NetCredit(accounts.Suspense); diverted != 0 {
		u.raiseDiverted(o, change.Post, max(diverted, -diverted), result.Diverted)
	}
	return nil
}

// raiseDiverted gives each transaction a break of its own, as a payment may have several disputes.
func (u *unitOfWork) raiseDiverted(o *Order, draft *ledger.Draft, minor int64, diverted ledger.Diversions) {
	currency := draft.Postings[0].Amount.Currency
	var whole int64
	for _, posting := range draft.Postings {
		if posting.Amount.Currency == currency {
			whole += posting.Amount.Minor
		}
	}
	name := "closed_account/"
	if slices.ContainsFunc(diverted, func(each ledger.Diversion) bool { return each.AtCap }) {
		name = "balance_cap/"
	}
	u.raise(o, sm.RaiseBreak{
		Reason: sm.BreakReason{
			Name: name + string(draft.Type) + "/" + draft.ID.String(), Kind: sm.LedgerMismatch,
		},
		Expected: sm.Figure{Amount: currency.Of(whole)}, Actual: sm.Figure{Amount: currency.Of(whole - minor)},
		Detail: diverted.Cause() + ", so " + currency.Of(minor).String() + " was booked to suspense",
	})
}
