package plans

import (
	"context"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

var (
	feePlans        = newStore("fee_plan", renderFee)
	settlementPlans = newStore("settlement_plan", renderSettlement)
)

// Channels says what a fee plan's rates can name.
type Channels interface {
	// Names returns the channels that a tenant's payments can have.
	Names(tenant id.Tenant) []string
	// TakesMethod reports whether the channel takes payments in a currency by a method.
	TakesMethod(channel string, currency money.Currency, method string) bool
	// DefaultMethod returns the method by which the channel takes a payment that names none, if it has one.
	DefaultMethod(channel string) string
}

// Service holds the use cases of plans.
type Service struct {
	DB *postgres.DB
	// Channels is needed only for fee plans' rates, and for backtests of them.
	Channels Channels
	// Now is the orders' clock. If it is nil, the system's is used.
	Now func() time.Time
}

func (s *Service) now() time.Time {
	if s.Now == nil {
		return postgres.Now()
	}
	return s.Now()
}

// CreateFee stores the first version of a fee plan.
func (s *Service) CreateFee(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewFeePlan,
) (wire.FeePlan, error) {
	plan, err := feePlans.create(ctx, s.DB, actor, once, s.newFee(actor.Tenant, request))
	if err != nil {
		return wire.FeePlan{}, err
	}
	return s.GetFee(ctx, actor, plan)
}

// UpdateFee stores a fee plan's next version. Payments that exist keep the version that priced them.
func (s *Service) UpdateFee(
	ctx context.Context, actor access.Actor, once *idempotency.Request, plan id.FeePlan, patch wire.FeePlanPatch,
) (wire.FeePlan, error) {
	err := feePlans.update(ctx, s.DB, actor, once, plan, patch.Version, s.patchFee(actor.Tenant, plan, patch))
	if err != nil {
		return wire.FeePlan{}, err
	}
	return s.GetFee(ctx, actor, plan)
}

// CheckNewFee returns what [Service.CreateFee] would store.
func (s *Service) CheckNewFee(ctx context.Context, actor access.Actor, request wire.NewFeePlan) (wire.FeePlan, error) {
	_, after, err := feePlans.preview(ctx, s.DB, actor.Tenant, "", s.newFee(actor.Tenant, request))
	return after, err
}

// CheckFeePatch returns a plan as it is, and as [Service.UpdateFee] would leave it.
func (s *Service) CheckFeePatch(
	ctx context.Context, actor access.Actor, plan id.FeePlan, patch wire.FeePlanPatch,
) (before, after wire.FeePlan, err error) {
	return feePlans.preview(ctx, s.DB, actor.Tenant, plan, s.patchFee(actor.Tenant, plan, patch))
}

// GetFee returns a fee plan's current version.
func (s *Service) GetFee(ctx context.Context, actor access.Actor, plan id.FeePlan) (wire.FeePlan, error) {
	found, err := feePlans.find(ctx, s.DB, actor.Tenant, plan, postgres.Unlocked)
	return found.reply, err
}

// ListFees returns a page of fee plans.
func (s *Service) ListFees(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.FeePlan], error) {
	return feePlans.list(ctx, s.DB, actor.Tenant, filter)
}

// ListFeeVersions returns a page of a fee plan's versions, newest first.
func (s *Service) ListFeeVersions(
	ctx context.Context, actor access.Actor, plan id.FeePlan, filter listing.Filter,
) (wire.Page[wire.FeePlan], error) {
	return feePlans.listVersions(ctx, s.DB, actor.Tenant, plan, filter)
}

// CreateSettlement stores the first version of a settlement plan.
func (s *Service) CreateSettlement(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewSettlementPlan,
) (wire.SettlementPlan, error) {
	plan, err := settlementPlans.create(ctx, s.DB, actor, once, newSettlement(request))
	if err != nil {
		return wire.SettlementPlan{}, err
	}
	return s.GetSettlement(ctx, actor, plan)
}

// UpdateSettlement stores a settlement plan's next version. Shares that are held keep the version that held them.
func (s *Service) UpdateSettlement(ctx context.Context, actor access.Actor, once *idempotency.Request,
	plan id.SettlementPlan, patch wire.SettlementPlanPatch,
) (wire.SettlementPlan, error) {
	if err := settlementPlans.update(ctx, s.DB, actor, once, plan, patch.Version, patchSettlement(patch)); err != nil {
		return wire.SettlementPlan{}, err
	}
	return s.GetSettlement(ctx, actor, plan)
}

// CheckNewSettlement returns what [Service.CreateSettlement] would store.
func (s *Service) CheckNewSettlement(
	ctx context.Context, actor access.Actor, request wire.NewSettlementPlan,
) (wire.SettlementPlan, error) {
	_, after, err := settlementPlans.preview(ctx, s.DB, actor.Tenant, "", newSettlement(request))
	return after, err
}

// CheckSettlementPatch returns a plan as it is, and as [Service.UpdateSettlement] would leave it.
func (s *Service) CheckSettlementPatch(
	ctx context.Context, actor access.Actor, plan id.SettlementPlan, patch wire.SettlementPlanPatch,
) (before, after wire.SettlementPlan, err error) {
	return settlementPlans.preview(ctx, s.DB, actor.Tenant, plan, patchSettlement(patch))
}

// GetSettlement returns a settlement plan's current version.
func (s *Service) GetSettlement(
	ctx context.Context, actor access.Actor, plan id.SettlementPlan,
) (wire.SettlementPlan, error) {
	found, err := settlementPlans.find(ctx, s.DB, actor.Tenant, plan, postgres.Unlocked)
	if err != nil {
		return wire.SettlementPlan{}, err
	}
	replies := []wire.SettlementPlan{found.reply}
	err = s.addNextPayouts(ctx, actor.Tenant, replies)
	return replies[0], err
}

// ListSettlements returns a page of settlement plans.
func (s *Service) ListSettlements(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.SettlementPlan], error) {
	page, err := settlementPlans.list(ctx, s.DB, actor.Tenant, filter)
	if err != nil {
		return page, err
	}
	return page, s.addNextPayouts(ctx, actor.Tenant, page.Data)
}

func (s *Service) addNextPayouts(ctx context.Context, tenant id.Tenant, replies []wire.SettlementPlan) error {
	days, err := ledger.CalendarOf(ctx, s.DB, tenant)
	if err != nil {
		return err
	}
	var in validate.Checker
	for n, reply := range replies {
		if reply.Payout != nil {
			replies[n].NextPayoutAt = new(readSchedule(&in, "", *reply.Payout).Next(s.now(), days.Zone).UTC())
		}
	}
	return in.Err()
}

// ListSettlementVersions returns a page of a settlement plan's versions, newest first.
func (s *Service) ListSettlementVersions(
	ctx context.Context, actor access.Actor, plan id.SettlementPlan, filter listing.Filter,
) (wire.Page[wire.SettlementPlan], error) {
	return settlementPlans.listVersions(ctx, s.DB, actor.Tenant, plan, filter)
}
