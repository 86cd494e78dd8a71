package reconcile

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
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// One firing of a schedule catches up at most this many missed days, and leaves the rest to the next.
const maxCatchUp = 31

// dayOf checks that the actor has such a channel, and that the day is one to reconcile.
func (s *Service) dayOf(actor access.Actor, channel, day string) (Terms, calendar.Date, error) {
	terms, known := s.channels.Terms(channel)
	var in validate.Checker
	date := in.Date("date", day)
	err := in.Err()
	switch {
	case err != nil:
	case !known || terms.Tenant != actor.Tenant:
		err = problem.Invalid("channel", "there is no channel %.64q: give its name exactly as the configuration has it",
			channel)
	case date < terms.From:
		err = problem.Invalid("date", "is before the channel's reconcile_from, %s", terms.From)
	case date > calendar.DateOf(postgres.Now(), terms.Zone):
		err = problem.Invalid("date", "has not begun yet in %s", terms.Zone)
	}
	return terms, date, err
}

// dayOfFile is [Service.dayOf] for a file that is brought. A bank's tells its own days, so its day may be empty.
func (s *Service) dayOfFile(actor access.Actor, channel, day string) (Terms, calendar.Date, error) {
	if terms, _ := s.channels.Terms(channel); day == "" && terms.isBank() && terms.Tenant == actor.Tenant {
		return terms, "", nil
	}
	return s.dayOf(actor, channel, day)
}

// Accept stores a run for a channel's day.
func (s *Service) Accept(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.NewReconciliation,
) (Run, error) {
	var in validate.Checker
	notes := in.Notes("", request.Description, request.Metadata)
	if request.Statement != "" && !request.Statement.Valid() {
		in.Fail("statement", "is not a statement's ID")
	}
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return Run{}, err
	}
	fresh := id.New[id.Reconciliation]()
	accepted, err := idempotency.Do(ctx, s.db, once, fresh, func(tx pgx.Tx) error {
		dayOf := s.dayOf
		if request.Statement != "" {
			dayOf = s.dayOfFile
		}
		terms, date, err := dayOf(actor, request.Channel, request.Date)
		if err != nil {
			return err
		}
		run := Run{
			ID: fresh, Tenant: actor.Tenant, Channel: request.Channel, Date: date, Description: notes.Description,
			Metadata: notes.Metadata,
		}
		run.ConfirmReplacement = request.ConfirmReplacement
		if request.Statement != "" {
			kept, err := run.useStatement(ctx, tx, terms, request.Statement)
			if err != nil {
				return err
			}
			if err := cmp.Or(terms.mayBring(actor), kept.mayRun(ctx, tx, actor)); err != nil {
				return err
			}
		}
		return s.insert(ctx, tx, actor, run)
	})
	if err != nil {
		return Run{}, err
	}
	return s.Load(ctx, accepted)
}

// useStatement gives a new run a statement that is stored already.
func (r *Run) useStatement(ctx context.Context, tx pgx.Tx, terms Terms, named id.Statement) (keptStatement, error) {
	kept, err := findStatement(ctx, tx, r.Tenant, named)
	switch {
	case problem.Is(err, problem.NotFound):
		return kept, problem.Invalid("statement", "there is no statement %s", named)
	case err != nil:
		return kept, err
	case kept.Channel != r.Channel, kept.Date != r.Date && !terms.isBank():
		return kept, problem.Invalid("statement", "is that of %s for %s", kept.Channel, kept.Date)
	case kept.Fault != "":
		return kept, problem.Invalid("statement", "cannot be read: %s", kept.Fault)
	}
	r.Statement, r.AsOf = kept.ID, &kept.CreatedAt
	r.Date, r.From, r.Through = cmp.Or(r.Date, kept.Date), kept.From, kept.Through
	return kept, nil
}

// insert is the one way to store a run, so that each has its actor and its audit row.
func (s *Service) insert(ctx context.Context, tx pgx.Tx, actor access.Actor, r Run) error {
	now := postgres.Now()
	due := now.Add(sweepEvery)
	if r.Approval != "" {
		due = now // No request is there to start its workflow.
	}
	stored, err := postgres.One(ctx, tx, scanRun, pgx.ErrNoRows, `
		INSERT INTO reconciliations (id, tenant, channel, date, status, description, metadata, scheduled,
			statement_id, as_of, created_at, due_at, actor, confirm_replacement, effect, approval_id, first_day,
			last_day)
		VALUES ($1, $2, $3, $4, 'running', $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
		RETURNING `+runColumns,
		r.ID, r.Tenant, r.Channel, r.Date, r.Description, r.Metadata, r.Scheduled, r.Statement, r.AsOf,
		now, due, actor.Name, r.ConfirmReplacement, r.Effect, r.Approval, r.From, r.Through)
	if err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor, audit.Act[wire.Reconciliation]{
		Action: "reconciliation.started", Object: r.ID, Reason: r.Description, After: view{stored, s.links}.Wire(),
	})
}

// AcceptScheduled stores the run for the day before the one on which a schedule fired, once.
// It also stores runs for the earlier days that were missed, which the sweeper starts.
// It returns no run if that day is before the channel's first.
func (s *Service) AcceptScheduled(ctx context.Context, channel string, firedAt time.Time) (Run, error) {
	terms, err := s.terms(channel)
	if err != nil {
		return Run{}, err
	}
	yesterday := calendar.DateOf(firedAt, terms.Zone).AddDays(-1)
	if yesterday < terms.From {
		return Run{}, nil
	}
	if _, _, err := s.dayOf(access.System(terms.Tenant), channel, string(yesterday)); err != nil {
		return Run{}, err
	}
	name := "payloom/schedule/" + channel + "/" + firedAt.UTC().Format(time.RFC3339)
	once, err := idempotency.NewRequest(idempotency.Key{Tenant: terms.Tenant, Name: name}, "schedule", []byte("{}"))
	if err != nil {
		return Run{}, err
	}
	run := Run{
		ID: id.New[id.Reconciliation](), Tenant: terms.Tenant, Channel: channel, Date: yesterday,
		Description: "Scheduled",
	}
	accepted, err := idempotency.Do(ctx, s.db, once, run.ID, func(tx pgx.Tx) error {
		missed, err := missedDays(ctx, tx, channel, terms, yesterday)
		if err != nil {
			return err
		}
		for _, date := range missed {
			late := Run{
				ID: id.New[id.Reconciliation](), Tenant: terms.Tenant, Channel: channel, Date: date,
				Description: "Catching up",
			}
			if err := s.schedule(ctx, tx, late, terms); err != nil {
				return err
			}
		}
		return s.schedule(ctx, tx, run, terms)
	})
	if err != nil {
		return Run{}, err
	}
	return s.Load(ctx, accepted)
}

// schedule stores a run that nobody asked for. Its download must not undo a person's upload of the whole day.
// A bank's upload is not read again, since a later file may have corrected one of its other days.
func (s *Service) schedule(ctx context.Context, tx pgx.Tx, r Run, terms Terms) error {
	uploaded, err := postgres.One(ctx, tx, pgx.RowTo[id.Statement], nil, `
		SELECT s.id FROM (SELECT statement_id FROM reconciliations WHERE channel = $1 AND date = $2 AND has_day
			ORDER BY id DESC LIMIT 1) latest
		JOIN statements s ON s.id = statement_id AND source = 'upload' AND created_at >= $3`, r.Channel, r.Date,
		r.Date.AddDays(1).Start(terms.Zone))
	if err == nil && uploaded != "" && !terms.isBank() {
		_, err = r.useStatement(ctx, tx, terms, uploaded)
	}
	if err != nil {
		return err
	}
	r.Scheduled = true
	return s.insert(ctx, tx, access.System(r.Tenant), r)
}

// missedDays returns days before the given one that no run has taken whole. They begin at the channel's
// first day, or else at its schedule's. Those that have failed most come last, so that they hold up no other.
func missedDays(
	ctx context.Context, tx pgx.Tx, channel string, terms Terms, before calendar.Date,
) ([]calendar.Date, error) {
	return postgres.All(ctx, tx, pgx.RowTo[calendar.Date], `
		WITH first (day) AS (
			SELECT coalesce($2::date, (SELECT min(date) FROM reconciliations WHERE channel = $1 AND scheduled))
		),
		days (day) AS (SELECT day + generate_series(0, $3::date - day - 1) FROM first)
		SELECT day FROM days LEFT JOIN reconciliations r ON r.channel = $1 AND r.date = day
		GROUP BY day
		HAVING bool_or(status = 'running' OR status = 'completed' AND (as_of AT TIME ZONE $4)::date > day) IS NOT TRUE
		ORDER BY count(*) FILTER (WHERE status = 'failed'), day LIMIT $5`, channel, terms.From, before,
		terms.Zone.String(), maxCatchUp)
}
