package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/books/ledger"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/evidence"
)

const (
	tick = 500 * time.Millisecond
	// Temporal's set-up is renewed this often, in case it has lost its data while we ran.
	setUpEvery   = 15 * time.Second
	choreTimeout = 30 * time.Second
	analyzeEvery = time.Second
	pruneEvery   = time.Minute

	holdsAtOnce  = 500
	creditAtOnce = 250
)

// queuedChore has work only while one of its queues has a row that is due.
type queuedChore struct {
	name    string
	timeout time.Duration
	work    round
	queues  []queue
}

func (w *Worker) queuedChores() []queuedChore {
	chore := func(name string, work round, queues ...queue) queuedChore {
		return queuedChore{name, choreTimeout, work, queues}
	}
	return []queuedChore{
		chore("sweep", w.Starter.Sweep,
			queue{table: "orders", column: "wake_at"}, dueAt("inbox"), dueAt("approvals"), dueAt("reconciliations")),
		chore("sweep orders", w.Starter.SweepOrders, dueAt("orders"), dueAt("inbox")),
		chore("sweep payout runs", w.Starter.SweepPayoutRuns, dueAt("payout_schedules"), dueAt("payout_runs")),
		chore("sweep payment methods", w.Starter.Methods.Sweep, dueAt("payment_methods")),
		chore("expire checkouts", drain(w.ExpireCheckouts), dueAt("checkouts")),
		chore("expire holds", drain(w.expireHolds),
			queue{table: "holds", column: "expires_at", only: "status = 'held'"}),
		chore("expire credit", drain(w.expireCredit), dueAt("expiring_credit")),
		chore("top up accounts", drain(w.topUp), dueAt("top_ups")),
		{"respond to disputes", evidence.RoundTimeout, w.Evidence.SendDue, []queue{dueAt("dispute_responses")}},
	}
}

// startChores runs each chore by itself until ctx ends, so that one which hangs holds up no other.
func (w *Worker) startChores(ctx context.Context, chores *sync.WaitGroup, tasks *poller) {
	due := &agenda{db: w.DB}
	for _, chore := range w.queuedChores() {
		work := w.unlessTakenOver(due.whenDue(chore.work, chore.queues...))
		chores.Go(func() { w.everyWithin(ctx, tick, chore.timeout, chore.name, work) })
	}
	every := func(interval time.Duration, name string, work round) {
		chores.Go(func() { w.every(ctx, interval, name, work) })
	}
	every(tick, "watch for a restore", w.Restores.Watch)
	every(tick, "watch balances", w.unlessTakenOver(w.watchBalances))
	every(tick, "poll checkouts", w.unlessTakenOver(w.Starter.PollCheckouts))
	every(tick, "release due money", w.unlessTakenOver(drain(w.Starter.Orders.ReleaseSome)))
	every(tick, "remind of evidence", w.unlessTakenOver(w.Evidence.Remind))
	every(tick, "mail invitations", w.MailInvitations)
	every(evidence.WatchEvery, "ask about open disputes", w.unlessTakenOver(w.Evidence.Watch))

	every(setUpEvery, "set up Temporal", w.restoreSetUp)
	every(setUpEvery, "end older workflows", w.endOlderVersions)
	every(setUpEvery, "poll for tasks", tasks.revive)

	every(closeEvery, "close days", w.unlessTakenOver(w.closeDays))
	every(forgetEvery, "forget changes", drain(w.forgetChanges))
	chores.Go(func() { w.everyWithin(ctx, recheckEvery, recheckTimeout, "recheck seals", w.Starter.Closing.Recheck) })

	every(pruneEvery, "prune", w.unlessTakenOver(w.Pruner.Prune))
	// It is given all the time it needs, as it may have to read a large partition.
	every(pruneEvery, "make partitions", func(context.Context) error {
		return errors.Join(w.DB.ExtendPartitions(ctx), w.DB.AnalyzePartitionedTables(ctx))
	})
	every(analyzeEvery, "analyze new partitions", w.DB.AnalyzeNewPartitions)

	chores.Go(func() { w.Notifications.Run(ctx) })
	chores.Go(func() { w.unsettleStale(ctx) })
	chores.Go(func() { w.encryptStatements(ctx) })
	w.watchFolders(ctx, chores)
}

// watchBalances raises and closes the breaks that go by an account's balance, whatever has posted to it.
func (w *Worker) watchBalances(ctx context.Context) error {
	return errors.Join(w.Starter.Reconcile.WatchSuspense(ctx), w.Starter.Reconcile.WatchBalances(ctx))
}

func (w *Worker) expireHolds(ctx context.Context) (more bool, err error) {
	return w.takeBatch(ctx, ledger.ExpireHolds, holdsAtOnce)
}

func (w *Worker) expireCredit(ctx context.Context) (more bool, err error) {
	return w.takeBatch(ctx, ledger.ExpireCredit, creditAtOnce)
}

// takeBatch takes up to limit rows. A full batch may have left more.
func (w *Worker) takeBatch(
	ctx context.Context, take func(context.Context, *postgres.DB, int) (int, error), limit int,
) (more bool, err error) {
	taken, err := take(ctx, w.DB, limit)
	return err == nil && taken >= limit, err
}

func (w *Worker) topUp(ctx context.Context) (more bool, err error) {
	more, err = w.TopUps.Sweep(ctx)
	return more && err == nil, err
}

func (w *Worker) unsettleStale(ctx context.Context) {
	if err := w.Starter.Reconcile.UnsettleStale(ctx); err != nil && ctx.Err() == nil {
		w.Log.Warn("orders whose lines were taken back stay settled until the next reconciliation", zap.Error(err))
	}
}
