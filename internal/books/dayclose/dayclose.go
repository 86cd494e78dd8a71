// Package dayclose owns the day close: it shuts days to postings, verifies the books, and seals each day
// with a signed hash that is chained to the day before.
//
// A close is driven from its stored step, so each step may be repeated.
package dayclose

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/listing"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/secrets"
)

const (
	// How often the sweeper makes sure that a running close has a workflow.
	sweepEvery = 10 * time.Second
	// A first close may be this many days older than its tenant, so that new books can begin with the end of last
	// month.
	maxDaysBeforeTenant = 31
)

// Service holds the use cases and the steps of closing.
type Service struct {
	db      *postgres.DB
	links   wire.Links
	keyring secrets.Keyring
	exports chan struct{}
	now     func() time.Time
}

// NewService returns a service on db. The keyring protects the seal key.
func NewService(db *postgres.DB, links wire.Links, keyring secrets.Keyring) *Service {
	return &Service{
		db: db, links: links, keyring: keyring, exports: make(chan struct{}, exportsAtOnce), now: postgres.Now,
	}
}

// WithClock returns the service with another source of time, for tests.
func (s *Service) WithClock(now func() time.Time) *Service {
	moved := *s
	moved.now = now
	return &moved
}

// Run is one close, of every open day up to its date.
type Run struct {
	ID            id.Close
	Tenant        id.Tenant
	Date          calendar.Date
	Status        wire.DayCloseStatus
	Step          wire.DayCloseStep
	FirstDate     calendar.Date
	DaysClosed    int
	Checks        int
	Violations    []string
	FailureDetail string
	Actor         access.Name
	Description   string
	Metadata      wire.Pairs
	CreatedAt     time.Time
	FinishedAt    *time.Time
	Hash          string
}

const (
	runColumns = `id, tenant, date, status, step, first_date, days_closed, checks, violations, failure_detail, actor,
		description, metadata,
		created_at, finished_at, coalesce((SELECT hash FROM closed_days d
			WHERE (d.tenant, d.date, d.close_id) = (c.tenant, c.date, c.id)), '')`
	selectRuns = `SELECT ` + runColumns + ` FROM closes c`
)

var scanRun = pgx.RowToStructByPos[Run]

// Running reports whether the close has work left.
func (r Run) Running() bool { return r.Status == wire.DayCloseStatusRunning }

// Days returns how many days it has to close, or 0 until that is known.
func (r Run) Days() int {
	if r.FirstDate == "" {
		return 0
	}
	return r.FirstDate.DaysUntil(r.Date) + 1
}

type view struct {
	Run
	links wire.Links
}

func (v view) Key() id.Close { return v.ID }

func (v view) Wire() wire.DayClose {
	return wire.DayClose{
		ID: v.ID, Date: string(v.Date), FirstDate: string(v.FirstDate), Status: v.Status, Step: v.Step, Days: v.Days(),
		DaysClosed: v.DaysClosed,
		Checks:     v.Checks, Violations: v.Violations, FailureDetail: v.FailureDetail, Hash: v.Hash,
		Actor:       string(v.Actor),
		Description: v.Description, Metadata: v.Metadata, WorkflowURL: v.links.Workflow(v.ID), CreatedAt: v.CreatedAt,
		FinishedAt: v.FinishedAt,
	}
}

// Accept stores a close of every open day up to a date.
func (s *Service) Accept(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewDayClose,
) (Run, error) {
	var in validate.Checker
	date := in.Date("date", request.Date)
	notes := in.Notes("", request.Description, request.Metadata)
	if err := cmp.Or(authorize(actor), in.Err()); err != nil {
		return Run{}, err
	}
	fresh := Run{
		ID: id.New[id.Close](), Tenant: actor.Tenant, Date: date, Status: wire.DayCloseStatusRunning,
		Step:  wire.DayCloseStepAwaitingPostings,
		Actor: actor.Name, Description: notes.Description, Metadata: notes.Metadata, CreatedAt: s.now(),
	}
	run, err := idempotency.Do(ctx, s.db, once, fresh.ID, func(tx pgx.Tx) error {
		if err := mayClose(ctx, tx, fresh); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `
			INSERT INTO closes (id, tenant, date, status, step, actor, description, metadata, created_at, due_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9)`,
			fresh.ID, fresh.Tenant, fresh.Date, fresh.Status, fresh.Step, fresh.Actor, fresh.Description,
			fresh.Metadata, fresh.CreatedAt)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor,
			audit.Act[wire.DayClose]{Action: "close.created", Object: fresh.ID, After: view{fresh, s.links}.Wire()})
	})
	if err != nil {
		return Run{}, err
	}
	return s.Load(ctx, run)
}

// authorize keeps a business line's key from closing the books. A close moves no money, so an operator may ask alone.
func authorize(actor access.Actor) error {
	if actor.IsOperator() {
		return actor.Need(wire.ScopeWrite)
	}
	return cmp.Or(actor.Need(wire.ScopeWrite), actor.Need(wire.ScopeTreasury))
}

// mayClose locks the tenant, as a close does to end. So what it finds holds until the new close is stored.
func mayClose(ctx context.Context, tx pgx.Tx, run Run) error {
	if _, err := tx.Exec(ctx, `SELECT FROM tenants WHERE name = $1 FOR NO KEY UPDATE`, run.Tenant); err != nil {
		return err
	}
	dating, err := ledger.CalendarOf(ctx, tx, run.Tenant)
	if err != nil {
		return err
	}
	var running id.Close
	if err := tx.QueryRow(ctx, `SELECT (SELECT id FROM closes WHERE tenant = $1 AND status = 'running')`,
		run.Tenant).Scan(&running); err != nil {
		return err
	}
	switch today := calendar.DateOf(run.CreatedAt, dating.Zone); {
	case run.Date >= today:
		return problem.Invalid("date", "is not over yet in %s: the latest day that can close is %s", dating.Zone,
			today.AddDays(-1))
	case running != "":
		return problem.New(problem.InvalidState, "close %s is still running", running)
	case run.Date <= dating.ClosedThrough:
		return problem.New(problem.InvalidState, "the books are closed through %s already",
			dating.ClosedThrough).At("date")
	case dating.ClosedThrough == "":
		return mayCloseFirst(ctx, tx, run, dating.Zone)
	}
	return nil
}

// mayCloseFirst refuses a day from before the books began, such as one with a mistyped year.
// The chain of seals has no gaps, so the next close would have to seal every empty day since.
func mayCloseFirst(ctx context.Context, tx pgx.Tx, run Run, zone *time.Location) error {
	var created time.Time
	if err := tx.QueryRow(ctx, `SELECT created_at FROM tenants WHERE name = $1`,
		run.Tenant).Scan(&created); err != nil {
		return err
	}
	earliest := calendar.DateOf(created, zone).AddDays(-maxDaysBeforeTenant)
	if run.Date >= earliest {
		return nil
	}
	// Settlements are dated by their statements, which may be older than the tenant.
	tooEarly := problem.Invalid("date", "is before the books began: check the year, or close %s or a later day",
		earliest)
	_, err := postgres.One(ctx, tx, pgx.RowTo[bool], tooEarly,
		`SELECT true FROM transactions WHERE tenant = $1 AND accounting_date <= $2 LIMIT 1`, run.Tenant, run.Date)
	return err
}

// Load returns a close, for its workflow.
func (s *Service) Load(ctx context.Context, run id.Close) (Run, error) {
	return postgres.One(ctx, s.db, scanRun, problem.Missing("close", run), selectRuns+` WHERE id = $1`, run)
}

// Get returns a close as it stands.
func (s *Service) Get(ctx context.Context, actor access.Actor, run id.Close) (wire.DayClose, error) {
	found, err := postgres.One(ctx, s.db, scanRun, problem.Missing("close", run),
		selectRuns+` WHERE id = $1 AND tenant = $2`, run, actor.Tenant)
	return view{found, s.links}.Wire(), err
}

// List returns a page of closes.
func (s *Service) List(
	ctx context.Context, actor access.Actor, filter listing.Filter,
) (wire.Page[wire.DayClose], error) {
	query := listing.Select(selectRuns, "c", actor.Tenant, filter)
	listing.When(query, "status = ?", filter.Status)
	return listing.Newest(ctx, s.db, query, func(row pgx.CollectableRow) (view, error) {
		run, err := scanRun(row)
		return view{run, s.links}, err
	})
}

// ClaimDue returns up to limit running closes whose workflows should be made sure of.
func (s *Service) ClaimDue(ctx context.Context, limit int) ([]Run, error) {
	now := s.now()
	return postgres.All(ctx, s.db, scanRun, postgres.ClaimDue("closes c", runColumns), now, now.Add(sweepEvery), limit)
}
