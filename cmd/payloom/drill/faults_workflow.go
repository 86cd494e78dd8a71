package drill

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/payloom/payloom/internal/app"
)

const (
	candidates   = 16 // of the latest runs
	victims      = 3
	meddlingTime = 5 * time.Second
	// A shared workflow may be slow to form after the last kill, so the next waits longer for its chance.
	ambushTime = 30 * time.Second
)

// Searches, as an operator would type them.
const (
	ownRuns    = "WorkflowType IN ('Payment', 'Refund', 'Transfer', 'Payout', 'Reconciliation')"
	sharedRuns = "WorkflowType = 'SharedOrders'"
	staffRuns  = "WorkflowType IN ('Approval', 'DayClose')"
	bankRuns   = "WorkflowType = 'Reconciliation' AND PayloomTenant = 'second'"
	andRunning = " AND ExecutionStatus = 'Running'"
)

// meddling does something to a run. An error is a miss: the run has ended or not begun, or Temporal is down.
type meddling func(context.Context, *rand.Rand, *common.WorkflowExecution) error

// workflowFaults does what an operator can do in the Temporal UI.
func (d *drill) workflowFaults() []fault {
	return []fault{
		{"terminate a workflow", d.meddle(ownRuns+andRunning, d.terminate)},
		{"reset a workflow", d.meddle(ownRuns, d.reset)},
		{"terminate a proposal's or a close's workflow", d.meddle(staffRuns+andRunning, d.terminate)},
		{"reset a proposal's workflow", d.meddle("WorkflowType = 'Approval'", d.reset)},
		{"reset a close's workflow", d.meddle("WorkflowType = 'DayClose'", d.reset)},
		{"reset the run of a bank's file", d.meddle(bankRuns, d.reset)},
		{"terminate a shared workflow", d.meddle(sharedRuns+andRunning, d.terminate)},
		{"reset a running shared workflow", d.meddle(sharedRuns+andRunning, d.resetRunning)},
		{"reset a finished shared workflow", d.meddle(sharedRuns+" AND ExecutionStatus = 'Completed'", d.reset)},
	}
}

func (d *drill) meddle(search string, do meddling) func(context.Context, *rand.Rand) (int, error) {
	return func(ctx context.Context, dice *rand.Rand) (hits int, _ error) {
		ctx, cancel := context.WithTimeout(ctx, meddlingTime)
		defer cancel()
		defer d.stallSandbox()()
		for hits == 0 && ctx.Err() == nil {
			runs := d.awaitRuns(ctx, search)
			for _, n := range dice.Perm(len(runs)) {
				if hits < victims && do(ctx, dice, runs[n]) == nil {
					hits++
				}
			}
		}
		return hits, nil
	}
}

// stallSandbox slows the sandbox's answers until resume. Most runs would otherwise end before a search found them.
func (d *drill) stallSandbox() (resume func()) {
	add := func(n int32) {
		for _, l := range d.cluster.links[toSandbox] {
			l.stalls.Add(n)
		}
	}
	add(1)
	return func() { add(-1) }
}

// awaitRuns returns the latest runs that a search finds, as soon as there is one, or none when ctx ends.
func (d *drill) awaitRuns(ctx context.Context, search string) (runs []*common.WorkflowExecution) {
	const interval = 100 * time.Millisecond
	for len(runs) == 0 && ctx.Err() == nil {
		pause(ctx, interval)
		// Temporal may be down, and is then asked again.
		found, _ := d.cluster.operator.ListWorkflow(ctx,
			&workflowservice.ListWorkflowExecutionsRequest{Query: search, PageSize: candidates})
		for _, run := range found.GetExecutions() {
			runs = append(runs, run.GetExecution())
		}
	}
	return runs
}

// isRunning asks Temporal itself, since a search lags behind.
func (d *drill) isRunning(ctx context.Context, run *common.WorkflowExecution) bool {
	described, err := d.cluster.operator.DescribeWorkflow(ctx, run.GetWorkflowId(), run.GetRunId())
	return err == nil && described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
}

// killInSharedWorkflow kills both workers, since either may have the run. It hits the shared runs that they
// leave unfinished.
func (d *drill) killInSharedWorkflow(ctx context.Context, _ *rand.Rand) (hits int, err error) {
	ambush, cancel := context.WithTimeout(ctx, ambushTime)
	defer cancel()
	for hits == 0 && ambush.Err() == nil {
		resume := d.stallSandbox()
		runs := d.awaitRuns(ambush, sharedRuns+andRunning)
		resume()
		if len(runs) == 0 {
			break
		}
		for _, worker := range d.cluster.workers {
			err = errors.Join(err, worker.kill())
		}
		for _, run := range runs {
			if d.isRunning(ambush, run) {
				hits++
			}
		}
		if err = errors.Join(err, d.cluster.restartWorkers(ctx)); err != nil {
			return 0, err
		}
	}
	return hits, nil
}

func (d *drill) terminate(ctx context.Context, _ *rand.Rand, run *common.WorkflowExecution) error {
	return d.cluster.operator.TerminateWorkflow(ctx, run.GetWorkflowId(), run.GetRunId(), "the drill")
}

func (d *drill) resetRunning(ctx context.Context, dice *rand.Rand, run *common.WorkflowExecution) error {
	if !d.isRunning(ctx, run) {
		return errors.New("it has ended")
	}
	return d.reset(ctx, dice, run)
}

// reset rewinds a run, finished or not, to one of its steps. Everything after that runs again.
func (d *drill) reset(ctx context.Context, dice *rand.Rand, run *common.WorkflowExecution) error {
	var steps []int64
	history := d.cluster.operator.GetWorkflowHistory(ctx, run.GetWorkflowId(), run.GetRunId(), false,
		enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for history.HasNext() {
		event, err := history.Next()
		if err != nil {
			return err
		}
		if event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			steps = append(steps, event.GetEventId())
		}
	}
	if len(steps) == 0 {
		return errors.New("it has taken no step yet")
	}
	_, err := d.cluster.operator.ResetWorkflowExecution(ctx, &workflowservice.ResetWorkflowExecutionRequest{
		Namespace: app.DefaultNamespace, WorkflowExecution: run,
		WorkflowTaskFinishEventId: pick(dice, steps), RequestId: uuid.NewString(), Reason: "the drill",
	})
	return err
}
