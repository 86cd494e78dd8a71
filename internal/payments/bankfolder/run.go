package bankfolder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// advance starts a claimed file's run, or looks at it, and puts the file away once the run has ended.
func (in *Inbox) advance(ctx context.Context, root *os.Root, name string) (running bool, err error) {
	file, err := root.Lstat(path.Join(working, name))
	if err != nil {
		return false, err
	}
	log := in.logTo(in.Log).With(zap.String("file", name))
	// A file that has changed since its claim is another delivery, with a run of its own.
	delivery := fmt.Sprintf("%s %d %d", name, file.Size(), file.ModTime().UnixNano())
	run, err := in.runOf(ctx, root, file, delivery)
	var cause string
	switch refusal := problem.From(err); {
	case refusal != nil && refusal.Code.Status() < http.StatusInternalServerError:
		cause = refusal.Error()
	case err != nil:
		return false, err
	case run.Running():
		return true, nil
	case run.Status != wire.ReconciliationStatusCompleted:
		cause = fmt.Sprintf("the run %s of the statement %s has %s: %s", run.ID, run.Statement, run.Status,
			run.FailureDetail)
	}
	if err := in.putAway(root, file, cause); err != nil {
		return false, err
	}
	delete(in.runs, delivery)
	if cause != "" {
		log.Warn("a bank's file was refused, and its cause is beside it") // The cause may quote the file.
	} else {
		log.Info("a bank's file was reconciled", zap.Stringer("reconciliation_id", run.ID))
	}
	return false, nil
}

// runOf returns a delivery's run as it stands. Whoever asks first stores it.
func (in *Inbox) runOf(ctx context.Context, root *os.Root, file fs.FileInfo, delivery string) (reconcile.Run, error) {
	if known, found := in.runs[delivery]; found {
		run, err := in.Reconcile.Load(ctx, known.ID)
		if !problem.Is(err, problem.NotFound) { // A restore may have lost it.
			return run, err
		}
	}
	kept, err := in.upload(ctx, root, file, delivery)
	if err != nil {
		return reconcile.Run{}, err
	}
	once, err := in.once("run " + delivery)
	if err != nil {
		return reconcile.Run{}, err
	}
	run, err := in.Reconcile.Accept(ctx, access.System(in.Tenant), once, wire.NewReconciliation{
		Channel: in.Channel, Statement: kept.ID, Description: validate.Clip("From the folder: " + ownName(file.Name())),
	})
	if err != nil {
		return run, err
	}
	in.runs[delivery] = run
	if err := in.Start(ctx, run); err != nil {
		return run, err
	}
	return in.Reconcile.Load(ctx, run.ID)
}

func (in *Inbox) upload(
	ctx context.Context, root *os.Root, file fs.FileInfo, delivery string,
) (none wire.ChannelStatement, err error) {
	switch {
	case !file.Mode().IsRegular():
		return none, problem.Invalid("file", "is a link or a device: put the statement itself into the folder")
	case file.Size() == 0:
		return none, problem.Invalid("file", "is empty")
	case file.Size() > statement.MaxSize:
		return none, reconcile.ErrTooLarge
	}
	content, err := root.Open(path.Join(working, file.Name()))
	if errors.Is(err, fs.ErrPermission) {
		return none, problem.Invalid("file", "may not be read by the worker's user")
	}
	if err != nil {
		return none, err
	}
	defer content.Close()
	return in.Reconcile.Upload(ctx, access.System(in.Tenant), reconcile.Upload{
		Channel: in.Channel, Content: content,
		Once: func([]byte) (*idempotency.Request, error) { return in.once("upload " + delivery) },
	})
}
