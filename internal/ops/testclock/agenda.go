package testclock

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/clock"
	"github.com/payloom/payloom/internal/base/slicex"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/evidence"
	"github.com/payloom/payloom/internal/payments/orders"
)

// mostAppointments is how many are read for one stop.
const mostAppointments = 1000

// queue is the rows of a table that each wait for a time, and leave it or get a later time once their chore has run.
type queue struct{ table, at, only string }

// queues has every due time but those of orders' steps. A test holds it against the schema.
var queues = []queue{
	{"orders", "poll_at", "true"},
	{"approvals", "expires_at", "due_at IS NOT NULL AND status = 'pending'"},
	{"checkouts", "due_at", "true"},
	{"dispute_responses", "due_at", "true"},
	{
		"disputes", fmt.Sprintf("evidence_due_by - interval '%.0f seconds'", evidence.RemindBefore.Seconds()),
		orders.AwaitsEvidence + " AND reminded_of IS DISTINCT FROM evidence_due_by AND evidence_due_by > $1",
	},
	{"expiring_credit", "due_at", "true"},
	{"holds", "expires_at", "status = 'held'"},
	{"holds", "release_at", "status = 'held' AND purpose IN ('pending', 'reserve')"},
	{"payment_methods", "due_at", "true"},
	{"payout_schedules", "due_at", "true"},
	{"top_ups", "due_at", "true"},
}

// runs are the tables whose rows have a workflow at work on them, for as long as they meet the condition.
var runs = []queue{
	{"approvals", "due_at", "(status = 'approved' OR expires_at <= $1)"},
	{"closes", "due_at", "true"},
	{"payout_runs", "due_at", "true"},
	{"reconciliations", "due_at", "true"},
}

var selectAppointments = strings.Join(slicex.Map(queues, func(q queue) string {
	return fmt.Sprintf(`SELECT id || %[4]s, %[2]s AS at FROM %[1]s WHERE %[3]s AND %[2]s <= $2`,
		q.table, q.at, q.only, `' (`+q.table+`.`+strings.Fields(q.at)[0]+`)' COLLATE "C"`)
}), ` UNION ALL `) + ` ORDER BY at LIMIT $3`

var selectRuns = strings.Join(slicex.Map(runs, func(q queue) string {
	return `SELECT id COLLATE "C" FROM ` + q.table + ` WHERE ` + q.at + ` IS NOT NULL AND ` + q.only
}), ` UNION ALL `)

// appointments returns the first of the things that fall due by a moment.
func (s *Service) appointments(ctx context.Context, until time.Time) ([]appointment, error) {
	now := clock.Now()
	all, err := postgres.All(ctx, s.DB, pgx.RowToStructByPos[appointment], selectAppointments, now, until,
		mostAppointments)
	if err != nil {
		return nil, err
	}
	steps, err := s.Orders.Appointments(ctx, until, mostAppointments)
	if err != nil {
		return nil, err
	}
	var fixed []time.Time
	// Whatever did not fit comes after the last that did, so the clock must not pass that one.
	if len(all) == mostAppointments {
		fixed = append(fixed, all[len(all)-1].At)
	}
	if len(steps) == mostAppointments {
		fixed = append(fixed, steps[len(steps)-1].At)
	}
	for _, step := range steps {
		all = append(all, appointment{Of: "step of " + step.Order.String(), At: step.At})
	}
	// A payment's expiry is kept to, even if its channel is asked so often that its steps are thinned out.
	expiries, err := postgres.All(ctx, s.DB, pgx.RowTo[time.Time], `
		SELECT expires_at FROM orders WHERE due_at IS NOT NULL AND status = 'paying' AND expires_at > $1
		ORDER BY expires_at LIMIT 1`, now)
	if err != nil {
		return nil, err
	}
	daily, err := s.Worker.NextDaily(ctx)
	if err != nil {
		return nil, err
	}
	provider, err := s.Provider.NextDue()
	for _, at := range append(append(fixed, expiries...), daily, provider) {
		if !at.IsZero() {
			all = append(all, appointment{At: at})
		}
	}
	return all, err
}

// unfinished names some of what is due or under way. The readings follow the way that work takes, from the sandbox to
// orders and on to runs, and back.
func (s *Service) unfinished(ctx context.Context) ([]string, error) {
	for _, read := range []func(context.Context) ([]string, error){
		s.busyProvider, s.busyRuns, s.busyOrders, s.dueRows, s.busyRuns, s.busyProvider, s.busyOrders,
	} {
		if busy, err := read(ctx); err != nil || len(busy) > 0 {
			return busy, err
		}
	}
	return nil, nil
}

func (s *Service) busyProvider(context.Context) ([]string, error) {
	at, err := s.Provider.NextDue()
	if at.IsZero() || at.After(clock.Now()) {
		return nil, err
	}
	return []string{"the sandbox"}, err
}

func (s *Service) busyOrders(ctx context.Context) ([]string, error) {
	busy, err := s.Orders.Unfinished(ctx, s.Pretend)
	names := make([]string, len(busy))
	for n, order := range busy {
		names[n] = order.String()
	}
	return names, err
}

func (s *Service) busyRuns(ctx context.Context) ([]string, error) {
	return postgres.All(ctx, s.DB, pgx.RowTo[string], selectRuns, clock.Now())
}

func (s *Service) dueRows(ctx context.Context) ([]string, error) {
	now := clock.Now()
	due, err := postgres.All(ctx, s.DB, pgx.RowToStructByPos[appointment], selectAppointments, now, now, 1)
	return slicex.Map(due, func(a appointment) string { return a.Of }), err
}

// hurryRuns has the sweeper start or wake runs now, and not after its usual grace. It passes over those that are
// in hurried, and returns that list with the others added.
func (s *Service) hurryRuns(ctx context.Context, hurried []string) ([]string, error) {
	var batch pgx.Batch
	now, known := clock.Now(), append([]string{}, hurried...)
	for _, q := range runs {
		postgres.Each(batch.Queue(`
			UPDATE `+q.table+` SET due_at = least(due_at, $1) WHERE id IN (
				SELECT id FROM `+q.table+` WHERE due_at IS NOT NULL AND `+q.only+` AND id <> ALL($2)
				FOR NO KEY UPDATE SKIP LOCKED)
			RETURNING id`, now, known), pgx.RowTo[string], func(run string) { hurried = append(hurried, run) })
	}
	err := s.DB.SendBatch(ctx, &batch).Close()
	return hurried, err
}
