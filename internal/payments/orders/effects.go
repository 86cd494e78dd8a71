package orders

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/breaks"
	sm "github.com/payloom/payloom/statemachine"
)

func (u *unitOfWork) performAll(ctx context.Context, o *Order, effects []sm.Effect) error {
	for _, effect := range effects {
		if err := u.perform(ctx, o, effect); err != nil {
			return err
		}
	}
	return nil
}

// perform carries out what the state machine has decided. Where an effect has an answer, that is decided in turn.
func (u *unitOfWork) perform(ctx context.Context, o *Order, effect sm.Effect) error {
	switch e := effect.(type) {
	case sm.Publish:
		u.publish(o, e)
	case sm.RaiseBreak:
		u.raise(o, e)
	case sm.ResolveBreak:
		return u.resolve(ctx, o, e.Reason)
	case sm.StoreDispute:
		u.disputes[e.Dispute.ID].Dispute = e.Dispute
		u.storeDispute(u.disputes[e.Dispute.ID], e.Event)

	case sm.CountSources:
		return u.countSources(ctx, o, e)
	case sm.ReserveFunds:
		return u.decideLedgersAnswer(ctx, o, u.reserve(ctx, o), sm.FundsReserved{Cause: e.Cause})
	case sm.PostTransfer:
		return u.decideLedgersAnswer(ctx, o, u.postTransfer(ctx, o), sm.TransferPosted{})
	case sm.FreeFunds:
		return u.freeFunds(ctx, o)
	case sm.FreeEscrow:
		return u.freeEscrow(ctx, o, e.Payees)
	case sm.FreeDueParts:
		return u.freeDueParts(ctx, o)
	case sm.FollowPayment:
		return u.followPayment(ctx, o, e)
	case sm.Book:
		return u.book(ctx, o, e)
	case sm.ShareCapture:
		return u.shareCapture(ctx, o)
	case sm.CreditFromSuspense:
		return u.creditFromSuspense(ctx, o)
	case sm.BookDispute:
		return u.bookDispute(ctx, o, e)

	case sm.AskRisk:
		return u.askRisk(ctx, o)
	case sm.CallChannel:
		u.recordCall(o, e)
	case sm.RecordAnswer:
		u.answered = append(u.answered, storedAnswer{o.ID, e})
	case sm.LiftQuarantine:
		u.batch.Queue(`DELETE FROM unconfirmed_orders WHERE order_id = $1`, o.ID)
	case sm.AddToRemittance:
		u.remitted = append(u.remitted, o.ID)

	case sm.KeepMethod:
		return u.keepMethod(ctx, o, e)
	case sm.RetireMethod:
		u.retireMethod(o, e)

	case sm.RefundUnexpected:
		return u.refundUnexpected(ctx, o, e)
	case sm.CountRefund:
		return u.decide(ctx, o.payment, sm.RefundCounted{Refund: o.ID, Minor: e.Minor})
	case sm.LiftClaims:
		u.claimsLifted[o.ofPayment()] = true
	case sm.ApplyClaims:
		return u.applyClaims(ctx, o, e)
	case sm.TrackDuplicate:
		return u.trackDuplicate(ctx, o, e)
	case sm.WinCheckout:
		u.winCheckout(o)
	case sm.DecideNext:
		return u.decide(ctx, o, e.Input)
	default:
		return fmt.Errorf("nothing carries out %T", effect)
	}
	return nil
}

// beginScreening prepares for every order of the step that risk may be asked about. A step that may screen calls it
// before anything else, because risk's locks come before the ledger's.
func (u *unitOfWork) beginScreening(ctx context.Context) error {
	if u.screenings != nil {
		return nil
	}
	created := map[id.Tenant][]*Order{}
	for _, o := range u.locked {
		if o.Status == sm.Created {
			created[o.Tenant] = append(created[o.Tenant], o)
		}
	}
	u.screenings = make(map[id.Tenant]Screening, len(created))
	for _, tenant := range slices.Sorted(maps.Keys(created)) {
		screening, err := u.gate.Begin(ctx, u.tx, created[tenant], u.now)
		if err != nil {
			return err
		}
		u.screenings[tenant] = screening
	}
	return nil
}

func (u *unitOfWork) askRisk(ctx context.Context, o *Order) error {
	decision := u.screenings[o.Tenant].Screen(o, u.ledger.Accounts())
	return u.decide(ctx, o,
		sm.RiskDecided{Verdict: sm.Verdict(decision.Verdict), Reason: decision.Reason, Wait: decision.Wait})
}

func breakSubject(o *Order, reason sm.BreakReason) breaks.Subject {
	return breaks.Subject("order/" + o.ID.String() + "/" + reason.Name)
}

func (u *unitOfWork) raise(o *Order, e sm.RaiseBreak) {
	u.breaks = append(u.breaks, breaks.Break{
		Tenant: o.Tenant, Channel: o.Channel(), Kind: wire.BreakKind(e.Reason.Kind), Subject: breakSubject(o, e.Reason),
		Date: u.channels.Day(o.Channel(), u.now), Order: o.ID, OrderNo: o.Number(),
		Expected: figure(e.Expected), Actual: figure(e.Actual), Detail: e.Detail, Remedies: remediesFor(o, e.Reason),
	})
}

func figure(f sm.Figure) breaks.Figure {
	if f.Word != "" {
		return breaks.Word(f.Word)
	}
	return breaks.Amount(f.Amount)
}

func (u *unitOfWork) resolve(ctx context.Context, o *Order, reason sm.BreakReason) error {
	subject := breakSubject(o, reason)
	u.breaks = slices.DeleteFunc(u.breaks, func(b breaks.Break) bool { return b.Subject == subject })
	return breaks.Resolve(ctx, u.tx, o.Channel(), []breaks.Subject{subject}, wire.BreakKind(reason.Kind))
}
