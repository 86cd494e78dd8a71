package orders

import (
	"context"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	sm "github.com/payloom/payloom/statemachine"
)

func (o *Order) sourceAccounts() []id.Account {
	return slicex.Map(o.Sources, func(source sm.Source) id.Account { return source.Account })
}

// holdOn returns the hold for a source's part. It names the payment's to, though the splits may share that part out.
func (o *Order) holdOn(source sm.Source) ledger.Hold {
	return ledger.Hold{
		ID: id.New[id.Hold](), Order: o.ID, Purpose: wire.HoldPurposeSource,
		Posting: ledger.Posting{From: source.Account, To: o.To, Amount: o.Amount.Currency.Of(source.Minor)},
	}
}

// countSources keeps the sources locked for the rest of the step, so what they can give is still there to be held.
func (u *unitOfWork) countSources(ctx context.Context, payment *Order, e sm.CountSources) error {
	all := ledger.Change{Actor: payment.system(), Place: slicex.Map(payment.Sources, payment.holdOn)}
	if err := u.ledger.Lock(ctx, all); err != nil {
		return err
	}
	available := make(map[id.Account]int64, len(payment.Sources))
	for _, source := range payment.Sources {
		available[source.Account] = u.ledger.CanGive(source.Account)
	}
	drawn := *payment
	drawn.Sources = payment.Drawn(payment.Amount.Minor, available)
	return u.decide(ctx, payment, sm.SourcesCounted{Asked: e, Available: available, Refusals: u.refusalsOfRest(&drawn)})
}

// refusalsOfRest returns why each of a payment's channels would refuse its part. Intake has checked all but the amount.
func (u *unitOfWork) refusalsOfRest(payment *Order) map[string]string {
	if payment.Route == nil || payment.ChannelAmount().Minor == 0 {
		return nil
	}
	refusals := map[string]string{}
	instruction := payment.instruction()
	for _, channel := range append([]string{payment.Route.Channel}, payment.Route.Fallbacks...) {
		instruction.Channel = channel
		_, err := u.channels.Route(payment.Tenant, instruction)
		if refused := problem.From(err); refused != nil && refused.Field == "amount" {
			refusals[channel] = refused.Detail
		}
	}
	return refusals
}

// holdSources puts a hold on every source's part of a payment, or on none.
func (u *unitOfWork) holdSources(ctx context.Context, payment *Order) error {
	change := ledger.Change{Actor: payment.system(), NoOverdraft: true}
	held := slices.Clone(payment.Sources)
	for n, source := range held {
		if source.Minor > 0 {
			hold := payment.holdOn(source)
			change.Place, held[n].Hold = append(change.Place, hold), hold.ID
		}
	}
	if len(change.Place) == 0 {
		return nil
	}
	if _, err := u.ledger.Post(ctx, change); err != nil {
		return err
	}
	payment.Sources = held
	return nil
}

// endSourceHolds returns the endings of the holds on a payment's sources, and forgets them.
func (o *Order) endSourceHolds(as wire.HoldStatus) (endings []ledger.Ending) {
	o.Sources = slices.Clone(o.Sources)
	for n, source := range o.Sources {
		if source.Hold == "" {
			continue
		}
		ending := ledger.Ending{Hold: source.Hold, From: source.Account, As: wire.HoldStatusReleased}
		if as == wire.HoldStatusCaptured && source.Minor > 0 {
			ending.As, ending.Captured = as, source.Minor
		}
		endings, o.Sources[n].Hold = append(endings, ending), ""
	}
	return endings
}

func (u *unitOfWork) freeSources(ctx context.Context, payment *Order) error {
	endings := payment.endSourceHolds(wire.HoldStatusReleased)
	if len(endings) == 0 {
		return nil
	}
	_, err := u.ledger.Post(ctx, ledger.Change{Actor: payment.system(), End: endings})
	return err
}

// checkCaptureOfSources refuses a capture that has just been decided, if the ledger has refused it or would take it
// from a frozen account. That undoes the step, so the payment stays authorized.
func (u *unitOfWork) checkCaptureOfSources(ctx context.Context, payment *Order) error {
	if payment.Status == sm.Failed {
		return problem.New(problem.Code(payment.FailureCode), "%s", payment.FailureDetail)
	}
	held := payment.SourceShares()
	if payment.Route == nil || len(held) == 0 {
		return nil
	}
	accounts, err := ledger.ReadAccountStates(ctx, u.tx, payment.sourceAccounts())
	if err != nil {
		return err
	}
	for _, share := range held {
		if refused := accounts[share.Account].Refuses(ledger.Source); refused != nil {
			return refused
		}
	}
	return nil
}

// collect returns the change that credits a payment's or a transfer's shares: from its sources, and the rest from that
// account.
func (o *Order) collect(rest id.Account) ledger.Change {
	payers := sm.AddShare(o.SourceShares(), rest, o.ChannelAmount().Minor)
	change := o.change(wire.TransactionType(o.Kind), between(payers, o.Shares, o.Amount.Currency))
	change.End = o.endSourceHolds(wire.HoldStatusCaptured)
	return change
}

// payBack returns the postings that debit a refund's or a payout's shares: to its sources, and the rest to that
// account.
func (o *Order) payBack(rest id.Account) []ledger.Posting {
	if len(o.Sources) == 0 {
		return outOf(o.Shares, rest, o.Amount.Currency)
	}
	return between(o.Shares, sm.AddShare(o.SourceShares(), rest, o.ChannelAmount().Minor), o.Amount.Currency)
}

// between returns the postings from one list of shares to another with the same total. Each share is used up in turn.
func between(from, to []sm.Share, currency money.Currency) []ledger.Posting {
	postings := make([]ledger.Posting, 0, len(from)+len(to)-1)
	var given, taken int64 // of the first of each list
	for len(from) > 0 && len(to) > 0 {
		minor := min(from[0].Minor-given, to[0].Minor-taken)
		postings = append(postings,
			ledger.Posting{From: from[0].Account, To: to[0].Account, Amount: currency.Of(minor)})
		if given += minor; given == from[0].Minor {
			from, given = from[1:], 0
		}
		if taken += minor; taken == to[0].Minor {
			to, taken = to[1:], 0
		}
	}
	return postings
}

// channelPart is the payees' shares of what a refund's channel carries, and the fees that go back with them.
type channelPart struct {
	Shares []sm.Share   `json:"shares"`
	Fees   []sm.PlanFee `json:"plan_fees,omitempty"`
}

// setChannelPartApart returns the channel's part of a refund, for a booking that leaves its sources out.
// That part is kept with the refund, since the payment's claims now differ from the refund's shares.
func (o *Order) setChannelPartApart() []sm.Share {
	o.channelPart = new(channelPart(o.division().ProRata(o.ChannelAmount())))
	return o.channelPart.Shares
}

func (o *Order) showSources(reply *wire.Order) {
	for _, source := range o.Sources {
		reply.Sources = append(reply.Sources,
			wire.Source{From: source.Account, Amount: o.Amount.Currency.Of(source.Minor).Decimal()})
	}
	if undrawn := o.Kind == sm.Payment && o.Status == sm.Created; len(o.Sources) > 0 && !undrawn {
		reply.ChannelAmount = o.ChannelAmount().Decimal()
	}
}
