package orders

import (
	"context"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	sm "github.com/payloom/payloom/statemachine"
)

// payeeChanges is how much more or less each payee has of a payment's money.
type payeeChanges map[id.Account]int64

func credits(shares []sm.Share) payeeChanges { return scaled(shares, 1) }

func debits(shares []sm.Share) payeeChanges { return scaled(shares, -1) }

func scaled(shares []sm.Share, sign int64) payeeChanges {
	changes := make(payeeChanges, len(shares))
	for _, share := range shares {
		changes[share.Account] += sign * share.Minor
	}
	return changes
}

// hasPlans reports whether a settlement plan holds, or has held, any of a payment's shares.
func (o *Order) hasPlans() bool { return slices.ContainsFunc(o.Shares, sm.Share.HasPlan) }

// holds returns the live holds on the order's shares and sources.
func (o *Order) holds() (holds []id.Hold) {
	for _, share := range o.Shares {
		holds = append(holds, share.Hold, share.Holding.ReserveHold)
	}
	for _, source := range o.Sources {
		holds = append(holds, source.Hold)
	}
	return slices.DeleteFunc(holds, func(hold id.Hold) bool { return hold == "" })
}

// post is the one way from a step to the ledger. What is held of the payment's shares grows or shrinks in the same
// change, so that money leaves from the held parts first and comes back to them.
func (u *unitOfWork) post(
	ctx context.Context, o *Order, change ledger.Change, toPayees payeeChanges,
) (result ledger.Result, err error) {
	payment := o.ofPayment()
	shares := payment.Shares
	if change.Post != nil && change.Post.Type == wire.TransactionTypePayment {
		if shares, err = u.underPlans(ctx, payment, change); err != nil {
			return result, err
		}
	}
	if !payment.Escrow && !slices.ContainsFunc(shares, sm.Share.HasPlan) {
		return u.ledger.Post(ctx, change)
	}
	changed := slicex.Map(shares, func(share sm.Share) sm.Share { return share.Changed(toPayees[share.Account]) })
	if result, err = u.hold(ctx, payment, changed, change); err == nil {
		u.touch(payment)
	}
	return result, err
}

// hold gives a payment new shares, and posts the change with what it takes for the ledger's holds to match their parts.
// If the ledger refuses, the payment stays as it was.
func (u *unitOfWork) hold(
	ctx context.Context, payment *Order, shares []sm.Share, change ledger.Change,
) (result ledger.Result, err error) {
	wanted := slicex.Map(shares, sm.Share.Parts)
	for n, share := range payment.Shares {
		for position, was := range share.Parts() {
			if err := u.resize(ctx, &change, payment, share.Account, was, &wanted[n][position]); err != nil {
				return result, err
			}
		}
	}
	if change.Post != nil || len(change.End)+len(change.Withhold)+len(change.Place) > 0 {
		if result, err = u.ledger.Post(ctx, change); err != nil {
			return result, err
		}
	}
	for n, share := range payment.Shares {
		for position, was := range share.Parts() {
			u.confirm(was, &wanted[n][position], result.Holds)
		}
		shares[n] = shares[n].HeldIn(wanted[n])
	}
	payment.Shares = shares
	return result, nil
}

// resize replaces the hold of a part whose amount changes, since a hold's own amount never does.
func (u *unitOfWork) resize(
	ctx context.Context, change *ledger.Change, payment *Order, payee id.Account, was sm.Part, part *sm.Part,
) (err error) {
	if part.Minor == was.Minor {
		return nil
	}
	if was.Hold != "" {
		change.End = append(change.End, ledger.Ending{Hold: was.Hold, From: payee, As: wire.HoldStatusReleased})
	}
	if part.Hold = ""; part.Minor == 0 {
		return nil
	}
	part.Hold = id.New[id.Hold]()
	// What a plan holds is the payee's own, so the hold names nobody else and keeps no other account open.
	hold := ledger.Hold{
		ID: part.Hold, Order: payment.ID, Purpose: wire.HoldPurpose(part.Purpose), ReleaseAt: timeOf(part),
		Posting: ledger.Posting{From: payee, To: payee, Amount: payment.Amount.Currency.Of(part.Minor)},
	}
	if part.Purpose == sm.ForEscrow {
		hold.ReleaseAt = payment.Payment.ReleaseAt
		hold.To, err = u.wayBack(ctx, payment)
	}
	change.Withhold = append(change.Withhold, hold)
	return err
}

// confirm follows the ledger's answer for one part. The ledger places no hold on an account that is closed.
func (u *unitOfWork) confirm(was sm.Part, part *sm.Part, posted []ledger.Hold) {
	switch {
	case part.Hold == "":
	case part.Hold == was.Hold:
		if !part.ReleaseAt.Equal(was.ReleaseAt) {
			u.retime(part)
		}
	case !slices.ContainsFunc(posted, func(hold ledger.Hold) bool { return hold.ID == part.Hold }):
		part.Minor, part.Hold = 0, ""
	}
}

func (u *unitOfWork) retime(part *sm.Part) {
	if u.retimed == nil {
		u.retimed = ledger.ReleaseTimes{}
	}
	u.retimed[part.Hold] = timeOf(part)
}

func timeOf(part *sm.Part) *time.Time { return wire.Nullable(part.ReleaseAt) }

// reshape applies a rule to each of a payment's shares. No money moves, so the ledger refuses nothing.
func (u *unitOfWork) reshape(ctx context.Context, payment *Order, rule func(sm.Share) sm.Share) error {
	change := ledger.Change{Actor: payment.system(), Reclaim: true}
	_, err := u.hold(ctx, payment, slicex.Map(payment.Shares, rule), change)
	return err
}

func (u *unitOfWork) freeEscrow(ctx context.Context, payment *Order, payees []id.Account) error {
	return u.reshape(ctx, payment, func(share sm.Share) sm.Share {
		if slices.Contains(payees, share.Account) {
			return share.OutOfEscrow(u.now)
		}
		return share
	})
}

func (u *unitOfWork) freeDueParts(ctx context.Context, payment *Order) error {
	return u.reshape(ctx, payment, func(share sm.Share) sm.Share { return share.Freed(u.now) })
}

func (u *unitOfWork) followPayment(ctx context.Context, payment *Order, e sm.FollowPayment) error {
	if !payment.hasPlans() {
		return nil
	}
	delay, err := u.delayIn(ctx, payment.Tenant)
	if err != nil {
		return err
	}
	return u.reshape(ctx, payment, func(share sm.Share) sm.Share {
		if e.LineWaived && share.HasPlan() {
			share.Holding.LineWaived = true
		}
		return share.Following(payment.State, delay)
	})
}

// showHeld adds to a payment's split what is held of its share.
func (o *Order) showHeld(split *wire.Split, share sm.Share) {
	if o.Kind != sm.Payment || !o.Credited() {
		return
	}
	currency := o.Amount.Currency
	switch {
	case share.Escrowed:
		split.Held = currency.Of(share.Held).Decimal()
	case o.Escrow:
		split.Held = currency.Of(0).Decimal()
	}
	if share.HasPlan() {
		parts := share.Parts()
		split.Pending, split.Reserved = currency.Of(parts[0].Minor).Decimal(), currency.Of(parts[1].Minor).Decimal()
	}
}
