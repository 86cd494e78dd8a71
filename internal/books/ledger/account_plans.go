package ledger

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// PayeeChooser checks that payout runs may pay an account to the chosen payee, and notes the change.
// The account is locked. An empty ID is no payee.
type PayeeChooser func(
	ctx context.Context, tx pgx.Tx, actor access.Actor, account id.Account, previous, chosen id.Payee,
) error

// CheckPlans returns why the account cannot be put on those plans, or nil. It changes nothing.
func (s *Service) CheckPlans(ctx context.Context, actor access.Actor, change wire.AccountPlans) error {
	a, err := findAccount(ctx, s.db, actor.Tenant, change.Account, postgres.Unlocked)
	if err != nil {
		return problem.Blame(err, "account")
	}
	if a.Status == wire.AccountStatusClosed {
		return problem.New(problem.InvalidState, "the account is closed")
	}
	return a.choosePlans(ctx, s.db, actor, change.FeePlan, change.SettlementPlan)
}

// choosePlans leaves a plan as it is for nil, and takes it off for an empty ID.
func (a *account) choosePlans(
	ctx context.Context, q postgres.Querier, actor access.Actor, fee *id.FeePlan, settlement *id.SettlementPlan,
) error {
	if fee != nil && *fee != a.FeePlan {
		a.FeePlan = *fee
		if err := cmp.Or(a.mayLink(actor), a.checkFeePlan(ctx, q)); err != nil {
			return problem.Blame(err, "fee_plan")
		}
	}
	if settlement != nil && *settlement != a.SettlementPlan {
		a.SettlementPlan = *settlement
		if err := cmp.Or(a.mayLink(actor), a.checkSettlementPlan(ctx, q)); err != nil {
			return problem.Blame(err, "settlement_plan")
		}
	}
	return nil
}

// mayLink guards an account's plans and payee. Together they pay it out, which for any account but a wallet
// takes the platform's own money.
func (a *account) mayLink(actor access.Actor) error {
	if err := actor.NotAlone(); err != nil {
		return err
	}
	if a.Type == wire.AccountTypeWallet {
		return nil
	}
	return actor.Need(wire.ScopeTreasury)
}

// checkSeller refuses a plan or a payee with a malformed ID, and any on an account that cannot be a seller's.
func (a *account) checkSeller(link validate.Identifier) error {
	switch {
	case !link.Valid():
		return problem.New(problem.InvalidRequest, "%s", link.Fault())
	case a.isChannels():
		return problem.New(problem.InvalidRequest, "must be left out: the account belongs to a channel")
	case a.GrowsOnDebit():
		return problem.New(problem.InvalidRequest, "must be left out: an %s account is not a seller's", a.Type)
	}
	return nil
}

func (a *account) checkFeePlan(ctx context.Context, q postgres.Querier) error {
	if a.FeePlan == "" {
		return nil
	}
	if err := a.checkSeller(a.FeePlan); err != nil {
		return err
	}
	type terms struct {
		Currency money.Currency
		To       id.Account
	}
	plan, err := postgres.One(ctx, q, pgx.RowToStructByPos[terms], problem.Missing("fee plan", a.FeePlan),
		`SELECT terms->>'currency', terms->>'to' FROM fee_plans WHERE id = $1 AND tenant = $2`, a.FeePlan, a.Tenant)
	switch {
	case err != nil:
		return err
	case plan.Currency != a.Currency:
		return problem.New(problem.CurrencyMismatch, "the plan is in %s, and the account holds %s",
			plan.Currency, a.Currency)
	case plan.To == a.ID:
		return problem.New(problem.InvalidRequest, "the account gets this plan's fees, so it cannot pay them")
	}
	return nil
}

func (a *account) checkSettlementPlan(ctx context.Context, q postgres.Querier) error {
	if a.SettlementPlan == "" {
		return nil
	}
	if err := a.checkSeller(a.SettlementPlan); err != nil {
		return err
	}
	_, err := postgres.One(ctx, q, pgx.RowTo[bool], problem.Missing("settlement plan", a.SettlementPlan),
		`SELECT true FROM settlement_plans WHERE id = $1 AND tenant = $2`, a.SettlementPlan, a.Tenant)
	return err
}

// choosePayee leaves the payee as it is for nil, and takes it off for an empty ID.
func (s *Service) choosePayee(ctx context.Context, tx pgx.Tx, actor access.Actor, a *account, payee *id.Payee) error {
	if payee == nil || *payee == a.Payee {
		return nil
	}
	if err := a.mayLink(actor); err != nil {
		return err
	}
	if *payee != "" {
		if err := a.checkSeller(*payee); err != nil {
			return err
		}
	}
	previous := a.Payee
	a.Payee = *payee
	return s.ChoosePayee(ctx, tx, actor, a.ID, previous, a.Payee)
}

// refuseIfGetsFees keeps an account open for as long as a fee plan would credit it.
func refuseIfGetsFees(ctx context.Context, tx pgx.Tx, a *account) error {
	if a.Type != wire.AccountTypeRevenue {
		return nil
	}
	var plan id.FeePlan
	if err := tx.QueryRow(ctx, `SELECT min(id) FROM fee_plans WHERE tenant = $1 AND terms->>'to' = $2`,
		a.Tenant, a.ID).Scan(&plan); err != nil {
		return err
	}
	if plan != "" {
		return problem.New(problem.InvalidState, "the account gets the fees of %s: give that plan another first", plan)
	}
	return nil
}
