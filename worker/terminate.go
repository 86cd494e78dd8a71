package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"golang.org/x/sync/errgroup"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/workflows"
)

const (
	terminationsAtOnce = 16
	// Temporal's list of workflows lags behind them.
	listLag         = 200 * time.Millisecond
	longestListWait = time.Minute
)

// EndWorkflows terminates every workflow of the task queue that began before a moment, and returns how many.
func (w *Worker) EndWorkflows(ctx context.Context, before time.Time, reason string) (int, error) {
	return w.terminate(ctx, fmt.Sprintf("StartTime < %q", before.UTC().Format(time.RFC3339Nano)), reason)
}

// endOlderVersions spares a schedule's own run, which has nothing stored that it could be started again from.
func (w *Worker) endOlderVersions(ctx context.Context) error {
	_, err := w.terminate(ctx,
		fmt.Sprintf(`WorkflowType != "DailyReconciliation" AND (%[1]s IS NULL OR %[1]s < %d)`,
			workflows.VersionAttribute.GetName(), workflows.Version),
		"Payloom was upgraded, and a new run carries on from the stored state")
	return err
}

// terminate loses nothing: the sweeper starts a workflow again for whatever the database has open.
func (w *Worker) terminate(ctx context.Context, condition, reason string) (int, error) {
	query := fmt.Sprintf(`TaskQueue = %q AND ExecutionStatus = "Running" AND %s`, w.Starter.TaskQueue, condition)
	ended := map[string]bool{}
	for progressAt := time.Now(); time.Since(progressAt) < longestListWait; {
		page, err := w.Starter.Temporal.ListWorkflow(ctx,
			&workflowservice.ListWorkflowExecutionsRequest{Namespace: w.Namespace, Query: query})
		if err != nil {
			return len(ended), fmt.Errorf("list Temporal's workflows: %w", err)
		}
		if len(page.GetExecutions()) == 0 {
			return len(ended), nil
		}
		var group errgroup.Group
		var objects []id.Order
		group.SetLimit(terminationsAtOnce)
		for _, listed := range page.GetExecutions() {
			run := listed.GetExecution()
			if ended[run.GetRunId()] {
				continue
			}
			ended[run.GetRunId()], progressAt = true, time.Now()
			objects = append(objects, id.Order(run.GetWorkflowId()))
			group.Go(func() error {
				err := w.Starter.Temporal.TerminateWorkflow(ctx, run.GetWorkflowId(), run.GetRunId(), reason)
				if _, over := errors.AsType[*serviceerror.NotFound](err); err != nil && !over {
					return fmt.Errorf("terminate the workflow %s: %w", run.GetWorkflowId(), err)
				}
				return nil
			})
		}
		err = group.Wait()
		if err := errors.Join(err, w.Starter.Orders.ResumeSoon(context.WithoutCancel(ctx), objects)); err != nil {
			return len(ended), err
		}
		time.Sleep(listLag)
	}
	return len(ended), fmt.Errorf("Temporal still lists workflows as running, %s after they were terminated",
		longestListWait)
}
