package bank_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/payments/bankfolder"
	"github.com/payloom/payloom/internal/payments/orders/ordertest"
	"github.com/payloom/payloom/internal/payments/reconcile"
)

// folders are a desk's folders, with a clock of their own.
type folders struct {
	*desk
	bankfolder.Folder
	now time.Time
}

func openFolders(t *testing.T) *folders {
	t.Helper()
	d := openDesk(t)
	return &folders{desk: d, now: d.today.Start(time.UTC), Folder: bankfolder.Folder{
		Tenant: ordertest.Actor.Tenant, Channel: ordertest.Channel, Zone: time.UTC,
		Terms: bankfolder.Terms{In: t.TempDir(), Out: t.TempDir(), Quiet: time.Minute},
	}}
}

// inbox is a worker's, which carries out each run as soon as it is started.
func (f *folders) inbox() *bankfolder.Inbox {
	return &bankfolder.Inbox{
		Folder: f.Folder, Reconcile: f.reconcile, Log: zap.NewNop(), Now: func() time.Time { return f.now },
		Start: func(_ context.Context, run reconcile.Run) error {
			_, err := f.finish(run)
			return err
		},
	}
}

// wait gives an inbox a round before the quiet time, and one after.
func (f *folders) wait(in *bankfolder.Inbox) {
	f.T.Helper()
	require.NoError(f.T, in.Take(f.T.Context()))
	f.now = f.now.Add(f.Quiet)
	require.NoError(f.T, in.Take(f.T.Context()))
}

func (f *folders) bring(name, content string) {
	require.NoError(f.T, os.WriteFile(filepath.Join(f.In, name), []byte(content), 0o600))
}

func (f *folders) filesIn(folder string) (files []string) {
	require.NoError(f.T, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}))
	return files
}

func (f *folders) runsBy() []string {
	return ordertest.Column[string](f.Books, `SELECT actor FROM reconciliations`)
}

func feeOf(ref, amount string) entry { return entry{ref: ref, out: amount, text: "account fee"} }

func TestAFileInTheFolderIsRunOnceItIsComplete(t *testing.T) {
	f := openFolders(t)
	in, whole := f.inbox(), f.bankFile(1, feeOf("b1", "3.00"), feeOf("b2", "4.00"))
	f.bring("monday.csv", f.bankFile(1, feeOf("b1", "3.00")))
	f.bring("tuesday.csv.part", f.bankFile(2, feeOf("b3", "50.00")))
	require.NoError(t, in.Take(t.Context()))

	f.now = f.now.Add(f.Quiet)
	f.bring("monday.csv", whole)
	require.NoError(t, in.Take(t.Context()))
	assert.Empty(t, f.runsBy(), "the file was still growing")

	f.wait(in)
	assert.Equal(t, []string{"done/monday.csv", "tuesday.csv.part"}, f.filesIn(f.In))
	assert.Equal(t, []string{"system"}, f.runsBy())
	assert.Equal(t, []string{"acme bank -700", "acme fees 700"}, f.accounts())

	f.bring("monday.csv", whole)
	f.wait(in)
	assert.Len(t, f.filesIn(filepath.Join(f.In, "done")), 2, "a second copy takes no other's place")
	assert.Equal(t, []string{"acme bank -700", "acme fees 700"}, f.accounts())
	assert.NoError(t, in.CheckRefused(t.Context()))
}

func TestABadFileInTheFolderIsRefusedWithItsCause(t *testing.T) {
	f := openFolders(t)
	in := f.inbox()
	f.bring("bad.csv", f.bankFile(1, feeOf("b1", "3.00"), feeOf("b2", "four")))
	f.bring("empty.csv", "")
	f.bring("good.csv", f.bankFile(2, feeOf("b3", "5.00")))
	require.NoError(t, os.Symlink("good.csv", filepath.Join(f.In, "link.csv")))
	f.wait(in)

	assert.Equal(t, []string{"acme bank -500", "acme fees 500"}, f.accounts())
	require.ErrorContains(t, in.CheckRefused(t.Context()), "was refused")
	for name, want := range map[string]string{"bad.csv": "row 3", "empty.csv": "is empty", "link.csv": "is a link"} {
		cause, err := os.ReadFile(filepath.Join(f.In, "refused", name+".cause.txt"))
		require.NoError(t, err)
		assert.Contains(t, string(cause), want)
		require.NoError(t, os.Remove(filepath.Join(f.In, "refused", name)))
	}
	assert.NoError(t, in.CheckRefused(t.Context()))
}

func TestAFileWhoseRunFailsIsRefusedAndCanBeBroughtAgain(t *testing.T) {
	f := openFolders(t)
	failing := f.inbox()
	failing.Start = func(ctx context.Context, run reconcile.Run) error {
		_, err := f.reconcile.Finish(ctx, run.ID, "the worker lacks the channel")
		return err
	}
	f.bring("monday.csv", f.bankFile(1, feeOf("b1", "3.00")))
	f.wait(failing)
	refused := filepath.Join(f.In, "refused", "monday.csv")
	cause, err := os.ReadFile(refused + ".cause.txt")
	require.NoError(t, err)
	assert.Contains(t, string(cause), "has failed: the worker lacks the channel")

	require.NoError(t, os.Rename(refused, filepath.Join(f.In, "monday.csv")))
	f.wait(f.inbox())
	assert.Equal(t, []string{"acme bank -300", "acme fees 300"}, f.accounts())
}

func TestATransferThatStalledIsReadAgainWhenItGoesOn(t *testing.T) {
	f := openFolders(t)
	in, whole := f.inbox(), f.bankFile(1, feeOf("b1", "3.00"), feeOf("b2", "4.00"))
	transfer, err := os.Create(filepath.Join(f.In, "monday.csv"))
	require.NoError(t, err)
	defer transfer.Close()
	cut := len(f.bankFile(1, feeOf("b1", "3.00")))
	for _, piece := range []string{whole[:cut+5], whole[cut+5:]} {
		_, err := transfer.WriteString(piece)
		require.NoError(t, err)
		f.wait(in)
	}
	assert.Equal(t, []string{"done/monday.csv"}, f.filesIn(f.In))
	assert.Equal(t, []string{"acme bank -700", "acme fees 700"}, f.accounts())
}

func TestWorkersThatShareAFolderAndCrashRunEachFileOnceAndInOrder(t *testing.T) {
	f := openFolders(t)
	f.bring("1.csv", f.bankFile(1, feeOf("b1", "3.00")))
	f.bring("2.csv", f.bankFile(2, feeOf("b2", "4.00")))
	crash := errors.New("the worker has stopped")
	var workers []*bankfolder.Inbox
	for range 4 {
		in := f.inbox()
		in.Start = func(context.Context, reconcile.Run) error { return crash }
		require.NoError(t, in.Take(t.Context()))
		workers = append(workers, in)
	}
	f.now = f.now.Add(f.Quiet)
	var round sync.WaitGroup
	for _, in := range workers {
		round.Go(func() { assert.ErrorIs(t, in.Take(t.Context()), crash) })
	}
	round.Wait()
	require.NoError(t, workers[0].Take(t.Context()))
	assert.Len(t, f.runsBy(), 1, "the second file waits for the first one's run")

	require.NoError(t, f.inbox().Take(t.Context()))
	assert.Equal(t, []string{"done/1.csv", "done/2.csv"}, f.filesIn(f.In))
	assert.Len(t, f.runsBy(), 2)
	assert.Equal(t, []int{2}, ordertest.Column[int](f.Books, `SELECT count(*) FROM statements`))
	assert.Equal(t, []string{"acme bank -700", "acme fees 700"}, f.accounts())
}

func TestAMissingFolderIsNotMade(t *testing.T) {
	f := openFolders(t)
	f.In = filepath.Join(f.In, "unmounted")
	require.ErrorIs(t, f.inbox().Take(t.Context()), fs.ErrNotExist)
	assert.NoDirExists(t, f.In)
}
