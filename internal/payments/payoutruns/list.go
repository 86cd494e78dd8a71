package payoutruns

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// Get returns a run as it stands.
func (s *Service) Get(ctx context.Context, actor access.Actor, run id.PayoutRun) (wire.PayoutRun, error) {
	found, err := postgres.One(ctx, s.db, scanRun, problem.Missing("payout run", run),
		selectRuns+` WHERE id = $1 AND tenant = $2`, run, actor.Tenant)
	return view{found, s.links}.Wire(), err
}

// List returns a page of runs.
func (s *Service) List(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.PayoutRun], error) {
	query := listing.Select(selectRuns, "r", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "plan_id = ?", filter.SettlementPlan)
	return listing.Newest(ctx, s.db, query, func(row pgx.CollectableRow) (view, error) {
		run, err := scanRun(row)
		return view{run, s.links}, err
	})
}

// ListSellers returns a page of those that a run has paid or skipped, in the order in which it came to them.
func (s *Service) ListSellers(
	ctx context.Context, actor access.Actor, run id.PayoutRun, filter listing.Filter,
) (none wire.Page[wire.SellerOutcome], err error) {
	cursor, err := listing.CursorAs[id.Account](filter)
	if err != nil {
		return none, err
	}
	if _, err := s.Get(ctx, actor, run); err != nil {
		return none, err
	}
	query := listing.Select(`SELECT `+outcomeColumns.Names("")+` FROM payout_run_sellers s`, "s", actor.Tenant, filter)
	listing.Always(query, "run_id = ?", run)
	listing.When(query, "account_id > ?", cursor)
	listing.When(query, "account_id = ?", filter.Account)
	listing.When(query, "skipped = ?", filter.Skipped)
	return listing.Ordered(ctx, s.db, query, "account_id", scanOutcome)
}
