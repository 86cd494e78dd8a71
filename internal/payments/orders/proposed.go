package orders

import (
	"context"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	sm "github.com/payloom/payloom/statemachine"
)

// These tell what a proposal would do, and lock nothing. The request is decided again when it is carried out.

// CheckCapture returns what a capture would take and what is authorized, or why the payment cannot be captured now.
func (s *Service) CheckCapture(
	ctx context.Context, actor access.Actor, payment id.Order, request wire.PaymentCapture,
) (taken, authorized money.Money, err error) {
	o, err := s.proposedPayment(ctx, actor, payment)
	if err != nil {
		return taken, authorized, err
	}
	capture, err := readCapture(o, request)
	if err != nil {
		return taken, authorized, err
	}
	taken, authorized = o.Amount.Currency.Of(capture.Minor), o.Amount
	if o.State, _, err = sm.Decide(o.State, capture, s.clock()); err != nil {
		return taken, authorized, asCaptureProblem(err)
	}
	return taken, authorized, s.checkPartWithChannel(o)
}

// Escrowed is what escrow holds of one payee's share.
type Escrowed struct {
	Payee  id.Account
	Amount money.Money
}

// CheckRelease returns what a release would free, or why it would free nothing.
func (s *Service) CheckRelease(
	ctx context.Context, actor access.Actor, payment id.Order, request wire.EscrowRelease,
) (freed []Escrowed, err error) {
	o, err := s.proposedPayment(ctx, actor, payment)
	if err != nil {
		return nil, err
	}
	if err := o.checkRelease(request); err != nil {
		return nil, err
	}
	if _, _, err := sm.Decide(o.State, sm.ReleaseRequested{Payee: request.To}, s.clock()); err != nil {
		return nil, asProblem(err)
	}
	for _, share := range o.Shares {
		if share.Escrowed && (request.To == "" || request.To == share.Account) {
			freed = append(freed, Escrowed{share.Account, o.Amount.Currency.Of(share.Held)})
		}
	}
	if len(freed) == 0 {
		return nil, problem.New(problem.InvalidState, "that has been released from escrow already")
	}
	return freed, nil
}

func (s *Service) proposedPayment(ctx context.Context, actor access.Actor, payment id.Order) (*Order, error) {
	var in validate.Checker
	if in.ID("payment", payment); in.Err() != nil {
		return nil, in.Err()
	}
	o, err := s.loadFor(ctx, s.db, actor, sm.Payment, payment, postgres.Unlocked)
	return o, problem.Blame(err, "payment")
}
