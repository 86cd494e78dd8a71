package orders

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/id"
	"github.com/payloom/payloom/internal/money"
	sm "github.com/payloom/payloom/statemachine"
)

// BankLine is a line of a bank's statement that names an order. A bank cannot be asked, so this is its word.
type BankLine struct {
	Tenant   id.Tenant
	Channel  string
	Order    id.Order
	Ref      string
	Amount   money.Money // without its sign
	Returned bool        // a payout came back
}

// ConfirmByBank books what the line says has moved, unless the order has booked it or the line cannot be its own.
func (s *Service) ConfirmByBank(ctx context.Context, run id.Reconciliation, line BankLine) error {
	_, err := s.step(ctx, line.Order, line.confirm(ctx, "the bank's statement in "+run.String()))
	return err
}

// ConfirmByHand does the same for a line that two operators have matched to the order.
func (s *Service) ConfirmByHand(ctx context.Context, tx pgx.Tx, resolved id.Break, line BankLine) error {
	_, err := s.stepIn(ctx, tx, line.Order, line.confirm(ctx, "the bank's statement, as matched in "+resolved.String()))
	return err
}

func (l BankLine) confirm(ctx context.Context, by string) func(*step) error {
	out := Outcome{State: Succeeded, Amount: l.Amount, ChannelRef: l.Ref}
	if l.Returned {
		out.State = Returned
	}
	return func(st *step) error {
		if !l.isNewsTo(st.order) {
			return nil
		}
		return st.apply(ctx, out, source{name: by, current: true})
	}
}

func (l BankLine) isNewsTo(o *Order) bool {
	switch {
	case o.Tenant != l.Tenant || o.Channel != l.Channel || o.Status == sm.Created || l.Amount.Minor <= 0:
		return false
	case o.Kind == sm.Payment:
		return o.BookedAt == nil
	case l.Amount != o.Amount:
		return false // The bank's charge for a payout may quote its number too.
	case l.Returned:
		return o.BookedAt != nil && o.ReturnedAt == nil
	}
	return o.BookedAt == nil
}
