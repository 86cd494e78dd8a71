package plans

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// FeeVersion names one version of a fee plan.
type FeeVersion struct {
	Plan    id.FeePlan
	Version int
}

// SettlementVersion names one version of a settlement plan.
type SettlementVersion struct {
	Plan    id.SettlementPlan
	Version int
}

// QueueFees adds to a batch the reading of the plans' current versions. With no plans it adds nothing.
func QueueFees(batch *pgx.Batch, plans []id.FeePlan, into map[id.FeePlan]Fee) {
	if len(plans) == 0 {
		return
	}
	postgres.Each(batch.Queue(`SELECT id, version, terms FROM fee_plans WHERE id = ANY($1)`, plans),
		scanFee, func(fee Fee) { into[fee.ID] = fee })
}

// QueueFeeVersions is [QueueFees] for given versions.
func QueueFeeVersions(batch *pgx.Batch, versions []FeeVersion, into map[FeeVersion]Fee) {
	if len(versions) == 0 {
		return
	}
	columns := postgres.Arrays(versions, func(v FeeVersion) []any { return []any{&v.Plan, &v.Version} })
	postgres.Each(batch.Queue(`SELECT id, version, terms FROM fee_plan_versions`+namedVersions, columns...),
		scanFee, func(fee Fee) { into[FeeVersion{fee.ID, fee.Version}] = fee })
}

// QueueSettlements adds to a batch the reading of the plans' current versions. With no plans it adds nothing.
func QueueSettlements(batch *pgx.Batch, plans []id.SettlementPlan, into map[id.SettlementPlan]Settlement) {
	if len(plans) == 0 {
		return
	}
	postgres.Each(batch.Queue(`SELECT id, version, terms FROM settlement_plans WHERE id = ANY($1)`, plans),
		scanSettlement, func(plan Settlement) { into[plan.ID] = plan })
}

// QueueSettlementVersions is [QueueSettlements] for given versions.
func QueueSettlementVersions(batch *pgx.Batch, versions []SettlementVersion, into map[SettlementVersion]Settlement) {
	if len(versions) == 0 {
		return
	}
	columns := postgres.Arrays(versions, func(v SettlementVersion) []any { return []any{&v.Plan, &v.Version} })
	postgres.Each(batch.Queue(`SELECT id, version, terms FROM settlement_plan_versions`+namedVersions, columns...),
		scanSettlement, func(plan Settlement) { into[SettlementVersion{plan.ID, plan.Version}] = plan })
}

const namedVersions = ` WHERE (id, version) IN (SELECT * FROM unnest($1::text[], $2::int[]))`

// Batcher is a pool or a transaction.
type Batcher interface {
	SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
}

// ReadFees returns the plans' current versions. With no plans it makes no round trip.
func ReadFees(ctx context.Context, db Batcher, plans []id.FeePlan) (map[id.FeePlan]Fee, error) {
	return read(ctx, db, plans, QueueFees)
}

// ReadFeeVersions is [ReadFees] for given versions.
func ReadFeeVersions(ctx context.Context, db Batcher, versions []FeeVersion) (map[FeeVersion]Fee, error) {
	return read(ctx, db, versions, QueueFeeVersions)
}

// ReadSettlements returns the plans' current versions. With no plans it makes no round trip.
func ReadSettlements(
	ctx context.Context, db Batcher, plans []id.SettlementPlan,
) (map[id.SettlementPlan]Settlement, error) {
	return read(ctx, db, plans, QueueSettlements)
}

// ReadSettlementVersions is [ReadSettlements] for given versions.
func ReadSettlementVersions(
	ctx context.Context, db Batcher, versions []SettlementVersion,
) (map[SettlementVersion]Settlement, error) {
	return read(ctx, db, versions, QueueSettlementVersions)
}

func read[K comparable, V any](
	ctx context.Context, db Batcher, keys []K, queue func(*pgx.Batch, []K, map[K]V),
) (map[K]V, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	var batch pgx.Batch
	found := map[K]V{}
	queue(&batch, keys, found)
	return found, db.SendBatch(ctx, &batch).Close()
}

// FindSettlement returns the current version of one of a tenant's plans.
func FindSettlement(
	ctx context.Context, q postgres.Querier, tenant id.Tenant, plan id.SettlementPlan,
) (Settlement, error) {
	return postgres.One(ctx, q, scanSettlement, problem.Missing("settlement plan", plan),
		`SELECT id, version, terms FROM settlement_plans WHERE id = $1 AND tenant = $2`, plan, tenant)
}

func scanFee(row pgx.CollectableRow) (fee Fee, err error) {
	var named FeeVersion
	err = row.Scan(&named.Plan, &named.Version, &fee)
	fee.ID, fee.Version = named.Plan, named.Version
	return fee, err
}

func scanSettlement(row pgx.CollectableRow) (plan Settlement, err error) {
	var named SettlementVersion
	err = row.Scan(&named.Plan, &named.Version, &plan)
	plan.ID, plan.Version = named.Plan, named.Version
	return plan, err
}
