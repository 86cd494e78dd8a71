package payoutruns

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/plans"
)

type dueSchedule struct {
	Plan   id.SettlementPlan
	Tenant id.Tenant
	Since  time.Time
}

// AcceptScheduled looks at up to limit schedules that are due, and stores one run for each whose time has come,
// however many times it has missed. During a restore the schedules stay due.
func (s *Service) AcceptScheduled(ctx context.Context, limit int) error {
	return s.db.InTx(ctx, func(tx pgx.Tx) error {
		now := s.orders.Now()
		due, err := postgres.All(ctx, tx, pgx.RowToStructByPos[dueSchedule], `
			SELECT id, tenant, since FROM payout_schedules
			WHERE due_at <= $1 AND NOT (SELECT unchecked OR in_progress FROM restore_status)
			ORDER BY due_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED`, now, limit)
		if err != nil {
			return err
		}
		for _, schedule := range due {
			if err := s.advance(ctx, tx, schedule, now); err != nil {
				return err
			}
		}
		return nil
	})
}

// advance needs the schedule locked. A change of its times waits for that lock, so the plan has the same ones.
func (s *Service) advance(ctx context.Context, tx pgx.Tx, schedule dueSchedule, now time.Time) error {
	plan, err := plans.FindSettlement(ctx, tx, schedule.Tenant, schedule.Plan)
	if err != nil {
		return err
	}
	dating, err := ledger.CalendarOf(ctx, tx, schedule.Tenant)
	if err != nil {
		return err
	}
	if !plan.Payout.Next(schedule.Since, dating.Zone).After(now) {
		actor := access.System(schedule.Tenant)
		run := s.newRun(actor, plan.ID)
		run.PlanVersion, run.Scheduled = plan.Version, true
		if err := s.insert(ctx, tx, actor, run); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `UPDATE payout_schedules SET since = $2, due_at = $3 WHERE id = $1`,
		plan.ID, now, plan.Payout.Next(now, dating.Zone))
	return err
}
