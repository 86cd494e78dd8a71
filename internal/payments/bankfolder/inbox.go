package bankfolder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/payloom/payloom/internal/payments/reconcile"
)

// The inbox's own folders.
const working, done, refused = "working", "done", "refused"

const (
	// causeEnding makes the name of the note that lies beside a refused file.
	causeEnding = ".cause.txt"
	// maxNameBytes leaves room for a claim's mark and causeEnding within the 255 that file systems allow.
	maxNameBytes = 200
	// A transfer that stalls may go on writing to a file that has been taken. It is looked at for this long.
	followFor = time.Hour
)

// Inbox runs each file that arrives in a bank's folder, as the system.
type Inbox struct {
	Folder
	Reconcile *reconcile.Service
	// Start begins a stored run's workflow. The sweeper would do so later.
	Start func(context.Context, reconcile.Run) error
	Now   func() time.Time
	Log   *zap.Logger

	arrivals arrivals
	// runs has what is known of each file in working, so that it is not read again in every round.
	runs map[string]reconcile.Run
	// followed has the files that were lately put away, by their paths.
	followed map[string]sighting
}

// Take is one round. It claims the files that are complete, and takes the claimed ones as far as it can without
// waiting. They run one at a time, in the order of their arrival, so that a correction comes after what it corrects.
func (in *Inbox) Take(ctx context.Context) error {
	root, err := in.open(in.In)
	if err != nil {
		return err
	}
	defer root.Close()
	if in.runs == nil {
		in.runs, in.followed = map[string]reconcile.Run{}, map[string]sighting{}
	}
	return errors.Join(in.follow(root), in.claim(root), in.work(ctx, root))
}

// claim moves complete files to working, under names that no other delivery has. Only one worker's rename succeeds.
func (in *Inbox) claim(root *os.Root) error {
	files, err := filesIn(root, ".")
	if err != nil {
		return err
	}
	now := in.Now()
	for n, file := range in.arrivals.complete(files, now, in.Quiet) {
		mark := now.Add(time.Duration(n)).UTC().Format("20060102T150405.000000000Z") + rand.Text()[:6]
		name := strings.ToValidUTF8(file.Name()[max(0, len(file.Name())-maxNameBytes):], "")
		if err := root.MkdirAll(working, folderMode); err != nil {
			return err
		}
		if err := unlessGone(root.Rename(file.Name(), path.Join(working, mark+"_"+name))); err != nil {
			return err
		}
		delete(in.arrivals, file.Name())
	}
	return nil
}

func (in *Inbox) work(ctx context.Context, root *os.Root) error {
	claimed, err := fs.ReadDir(root.FS(), working)
	if err != nil {
		return unlessGone(err)
	}
	if len(claimed) == 0 {
		clear(in.runs)
	}
	for _, entry := range claimed {
		if entry.IsDir() || isUnfinished(entry.Name()) {
			continue
		}
		running, err := in.advance(ctx, root, entry.Name())
		if unlessGone(err) != nil {
			return fmt.Errorf("%s: %w", path.Join(in.In, working, entry.Name()), err)
		}
		if running {
			break
		}
	}
	return nil
}

// putAway moves a claimed file to done, or with its cause to refused. It gets its own name back if that is free.
func (in *Inbox) putAway(root *os.Root, file fs.FileInfo, cause string) error {
	folder := done
	if cause != "" {
		folder = refused
	}
	if err := root.MkdirAll(folder, folderMode); err != nil {
		return err
	}
	from, to := path.Join(working, file.Name()), path.Join(folder, file.Name())
	if own := path.Join(folder, ownName(file.Name())); !exists(root, own) {
		to = own
	}
	if cause != "" {
		if err := root.WriteFile(to+causeEnding, []byte(cause+"\n"), fileMode); err != nil {
			return err
		}
	}
	if err := root.Rename(from, to); err != nil {
		if cause != "" && !exists(root, to) {
			_ = root.Remove(to + causeEnding) // Another worker has put the file away, with a note of its own.
		}
		return err
	}
	in.followed[to] = sighting{file: file, since: in.Now()}
	return nil
}

// ownName takes the claim's mark off a name.
func ownName(claimed string) string { return claimed[strings.Index(claimed, "_")+1:] }

func exists(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil
}

// follow brings back a file that has grown since it was read, so that the whole of it is.
func (in *Inbox) follow(root *os.Root) error {
	for name, seen := range in.followed {
		file, err := root.Lstat(name)
		if unlessGone(err) != nil {
			return err
		}
		if err != nil || in.Now().Sub(seen.since) > followFor {
			delete(in.followed, name)
			continue
		}
		if file.Size() == seen.file.Size() || exists(root, path.Base(name)) {
			continue
		}
		if err := unlessGone(root.Rename(name, path.Base(name))); err != nil {
			return err
		}
		if err := unlessGone(root.Remove(name + causeEnding)); err != nil {
			return err
		}
	}
	return nil
}

// CheckRefused fails for as long as a refused file waits for a person, so that monitoring tells one.
func (in *Inbox) CheckRefused(context.Context) error {
	root, err := in.open(in.In)
	if err != nil {
		return err
	}
	defer root.Close()
	files, err := filesIn(root, refused)
	if err != nil {
		return err
	}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), causeEnding) {
			return fmt.Errorf("%s was refused: read the cause beside it, and then move or delete it",
				path.Join(in.In, refused, file.Name()))
		}
	}
	return nil
}
