// Package worker owns the background half of Payloom: the Temporal worker, the schedules,
// and the chores that run on a tick.
package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/worker"
	"go.uber.org/zap"

	"github.com/payloom/payloom/channels"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/notify"
	"github.com/payloom/payloom/internal/ops/restore"
	"github.com/payloom/payloom/internal/ops/retention"
	"github.com/payloom/payloom/internal/payments/evidence"
	"github.com/payloom/payloom/internal/payments/remittance"
	"github.com/payloom/payloom/internal/payments/topups"
	"github.com/payloom/payloom/starter"
	"github.com/payloom/payloom/workflows"
)

const (
	stopTimeout     = 15 * time.Second
	cachedWorkflows = 2000
)

func init() { worker.SetStickyWorkflowCacheSize(cachedWorkflows) }

// Worker runs workflows and chores. Any number of them may run at once.
type Worker struct {
	DB        *postgres.DB
	Starter   *starter.Starter
	Channels  *channels.Registry
	Restores  *restore.Detector
	Namespace string
	Log       *zap.Logger

	DailyCloses   []dayclose.Daily
	Notifications *notify.Dispatcher
	Pruner        *retention.Pruner
	Remittances   *remittance.Service
	Evidence      *evidence.Service
	TopUps        *topups.Service

	MailInvitations func(context.Context) error
	ExpireCheckouts func(context.Context) (more bool, err error)

	tasks atomic.Pointer[poller] // nil unless it runs

	schedulesUpdated bool

	// Only a test clock changes these.
	takenOver     sync.RWMutex
	fired         map[string]time.Time // each channel's last daily reconciliation
	partitionedOn calendar.Date
}

// RegisterWorkflows registers every workflow, with a worker or with a replayer.
func RegisterWorkflows(registry worker.WorkflowRegistry) {
	registry.RegisterWorkflow(workflows.Payment)
	registry.RegisterWorkflow(workflows.Refund)
	registry.RegisterWorkflow(workflows.Transfer)
	registry.RegisterWorkflow(workflows.Payout)
	registry.RegisterWorkflow(workflows.SharedOrders)
	registry.RegisterWorkflow(workflows.DayClose)
	registry.RegisterWorkflow(workflows.PayoutRun)
	registry.RegisterWorkflow(workflows.Approval)
	registry.RegisterWorkflow(workflows.Reconciliation)
	registry.RegisterWorkflow(workflows.DailyReconciliation)
}

// Start begins the work. The function that it returns lets the steps in flight finish, and stops.
func (w *Worker) Start(ctx context.Context) (stop func(), err error) {
	if err := w.setUp(ctx); err != nil {
		return nil, err
	}
	// Steps wait for this check, so if Temporal is too busy for it now, the chore can make it.
	first, done := context.WithTimeout(ctx, choreTimeout)
	defer done()
	if _, err := w.Restores.Check(first); err != nil {
		w.Log.Warn("the database could not be checked for a restore yet", zap.Error(err))
	}
	if err := w.endOlderVersions(first); err != nil {
		w.Log.Warn("the previous release's workflows could not be ended yet", zap.Error(err))
	}
	tasks := &poller{Worker: w}
	if err := tasks.start(); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var chores sync.WaitGroup
	w.startChores(ctx, &chores, tasks)
	w.tasks.Store(tasks)
	return func() {
		w.tasks.Store(nil)
		cancel()
		chores.Wait()
		tasks.stop()
	}, nil
}

// CheckReady returns why the worker cannot take steps now, if it cannot.
func (w *Worker) CheckReady(ctx context.Context) error {
	if tasks := w.tasks.Load(); tasks == nil || tasks.gaveUp.Load() {
		return errors.New("the worker is not polling for tasks")
	}
	// Unlike a health check, this also needs the namespace and the right to use it.
	if _, err := w.Starter.Temporal.WorkflowService().DescribeNamespace(ctx,
		&workflowservice.DescribeNamespaceRequest{Namespace: w.Namespace}); err != nil {
		return fmt.Errorf("reach Temporal: %w", err)
	}
	return nil
}
