package orders

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/slicex"
	sm "github.com/payloom/payloom/statemachine"
)

// BankLine is a line of a bank's statement that names an order.
type BankLine struct {
	Tenant   id.Tenant
	Channel  string
	Order    id.Order
	Ref      string
	Date     calendar.Date // on which the bank booked it
	Amount   money.Money   // without its sign
	Returned bool          // a payout came back
	Vouched  bool          // the bank or two operators call it a return
	Reason   sm.BankReason
	// OnlyWhole keeps a credit that people have booked as something else from returning a payout short.
	OnlyWhole bool
}

// A bank's lines confirm this many orders in one transaction, which keeps their accounts locked.
const confirmedAtOnce = 250

// ConfirmByBank books what each line says has moved, unless its order has booked it or the line cannot be its own.
// The lines of one order are applied in the order given.
func (s *Service) ConfirmByBank(ctx context.Context, run id.Reconciliation, lines ...BankLine) error {
	return confirmInSets(ctx, lines, "the bank's statement in "+run.String(),
		func(set []id.Order, do func(*unitOfWork, *Order) error) (*unitOfWork, error) {
			return s.step(ctx, set, aside, do)
		})
}

// ConfirmByHand does the same for lines that two operators have matched to their orders.
func (s *Service) ConfirmByHand(ctx context.Context, tx pgx.Tx, resolved id.Break, lines ...BankLine) error {
	return asProblem(confirmInSets(ctx, lines, "the bank's statement, as matched in "+resolved.String(),
		func(set []id.Order, do func(*unitOfWork, *Order) error) (*unitOfWork, error) {
			return s.stepIn(ctx, tx, set, do)
		}))
}

func confirmInSets(
	ctx context.Context, lines []BankLine, source string,
	step func([]id.Order, func(*unitOfWork, *Order) error) (*unitOfWork, error),
) error {
	orderOf := func(l BankLine) id.Order { return l.Order }
	for _, round := range slicex.Rounds(lines, orderOf) {
		for set := range slices.Chunk(round, confirmedAtOnce) {
			lineOf := slicex.Index(set, orderOf)
			_, err := step(slicex.Map(set, orderOf), func(u *unitOfWork, o *Order) error {
				return lineOf[o.ID].confirm(ctx, source)(u, o)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (l BankLine) confirm(ctx context.Context, source string) func(*unitOfWork, *Order) error {
	out := sm.Outcome{State: sm.PhaseSucceeded, Amount: l.Amount, ChannelRef: l.Ref}
	if l.Returned {
		out.State = sm.PhaseReturned
	}
	return func(u *unitOfWork, o *Order) error {
		if o.Tenant != l.Tenant || o.Channel() != l.Channel || l.OnlyWhole && l.Amount != o.ChannelAmount() {
			return nil
		}
		err := u.decide(ctx, o, sm.BankConfirmed{
			Outcome: out, Source: source, Vouched: l.Vouched, Reason: l.Reason, Late: u.CameLate(o, l.Date),
		})
		for n, raised := range u.breaks {
			if raised.Subject == ShortReturnSubject(o.ID) {
				u.breaks[n].Date = l.Date // It is of the line's day, and so counts in the line's run.
			}
		}
		return err
	}
}

// TakeForRemittance returns those of a bank's waiting payouts that may go into a file, and keeps them locked.
// One that a freeze keeps back is flagged.
func (s *Service) TakeForRemittance(ctx context.Context, tx pgx.Tx, payouts []id.Order) (taken []id.Order, err error) {
	_, err = s.stepIn(ctx, tx, payouts, func(u *unitOfWork, o *Order) error {
		// A request to cancel was accepted while the payout was in no file.
		if err := u.applyInbox(ctx, o); err != nil {
			return err
		}
		err := u.decide(ctx, o, sm.RemittanceGathered{})
		taken = u.remitted
		return err
	})
	return taken, asProblem(err)
}
