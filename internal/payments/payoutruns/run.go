// Package payoutruns owns the paying of a settlement plan's sellers: when a schedule is due, who is paid how much, and
// who is skipped and why.
//
// A run goes through the plan's accounts in the order of their IDs, a slice at a time. A slice's payouts, their holds
// and the run's new place commit together, so a run may be repeated or killed at any moment.
package payoutruns

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/plans"
)

const (
	// How often the sweeper makes sure that a running run has a workflow.
	sweepEvery = 10 * time.Second
	// A slice keeps its accounts locked until it commits, and payments to those sellers wait for that.
	sellersAtOnce = 250
)

// Service holds the use cases and the steps of payout runs.
type Service struct {
	db     *postgres.DB
	orders *orders.Service
	links  wire.Links
}

// NewService returns a service on db, which tells the time by the orders' clock.
func NewService(db *postgres.DB, orderService *orders.Service, links wire.Links) *Service {
	return &Service{db: db, orders: orderService, links: links}
}

// Run is one round of payouts to a plan's sellers.
type Run struct {
	ID            id.PayoutRun
	Tenant        id.Tenant
	Plan          id.SettlementPlan
	PlanVersion   int
	Scheduled     bool
	Status        wire.PayoutRunStatus
	LastAccount   id.Account // that it has looked at
	Tally         Tally
	FailureDetail string
	Actor         access.Name
	Description   string
	Metadata      wire.Pairs
	CreatedAt     time.Time
	FinishedAt    *time.Time
}

const (
	runColumns = `id, tenant, plan_id, plan_version, scheduled, status, last_account, tally, failure_detail, actor,
		description, metadata, created_at, finished_at`
	selectRuns = `SELECT ` + runColumns + ` FROM payout_runs r`
)

var scanRun = pgx.RowToStructByPos[Run]

// Running reports whether the run has sellers left.
func (r Run) Running() bool { return r.Status == wire.PayoutRunStatusRunning }

type view struct {
	Run
	links wire.Links
}

func (v view) Key() id.PayoutRun { return v.ID }

func (v view) Wire() wire.PayoutRun {
	return wire.PayoutRun{
		ID: v.ID, Status: v.Status, SettlementPlan: v.Plan, Scheduled: v.Scheduled, FailureDetail: v.FailureDetail,
		Payouts: v.Tally.Payouts(), Skipped: v.Tally.Skipped(), Totals: v.Tally.totals(), Skips: v.Tally.skips(),
		Actor: string(v.Actor), Description: v.Description, Metadata: v.Metadata, WorkflowURL: v.links.Workflow(v.ID),
		CreatedAt: v.CreatedAt, FinishedAt: v.FinishedAt,
	}
}

// Accept stores a run that pays now what the plan's schedule would.
func (s *Service) Accept(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewPayoutRun,
) (Run, error) {
	fresh, err := s.readRequest(actor, request)
	if err != nil {
		return Run{}, err
	}
	run, err := idempotency.Do(ctx, s.db, once, fresh.ID, func(tx pgx.Tx) error {
		plan, err := plans.FindSettlement(ctx, tx, actor.Tenant, fresh.Plan)
		if err != nil {
			return problem.Blame(err, "settlement_plan")
		}
		fresh.PlanVersion = plan.Version
		return s.insert(ctx, tx, actor, fresh)
	})
	if err != nil {
		return Run{}, err
	}
	return s.Load(ctx, run)
}

// Check returns why [Service.Accept] would refuse a request now, if it would.
func (s *Service) Check(ctx context.Context, actor access.Actor, request wire.NewPayoutRun) error {
	if _, err := s.readRequest(actor, request); err != nil {
		return err
	}
	_, err := plans.FindSettlement(ctx, s.db, actor.Tenant, request.SettlementPlan)
	return problem.Blame(err, "settlement_plan")
}

func (s *Service) readRequest(actor access.Actor, request wire.NewPayoutRun) (Run, error) {
	var in validate.Checker
	in.ID("settlement_plan", request.SettlementPlan)
	notes := in.Notes("", request.Description, request.Metadata)
	run := s.newRun(actor, request.SettlementPlan)
	run.Description, run.Metadata = notes.Description, notes.Metadata
	return run, cmp.Or(actor.Need(wire.ScopeWrite), actor.NotAlone(), in.Err())
}

func (s *Service) newRun(actor access.Actor, plan id.SettlementPlan) Run {
	return Run{
		ID: id.New[id.PayoutRun](), Tenant: actor.Tenant, Plan: plan, Status: wire.PayoutRunStatusRunning,
		Actor: actor.Name, CreatedAt: s.orders.Now(),
	}
}

func (s *Service) insert(ctx context.Context, tx pgx.Tx, actor access.Actor, run Run) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO payout_runs (id, tenant, plan_id, plan_version, scheduled, status, actor, description, metadata,
			created_at, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10)`,
		run.ID, run.Tenant, run.Plan, run.PlanVersion, run.Scheduled, run.Status, run.Actor, run.Description,
		run.Metadata, run.CreatedAt)
	if err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor,
		audit.Act[wire.PayoutRun]{Action: "payout_run.created", Object: run.ID, After: view{run, s.links}.Wire()})
}

// Load returns a run, for its workflow.
func (s *Service) Load(ctx context.Context, run id.PayoutRun) (Run, error) {
	return load(ctx, s.db, run, postgres.Unlocked)
}

func load(ctx context.Context, q postgres.Querier, run id.PayoutRun, lock postgres.RowLock) (Run, error) {
	return postgres.One(ctx, q, scanRun, problem.Missing("payout run", run),
		selectRuns+` WHERE id = $1`+string(lock), run)
}

// ClaimDue returns up to limit running runs whose workflows should be made sure of.
func (s *Service) ClaimDue(ctx context.Context, limit int) ([]Run, error) {
	now := s.orders.Now()
	return postgres.All(ctx, s.db, scanRun, postgres.ClaimDue("payout_runs", runColumns),
		now, now.Add(sweepEvery), limit)
}

// Fail ends a run that cannot go on. The payouts that it has made stand, and the other sellers wait for the next.
func (s *Service) Fail(ctx context.Context, runID id.PayoutRun, detail string) (run Run, err error) {
	err = s.db.InTx(ctx, func(tx pgx.Tx) error {
		if run, err = load(ctx, tx, runID, postgres.ForUpdate); err != nil {
			return err
		}
		if !run.Running() {
			return nil
		}
		var batch pgx.Batch
		run.FailureDetail = validate.Clip(detail)
		s.queueEnd(&batch, &run, wire.PayoutRunStatusFailed)
		return tx.SendBatch(ctx, &batch).Close()
	})
	return run, err
}

func (s *Service) queueEnd(batch *pgx.Batch, run *Run, status wire.PayoutRunStatus) {
	run.Status, run.FinishedAt = status, new(s.orders.Now())
	batch.Queue(`
		UPDATE payout_runs SET status = $2, failure_detail = $3, finished_at = $4, due_at = NULL WHERE id = $1`,
		run.ID, run.Status, run.FailureDetail, run.FinishedAt)
	events.Queue(batch, events.New(run.Tenant, events.Type("payout_run."+status), 1, view{*run, s.links}.Wire()))
}
