package orders

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/payees"
	sm "github.com/payloom/payloom/statemachine"
)

// RunPayout is what a payout run pays one seller, and the payee as the run has found it.
type RunPayout struct {
	To     *payees.Payee
	Amount money.Money
}

// CheckPayable returns why no payout of that amount to an active payee would be accepted, if none would.
func (s *Service) CheckPayable(payee *payees.Payee, amount money.Money) error {
	if _, err := money.Parse(amount.Decimal(), amount.Currency); err != nil {
		return problem.Invalid("amount", "%v", err)
	}
	destination, err := payee.Destination(s.keyring)
	if err != nil {
		return err
	}
	payout := newOrder(access.System(payee.Tenant), sm.Payout)
	payout.Amount, payout.Route = amount, routeTo(payee.Channel)
	trial := intake{unitOfWork: &unitOfWork{Service: s, now: s.clock()}}
	return trial.route(&payout, destination)
}

// PayForRun opens payouts that [Service.CheckPayable] has passed, screens them and holds their money, all in tx.
// So nobody who looks after its commit can ask for the same money. The sweeper then takes them to their channels.
func (s *Service) PayForRun(
	ctx context.Context, tx pgx.Tx, actor access.Actor, run id.PayoutRun, payouts []RunPayout,
) ([]*Order, error) {
	applications := make([]application, len(payouts))
	for n, payout := range payouts {
		var err error
		if applications[n], err = s.applyForRun(actor, run, payout); err != nil {
			return nil, err
		}
	}
	results, err := s.acceptIn(ctx, tx, applications)
	if err != nil {
		return nil, err
	}
	opened := make([]id.Order, len(results))
	for n, result := range results {
		if result.refusal != nil {
			return nil, postgres.ErrStartAgain // Its account has been closed since the run read it.
		}
		opened[n] = result.ticket.Order
	}
	done, err := s.stepIn(ctx, tx, opened, func(u *unitOfWork, o *Order) error { return u.takeDueSteps(ctx, o) })
	if err != nil {
		return nil, err
	}
	return done.locked, nil
}

func (s *Service) applyForRun(actor access.Actor, run id.PayoutRun, payout RunPayout) (application, error) {
	a, err := s.applyForPayout(actor, nil, wire.NewPayout{
		From: payout.To.Account, Payee: payout.To.ID,
		Amount: wire.Decimal(payout.Amount.Decimal()), Currency: string(payout.Amount.Currency),
	})
	complete := a.complete
	a.asked.PayoutRun = run
	a.complete = func(ctx context.Context, in *intake, o *Order) error {
		// The run has not seen this change, so it has not applied the delay that comes with it.
		if in.payees[payout.To.ID].Version != payout.To.Version {
			return postgres.ErrStartAgain
		}
		return complete(ctx, in, o)
	}
	return a, err
}
