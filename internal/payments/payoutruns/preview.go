package payoutruns

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/plans"
)

const sellersPreviewed = 1000

// A preview repeats a run's statements, and needs the same plans for them.
var oneSnapshot = pgx.TxOptions{
	BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL plan_cache_mode = force_generic_plan`,
}

// Preview returns what a run of a plan would do now, before risk has its say. It stores nothing.
func (s *Service) Preview(
	ctx context.Context, actor access.Actor, planID id.SettlementPlan,
) (preview wire.PayoutPreview, err error) {
	err = s.db.InTxWith(ctx, oneSnapshot, func(tx pgx.Tx) error {
		plan, err := plans.FindSettlement(ctx, tx, actor.Tenant, planID)
		if err != nil {
			return err
		}
		preview, err = judge{s, tx, actor.Tenant, plan, s.orders.Now(), map[purse]cash{}}.preview(ctx)
		return err
	})
	return preview, err
}

func (j judge) preview(ctx context.Context) (wire.PayoutPreview, error) {
	var tally Tally
	shown := []wire.SellerOutcome{}
	for after := id.Account(""); ; {
		sellers, err := readSlice(ctx, j.q, j.plan.ID, after)
		if err != nil {
			return wire.PayoutPreview{}, err
		}
		outcomes, err := j.decideAll(ctx, sellers)
		if err != nil {
			return wire.PayoutPreview{}, err
		}
		for _, o := range outcomes {
			if tally.add(o); len(shown) < sellersPreviewed {
				shown = append(shown, o.Wire())
			}
		}
		if len(sellers) < sellersAtOnce {
			return wire.PayoutPreview{
				SettlementPlan: j.plan.ID, Payouts: tally.Payouts(), Skipped: tally.Skipped(), Totals: tally.totals(),
				Skips: tally.skips(), Sellers: shown,
			}, nil
		}
		after = sellers[len(sellers)-1].account
	}
}

// Next is what a seller's next run would do with the money that is available now, were this the plan's only seller.
// It is empty for an account with no settlement plan.
type Next struct {
	wire.SellerOutcome
	At *time.Time // nil unless the plan has a schedule
}

// NextPayout returns when a seller is paid next and how much, or what is in the way.
func (s *Service) NextPayout(ctx context.Context, actor access.Actor, account id.Account) (next Next, err error) {
	found, err := readSellers(ctx, s.db, ` WHERE id = $1 AND tenant = $2`, account, actor.Tenant)
	switch {
	case err != nil:
		return next, err
	case len(found) == 0:
		return next, problem.Missing("account", account)
	case found[0].plan == "":
		return next, nil
	}
	one, now := found[0], s.orders.Now()
	plan, err := plans.FindSettlement(ctx, s.db, actor.Tenant, one.plan)
	if err != nil {
		return next, err
	}
	if plan.Payout != nil {
		if now, err = nextTime(ctx, s.db, actor.Tenant, *plan.Payout, now); err != nil {
			return next, err
		}
		next.At = &now
	}
	decided := outcome{account: account, amount: one.due(), payeeID: one.payeeID}
	if one.listed() {
		decided, err = judge{s, s.db, actor.Tenant, plan, now, map[purse]cash{}}.decide(ctx, one)
	}
	next.SellerOutcome = decided.Wire()
	return next, err
}

func nextTime(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, schedule plans.Schedule, after time.Time,
) (time.Time, error) {
	dating, err := ledger.CalendarOf(ctx, q, tenant)
	if err != nil {
		return time.Time{}, err
	}
	return schedule.Next(after, dating.Zone), nil
}
