package drill

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"

	"github.com/payloom/payloom/internal/infra/postgres"
)

// A run that is caught keeps its sellers' accounts locked, so the trap is not left open for long.
const trapTime = 10 * time.Second

// harmToRuns does something to payout runs that are under way, and returns how many it hit.
type harmToRuns func(context.Context, *rand.Rand, []*common.WorkflowExecution) (hits int, err error)

func (d *drill) payoutRunFaults() []fault {
	toEach := func(do meddling) harmToRuns {
		return func(ctx context.Context, dice *rand.Rand, runs []*common.WorkflowExecution) (hits int, _ error) {
			ctx, cancel := context.WithTimeout(ctx, meddlingTime)
			defer cancel()
			for _, run := range runs {
				if do(ctx, dice, run) == nil {
					hits++
				}
			}
			return hits, nil
		}
	}
	return []fault{
		{"terminate a payout run", d.inPayoutRun(toEach(d.terminate))},
		{"reset a payout run", d.inPayoutRun(toEach(d.reset))},
	}
}

func (d *drill) killWorkersOf(ctx context.Context, _ *rand.Rand, runs []*common.WorkflowExecution) (_ int, err error) {
	for _, worker := range d.cluster.workers {
		err = errors.Join(err, worker.kill())
	}
	return len(runs), errors.Join(err, d.cluster.restartWorkers(ctx))
}

// inPayoutRun asks for two runs at once, and does the harm while one has made its payouts and not committed them.
func (d *drill) inPayoutRun(harm harmToRuns) func(context.Context, *rand.Rand) (int, error) {
	return func(ctx context.Context, dice *rand.Rand) (hits int, _ error) {
		d.trapping.Lock()
		defer d.trapping.Unlock()
		d.traps++
		s := d.first.newStory(ctx, fmt.Sprint("trap-", d.traps), d.marketplace.market, dice)
		d.marketplace.sell(s)
		trap, set := d.setTrap(ctx)
		if !set {
			return 0, s.failure()
		}
		askForRun := func(s *story) { d.marketplace.askForRun(s) }
		s.race(askForRun, askForRun, func(s *story) {
			defer trap.Close(context.WithoutCancel(ctx))
			if runs := d.awaitCatch(ctx, trap); len(runs) > 0 && s.err == nil {
				hits, s.err = harm(ctx, s.dice, runs)
			}
		})
		return hits, s.failure()
	}
}

// setTrap locks the table that a run writes after its payouts, until the connection is closed.
// It fails while PostgreSQL is down, and the fault then misses.
func (d *drill) setTrap(ctx context.Context) (trap *pgx.Conn, set bool) {
	ctx, cancel := context.WithTimeout(ctx, trapTime)
	defer cancel()
	trap, err := pgx.Connect(ctx, d.cluster.databaseURL)
	if err != nil {
		return nil, false
	}
	if _, err := trap.Exec(ctx, `BEGIN; LOCK payout_run_sellers IN SHARE MODE`); err != nil {
		_ = trap.Close(ctx) // It holds nothing.
		return nil, false
	}
	return trap, true
}

const caughtRuns = `
	SELECT id FROM payout_runs WHERE status = 'running' AND EXISTS (
		SELECT FROM pg_locks
		WHERE relation = 'payout_run_sellers'::regclass AND mode = 'RowExclusiveLock' AND NOT granted)`

// awaitCatch returns the workflows of the running payout runs, once one of them waits in the trap.
func (d *drill) awaitCatch(ctx context.Context, trap *pgx.Conn) (runs []*common.WorkflowExecution) {
	const interval = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, trapTime)
	defer cancel()
	for len(runs) == 0 {
		pause(ctx, interval)
		caught, err := postgres.All(ctx, trap, pgx.RowTo[string], caughtRuns)
		if err != nil {
			return nil // The time is up, or PostgreSQL has been killed.
		}
		for _, run := range caught {
			described, err := d.cluster.operator.DescribeWorkflow(ctx, run, "")
			if err == nil && described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
				runs = append(runs, &common.WorkflowExecution{WorkflowId: run, RunId: described.WorkflowExecution.RunID})
			}
		}
	}
	return runs
}
