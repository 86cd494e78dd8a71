package plans

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	defaultBacktestDays = 30
	maxBacktestDays     = 366
)

// backtest is a request that has been checked.
type backtest struct {
	channels tenantChannels
	tenant   id.Tenant
	currency money.Currency
	zone     *time.Location
	from, to calendar.Date
	dayEnds  []time.Time // the last is now, if the period ends today

	// These choose the sellers.
	account          id.Account
	onFeePlan        id.FeePlan
	onSettlementPlan id.SettlementPlan

	// Where one of these is nil, each payment keeps what it really had.
	fee        *Fee
	settlement *Settlement
}

// Backtest replays a period's payments under other terms, beside those that they really had. It stores nothing.
func (s *Service) Backtest(
	ctx context.Context, actor access.Actor, request wire.NewPlanBacktest,
) (wire.PlanBacktest, error) {
	b, err := s.prepareBacktest(ctx, actor, request)
	if err != nil {
		return wire.PlanBacktest{}, err
	}
	return b.run(ctx, s.DB)
}

// ReplaysMore reports whether a backtest would go through more than so many payments. It refuses what that would.
func (s *Service) ReplaysMore(
	ctx context.Context, actor access.Actor, request wire.NewPlanBacktest, than int,
) (bool, error) {
	b, err := s.prepareBacktest(ctx, actor, request)
	if err != nil {
		return false, err
	}
	return b.hasMorePayments(ctx, s.DB, than)
}

func (s *Service) prepareBacktest(
	ctx context.Context, actor access.Actor, request wire.NewPlanBacktest,
) (*backtest, error) {
	if err := cmp.Or(actor.Need(wire.ScopeRead), checkBacktest(request)); err != nil {
		return nil, err
	}
	days, err := ledger.CalendarOf(ctx, s.DB, actor.Tenant)
	if err != nil {
		return nil, err
	}
	b := &backtest{
		tenant: actor.Tenant, zone: days.Zone, channels: s.channelsOf(actor.Tenant),
		account: request.Account, onFeePlan: request.OnFeePlan, onSettlementPlan: request.OnSettlementPlan,
	}
	if err := b.setPeriod(request, s.now()); err != nil {
		return nil, err
	}
	if err := b.findNamed(ctx, s.DB, request); err != nil {
		return nil, err
	}
	if b.currency == "" {
		plan := cmp.Or(request.OnSettlementPlan, request.SettlementPlan)
		if b.currency, err = onlyCurrency(ctx, s.DB, actor.Tenant, plan); err != nil {
			return nil, err
		}
	}
	return b, b.setTerms(request)
}

func checkBacktest(request wire.NewPlanBacktest) error {
	var in validate.Checker
	optional := func(field string, value validate.Identifier) {
		if value.String() != "" {
			in.ID(field, value)
		}
	}
	optional("fee_plan", request.FeePlan)
	optional("settlement_plan", request.SettlementPlan)
	optional("account", request.Account)
	optional("on_fee_plan", request.OnFeePlan)
	optional("on_settlement_plan", request.OnSettlementPlan)
	switch {
	case request.FeePlan != "" && request.Fee != nil:
		in.Fail("fee", "must be left out when fee_plan is given")
	case request.SettlementPlan != "" && request.Settlement != nil:
		in.Fail("settlement", "must be left out when settlement_plan is given")
	case request.FeePlan == "" && request.Fee == nil && request.SettlementPlan == "" && request.Settlement == nil:
		in.Fail("fee_plan", "is required, unless fee, settlement_plan or settlement is given")
	}
	return in.Err()
}

func (b *backtest) setPeriod(request wire.NewPlanBacktest, now time.Time) error {
	var in validate.Checker
	today := calendar.DateOf(now, b.zone)
	if b.to = in.Date("to", cmp.Or(request.To, string(today))); in.Err() != nil {
		return in.Err()
	}
	b.from = in.Date("from", cmp.Or(request.From, string(b.to.AddDays(1-defaultBacktestDays))))
	switch {
	case in.Err() != nil:
		return in.Err()
	case b.to > today:
		return problem.Invalid("to", "must not be after today, which is %s", today)
	case b.from > b.to:
		return problem.Invalid("from", "must not be after %s", b.to)
	case b.from.DaysUntil(b.to) >= maxBacktestDays:
		return problem.Invalid("from", "must leave a period of at most %d days", maxBacktestDays)
	}
	for day := b.from; day <= b.to; day = day.AddDays(1) {
		b.dayEnds = append(b.dayEnds, day.AddDays(1).Start(b.zone))
	}
	if b.to == today {
		b.dayEnds[len(b.dayEnds)-1] = now.Add(time.Microsecond)
	}
	return nil
}

// findNamed reads what the request names, all of which must be in one currency.
func (b *backtest) findNamed(ctx context.Context, q postgres.Querier, request wire.NewPlanBacktest) error {
	var in validate.Checker
	if request.Currency != "" {
		if b.currency = in.Currency("currency", request.Currency); in.Err() != nil {
			return in.Err()
		}
	}
	if request.FeePlan != "" {
		found, err := feePlans.find(ctx, q, b.tenant, request.FeePlan, postgres.Unlocked)
		if err := cmp.Or(err, b.agree(found.Terms.Currency)); err != nil {
			return problem.Blame(err, "fee_plan")
		}
		b.fee = &found.Terms
	}
	if request.SettlementPlan != "" {
		found, err := FindSettlement(ctx, q, b.tenant, request.SettlementPlan)
		if err != nil {
			return problem.Blame(err, "settlement_plan")
		}
		b.settlement = &found
	}
	if b.onFeePlan != "" {
		found, err := feePlans.find(ctx, q, b.tenant, b.onFeePlan, postgres.Unlocked)
		if err := cmp.Or(err, b.agree(found.Terms.Currency)); err != nil {
			return problem.Blame(err, "on_fee_plan")
		}
	}
	if b.onSettlementPlan != "" {
		if _, err := FindSettlement(ctx, q, b.tenant, b.onSettlementPlan); err != nil {
			return problem.Blame(err, "on_settlement_plan")
		}
	}
	if b.account == "" {
		return nil
	}
	currency, err := postgres.One(ctx, q, pgx.RowTo[money.Currency], problem.Missing("account", b.account),
		`SELECT currency FROM accounts WHERE id = $1 AND tenant = $2`, b.account, b.tenant)
	return problem.Blame(cmp.Or(err, b.agree(currency)), "account")
}

func (b *backtest) agree(currency money.Currency) error {
	if b.currency = cmp.Or(b.currency, currency); b.currency != currency {
		return problem.New(problem.CurrencyMismatch, "is in %s, and the backtest is in %s", currency, b.currency)
	}
	return nil
}

// onlyCurrency returns that of a settlement plan's accounts, or else that of the tenant's payments.
func onlyCurrency(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, plan id.SettlementPlan,
) (money.Currency, error) {
	return postgres.One(ctx, q, pgx.RowTo[money.Currency],
		problem.Invalid("currency", "is required, unless the tenant has payments in exactly one"), `
		SELECT min(currency) FROM accounts WHERE settlement_plan_id = $2 HAVING min(currency) = max(currency)
		UNION ALL
		SELECT min(currency) FROM orders WHERE tenant = $1 AND kind = 'payment' AND id <> ''
		HAVING min(currency) = max(currency) LIMIT 1`, tenant, plan)
}

// setTerms reads the terms that the request spells out.
func (b *backtest) setTerms(request wire.NewPlanBacktest) error {
	var in validate.Checker
	if given := request.Fee; given != nil {
		b.fee = &Fee{Currency: b.currency}
		b.fee.apply(&in, "fee.", wire.FeePlanPatch{
			Percent: given.Percent, Fixed: given.Fixed, Minimum: given.Minimum, Maximum: given.Maximum,
			Rates: &given.Rates, ChannelFee: given.ChannelFee, OnRefund: given.OnRefund,
		}, b.channels)
	}
	if given := request.Settlement; given != nil {
		b.settlement = &Settlement{}
		b.settlement.apply(&in, "settlement.", wire.SettlementPlanPatch{
			Available: given.Available, DelayDays: &given.DelayDays, Reserve: given.Reserve,
		})
	}
	return in.Err()
}
