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
	"github.com/payloom/payloom/internal/books/dayclose"
	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/infra/telemetry"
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
	tick = 500 * time.Millisecond
	// Temporal's set-up is renewed this often, in case it has lost its data while we ran.
	setUpEvery   = 15 * time.Second
	choreTimeout = 30 * time.Second
	stopTimeout  = 15 * time.Second
	analyzeEvery = time.Second
	pruneEvery   = time.Minute

	holdsAtOnce     = 500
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
	ExpireCheckouts func(context.Context) error

	tasks atomic.Pointer[poller] // nil unless it runs

	schedulesUpdated bool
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
	chores.Go(func() { w.every(ctx, tick, "watch for a restore", w.Restores.Watch) })
	chores.Go(func() { w.every(ctx, tick, "sweep", w.Starter.Sweep) })
	chores.Go(func() { w.every(ctx, tick, "sweep orders", w.Starter.SweepOrders) })
	chores.Go(func() { w.every(ctx, tick, "sweep payout runs", w.Starter.SweepPayoutRuns) })
	chores.Go(func() { w.every(ctx, tick, "poll checkouts", w.Starter.PollCheckouts) })
	chores.Go(func() { w.every(ctx, tick, "sweep payment methods", w.Starter.Methods.Sweep) })
	chores.Go(func() { w.every(ctx, tick, "expire checkouts", w.ExpireCheckouts) })
	chores.Go(func() { w.everyWithin(ctx, tick, evidence.RoundTimeout, "respond to disputes", w.Evidence.SendDue) })
	chores.Go(func() { w.every(ctx, tick, "remind of evidence", w.Evidence.Remind) })
	chores.Go(func() { w.every(ctx, evidence.WatchEvery, "ask about open disputes", w.Evidence.Watch) })
	chores.Go(func() { w.every(ctx, tick, "expire holds", w.expireHolds) })
	chores.Go(func() { w.every(ctx, tick, "expire credit", w.expireCredit) })
	chores.Go(func() { w.every(ctx, tick, "top up accounts", w.topUp) })
	chores.Go(func() { w.every(ctx, tick, "release due money", w.releaseDue) })
	chores.Go(func() { w.every(ctx, setUpEvery, "set up Temporal", w.restoreSetUp) })
	chores.Go(func() { w.every(ctx, setUpEvery, "end older workflows", w.endOlderVersions) })
	chores.Go(func() { w.every(ctx, closeEvery, "close days", w.closeDays) })
	chores.Go(func() {
		w.everyWithin(ctx, recheckEvery, recheckTimeout, "recheck seals", w.Starter.Closing.Recheck)
	})
	chores.Go(func() { w.every(ctx, forgetEvery, "forget changes", w.forgetChanges) })
	chores.Go(func() { w.every(ctx, setUpEvery, "poll for tasks", tasks.revive) })
	chores.Go(func() { w.Notifications.Run(ctx) })
	chores.Go(func() { w.every(ctx, tick, "mail invitations", w.MailInvitations) })
	chores.Go(func() { w.every(ctx, pruneEvery, "prune", w.Pruner.Prune) })
	chores.Go(func() {
		// It is given all the time it needs, as it may have to read a large partition.
		w.every(ctx, pruneEvery, "make partitions", func(context.Context) error {
			return errors.Join(w.DB.ExtendPartitions(ctx), w.DB.AnalyzePartitionedTables(ctx))
		})
	})
	chores.Go(func() { w.every(ctx, analyzeEvery, "analyze new partitions", w.DB.AnalyzeNewPartitions) })
	chores.Go(func() { w.unsettleStale(ctx) })
	chores.Go(func() { w.encryptStatements(ctx) })
	w.watchFolders(ctx, &chores)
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

func (w *Worker) every(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	w.everyWithin(ctx, interval, choreTimeout, name, chore)
}

func (w *Worker) everyWithin(
	ctx context.Context, interval, timeout time.Duration, name string, chore func(context.Context) error,
) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	failures := telemetry.ChoreFailures(name)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		round, cancel := context.WithTimeout(ctx, timeout)
		if err := chore(round); err != nil && ctx.Err() == nil {
			failures.Inc()
			w.Log.Warn("a chore failed, and will run again", zap.String("chore", name), zap.Error(err))
		}
		cancel()
	}
}

func (w *Worker) expireHolds(ctx context.Context) error {
	for {
		expired, err := ledger.ExpireHolds(ctx, w.DB, holdsAtOnce)
		if err != nil {
			return err
		}
		if expired < holdsAtOnce {
			return nil
		}
	}
}

// releaseDue ends its round in good time, since a large release takes longer than a chore may.
func (w *Worker) releaseDue(ctx context.Context) (err error) {
	for more, until := true, time.Now().Add(choreTimeout/3); more && time.Now().Before(until); {
		more, err = w.Starter.Orders.ReleaseSome(ctx)
	}
	return err
}

func (w *Worker) unsettleStale(ctx context.Context) {
	if err := w.Starter.Reconcile.UnsettleStale(ctx); err != nil && ctx.Err() == nil {
		w.Log.Warn("orders whose lines were taken back stay settled until the next reconciliation", zap.Error(err))
	}
}
