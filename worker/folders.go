package worker

import (
	"context"
	"sync"
	"time"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/payments/bankfolder"
	"github.com/payloom/payloom/internal/payments/reconcile"
	"github.com/payloom/payloom/starter"
)

const (
	folderEvery  = time.Second
	refusedEvery = time.Minute
	// A round may have to read and store the largest statement.
	inboxTimeout  = time.Hour
	outboxTimeout = 10 * time.Minute
)

// watchFolders gives each folder its own chores, so that a volume which hangs holds up no other.
func (w *Worker) watchFolders(ctx context.Context, chores *sync.WaitGroup) {
	for _, folder := range w.Channels.Folders() {
		if folder.In != "" {
			inbox := &bankfolder.Inbox{
				Folder: folder, Reconcile: w.Starter.Reconcile, Start: w.startRun, Now: time.Now, Log: w.Log,
			}
			chores.Go(func() { w.everyWithin(ctx, folderEvery, inboxTimeout, "take bank files", inbox.Take) })
			chores.Go(func() { w.every(ctx, refusedEvery, "look for refused bank files", inbox.CheckRefused) })
		}
		if folder.Out != "" {
			outbox := &bankfolder.Outbox{Folder: folder, Remittances: w.Remittances, Now: time.Now, Log: w.Log}
			chores.Go(func() { w.everyWithin(ctx, folderEvery, outboxTimeout, "send remittances", outbox.Send) })
		}
	}
}

func (w *Worker) startRun(ctx context.Context, run reconcile.Run) error {
	_, err := w.Starter.StartReconciliation(ctx, access.System(run.Tenant), run, starter.AtOnce)
	return err
}
