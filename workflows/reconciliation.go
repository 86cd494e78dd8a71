package workflows

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/payloom/payloom/activities"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

const (
	// A statement that is late, or a channel that is down, is tried for this long.
	statementPatience = 12 * time.Hour
	// A step that reads a whole day may take this long. Each of ten million orders may need a break.
	dayPatience = 2 * time.Hour
	// A step whose worker has been silent for this long is given to another.
	heartbeatPatience = 15 * time.Second
	// Orders that the statement disagrees with get 2, 4 and 8 seconds to hear from their channel.
	firstPause, pauses = 2 * time.Second, 3
)

type reconciliation struct {
	run id.Reconciliation
	ctx workflow.Context
	do  *activities.Reconciliation // nil: it only names the activities
}

// Reconciliation checks one day of a channel's statement, line by line, against orders and ledger.
func Reconciliation(ctx workflow.Context, run id.Reconciliation) (day activities.Day, err error) {
	r := reconciliation{run: run, ctx: ctx}
	verdict := activities.Verdict{Run: run}
	if err := r.reconcile(); temporal.IsCanceledError(err) {
		return day, err
	} else if err != nil {
		verdict.Failure = causeOf(err)
	}
	err = workflow.ExecuteActivity(r.step("Record the result", dayPatience), r.do.FinishRun, verdict).Get(ctx, &day)
	workflow.SetCurrentDetails(ctx,
		fmt.Sprintf("%d of %d lines are booked, and %d breaks are open.", day.Matched, day.Lines, day.Breaks))
	if err == nil && verdict.Failure != "" {
		err = temporal.NewApplicationError(verdict.Failure, "reconciliation_failed")
	}
	return day, err
}

func (r reconciliation) reconcile() error {
	var day activities.Day
	workflow.SetCurrentDetails(r.ctx, "Getting the statement. The pending activity's heartbeat counts its lines.")
	err := workflow.ExecuteActivity(r.step("Download the statement and store its lines", statementPatience),
		r.do.ImportStatement, r.run).Get(r.ctx, &day)
	if err != nil {
		return err
	}
	if day.Status != wire.ReconciliationStatusRunning {
		return nil
	}

	doubted, err := r.match(reconcile.Ask)
	for pause := 0; err == nil && doubted > 0 && pause < pauses; pause++ {
		timer := workflow.TimerOptions{Summary: fmt.Sprintf("Wait for %d orders to hear from the channel", doubted)}
		if err := workflow.NewTimerWithOptions(r.ctx, firstPause<<pause, timer).Get(r.ctx, nil); err != nil {
			return err
		}
		onDoubt := reconcile.Wait
		if pause == pauses-1 {
			onDoubt = reconcile.Raise
		}
		doubted, err = r.match(onDoubt)
	}
	if err != nil {
		return err
	}
	return workflow.ExecuteActivity(r.step("Look for orders that the statement lacks", dayPatience),
		r.do.FindMissingLines, r.run).Get(r.ctx, nil)
}

// match goes once through the unbooked lines, and returns how many are in doubt.
func (r reconciliation) match(onDoubt reconcile.Doubt) (doubted int, err error) {
	pass := reconcile.Pass{Run: r.run, OnDoubt: onDoubt}
	for err == nil && !pass.Done {
		err = workflow.ExecuteActivity(r.step("Match lines, book fees and settle orders", stepPatience),
			r.do.MatchAndBook, pass).Get(r.ctx, &pass)
		workflow.SetCurrentDetails(r.ctx, fmt.Sprintf("Looked at %d of %d open lines: %d booked, %d in doubt.",
			pass.Seen, pass.Total, pass.Booked, pass.Doubted))
	}
	return pass.Doubted, err
}

func (r reconciliation) step(summary string, patience time.Duration) workflow.Context {
	return workflow.WithActivityOptions(r.ctx, workflow.ActivityOptions{
		Summary: summary, ScheduleToCloseTimeout: patience, StartToCloseTimeout: min(patience, dayPatience),
		HeartbeatTimeout: heartbeatPatience,
		// Short, because waits for a turn count as attempts too. A late statement asks for longer pauses itself.
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second},
	})
}

func causeOf(err error) string {
	var cause *temporal.ApplicationError
	if errors.As(err, &cause) {
		return cause.Message()
	}
	return "a step did not finish in time"
}
