// Package reconcile owns the matching of a channel's statement against orders and the ledger.
//
// A run imports the day's lines, books those that match, and raises a break for the rest.
// Every step may be repeated: a line is stored once and booked once.
package reconcile

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
)

// The sweeper checks this often that a running reconciliation has a workflow.
const sweepEvery = 10 * time.Second

// Terms is what is agreed with a channel.
type Terms struct {
	Tenant  id.Tenant
	Zone    *time.Location // in which it cuts its day
	FeeRate *money.Rate    // on payments; nil if fees are not checked
	// From is the first day that is reconciled here. Empty if the channel has no earlier history.
	From calendar.Date
	// EarlyRefunds means that a refund is listed when it is accepted, before it succeeds or fails.
	EarlyRefunds bool
	// EarlyPayments means the same of a payment, as Stripe lists a bank debit.
	EarlyPayments bool
	// Layout is how an uploaded file is read. Its format is empty if each file is to tell.
	Layout statement.Layout
	// Banks are the channels that its withdrawals go to.
	Banks []string
	// TransitDays is how long a withdrawal may take to arrive, if the channel is a bank.
	TransitDays int
	// Currencies are what a bank's account holds, and BusinessDays those on which it books.
	Currencies   []money.Currency
	BusinessDays calendar.BusinessDays
}

// Channels is what reconciliation needs to know of the configured channels.
type Channels interface {
	Terms(channel string) (Terms, bool)
}

// Service holds the use cases and the steps of reconciliation.
type Service struct {
	db        *postgres.DB
	orders    *orders.Service
	channels  Channels
	links     wire.Links
	chunkSize int
	rehearsal *rehearsal    // set only while an operator's run is worked out
	bulk      *bulkPostings // set only while many breaks are resolved
}

// NewService returns a service on db.
func NewService(db *postgres.DB, orders *orders.Service, channels Channels, links wire.Links) *Service {
	return &Service{db: db, orders: orders, channels: channels, links: links, chunkSize: defaultChunkSize}
}

// Run is one reconciliation of a channel's day, or of a bank's file.
type Run struct {
	ID            id.Reconciliation
	Tenant        id.Tenant
	Channel       string
	Date          calendar.Date
	Status        wire.ReconciliationStatus
	Lines         int
	Matched       int
	Breaks        int
	FailureDetail string
	Description   string
	Metadata      wire.Pairs
	CreatedAt     time.Time
	FinishedAt    *time.Time

	Statement id.Statement // once it is downloaded, unless it was named
	AsOf      *time.Time   // whatever we had booked by then must be on the statement
	Stored    int          // how many of its lines the import has gone through
	Imported  bool

	Stage       wire.ReconciliationStage
	Done, Total int

	Actor              access.Name // who asked for it
	Scheduled          bool
	ConfirmReplacement bool
	// Effect is what an operator's run has stopped short of, or has been approved to do.
	Effect   *wire.ReconciliationEffect
	Approval id.Approval

	From, Through calendar.Date // the days of a bank's file
}

const (
	runColumns = `id, tenant, channel, date, status, lines, matched, breaks, failure_detail, description,
		metadata, created_at, finished_at, statement_id, as_of, stored, imported, stage, done, total, actor,
		scheduled, confirm_replacement, effect, approval_id, first_day, last_day`
	selectRuns = `SELECT ` + runColumns + ` FROM reconciliations r`
)

var scanRun = pgx.RowToStructByPos[Run]

// Running reports whether the run has work left.
func (r Run) Running() bool { return r.Status == wire.ReconciliationStatusRunning }

type view struct {
	Run
	links wire.Links
}

func (v view) Key() id.Reconciliation { return v.ID }

func (v view) Wire() wire.Reconciliation {
	var progress *wire.ReconciliationProgress
	if v.Running() {
		progress = &wire.ReconciliationProgress{Stage: v.Stage, Done: v.Done, Total: v.Total}
	}
	return wire.Reconciliation{
		Statement: v.Statement, Progress: progress,
		Actor: string(v.Actor), ConfirmReplacement: v.ConfirmReplacement, Effect: v.Effect, Approval: v.Approval,
		ID: v.ID, Channel: v.Channel, Date: string(v.Date), Status: v.Status, Lines: v.Lines, Matched: v.Matched,
		Breaks: v.Breaks, From: string(v.From), Through: string(v.Through),
		FailureDetail: v.FailureDetail, Description: v.Description, Metadata: v.Metadata,
		WorkflowURL: v.links.Workflow(v.ID), CreatedAt: v.CreatedAt, FinishedAt: v.FinishedAt,
	}
}

func (s *Service) terms(channel string) (Terms, error) {
	terms, known := s.channels.Terms(channel)
	if !known {
		return Terms{}, problem.New(problem.NotFound,
			"the channel %q is not in this worker's configuration: add it there", channel)
	}
	return terms, nil
}

// Load returns a run, for its workflow.
func (s *Service) Load(ctx context.Context, run id.Reconciliation) (Run, error) {
	return postgres.One(ctx, s.db, scanRun, problem.Missing("reconciliation", run), selectRuns+` WHERE id = $1`, run)
}

// Get returns a run as it stands.
func (s *Service) Get(ctx context.Context, actor access.Actor, run id.Reconciliation) (wire.Reconciliation, error) {
	found, err := postgres.One(ctx, s.db, scanRun, problem.Missing("reconciliation", run),
		selectRuns+` WHERE id = $1 AND tenant = $2`, run, actor.Tenant)
	return view{found, s.links}.Wire(), err
}

// List returns a page of runs.
func (s *Service) List(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.Reconciliation], error) {
	query := listing.Select(selectRuns, "r", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	listing.When(query, "channel = ?", filter.Channel)
	listing.When(query, "date = ?", filter.Date)
	return listing.Newest(ctx, s.db, query, func(row pgx.CollectableRow) (view, error) {
		run, err := scanRun(row)
		return view{run, s.links}, err
	})
}

// ClaimDue returns up to limit running reconciliations whose workflows are due to be checked.
func (s *Service) ClaimDue(ctx context.Context, limit int) ([]Run, error) {
	now := postgres.Now()
	return postgres.All(ctx, s.db, scanRun, postgres.ClaimDue("reconciliations", runColumns),
		now, now.Add(sweepEvery), limit)
}

// advance records how far a run has come.
func advance(
	ctx context.Context, q postgres.Querier, run id.Reconciliation, stage wire.ReconciliationStage, done, total int,
) error {
	_, err := q.Exec(ctx, `UPDATE reconciliations SET stage = $2, done = $3, total = $4 WHERE id = $1
		AND status = 'running'`, run, stage, done, total)
	return err
}

// AwaitStatement shows that the channel has not delivered the run's statement yet.
func (s *Service) AwaitStatement(ctx context.Context, run Run) error {
	return advance(ctx, s.db, run.ID, wire.ReconciliationStageWaiting, 0, 0)
}
