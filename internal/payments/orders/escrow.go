package orders

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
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

// post is the one way from a step to the ledger. Where a share of the payment is in escrow, its
// hold grows or shrinks in the same change, so that money leaves from escrow first and comes back to it.
func (u *unitOfWork) post(
	ctx context.Context, o *Order, change ledger.Change, toPayees payeeChanges,
) (ledger.Result, error) {
	payment := o.ofPayment()
	if !payment.Escrow {
		return u.ledger.Post(ctx, change)
	}
	destination, err := u.wayBack(ctx, o)
	if err != nil {
		return ledger.Result{}, err
	}
	shares := slices.Clone(payment.Shares)
	for n, share := range shares {
		if !share.Escrowed {
			continue
		}
		var held int64
		if held, shares[n].Overdrawn = share.AfterChange(toPayees[share.Account]); held == share.Held {
			continue
		}
		change.End = append(change.End, endEscrowHold(&shares[n])...)
		if held > 0 {
			posting := ledger.Posting{From: share.Account, To: destination, Amount: payment.Amount.Currency.Of(held)}
			change.Withhold = append(change.Withhold,
				ledger.Hold{ID: id.New[id.Hold](), Posting: posting, Order: payment.ID})
		}
	}
	result, err := u.ledger.Post(ctx, change)
	if err != nil {
		return result, err
	}
	for _, hold := range result.Holds {
		if hold.Order == payment.ID && hold.Status == wire.HoldStatusHeld {
			share := &shares[slices.IndexFunc(shares, func(s sm.Share) bool { return s.Account == hold.From })]
			share.Hold, share.Held = hold.ID, hold.Amount.Minor
		}
	}
	payment.Shares = shares
	u.touch(payment)
	return result, nil
}

// endEscrowHold returns the ending of a share's hold, if it has one, and forgets it.
func endEscrowHold(share *sm.Share) (endings []ledger.Ending) {
	if share.Hold != "" {
		endings = []ledger.Ending{{Hold: share.Hold, From: share.Account, As: wire.HoldStatusReleased}}
	}
	share.Hold, share.Held = "", 0
	return endings
}

func (u *unitOfWork) freeEscrow(ctx context.Context, payment *Order, payees []id.Account) error {
	change := ledger.Change{Actor: payment.system()}
	for n := range payment.Shares {
		if share := &payment.Shares[n]; slices.Contains(payees, share.Account) {
			change.End = append(change.End, endEscrowHold(share)...)
			share.Escrowed, share.Overdrawn = false, 0
		}
	}
	_, err := u.ledger.Post(ctx, change)
	return err
}

// Release frees escrowed shares on request.
func (s *Service) Release(
	ctx context.Context, actor access.Actor, once *idempotency.Request, payment id.Order, request wire.EscrowRelease,
) (Ticket, error) {
	var in validate.Checker
	if request.To != "" {
		in.ID("to", request.To)
	}
	if err := cmp.Or(actor.Need(wire.ScopeWrite), actor.NotAlone(), in.Err()); err != nil {
		return Ticket{}, err
	}
	ticket := Ticket{Order: payment, Kind: sm.Payment, Repeated: true}
	_, err := idempotency.Do(ctx, s.db, once, payment, func(tx pgx.Tx) error {
		o, err := s.loadFor(ctx, tx, actor, sm.Payment, payment, postgres.ForUpdate)
		switch {
		case err != nil:
			return err
		case request.To != "" && sm.ShareOf(o.Shares, request.To) == 0:
			return problem.Invalid("to", "has no share of the payment")
		case !o.Escrow:
			return problem.New(problem.InvalidState, "the payment was not made in escrow")
		}
		ticket = o.ticket()
		u := s.newUnitOfWork(tx)
		u.request = actor.Request
		u.noteRequest(o, actor, "release", request.To.String())
		if err := u.decide(ctx, o, sm.ReleaseRequested{Payee: request.To}); err != nil {
			return asProblem(err)
		}
		return u.write(ctx)
	})
	return ticket, err
}
