package worker

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/worker"
	"go.uber.org/zap"

	"github.com/payloom/payloom/activities"
)

// poller keeps a Temporal worker running. The SDK's own stops for good once its namespace has been
// missing for two minutes, as it may be while Temporal is rebuilt.
type poller struct {
	*Worker
	temporal worker.Worker
	gaveUp   atomic.Bool
}

// Options returns the settings of the Temporal worker.
func Options() worker.Options {
	return worker.Options{
		// A run that this code cannot replay would hang. Once it has failed, the sweeper starts another.
		WorkflowPanicPolicy: worker.FailWorkflow,
		// On a machine that is overloaded, a sound workflow can go without the CPU for the default of one second.
		DeadlockDetectionTimeout: 8 * time.Second,

		WorkerStopTimeout:                       stopTimeout,
		MaxConcurrentWorkflowTaskExecutionSize:  200,
		MaxConcurrentLocalActivityExecutionSize: 200,
		MaxConcurrentActivityExecutionSize:      200,
		MaxConcurrentWorkflowTaskPollers:        8,
		MaxConcurrentActivityTaskPollers:        4,
		MaxHeartbeatThrottleInterval:            2 * time.Second,
	}
}

func (p *poller) start() error {
	options := Options()
	// Channels that hang can then fill only the room that was added for them.
	options.MaxConcurrentActivityExecutionSize += p.Channels.MostCalls()
	options.OnFatalError = func(err error) {
		p.Log.Error("the Temporal worker gave up, and will be started again", zap.Error(err))
		p.gaveUp.Store(true)
	}
	p.temporal = worker.New(p.Starter.Temporal, p.Starter.TaskQueue, options)
	RegisterWorkflows(p.temporal)
	p.temporal.RegisterActivity(&activities.Closing{Service: p.Starter.Closing})
	p.temporal.RegisterActivity(&activities.PayoutRuns{Service: p.Starter.PayoutRuns})
	p.temporal.RegisterActivity(&activities.Approvals{Service: p.Starter.Approvals})
	p.temporal.RegisterActivity(&activities.Orders{
		Service: p.Starter.Orders, Channels: p.Channels, BeforeOutflow: p.Restores.BeforeOutflow,
	})
	p.temporal.RegisterActivity(&activities.Reconciliation{
		Service: p.Starter.Reconcile, Channels: p.Channels, Approvals: p.Starter.Approvals, DB: p.DB,
	})
	if err := p.temporal.Start(); err != nil {
		p.gaveUp.Store(true)
		return fmt.Errorf("start the Temporal worker: %w", err)
	}
	return nil
}

// revive replaces a worker that has given up.
func (p *poller) revive(context.Context) error {
	if !p.gaveUp.Swap(false) {
		return nil
	}
	p.stop()
	return p.start()
}

func (p *poller) stop() { p.temporal.Stop() }
