package orders

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/methods"
	sm "github.com/payloom/payloom/statemachine"
)

// checkCredit asks the ledger's rules about a payment's payees, as it cannot refuse the booking once a channel has
// taken the money.
func (in *intake) checkCredit(o *Order, parties []party) error {
	if o.Kind != sm.Payment {
		return nil
	}
	for _, to := range parties {
		if to.side != ledger.Destination {
			continue
		}
		payee := in.accounts[to.account]
		if refused := payee.RefusesAsExpired(in.now); refused != nil {
			return refused.At(to.field)
		}
		for _, from := range parties {
			if from.side != ledger.Source {
				continue
			}
			if refused := in.accounts[from.account].RefusesToPay(payee); refused != nil {
				return refused.At(from.field)
			}
		}
	}
	return nil
}

// isTopUp reports whether Payloom charges a saved method of its own accord.
func (o *Order) isTopUp() bool { return o.Actor == access.SystemName && o.PaymentMethod != "" }

func (s *Service) applyForTopUp(account *ledger.AccountState, rule ledger.TopUp) (application, error) {
	actor := access.System(account.Tenant)
	actor.BusinessLine = rule.BusinessLine
	return s.applyForPayment(actor, nil, wire.NewPayment{
		To: account.ID, Owner: account.Owner, PaymentMethod: rule.Method, Description: "Automatic top-up",
		Amount: wire.Decimal(account.Currency.Of(rule.Minor).Decimal()), Currency: string(account.Currency),
	})
}

// CheckTopUp implements [ledger.TopUpChecker]. A pause is no reason to refuse a rule, so it reads no switches.
func (s *Service) CheckTopUp(
	ctx context.Context, q postgres.Querier, account *ledger.AccountState, rule ledger.TopUp,
) error {
	a, err := s.applyForTopUp(account, rule)
	if err != nil {
		return err
	}
	trial := intake{unitOfWork: &unitOfWork{Service: s, now: s.clock()}}
	if trial.methods, err = methods.Read(ctx, q, []id.PaymentMethod{rule.Method}); err != nil {
		return err
	}
	if err := trial.bindToMethod(&a.asked); err != nil {
		return problem.Blame(err, "top_up.payment_method")
	}
	return problem.Blame(trial.route(&a.asked, nil), "top_up")
}

// OpenTopUp stores the payment of one top-up in tx, and locks no account. The sweeper starts it.
// A refusal is returned as a [problem.Problem], and tx stays usable.
func (s *Service) OpenTopUp(
	ctx context.Context, tx pgx.Tx, account *ledger.AccountState, rule ledger.TopUp,
) (id.Order, error) {
	a, err := s.applyForTopUp(account, rule)
	if err != nil {
		return "", err
	}
	if err := s.checkNoTopUpForgotten(ctx, tx, account, rule.Method); err != nil {
		return "", err
	}
	results, err := s.acceptIn(ctx, tx, []application{a})
	if err != nil {
		return "", err
	}
	return results[0].ticket.Order, results[0].refusal
}

// checkNoTopUpForgotten refuses while the account may only seem low, because a restore has forgotten its top-up.
func (s *Service) checkNoTopUpForgotten(
	ctx context.Context, q postgres.Querier, account *ledger.AccountState, charged id.PaymentMethod,
) error {
	found, err := methods.Read(ctx, q, []id.PaymentMethod{charged})
	method := found[charged]
	if err != nil || method == nil {
		return err
	}
	doubt, err := s.DoubtAfterRestore(ctx, q, OwnOrders{
		Tenant: account.Tenant, Channel: method.Channel, Currency: account.Currency, Since: method.CreatedAt(),
	})
	if err != nil || doubt == "" {
		return err
	}
	return problem.New(problem.Unavailable, "%s", doubt)
}
