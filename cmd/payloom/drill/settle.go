package drill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/cmd/payloom/drill/audit"
	"github.com/payloom/payloom/internal/infra/postgres"
)

// A reconciliation can bring up a late payment, whose refund is a line for the next one.
const maxReconciliations = 6

// settle waits until nothing is under way, and reconciles until that changes nothing.
// It never asks the platform to look at an order again, so one that it has forgotten stays as it is.
func (d *drill) settle(ctx context.Context) error {
	if err := d.atEachBank(ctx, "clearing", clearTheDesk); err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, d.cluster.databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))

	rest := &settling{drill: d, conn: conn, unfinished: d.first.clients.journal()}
	for round := range maxReconciliations {
		before, err := rest.awaitRest(ctx)
		if err == nil {
			err = d.reconcileAndPay(ctx, round)
		}
		if err != nil {
			return err
		}
		after, err := rest.awaitRest(ctx)
		if err != nil {
			return err
		}
		if after == before {
			return nil
		}
	}
	return fmt.Errorf("money still moved after %d reconciliations", maxReconciliations)
}

// closeBooks closes every day that is over, and waits for rest once more.
func (d *drill) closeBooks(ctx context.Context) error {
	for _, t := range d.tenants() {
		s := t.newStory(ctx, "last-close", &market{}, d.dice("last close", 0))
		if !s.closeThrough(today().AddDays(-1)) {
			s.giveUp("was refused its close: %s", s.refusal)
		}
		if err := s.failure(); err != nil {
			return err
		}
	}
	return d.cluster.awaitNone(ctx, "come to rest", underWay)
}

type settling struct {
	*drill
	conn *pgx.Conn
	// unfinished are the operations for which the sandbox may still have a move to make.
	unfinished []*operation
}

// tally grows whenever money moves.
type tally struct{ transactions, lines int }

const underWay = `
	SELECT id || ' is ' || status FROM orders WHERE due_at IS NOT NULL
	UNION ALL SELECT 'a message for ' || order_id || ' is not applied' FROM inbox WHERE due_at IS NOT NULL
		AND order_id IS NOT NULL
	UNION ALL SELECT id || ' is running' FROM reconciliations WHERE status = 'running'
	UNION ALL SELECT id || ' is running' FROM closes WHERE status = 'running'
	UNION ALL SELECT id || ' is running' FROM payout_runs WHERE status = 'running'
	UNION ALL SELECT id || ' is not carried out' FROM approvals WHERE status = 'approved'
	UNION ALL SELECT id || ' has yet to go back to its issuer' FROM expiring_credit
	UNION ALL SELECT id || ' is being topped up' FROM top_ups WHERE watching OR due_at < now() + interval '1 min'
	UNION ALL SELECT id || ' has a response to send' FROM disputes WHERE response ->> 'status' = 'pending'
	UNION ALL SELECT id || ' is past its time' FROM holds WHERE status = 'held' AND expires_at < now()`

// awaitRest waits for as long as the unfinished work keeps shrinking.
func (s *settling) awaitRest(ctx context.Context) (t tally, err error) {
	err = dwindle(ctx, "settle", func(ctx context.Context) ([]string, error) {
		atSandbox, err := s.playOut(ctx)
		if err != nil {
			return nil, err
		}
		inBooks, err := postgres.All(ctx, s.conn, pgx.RowTo[string], underWay)
		return slices.Concat(inBooks, atSandbox), err
	})
	if err != nil {
		return t, err
	}
	lines, err := s.statement(ctx)
	t.lines = len(lines)
	return t, errors.Join(err, s.conn.QueryRow(ctx, `SELECT count(*) FROM transactions`).Scan(&t.transactions))
}

// dwindle polls until nothing is left. A slow machine gets new patience each time there is less than ever before.
func dwindle(ctx context.Context, what string, left func(context.Context) ([]string, error)) error {
	const named = 10
	fewest, since := -1, time.Now()
	for ; ; pause(ctx, 300*time.Millisecond) {
		round, cancel := context.WithTimeout(ctx, patience)
		things, err := left(round)
		cancel()
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", what, err)
		case len(things) == 0:
			return nil
		case fewest < 0 || len(things) < fewest:
			fewest, since = len(things), time.Now()
		case time.Since(since) > patience:
			return fmt.Errorf("%s: %d things made no progress for %s: %s", what, len(things), patience,
				strings.Join(things[:min(named, len(things))], "; "))
		}
	}
}

// playOut returns the orders whose scenarios have a move left at the sandbox, and decides those that wait for a person.
func (s *settling) playOut(ctx context.Context) (waiting []string, err error) {
	var unfinished []*operation
	for _, op := range s.unfinished {
		answer, acknowledged := op.Acknowledged()
		if !acknowledged || !slices.Contains(slowScenarios, op.Scenario) {
			continue
		}
		done, err := s.hasPlayedOut(ctx, op.Scenario, answer.Object)
		if err != nil {
			return nil, err
		}
		if !done {
			unfinished, waiting = append(unfinished, op), append(waiting,
				fmt.Sprintf("%s has not played %s to its end", answer.Object, op.Scenario))
		}
	}
	s.unfinished = unfinished
	return waiting, nil
}

var slowScenarios = []audit.Scenario{
	audit.PayAfterClose, audit.ReturnAfterSuccess, audit.DisputeWon, audit.DisputeLost, audit.NeedsPerson,
}

func (s *settling) hasPlayedOut(ctx context.Context, scenario audit.Scenario, order audit.ID) (bool, error) {
	// Asked first, so that an order cannot reach the sandbox between the two questions.
	var due bool
	if err := s.conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM orders WHERE id = $1 AND due_at IS NOT NULL)`,
		order).Scan(&due); err != nil {
		return false, err
	}
	path := "/orders/" + string(numberOf(order))
	answer, _, err := s.first.clients.insist(ctx, s.first.clients.sandbox, request{method: http.MethodGet, path: path})
	if err != nil {
		return !due, err
	}
	if answer.status == http.StatusNotFound {
		return !due, nil
	}
	var view struct {
		Status  string `json:"status"`
		Dispute struct {
			Status string `json:"status"`
		} `json:"dispute"`
	}
	if err := json.Unmarshal(answer.body, &view); err != nil {
		return false, fmt.Errorf("the sandbox's view of %s: %w", order, err)
	}
	switch {
	case view.Status == "pending" && scenario == audit.NeedsPerson:
		verdict := pick(s.dice("person", len(s.unfinished)), []string{"/pay", "/decline"})
		_, _, err := s.first.clients.insist(ctx, s.first.clients.sandbox,
			request{method: http.MethodPost, path: path + verdict})
		return false, err
	case view.Status == "pending":
		return !due, nil
	case view.Status == "closed":
		return scenario != audit.PayAfterClose, nil
	case view.Status == "succeeded" && (scenario == audit.DisputeWon || scenario == audit.DisputeLost):
		return view.Dispute.Status == "won" || view.Dispute.Status == "lost", nil
	}
	return view.Status != "succeeded" || scenario != audit.ReturnAfterSuccess, nil
}

// days returns each of the sandbox's days that the drill has touched.
func (d *drill) days() (days []time.Time) {
	for day := d.cluster.began.UTC().Truncate(24 * time.Hour); day.Before(time.Now()); day = day.AddDate(0, 0, 1) {
		days = append(days, day)
	}
	return days
}

// reconcileAndPay reconciles each day, and pays the sellers what that has freed.
func (d *drill) reconcileAndPay(ctx context.Context, round int) error {
	s := d.first.newStory(ctx, fmt.Sprint("closing-", round), &market{}, d.dice("close", round))
	for _, day := range d.days() {
		if run := s.outlast(s.reconcile(day), "running"); run.Status != "completed" {
			s.giveUp("reconciled %s, and the run is %q", day.Format(time.DateOnly), run.Status)
		}
	}
	d.marketplace.paySellers(s)
	return s.failure()
}

// statement returns all that the sandbox has moved.
func (d *drill) statement(ctx context.Context) (all []audit.Line, err error) {
	for _, day := range d.days() {
		answer, _, err := d.first.clients.insist(ctx, d.first.clients.sandbox,
			request{method: http.MethodGet, path: "/statements/" + day.Format(time.DateOnly) + ".csv"})
		if err != nil {
			return nil, err
		}
		lines, err := audit.ReadStatement(bytes.NewReader(answer.body))
		if err != nil {
			return nil, err
		}
		all = append(all, lines...)
	}
	return all, nil
}
